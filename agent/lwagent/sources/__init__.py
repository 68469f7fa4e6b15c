"""One file for each kind of sensor. Each yields Blocks."""
