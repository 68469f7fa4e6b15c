"""What `lwagent bench` measures on this board."""
