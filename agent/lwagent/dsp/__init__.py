"""Pure functions on arrays, one topic a file. Time runs along the last axis."""
