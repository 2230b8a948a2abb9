"""Columns in Arrow arrays, whose cells become Python objects only if a step looks at them.

Arrow holds the text, and NumPy computes on its bytes and on numbers. Import this only where the input is
large. Neither Python's values nor NumPy's are handed to Arrow to convert, because that would import pandas
wherever it is installed.
"""
