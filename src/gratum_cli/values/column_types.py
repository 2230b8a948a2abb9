"""What a column's values tell of its type. Parquet, each database and DuckDB choose their own from it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Kind = Literal[
    "boolean", "integer", "decimal", "text", "date", "timestamp", "timestamptz", "json", "list", "object"
]
TIME_KINDS: frozenset[Kind] = frozenset({"date", "timestamp", "timestamptz"})
NUMBER_KINDS: frozenset[Kind] = frozenset({"integer", "decimal"})


class Precision(NamedTuple):
    """What a column's numbers need in order to be stored unchanged, and how they are spelt."""

    whole_digits: int = 0  # the most before the point
    places: int = 0  # the most after it
    fits_int64: bool = True
    fits_double: bool = True
    places_vary: bool = False
    has_last_zero: bool = False  # as 12.50 has
    has_exponent: bool = False

    @property
    def digits(self) -> int:
        return self.whole_digits + self.places

    def widened(self, other: "Precision") -> "Precision":
        """What the numbers of both need."""
        return Precision(
            max(self.whole_digits, other.whole_digits),
            max(self.places, other.places),
            self.fits_int64 and other.fits_int64,
            self.fits_double and other.fits_double,
            self.places_vary or other.places_vary or self.places != other.places,
            self.has_last_zero or other.has_last_zero,
            self.has_exponent or other.has_exponent,
        )


class ColumnType(NamedTuple):
    kinds: frozenset[Kind] = frozenset()  # of its values, apart from null
    precision: Precision = Precision()  # of numbers; its places are also those of seconds
    element: "ColumnType | None" = None  # of lists
    members: "Mapping[str, ColumnType] | None" = None  # of objects, if all have the same
    years: tuple[int, ...] = ()  # the first and the last, of dates and times
    has_empty_text: bool = False  # which was taken for null

    @property
    def kind(self) -> Kind | Literal["null", "mixed"]:
        """The one kind that holds every value."""
        if len(self.kinds) > 1:
            return "decimal" if self.kinds == NUMBER_KINDS else "mixed"
        return next(iter(self.kinds)) if self.kinds else "null"

    @property
    def is_changed_as_text(self) -> bool:
        """Whether a text column would turn numbers or booleans into text, which deserves a note."""
        return not self.kinds.isdisjoint({"boolean", *NUMBER_KINDS})
