"""Sorting: `keys` turns rows into ranks, and `sorter` puts any number of them in order."""
