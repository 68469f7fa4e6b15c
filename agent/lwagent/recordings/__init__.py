"""Files and datasets, read as Recordings."""
