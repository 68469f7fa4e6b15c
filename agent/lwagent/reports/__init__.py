"""HTML reports: one file each, with its figures inside, that needs no network and no script."""
