"""Judging data: the rules and reports of `check`, the profiles of `describe`, the comparison of `diff`."""

__all__ = ["checking", "comparison", "profile", "proposal"]  # modules, loaded only where they are used
