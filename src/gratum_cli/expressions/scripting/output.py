"""What the code of add-step gives."""

from collections.abc import Callable, Sequence
from typing import Any

from gratum_cli.engine import FAULTS, REJECTION, Batch, Lines, Rejection, Rejections
from gratum_cli.values import SCALARS, Row, to_json_value

DROPPED = Rejection(REJECTION, "the code set the row to None")
_SOUND = SCALARS - {float}  # a float that was only read is a Number; others may be NaN


def as_row(value: Any) -> Row:
    if not isinstance(value, dict):
        raise TypeError(f"a row must be a dict, not {type(value).__name__}")
    return to_json_value(value)  # type: ignore[no-any-return]


class Output:
    """The rows that the code gives, each with the number of the row that it came from."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.numbers: list[int] = []
        self.position = 0

    def emit(self, row: Any) -> None:
        self.rows.append(as_row(row))
        self.numbers.append(self.position)

    def take(self) -> Batch:
        batch = Lines.of(self.rows, self.numbers)
        self.rows, self.numbers = [], []
        return batch

    def run(
        self,
        step: Callable[[Row, int], Any],
        rows: list[Row],
        numbers: Sequence[int],
        explain: Callable[[Exception, Row], Rejection],
    ) -> Rejections:
        rejections: Rejections = {}
        for index, (row, self.position) in enumerate(zip(rows, numbers)):
            before = len(self.rows)
            try:
                made = step(row, self.position)
                if made is None:
                    rejections[index] = DROPPED
                    continue
                if made is not row or not is_sound(made):
                    made = as_row(made)
                self.rows.append(made)
                self.numbers.append(self.position)
            except Exception as error:
                rejections[index] = explain(error, row)
                if rejections[index].category in FAULTS:  # a second try must not repeat what it emitted
                    del self.rows[before:], self.numbers[before:]
        return rejections


def is_sound(row: Row) -> bool:
    return _SOUND.issuperset(map(type, row.values())) and {str}.issuperset(map(type, row))
