"""The DuckDB type of a column, with no value dropped or damaged.

DuckDB's own JSON reader guesses from a sample, takes text for dates and fractions for doubles.
"""

from gratum_cli.query.decimals import MAX_DIGITS, Scaling
from gratum_cli.values.column_types import ColumnType

_FAST_DIGITS = 18


def quoted(name: str, quote: str = '"') -> str:
    return quote + name.replace(quote, quote * 2) + quote


class DuckType:
    def __init__(self, column: ColumnType, scaling: Scaling, is_nested: bool = False) -> None:
        self.kind, self._numbers = column.kind, column.precision
        parts = {"": column.element} if column.element else column.members or {}
        self._parts = {name: DuckType(part, scaling, is_nested=True) for name, part in parts.items()}
        whole_digits, places = self._numbers.whole_digits, self._numbers.places
        self._scale = max(places, min(places + scaling.spare, MAX_DIGITS - whole_digits))
        self.sql = self._sql(scaling)  # None if no type holds all of the values, which then stay JSON
        self._is_decimal = not self._parts and (self.sql or "").startswith("DECIMAL")
        self._is_nested = is_nested

    def _sql(self, scaling: Scaling) -> str | None:
        if not all(part.sql for part in self._parts.values()):
            return None
        match self.kind:
            case "integer" | "decimal":
                return self._number_sql(scaling)
            case "list":
                return f"{self._parts[''].sql}[]"
            case "object" if _can_name_members(list(self._parts)):
                return (
                    f"STRUCT({', '.join(f'{quoted(name)} {part.sql}' for name, part in self._parts.items())})"
                )
        return {"boolean": "BOOLEAN", "text": "VARCHAR", "null": "VARCHAR"}.get(self.kind)

    def _number_sql(self, scaling: Scaling) -> str | None:
        numbers = self._numbers
        fits = numbers.digits <= MAX_DIGITS
        if fits and self.kind == "integer":
            return "BIGINT" if numbers.digits <= _FAST_DIGITS else "HUGEINT"
        is_short = numbers.places <= scaling.most and numbers.whole_digits <= _FAST_DIGITS
        if fits and (is_short or not numbers.fits_double):
            return f"DECIMAL({MAX_DIGITS}, {self._scale})"
        return "DOUBLE" if numbers.fits_double else None

    @property
    def is_padded(self) -> bool:
        """Whether it adds zeros to some number, as the DECIMAL for 0.1 and 0.25 gives 0.10."""
        if self._is_decimal:
            return self._numbers.places_vary or self._numbers.places != self._scale
        return any(part.is_padded for part in self._parts.values())

    @property
    def is_respelt(self) -> bool:
        """Whether a number may come back in other digits, as 2.0 does once its zeros are trimmed."""
        keeps_zeros = self._is_decimal and not (self.is_padded or self._is_nested)
        loses_zeros = self._numbers.has_last_zero and not keeps_zeros
        return loses_zeros or self._numbers.has_exponent or any(p.is_respelt for p in self._parts.values())

    def from_json(self, text: str) -> str:
        """SQL for the value, given SQL for its JSON text."""
        if self.kind == "null":
            return "NULL"
        text = f"nullif({text}, 'null')"
        if self.kind == "text":
            return f"{text} ->> '$'"
        if self._is_decimal and self._numbers.whole_digits + self._scale <= _FAST_DIGITS:
            text = f"{text}::DECIMAL({_FAST_DIGITS}, {self._scale})"  # which DuckDB parses much faster
        return f"{text}{'::JSON' * bool(self._parts)}::{self.sql or 'JSON'}"


def _can_name_members(names: list[str]) -> bool:
    distinct = {name.lower() for name in names if name and name.isprintable()}
    return 0 < len(distinct) == len(names)
