"""Text that is lined up with spaces, as programs print it."""
