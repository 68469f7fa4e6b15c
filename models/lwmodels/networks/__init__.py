"""The networks, written to read like their papers. Tokens are batch by time by channels."""
