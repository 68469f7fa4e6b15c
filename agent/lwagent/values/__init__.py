"""The frozen values that travel between the other packages."""
