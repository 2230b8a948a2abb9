"""Adapters turn values into what a table's column takes, and refuse what it would round, cut or reread."""

import base64
import re
from dataclasses import dataclass
from datetime import UTC, datetime, time
from decimal import Decimal
from typing import Any

import msgspec

from gratum_cli.engine import Column
from gratum_cli.engine.profiling import NULL, all_doubles, shapes, spellings
from gratum_cli.values import decode, encode, is_blank, to_text
from gratum_cli.values.digits import fits_double, fits_single, most_digits, spells_number

TEXTS = frozenset({str, NULL})
WHOLE = frozenset({int, NULL})
NUMERIC = frozenset({int, float, NULL})
_NOT_FINITE = ("NaN", "Infinity", "-Infinity")


class UnstorableValue(Exception):
    """Says what the column would do to a value."""

    index = 0


def number_text(value: Any) -> str:
    if type(value) is bool:
        return str(int(value))
    text = to_text(value)
    if isinstance(value, int | float) or spells_number(text):
        return text
    raise UnstorableValue("cannot hold as it is written. Convert it with as-int or as-double")


@dataclass
class Adapter:
    """This one is for a type that only the server knows: it gets each value's text."""

    declared: str
    keeps_empty_text = False

    def fit(self, column: Column) -> list[Any]:
        values = self.all_at_once(column)
        if values is not None:
            return values
        values = []
        try:
            for value in column.exact:
                blank = value is None if self.keeps_empty_text else is_blank(value)
                values.append(None if blank else self.one(value))
        except UnstorableValue as error:
            error.index = len(values)
            raise
        return values

    def all_at_once(self, column: Column) -> list[Any] | None:
        """A short cut for the usual column, which needs no look at each value."""
        return None

    def one(self, value: Any) -> Any:
        return to_text(value)


@dataclass
class Text(Adapter):
    length: int | None = None
    keeps_empty_text = True

    def all_at_once(self, column: Column) -> list[Any] | None:
        if not column.kinds <= TEXTS:
            return None
        if self.length and max(map(len, filter(None, column.values)), default=0) > self.length:
            return None
        return column.values

    def one(self, value: Any) -> str:
        text = to_text(value)
        if self.length and len(text) > self.length:
            raise UnstorableValue("would cut short")
        return text


class Whole(Adapter):
    def all_at_once(self, column: Column) -> list[Any] | None:
        return column.values if column.kinds <= WHOLE else None

    def one(self, value: Any) -> int:
        number = Decimal(number_text(value))
        if number != number.to_integral_value():
            raise UnstorableValue("would round")
        if number.adjusted() > 100:
            raise UnstorableValue("cannot hold")
        return int(number)


@dataclass
class Exact(Adapter):
    places: int | None = None

    def all_at_once(self, column: Column) -> list[Any] | None:
        if not column.kinds <= NUMERIC or (
            self.places is not None and most_digits(column.json)[1] > self.places
        ):
            return None
        return spellings(column)

    def one(self, value: Any) -> str:
        if value in _NOT_FINITE:
            return str(value)
        text = number_text(value)
        _, figures, exponent = Decimal(text).as_tuple()
        excess = 0 if self.places is None else -int(exponent) - self.places
        if excess > 0 and any(figures[-excess:]):
            raise UnstorableValue("would round. Round it first, or give the column more places")
        return text

    def positional(self, value: Any) -> str:
        """With no exponent."""
        if not fits_double(text := self.one(value)) and "e" in text.lower():
            raise UnstorableValue("cannot hold")
        return format(Decimal(text), "f")


@dataclass
class Double(Adapter):
    single: bool = False

    def all_at_once(self, column: Column) -> list[Any] | None:
        fits = not self.single and column.kinds <= NUMERIC and all_doubles(column)
        return column.values if fits else None

    def one(self, value: Any) -> float | str:
        if value in _NOT_FINITE:
            return str(value)
        text = number_text(value)
        if not fits_double(text) or (self.single and not fits_single(float(text))):
            raise UnstorableValue("would round")
        return float(text)


class Boolean(Adapter):
    def all_at_once(self, column: Column) -> list[Any] | None:
        return column.values if column.kinds <= {bool, NULL} else None

    def one(self, value: Any) -> bool:
        text = to_text(value).lower()
        if text not in ("true", "t", "1", "false", "f", "0"):
            raise UnstorableValue("cannot hold. Convert it with as-boolean")
        return text in ("true", "t", "1")


@dataclass
class Json(Adapter):
    required: bool = False  # where NULL is not allowed, null and "" can only be JSON's own
    literal: bool = False  # text is a JSON string, whatever it looks like

    def __post_init__(self) -> None:
        self.keeps_empty_text = self.literal

    def fit(self, column: Column) -> list[Any]:
        values = super().fit(column)
        if not self.required or None not in values:
            return values
        cells = zip(values, column.exact, column.present)
        return [text or (self.one(value) if present else None) for text, value, present in cells]

    def one(self, value: Any) -> str:
        # A flat file holds a nested value as text.
        if type(value) is str and value.startswith(("{", "[")) and not self.literal:
            try:
                decode(value)
            except msgspec.DecodeError:
                return encode(value).decode()
            return value
        return encode(value).decode()


class Binary(Adapter):
    keeps_empty_text = True

    def one(self, value: Any) -> bytes:
        try:
            return base64.b64decode(value, validate=True)
        except (ValueError, TypeError):
            raise UnstorableValue("takes only as base64") from None


@dataclass
class Moment(Adapter):
    """A date or a timestamp. Only ISO text goes in, since a server guesses at 04/05/2021."""

    places: int | None = None  # of a second; None for a date
    zoned: bool = False
    takes_offsets: bool = False  # the server reads them itself

    def all_at_once(self, column: Column) -> list[Any] | None:
        if not column.kinds <= TEXTS:
            return None
        fraction = rb"(\.0{1,%d})?" % self.places if self.places else b""
        clock = b"(T00:00:00%b%b)?" % (fraction, b"(Z|[+-]00:00)?" * self.takes_offsets)
        is_plain = re.compile(b'"0000-00-00%b"' % (clock * (self.places is not None))).fullmatch
        return column.values if all(map(is_plain, shapes(column))) else None

    def one(self, value: Any) -> str:
        if value in ("infinity", "-infinity", "Infinity", "-Infinity"):
            return str(value)
        try:
            moment = datetime.fromisoformat(value)
        except (ValueError, TypeError):
            raise UnstorableValue("takes only as ISO text. Convert it with as-date") from None
        if self.places is None:
            if moment.time() != time():
                raise UnstorableValue("would cut to its date")
            return moment.date().isoformat()
        if moment.utcoffset() and not self.zoned:
            raise UnstorableValue("would keep without its offset. Convert it with as-date --utc")
        check_fraction(value, self.places)
        if moment.tzinfo:  # the session's time zone is UTC
            moment = moment.astimezone(UTC).replace(tzinfo=None)
        return moment.isoformat(" ")


@dataclass
class TimeOfDay(Adapter):
    places: int = 0

    def one(self, value: Any) -> str:
        if type(value) is not str or not re.fullmatch(r"-?\d+:\d\d(:\d\d(\.\d+)?)?", value):
            raise UnstorableValue("takes only as HH:MM:SS")
        check_fraction(value, self.places)
        return value


def check_fraction(text: str, places: int) -> None:
    if re.search(rf"[.,]\d{{{places}}}0*[1-9]", text):
        raise UnstorableValue(f"would round to {places} places of a second")
