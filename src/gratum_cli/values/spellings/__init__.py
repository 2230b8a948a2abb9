"""Numbers, booleans and dates as people write them."""

__all__ = ["Unconvertible", "amounts", "booleans", "date_formats", "dates", "durations", "zones"]


class Unconvertible(Exception):
    """A value is not what was asked for. The message goes on from `age is "x", which …`."""
