"""Columns in Arrow arrays, whose cells become Python objects only if a step looks at them.

Import this only where the input is large. No Python value is handed to Arrow to convert, because that
would import pandas wherever it is installed.
"""
