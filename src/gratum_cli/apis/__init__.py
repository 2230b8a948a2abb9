"""Web APIs: from the pages of an answer to rows."""

__all__ = [
    # Modules, which are loaded only where they are used:
    "body", "page",
]  # fmt: skip
