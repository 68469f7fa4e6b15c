"""One file a command. Each parses, calls and prints, and imports heavy modules only when run."""
