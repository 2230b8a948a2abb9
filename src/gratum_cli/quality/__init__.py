"""Judging data: the rules and reports of `check`, the profiles of `describe`, the comparison of `diff`."""
