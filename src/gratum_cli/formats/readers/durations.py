"""Lengths of time as ISO 8601 text."""

from datetime import timedelta


def iso_duration(length: timedelta) -> str:
    """In hours, as a timesheet shows it: PT30H05M00S."""
    minutes, rest = divmod(abs(length), timedelta(minutes=1))
    fraction = f".{rest.microseconds:06}".rstrip("0").rstrip(".")
    return f"{'-' * (length.days < 0)}PT{minutes // 60:02}H{minutes % 60:02}M{rest.seconds:02}{fraction}S"
