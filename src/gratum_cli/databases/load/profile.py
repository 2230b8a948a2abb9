"""What all the values of a field have in common, so that a new column fits every one."""

from dataclasses import dataclass, field
from datetime import datetime

from gratum_cli.databases.column_types import DATE, TIMESTAMP, shapes
from gratum_cli.databases.load import precision as numbers
from gratum_cli.engine import Column
from gratum_cli.values import Number, is_blank

_KINDS = {int: "integer", float: "decimal", bool: "boolean", list: "json", dict: "json", str: "text"}
_KINDS[Number] = "decimal"


@dataclass
class Profile:
    kinds: set[str] = field(default_factory=set)
    whole_digits: int = 0
    places: int = 0
    int64: bool = True
    doubles: bool = True

    @property
    def kind(self) -> str | None:
        """One of integer, decimal, boolean, json, date, timestamp and text; None if all are blank."""
        if self.kinds == {"integer", "decimal"}:
            return "decimal"
        return "text" if len(self.kinds) > 1 else next(iter(self.kinds), None)

    def see(self, column: Column) -> None:
        if "text" in self.kinds:  # nothing can change that
            return
        kinds = column.kinds - {numbers.NULL}
        if kinds == {str}:
            self.kinds |= _kinds_of_text(column)
        elif str in kinds and "" in column.values:
            self.see(Column([value for value in column.exact if not is_blank(value)]))
        else:
            self.kinds |= {_KINDS[kind] for kind in kinds}
            if kinds and kinds <= {int, float, Number}:
                whole_digits, places = numbers.digits(column)
                self.whole_digits, self.places = (
                    max(self.whole_digits, whole_digits),
                    max(self.places, places),
                )
                if whole_digits + places > numbers.DOUBLE_DIGITS:
                    self.int64 = self.int64 and numbers.all_int64(column)
                    self.doubles = self.doubles and numbers.all_doubles(column)


def _kinds_of_text(column: Column) -> set[str]:
    """Text counts as a date or timestamp only in the spelling that a database gives back."""
    found = shapes(column) - {b'""'}
    if not found <= {DATE, TIMESTAMP}:
        return {"text"}
    try:
        set(map(datetime.fromisoformat, set(filter(None, column.values))))
    except ValueError:
        return {"text"}
    return {"date" if shape == DATE else "timestamp" for shape in found}
