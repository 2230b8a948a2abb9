from gratum_cli.commands import command
from gratum_cli.commands.options.fields import DecimalComma, Fields
from gratum_cli.editing import changing
from gratum_cli.editing.converting import to_ints
from gratum_cli.engine import Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.values import parse_fields
from gratum_cli.values.data_types import WHOLE


@command(example="gratum csv customers.csv | gratum as-int zip", known_as=["int", "to-int", "cast"])
def as_int(fields: Fields, decimal_comma: DecimalComma = False) -> Step:
    """Convert values to whole numbers.

    It takes 7.0, 1,234, 1 234, $5, (12) and 12-. Blanks become null. Anything else, such as 34.5, is
    rejected as INVALID_FORMAT.
    """
    return changing(fields, to_ints(decimal_comma), fills=True).passing(
        keeps_but(parse_fields(fields), WHOLE)
    )
