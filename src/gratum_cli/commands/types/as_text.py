from typing import Any

from gratum_cli.commands import command
from gratum_cli.commands._values import Fields, changing, each_value
from gratum_cli.engine.batches import Column
from gratum_cli.engine.step import Step
from gratum_cli.engine.values import NUMBERS, to_text


@command(
    example="gratum csv orders.csv | gratum as-text id,amount", known_as=["as-string", "str", "tostring"]
)
def as_text(fields: Fields) -> Step:
    """Convert values to text, keeping a number's digits.

    Booleans, lists and objects become their JSON. Blanks become null.
    """
    return changing(fields, _change)


def _change(column: Column) -> list[Any] | None:
    if column.kinds and column.kinds <= NUMBERS:
        return column.json[1:-1].decode().split(",")
    return each_value(column, lambda value: to_text(value) or None)
