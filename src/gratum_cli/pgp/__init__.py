"""OpenPGP for the files that rows name."""

__all__ = [
    # Modules, which are loaded only where they are used:
    "crypto",
]  # fmt: skip
