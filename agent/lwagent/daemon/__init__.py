"""Wiring, threads and systemd."""
