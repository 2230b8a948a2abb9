"""Databases: connections, bulk loads and windowed jobs."""

__all__ = [
    # Modules, which are loaded only where they are used:
    "address", "database", "dialects", "load", "mongo", "results", "statement", "tables",
]  # fmt: skip
