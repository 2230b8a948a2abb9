"""From batches to bytes, one module for each format."""
