"""Judging data: the rules and reports of `check`, the profiles of `describe`, the comparison of `diff`."""

# Modules, which are loaded only where they are used:
__all__ = ["checking", "comparison", "plots", "profile", "proposal", "types"]
