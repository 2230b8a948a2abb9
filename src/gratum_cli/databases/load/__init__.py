"""Putting rows into a table, all or none."""
