"""The YAML configuration as typed settings, one file a section."""
