"""Rows that are made of two rows."""
