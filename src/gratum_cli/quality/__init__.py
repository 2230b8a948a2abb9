"""Judging data: the rules and reports of `check`, the profiles of `describe`, the comparison of `diff`."""

__all__ = [
    # Modules, which are loaded only where they are used:
    "comparison", "extent", "gate", "profile", "proposal", "rules", "rules_file", "schema",
]  # fmt: skip
