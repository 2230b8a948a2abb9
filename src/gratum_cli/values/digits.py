"""What a format with binary or fixed-point numbers must know of a number's digits."""

import math
import re
import struct
from decimal import Decimal

from gratum_cli.values.json_values import AS_ZEROS, PLAIN_NUMBER

INT64 = range(-(2**63), 2**63)
DOUBLE_DIGITS = 15  # any decimal of this many digits survives as a double
spells_number = re.compile(rf"{PLAIN_NUMBER}|-?[1-9][0-9]*").fullmatch  # whole ones of any length too
_ENDLESS = 10**6  # more digits than any column holds
_NOT_ZERO = re.compile(rb"[^0]|$")


def fits_double(digits: str) -> bool:
    """Whether this number comes back from a double as the same number."""
    double = float(digits)
    return math.isfinite(double) and (repr(double) == digits or _is_same(repr(double), digits))


def fits_spreadsheet(digits: str) -> bool:
    """Spreadsheets show a whole double in full, and spell any other with 17 digits."""
    if len(digits) <= DOUBLE_DIGITS and "e" not in digits and "E" not in digits:
        return True
    if digits.lstrip("-").isdigit():  # past this, neighbours share a double
        return len(digits) <= 17 and abs(int(digits)) <= 2**53
    return fits_double(digits) or _is_same(f"{float(digits):.17g}", digits)


def _is_same(double: str, digits: str) -> bool:
    return not _is_endless(digits) and Decimal(double) == Decimal(digits)


def _is_endless(digits: str) -> bool:
    """Whether its exponent is beyond any column, and perhaps beyond Decimal."""
    return len(digits.lower().partition("e")[2].lstrip("+-0")) > 5


def as_single(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def fits_single(number: float) -> bool:
    if abs(number) > 3.4028235e38:
        return False
    stored = as_single(number)
    return any(float(f"{stored:.{figures}g}") == number for figures in (6, 7, 8, 9, 17))


def shortest_single(stored: float) -> float:
    """The number with the fewest digits that a 32-bit float stores so: 0.1 for 0.10000000149011612."""
    rounded = (float(f"{stored:.{figures}g}") for figures in (6, 7, 8, 9))
    return next((number for number in rounded if as_single(number) == stored), stored)


def count_digits(digits: str) -> tuple[int, int]:
    """How many digits a number has before its point and after it, when written with no exponent."""
    if _is_endless(digits):
        return _ENDLESS, _ENDLESS
    number = Decimal(digits)
    return max(1, number.adjusted() + 1), max(0, -int(number.as_tuple().exponent))


def most_digits(json: bytes) -> tuple[int, int, bool]:
    """Of an array of numbers and nulls: the most whole digits, the most places, and whether places vary."""
    shapes = b"," + json[1:-1].translate(AS_ZEROS, b"-")
    if b"e" in shapes:
        wholes, scales = zip(*map(count_digits, set(json[1:-1].decode().split(",")) - {"null"}))
        return max(wholes), max(scales), len(set(scales)) > 1
    places = _longest_run(shapes, b".")
    vary = places > 0 and shapes.count(b"." + b"0" * places) < shapes.count(b",0")
    return _longest_run(shapes, b","), places, vary


def _longest_run(shapes: bytes, after: bytes) -> int:
    size = start = 0
    while start := shapes.find(after + b"0" * (size + 1), start) + 1:
        size = next(_NOT_ZERO.finditer(shapes, start)).start() - start
    return size
