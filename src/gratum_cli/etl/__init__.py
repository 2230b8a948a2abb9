"""SQL jobs: phases that run in order inside one database, the main one in windows."""

__all__ = [
    # Modules, which are loaded only where they are used:
    "job", "plan", "runner", "windows",
]  # fmt: skip
