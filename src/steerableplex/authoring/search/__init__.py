"""`sweep` finds where an agent stops passing, and `shrink` cuts a failed call down to its cause."""
