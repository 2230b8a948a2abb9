import re
from functools import partial
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Gather, Scope, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.engine.sorting.keys import parse_keys, sorted_rows
from gratum_cli.errors import UsageError
from gratum_cli.expressions import Expression
from gratum_cli.values import show


@command(
    example="gratum csv orders.csv | gratum sort city,amount:desc",
    holds="rows up to --memory; the rest wait in a temporary file",
    known_as=["order-by", "sort-by", "arrange"],
)
def sort(
    scope: Scope,
    keys: Annotated[
        str | None,
        Argument(
            metavar="[KEYS]", help="Fields, each with :desc or :natural (file2 before file10) if wanted."
        ),
        Role.FIELDS,
    ] = None,
    by: Annotated[
        str | None, Option(metavar="EXPR", help="Sort by this value, after any KEYS."), Role.CODE
    ] = None,
    reverse: Annotated[bool, Option("--reverse", "-r", help="Turn every key's direction.")] = False,
    memory: Annotated[str, Option(metavar="SIZE", help="How much to hold, as in 500K, 64M or 2G.")] = "256M",
) -> Step:
    """Sort rows: numbers, then text, and blanks last.

    Blanks come last in both directions, and rows with equal keys keep their order.
    """
    if keys is None and by is None:
        raise UsageError("give the fields to sort by, as in city,amount:desc, or --by EXPR.")
    fields = [] if keys is None else parse_keys(keys)
    code = None if by is None else Expression(by, scope)
    work = partial(sorted_rows, fields, code.evaluate if code else None, reverse, _parse_size(memory))
    needs = [key.field for key in fields] + (code.needs if code else [])
    return Gather(work, needs=needs, touches=code.touches if code else (), types=keeps)


def _parse_size(text: str) -> int:
    found = re.fullmatch(r"([0-9]*\.?[0-9]+) ?([KMG]?)(?:I?B)?", text.upper())
    if not found or not float(found[1]):
        raise UsageError(f"--memory takes a size such as 500K, 64M or 2G, not {show(text)}.")
    return int(float(found[1]) * 1024 ** ["", "K", "M", "G"].index(found[2]))
