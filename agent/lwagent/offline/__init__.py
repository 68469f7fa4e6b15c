"""Recordings led through the monitor, as fast as they can be read."""
