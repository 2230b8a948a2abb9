"""Changing the fields of a batch: their values, blanks and names."""

from gratum_cli.editing.changes import (
    apply_changes,
    changing,
    each_value,
    reshaped,
    with_defaults,
    without_room,
)

__all__ = [
    "apply_changes", "changing", "each_value", "reshaped", "with_defaults", "without_room",
    # Modules, which are loaded only where they are used:
    "changes", "converting", "day_order", "filling", "names", "renaming", "replacements",
]  # fmt: skip
