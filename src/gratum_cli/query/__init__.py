"""SQL over a stream of rows, by DuckDB."""
