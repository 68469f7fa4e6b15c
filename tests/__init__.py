"""A regular package, or the `tests` that endaq installs would shadow it in child processes."""
