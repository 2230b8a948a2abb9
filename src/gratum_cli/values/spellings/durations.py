"""Lengths of time as ISO 8601 text."""


def iso_duration(nanoseconds: int) -> str:
    """In hours, as a timesheet shows it: PT30H05M00S."""
    seconds, rest = divmod(abs(nanoseconds), 10**9)
    fraction = f".{rest:09}".rstrip("0").rstrip(".")
    sign = "-" * (nanoseconds < 0)
    return f"{sign}PT{seconds // 3600:02}H{seconds // 60 % 60:02}M{seconds % 60:02}{fraction}S"
