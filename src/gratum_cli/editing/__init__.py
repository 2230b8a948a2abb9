"""Changing the fields of a batch: their values, blanks and names."""
