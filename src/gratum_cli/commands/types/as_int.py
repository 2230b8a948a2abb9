from typing import Any

from gratum_cli.commands import command
from gratum_cli.commands.options.amounts import DecimalComma, unquoting
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing.changing import changing, each_value
from gratum_cli.engine import Column, Step
from gratum_cli.values import to_text
from gratum_cli.values.spellings.amounts import read_number, whole_number


@command(example="gratum csv customers.csv | gratum as-int zip", known_as=["int", "to-int", "cast"])
def as_int(fields: Fields, decimal_comma: DecimalComma = False) -> Step:
    """Convert values to whole numbers.

    It takes 7.0, 1,234, 1 234, $5, (12) and 12-. Blanks become null. Anything else, such as 34.5, is
    rejected as INVALID_FORMAT.
    """
    unquoted = unquoting("-?[1-9][0-9]{0,99}|0")

    def convert(value: Any) -> int | None:
        if type(value) is int:
            return value
        if type(value) is not str:
            return whole_number(read_number(to_text(value)))
        if value.isdigit() and value.isascii() and len(value) < 100:
            return int(value)
        return whole_number(read_number(value, decimal_comma)) if value.strip() else None

    def change(column: Column) -> list[Any] | None:
        if column.kinds <= {int, type(None)}:
            return None
        return unquoted(column) or each_value(column, convert)

    return changing(fields, change, fills=True)
