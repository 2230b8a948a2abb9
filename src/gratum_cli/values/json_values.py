"""JSON values as Python objects, and the rules that turn text into them."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation, localcontext
from typing import Any

import msgspec
import stringzilla

from gratum_cli.errors import UsageError

Row = dict[str, Any]
MAX_DEPTH = 500
MAX_DIGITS = 4000  # Python reads no int of more than 4,300
MAX_ROW_BYTES = 256 * 2**20
PLAIN_NUMBER = r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+(?:[eE][+-]?[0-9]+)?|[eE][+-][0-9]+)|0|[1-9][0-9]{0,14})"
AS_ZEROS = bytes.maketrans(b"123456789E", b"000000000e")  # for `translate`, to leave only a number's shape
is_plain_number = re.compile(PLAIN_NUMBER).fullmatch
_is_fixed_point = re.compile(r"(.?[<>=^])?[-+ ]?\d*,?(\.\d+[fF%])?").fullmatch


class Number(float):
    """A decimal that can go wherever a float does. Its spelling is its value: 12.50 is written as 12.50."""

    __slots__ = ("is_typed", "text")
    text: str
    is_typed: bool  # set only where a user typed it, in which case it equals no text but its spelling

    def __getattr__(self, name: str) -> str:
        if name != "text":
            raise AttributeError(f"a number has no attribute {name!r}")
        return repr(self)  # a library, such as statistics, made this one by calling the type of another

    def __str__(self) -> str:
        return self.text

    def __format__(self, form: str) -> str:
        """Fixed-point forms show its own digits, rounded half away from zero. Others are a float's."""
        if not form:
            return self.text
        if _is_fixed_point(form):
            with suppress(InvalidOperation), localcontext(rounding=ROUND_HALF_UP):
                if abs((exact := Decimal(self.text)).adjusted()) <= MAX_DIGITS:
                    return format(exact, form if form.endswith(("f", "F", "%")) else f"{form}f")
        return format(float(self), form)


def spelled(text: str) -> Number:
    number = Number(text)
    number.text = text
    return number


def all_spelled(texts: list[str]) -> list[Number]:
    """As `spelled`, in half the time."""
    numbers = list(map(Number, texts))
    for number, text in zip(numbers, texts):
        number.text = text
    return numbers


def typed(value: Any) -> Any:
    """A value that a user typed, as against one from the data."""
    if type(value) is Number:
        value.is_typed = True
    return value


def _spelling(value: Any) -> msgspec.Raw:
    if type(value) is Number:
        return msgspec.Raw(value.text)
    raise TypeError(f"a {type(value).__name__} is no JSON value")


_encoder = msgspec.json.Encoder(enc_hook=_spelling, decimal_format="number")
encode = _encoder.encode
encode_lines = _encoder.encode_lines
decode = msgspec.json.Decoder(float_hook=spelled).decode
decode_plain = msgspec.json.Decoder().decode
decode_shallow = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode  # an object, with its values as cells
decode_moved = msgspec.json.Decoder(float_hook=msgspec.Raw).decode  # floats as opaque cells

NUMBERS = frozenset({int, float, Number})
SCALARS = NUMBERS | {str, bool, type(None)}


_may_have_minus_zero = re.compile(rb"-0[\s,\]}]").search
_MINUS_ZERO = "-0.0e-0000"  # stands in for -0, which as an int would lose its sign
_decode_marked = msgspec.json.Decoder(float_hook=lambda text: spelled("-0" if text == _MINUS_ZERO else text))


def decoder_for(json: bytes, usual: Callable[[bytes], Any] = decode) -> Callable[[bytes], Any]:
    """The usual decoder, or a slower one that keeps -0 as it is spelt, if this JSON may need that."""
    return _decode_minus_zero if _may_have_minus_zero(json) else usual


def _decode_minus_zero(json: bytes) -> Any:
    text_or_zero = rb'("(?:[^"\\]|\\.)*+")|(?<![eE])-0(?![.eE])'
    return _decode_marked.decode(re.sub(text_or_zero, lambda found: found[1] or _MINUS_ZERO.encode(), json))


def is_too_deep(line: bytes) -> bool:
    if len(line) <= MAX_DEPTH or stringzilla.count(line, b"{") + stringzilla.count(line, b"[") <= MAX_DEPTH:
        return False
    depth = 0
    for bracket in re.sub(rb"[^\[\]{}]+", b"", re.sub(rb'"(?:[^"\\]|\\.)*+"', b"", line)):
        depth += 1 if bracket in b"[{" else -1
        if depth > MAX_DEPTH:
            return True
    return False


def is_blank(value: Any) -> bool:
    return value is None or value == ""


def to_number(text: str) -> int | Number | None:
    """The value of text that is a plain number."""
    if not is_plain_number(text):
        return None
    return int(text) if text.lstrip("-").isdigit() else spelled(text)


def to_text(value: Any) -> str:
    """Text as it is, null as nothing, and any other value as its JSON."""
    if type(value) is str:
        return value
    return "" if value is None else encode(value).decode()


def show(value: Any, width: int = 60) -> str:
    """A value for a message: as JSON, cut short."""
    text = encode(value).decode()
    return text if len(text) <= width else text[: width - 1] + "…"


def parse_value(text: str) -> Any:
    """A VALUE on the command line."""
    words = {"true": True, "false": False, "null": None}
    if text in words:
        return words[text]
    number = to_number(text)
    return text if number is None else typed(number)


def split_pair(text: str, form: str = "NAME=VALUE") -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign or not name.strip():
        raise UsageError(f"{show(text)} is not of the form {form}.")
    return name.strip(), value


def parse_assignment(text: str) -> tuple[str, Any]:
    """NAME=VALUE, or NAME:=JSON."""
    name, value = split_pair(text)
    if not name.endswith(":"):
        return name, parse_value(value)
    try:
        return name[:-1], decode(value)
    except msgspec.DecodeError as error:
        raise UsageError(f"{show(value)} after {name}= is not JSON: {error}") from error
