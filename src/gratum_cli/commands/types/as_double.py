from gratum_cli.commands import command
from gratum_cli.commands.options.fields import DecimalComma, Fields
from gratum_cli.editing import changing
from gratum_cli.editing.converting import to_doubles
from gratum_cli.engine import Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.values import parse_fields
from gratum_cli.values.data_types import FRACTION


@command(
    example="gratum csv orders.csv --text | gratum as-double amount",
    known_as=["as-float", "as-number", "float", "tonumber"],
)
def as_double(fields: Fields, decimal_comma: DecimalComma = False) -> Step:
    """Convert values to numbers, keeping their digits.

    It takes 1,234.50, 1 234, $5, (12), 12- and 1.5e3. Blanks become null. Anything else, such as 8,25
    without --decimal-comma, is rejected as INVALID_FORMAT.
    """
    return changing(fields, to_doubles(decimal_comma), fills=True).passing(
        keeps_but(parse_fields(fields), FRACTION)
    )
