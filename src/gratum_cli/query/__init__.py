"""SQL over a stream of rows, by DuckDB."""

__all__ = [
    # Modules, which are loaded only where they are used:
    "database",
]  # fmt: skip
