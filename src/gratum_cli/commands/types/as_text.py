from typing import Any

from gratum_cli.commands import command
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing.changing import TEXT_OR_NULL, changing, texts_of
from gratum_cli.engine import Column, Step


@command(
    example="gratum csv orders.csv | gratum as-text id,amount", known_as=["as-string", "str", "tostring"]
)
def as_text(fields: Fields) -> Step:
    """Convert values to text, keeping a number's digits.

    Booleans, lists and objects become their JSON. Blanks become null.
    """
    return changing(fields, _change, fills=True)


def _change(column: Column) -> list[Any] | None:
    if column.kinds <= TEXT_OR_NULL and "" not in column.values:
        return None
    return [text or None for text in texts_of(column)]
