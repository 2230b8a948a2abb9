"""Exact arithmetic. A number is a Decimal only while it is computed with; `settle` makes it a value again.

Each operation names its context, so that the Decimals of a user's own code keep Python's.
"""

from decimal import (
    MAX_EMAX,
    MAX_PREC,
    MIN_EMIN,
    ROUND_HALF_UP,
    Context,
    Decimal,
    Inexact,
    InvalidOperation,
    Overflow,
    Underflow,
)
from functools import lru_cache
from typing import Any

import msgspec

from gratum_cli.values.json_values import MAX_DIGITS, Number, encode, spelled

Exact = int | Decimal
_MAX_ZEROS = 21  # past these, a number is written with an exponent
_FLOAT_DIGITS = 12  # before the point; a float with more would leave a quotient too few places
_PLACES = 6  # of such a large quotient
_POWER_DIGITS = 28


@lru_cache(maxsize=256)
def _rounding(digits: int) -> Context:
    traps = [InvalidOperation, Overflow, Underflow]
    return Context(digits, ROUND_HALF_UP, Emin=-MAX_DIGITS, Emax=MAX_DIGITS - 1, traps=traps)


EXACT = _rounding(MAX_DIGITS).copy()
EXACT.traps[Inexact] = True
UNLIMITED = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)  # only for operands of a known size


class Approximate(Decimal):
    """A quotient that does not end, or what was computed from one."""


DECIMALS = frozenset({Decimal, Approximate})


def approximate(number: Decimal) -> Approximate:
    """With the digits of the nearest float, so that a database or a workbook takes it as a number, or more
    where those would not reach far past the point.
    """
    size = number.adjusted()
    if not -300 < size < _FLOAT_DIGITS:
        return Approximate(_rounding(min(max(size + 1 + _PLACES, 17), MAX_DIGITS)).plus(number))
    text = EXACT.to_sci_string(number)
    return Approximate(text if len(text) <= 15 else encode(float(text)).decode())


def scientific(text: str) -> tuple[Decimal, Decimal]:
    """A number's digits as d.ddd, and their power of ten, which may be more than a Decimal's own can be."""
    digits, _, exponent = text.lower().partition("e")
    number = Decimal(digits)
    shift = number.adjusted()
    return UNLIMITED.normalize(UNLIMITED.scaleb(number, -shift)), UNLIMITED.add(Decimal(exponent or 0), shift)


def parse_decimal(text: str) -> Decimal:
    """Past the exponents that a Decimal holds, the furthest one stands in. Arithmetic refuses it."""
    try:
        return Decimal(text)
    except InvalidOperation:
        digits, power = scientific(text)
        return digits and Decimal(f"1e{MAX_EMAX if power > 0 else MIN_EMIN}").copy_sign(digits)


def to_decimal(number: Any) -> Any:
    """An int stays as it is, and a float counts as its shortest decimal."""
    if type(number) is Number:
        return parse_decimal(number.text)
    return Decimal(repr(number)) if type(number) is float else number


_decode_quickly = msgspec.json.Decoder(float_hook=Decimal).decode
_decode_any_exponent = msgspec.json.Decoder(float_hook=parse_decimal).decode


def decode_decimals(json: bytes) -> Any:
    try:
        return _decode_quickly(json)
    except InvalidOperation:
        return _decode_any_exponent(json)


def settle(value: Any) -> Any:
    """A Decimal as an int or a Number, which go wherever Python takes a number. Other values stay."""
    if type(value) not in DECIMALS:
        return value
    text = EXACT.to_sci_string(value)
    if "E" in text:
        text = f"{value:f}" if abs(value.adjusted()) <= _MAX_ZEROS else text.lower() if value else "0"
    if "." in text or "e" in text or len(text) > MAX_DIGITS:
        return spelled(text if value else text.lstrip("-"))
    return int(text) if value.is_finite() else float(value)


def divide(left: Exact, right: Exact) -> Decimal:
    """Exact where the quotient ends."""
    _refuse_zero(right)
    enough = len(str(left)) + 4 * len(str(right)) + 20  # for any quotient that ends
    quotient = _rounding(enough).divide(left, right)
    return quotient if UNLIMITED.multiply(quotient, right) == left else approximate(quotient)


def divide_whole(left: Exact, right: Exact) -> tuple[Decimal, Decimal]:
    """As Python's divmod on ints, which rounds down where Decimal's own rounds towards zero."""
    _refuse_zero(right)
    times, rest = EXACT.divmod(left, right)
    if rest and (rest < 0) != (right < 0):
        return EXACT.subtract(times, 1), EXACT.add(rest, right)
    return times, rest


def _refuse_zero(divisor: Exact) -> None:
    if not divisor:
        raise ZeroDivisionError("division by zero")


def power(base: Exact, exponent: Exact) -> Any:
    """A whole number's is exact, a fraction's has up to 28 digits, and a root is a float."""
    if exponent != Decimal(exponent).to_integral_value():
        return float(base) ** float(exponent)
    if not exponent:
        return 1
    if exponent < 0:
        return divide(1, power(base, EXACT.minus(exponent)))
    is_whole = base == Decimal(base).to_integral_value()
    return (EXACT if is_whole else _rounding(_POWER_DIGITS)).power(base, exponent)


def rounded(number: Exact, places: int = 0) -> Decimal:
    """Half away from zero."""
    return _rounding(MAX_DIGITS).quantize(number, _unit(places))


@lru_cache(maxsize=64, typed=True)
def _unit(places: int) -> Decimal:
    return EXACT.scaleb(1, -places)
