"""What a job needs to run unattended, again and again: state between runs, and an inbox."""

__all__ = ["moving", "remembering", "state", "unseen"]
