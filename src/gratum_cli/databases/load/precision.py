"""What a column of numbers needs in order to be stored unchanged, read from its JSON at C speed."""

import math
import struct
from decimal import Decimal
from itertools import count
from typing import Any

from gratum_cli.engine import Column
from gratum_cli.values import encode

NULL = type(None)
WHOLE = frozenset({int, NULL})
NUMERIC = frozenset({int, float, NULL})
INT64 = range(-(2**63), 2**63)
DOUBLE_DIGITS = 15  # any decimal of this many digits survives as a double
_AS_ZEROS = bytes.maketrans(b"123456789E", b"000000000e")


def spellings(column: Column) -> list[Any]:
    """Each number as it was written, or None."""
    texts = column.json[1:-1].decode().split(",")
    return [None if text == "null" else text for text in texts] if NULL in column.kinds else texts


def digits(column: Column) -> tuple[int, int]:
    """The most digits that a number has before its point, and the most after it."""
    zeros = column.json[1:-1].translate(_AS_ZEROS, b"-nul")
    if b"e" in zeros:
        numbers = [Decimal(text) for text in spellings(column) if text]
        places = [-int(number.as_tuple().exponent) for number in numbers]
        return max(0, *(number.adjusted() + 1 for number in numbers)), max(0, *places)
    return _longest_run(b"," + zeros, b","), _longest_run(zeros, b".")


def _longest_run(zeros: bytes, after: bytes) -> int:
    return next(size for size in count() if after + b"0" * (size + 1) not in zeros)


def is_double(text: str) -> bool:
    """Whether this number comes back from a double as the same number."""
    double = float(text)
    return math.isfinite(double) and (repr(double) == text or Decimal(repr(double)) == Decimal(text))


def as_single(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def shortest_single(stored: float) -> float:
    """The number with the fewest digits that a 32-bit float stores so: 0.1 for 0.10000000149011612."""
    rounded = (float(f"{stored:.{figures}g}") for figures in (6, 7, 8, 9))
    return next((number for number in rounded if as_single(number) == stored), stored)


def all_doubles(column: Column) -> bool:
    zeros = column.json.translate(_AS_ZEROS, b".")
    if b"e" not in zeros and b"0" * (DOUBLE_DIGITS + 1) not in zeros:
        return True
    if set(map(type, column.values)) <= {float, NULL} and encode(column.values) == column.json:
        return True
    return all(map(is_double, filter(None, spellings(column))))


def all_int64(column: Column) -> bool:
    if b"0" * 19 not in column.json.translate(_AS_ZEROS):
        return True
    return all(value in INT64 for value in column.values if type(value) is int)
