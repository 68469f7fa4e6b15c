"""Blocks in, States and Events out. No I/O, no threads, no clock."""
