"""Values by themselves: numbers, dates, fields, keys and order. No I/O and no batches."""
