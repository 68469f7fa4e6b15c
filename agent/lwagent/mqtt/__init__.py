"""The way out: topics, payloads and the connection to the broker."""
