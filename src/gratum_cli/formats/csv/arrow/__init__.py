"""Reading and writing large files with Arrow. Nothing else in the CSV format imports it."""
