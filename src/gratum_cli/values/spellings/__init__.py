"""Numbers, booleans and dates as people write them."""

__all__ = ["Unfit", "amounts", "booleans", "date_formats", "dates", "durations", "zones"]


class Unfit(Exception):
    """A value is not what was asked for. The message goes on from `age is "x", which …`."""
