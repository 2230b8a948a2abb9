"""Changing the fields of a batch: their values, blanks and names."""

__all__ = [
    # Modules, which are loaded only where they are used:
    "blanks", "changing", "converting", "day_order", "filling", "renaming", "replacements", "reshaping",
]  # fmt: skip
