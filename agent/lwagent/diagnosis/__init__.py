"""What a stretch of signal says about a machine. Pure, and heavy enough for a worker."""
