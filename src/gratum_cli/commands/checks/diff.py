from typing import Annotated

from typer import Option

from gratum_cli.commands import command
from gratum_cli.commands.options.other import Other
from gratum_cli.engine import Gather, Scope, Step
from gratum_cli.quality.comparison import Comparison

DIFFERENT = 3


@command(
    example="gratum csv customers.csv | gratum replace-values tier gold=platinum "
    "| gratum diff customers.csv -k customer_id",
    holds="the old rows, and the keys of the new ones",
    known_as=["compare", "changes", "delta"],
)
def diff(
    scope: Scope,
    other: Other,
    exit_code: Annotated[bool, Option("--exit-code", help="Exit with 3 if there is a difference.")] = False,
) -> Step:
    """Compare the rows with older ones, by key.

    Gives a row for each difference: the key, change (added, changed or removed) and fields, with the old
    and new value of each. 12.50 and 12.5 are no difference, nor are null, "" and a missing field. A blank
    or repeated key is a fault.
    """
    (new_key, old_key), old_rows = other.keys(), other.steps(scope)
    return Gather(Comparison(new_key, old_key, old_rows, DIFFERENT if exit_code else None).run, needs=new_key)
