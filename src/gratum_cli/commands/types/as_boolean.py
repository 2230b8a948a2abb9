from typing import Any

from gratum_cli.commands import command
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing.changing import changing, each_value
from gratum_cli.engine import Step
from gratum_cli.values import key
from gratum_cli.values.spellings.booleans import read_boolean


@command(
    example="""gratum from '{"paid": "Yes"}' '{"paid": 0}' | gratum as-boolean paid""",
    known_as=["as-bool", "bool"],
)
def as_boolean(fields: Fields) -> Step:
    """Convert values to true or false.

    It takes true/false, yes/no, y/n, t/f, on/off and 1/0, in any case. Blanks become null. Anything else
    is rejected as INVALID_FORMAT.
    """
    return changing(fields, lambda column: each_value(column, _convert), fills=True)


def _convert(value: Any) -> bool | None:
    if type(value) is str:
        return read_boolean(value) if value.strip() else None
    return bool(value) if value in (0, 1) and type(value) in (bool, int) else read_boolean(str(key(value)))
