"""Numbers in messages."""


def counted(count: int, noun: str = "row") -> str:
    """Such as `1 row` or `2,500 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
