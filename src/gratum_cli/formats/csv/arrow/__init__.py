"""Reading and writing large files with NumPy and Arrow. Nothing else in the CSV format imports them."""
