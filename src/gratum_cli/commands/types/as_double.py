import re
from typing import Any

from msgspec import Raw

from gratum_cli.commands import command
from gratum_cli.commands.options.amounts import DecimalComma, unquoting
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing.changing import changing, each_value
from gratum_cli.engine import Column, Step
from gratum_cli.values import NUMBERS
from gratum_cli.values.spellings import Unfit
from gratum_cli.values.spellings.amounts import read_number


@command(
    example="gratum csv orders.csv --text | gratum as-double amount",
    known_as=["as-float", "as-number", "float", "tonumber"],
)
def as_double(fields: Fields, decimal_comma: DecimalComma = False) -> Step:
    """Convert values to numbers, keeping their digits.

    It takes 1,234.50, 1 234, $5, (12), 12- and 1.5e3. Blanks become null. Anything else, such as 8,25
    without --decimal-comma, is rejected as INVALID_FORMAT.
    """
    plain = "-?(?:[1-9][0-9]{0,99}|0)" + ("" if decimal_comma else r"(?:\.[0-9]{1,99})?")
    is_plain, unquoted = re.compile(plain).fullmatch, unquoting(plain)

    def convert(value: Any) -> Any:
        if type(value) is str:
            if is_plain(value):
                return Raw(value)
            return Raw(read_number(value, decimal_comma)) if value.strip() else None
        if type(value) not in NUMBERS:
            raise Unfit("is not a number")
        return value

    def change(column: Column) -> list[Any] | None:
        if column.kinds <= {*NUMBERS, type(None)}:
            return None
        return unquoted(column) or each_value(column, convert)

    return changing(fields, change, fills=True)
