"""One column of numbers divided by another, in a quarter of the time that Decimals take.

A quotient that does not end has the digits of the nearest float, which Python's division of two ints gives.
"""

from itertools import compress, count, repeat
from operator import mod, mul, not_, truediv

from gratum_cli.engine import Column
from gratum_cli.engine.batches.column import Unpacked, decode_cells
from gratum_cli.values import AS_ZEROS, encode
from gratum_cli.values.decimals import decode_decimals, divide, settle

_MAX_DIGITS = 15  # which a float holds
_TENS = 10**50  # has more twos and fives than any divisor of that many digits
_MAX_QUOTIENT = 10**11  # a larger one may keep more digits than a float has


def quotients(left: Column, right: Column) -> Column | None:
    """As `divide` on each row. None unless all are short numbers, and no divisor is 0."""
    if not left.kinds or not left.kinds | right.kinds <= {int, float}:
        return None
    shapes = (left.json + right.json).translate(AS_ZEROS)
    places = next(filter(lambda places: b".0" + b"0" * places not in shapes, count()))
    if b"e" in shapes or places >= _MAX_DIGITS or b"0" * (_MAX_DIGITS - places + 1) in shapes:
        return None
    tops, bottoms = (list(map(round, map(mul, side.values, repeat(10**places)))) for side in (left, right))
    if 0 in bottoms or max(map(abs, floats := list(map(truediv, tops, bottoms)))) > _MAX_QUOTIENT:
        return None
    json = encode(floats)
    texts = json[1:-1].split(b",")
    if b"e" in json:
        texts = [_written_out(text) if b"e" in text else text for text in texts]
    ends = map(not_, map(mod, map(mul, tops, repeat(_TENS)), bottoms))
    if ending := list(compress(count(), ends)):
        cells = [decode_cells(side.json) for side in (left, right)]
        exact = (decode_decimals(encode([side[at] for at in ending])) for side in cells)
        for at, quotient in zip(ending, map(divide, *exact)):
            texts[at] = str(settle(quotient)).encode()
    return Unpacked(b"[%b]" % b",".join(texts), b"\1" * len(texts))


def _written_out(small: bytes) -> bytes:
    """1.5e-7 as 0.00000015."""
    digits, _, power = small.partition(b"e-")
    sign = b"-" if digits.startswith(b"-") else b""
    return b"%b0.%b%b" % (sign, b"0" * (int(power) - 1), digits.translate(None, b"-."))
