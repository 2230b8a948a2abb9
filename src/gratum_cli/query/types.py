"""The DuckDB type of a column, with no value dropped or damaged.

DuckDB's own JSON reader guesses from a sample, takes 01/02/2024 for a date and fractions for doubles.
"""

from gratum_cli.query.decimals import MAX_DIGITS, Scaling
from gratum_cli.values.column_types import TIME_KINDS, ColumnType
from gratum_cli.values.data_types import DataType, narrowed, parse_type

_FAST_DIGITS = 18
_SECOND_PLACES = 6
_TIMES = {"date": "DATE", "timestamp": "TIMESTAMP", "timestamptz": "TIMESTAMPTZ"}
# For a column with no values. Integers are wide, so that arithmetic does not overflow.
_KNOWN = _TIMES | {"boolean": "BOOLEAN", "integer": "BIGINT", "unsigned": "HUGEINT", "float": "DOUBLE"}


def quoted(name: str, quote: str = '"') -> str:
    return quote + name.replace(quote, quote * 2) + quote


class DuckType:
    def __init__(
        self,
        column: ColumnType,
        scaling: Scaling,
        known: DataType | None = None,
        reads_times: bool = False,
        is_nested: bool = False,
    ) -> None:
        self._known = known = narrowed(known, column)
        is_text = column.precision.places > _SECOND_PLACES or (known and known.name not in _TIMES)
        if column.has_empty_text or column.kind not in TIME_KINDS or is_text or not reads_times:
            column = _with_plain_text(column)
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
        known = self._known
        match self.kind:
            case "null" if known and known.name == "decimal":
                return f"DECIMAL({MAX_DIGITS}, {min(known.places or 0, MAX_DIGITS)})"
            case "null" if known:
                return _KNOWN.get(known.name, "VARCHAR")
            case "timestamp" if known and known.name == "timestamptz":  # as MySQL gives them, in UTC
                return "TIMESTAMPTZ"
            case "date" | "timestamp" | "timestamptz":
                return _TIMES[self.kind]
            case "integer" | "decimal" if (
                known and known.name == "float" and known.size and self._numbers.fits_double
            ):
                return "DOUBLE"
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
        """Whether a value may come back in other digits, as 2.0 does once its zeros are trimmed."""
        if self.kind in TIME_KINDS:
            return self.sql == "TIMESTAMPTZ" or bool(self._numbers.places)
        keeps_zeros = self._is_decimal and not (self.is_padded or self._is_nested)
        loses_zeros = self._numbers.has_last_zero and not keeps_zeros
        return loses_zeros or self._numbers.has_exponent or any(p.is_respelt for p in self._parts.values())

    def from_json(self, text: str) -> str:
        """SQL for the value, given SQL for its JSON text."""
        if self.kind == "null":
            return f"NULL::{self.sql}" if self._known else "NULL"
        text = f"nullif({text}, 'null')"
        if self.kind == "text":
            return f"{text} ->> '$'"
        if self.kind in TIME_KINDS:
            return f"({text})[2:-2]::{self.sql}"
        if self._is_decimal and self._numbers.whole_digits + self._scale <= _FAST_DIGITS:
            text = f"{text}::DECIMAL({_FAST_DIGITS}, {self._scale})"  # which DuckDB parses much faster
        return f"{text}{'::JSON' * bool(self._parts)}::{self.sql or 'JSON'}"


def _with_plain_text(column: ColumnType) -> ColumnType:
    """Dates and empty text as the text that they are."""
    has_text = column.has_empty_text or column.kinds & TIME_KINDS
    return ColumnType(column.kinds - TIME_KINDS | {"text"}) if has_text else column


def of_result(type: object) -> DataType | None:
    """Text, JSON and the widest decimals are what a query makes of anything, so they say nothing."""
    spelt = str(type).replace(" WITH TIME ZONE", "TZ")
    found = parse_type({"INTEGER": "int32", "FLOAT": "real", "TINYINT": "int8"}.get(spelt, spelt))
    plain = found and (found.element or found)
    says_nothing = not plain or plain.name in ("text", "json", "list") or plain.size == MAX_DIGITS
    return None if says_nothing else found


def _can_name_members(names: list[str]) -> bool:
    distinct = {name.lower() for name in names if name and name.isprintable()}
    return 0 < len(distinct) == len(names)
