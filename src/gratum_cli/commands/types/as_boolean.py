from gratum_cli.commands import command
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing import changing
from gratum_cli.editing.converting import to_booleans
from gratum_cli.engine import Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.values import parse_fields
from gratum_cli.values.data_types import BOOLEAN


@command(
    example="""gratum from '{"paid": "Yes"}' '{"paid": 0}' | gratum as-boolean paid""",
    known_as=["as-bool", "bool"],
)
def as_boolean(fields: Fields) -> Step:
    """Convert values to true or false.

    It takes true/false, yes/no, y/n, t/f, on/off and 1/0, in any case. Blanks become null. Anything else
    is rejected as INVALID_FORMAT.
    """
    return changing(fields, to_booleans, fills=True).passing(keeps_but(parse_fields(fields), BOOLEAN))
