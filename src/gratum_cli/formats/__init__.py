"""From bytes to batches and back, one module for each format."""
