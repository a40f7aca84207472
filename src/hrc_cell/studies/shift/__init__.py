"""A stretch of work with a person about: its time in each mode, and the pace of work in each."""
