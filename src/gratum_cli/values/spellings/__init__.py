"""Numbers, booleans and dates as people write them."""


class Unfit(Exception):
    """A value is not what was asked for. The message goes on from `age is "x", which …`."""
