from gratum_cli.commands import command
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing import changing
from gratum_cli.editing.converting import to_texts
from gratum_cli.engine import Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.values import parse_fields
from gratum_cli.values.data_types import TEXT


@command(
    example="gratum csv orders.csv | gratum as-text id,amount", known_as=["as-string", "str", "tostring"]
)
def as_text(fields: Fields) -> Step:
    """Convert values to text, keeping a number's digits.

    Booleans, lists and objects become their JSON. Blanks become null.
    """
    return changing(fields, to_texts, fills=True).passing(keeps_but(parse_fields(fields), TEXT))
