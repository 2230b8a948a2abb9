import re
from contextlib import closing
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batch, Batches, Column, Context, Gather, Lines, Scope, Step, ranks
from gratum_cli.engine.sorting import Sorter
from gratum_cli.errors import UsageError
from gratum_cli.expressions import Expression
from gratum_cli.values import NUMBERS, parse_fields, show
from gratum_cli.values import key as key_of
from gratum_cli.values.order import rank

_FLAGS = "(?i:(?::(?:asc|desc|natural))*)"
_DIGITS = re.compile("0*([0-9]+)")


class Key(NamedTuple):
    field: str
    descending: bool
    natural: bool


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
    fields = [] if keys is None else _parse_keys(keys)
    computed = [] if by is None else [Expression(by, scope)]
    descending = [key.descending != reverse for key in fields] + [reverse] * len(computed)
    room = _parse_size(memory)

    def add(batch: Batch, sorter: Sorter, ctx: Context) -> None:
        columns = [batch.column(key.field) for key in fields]
        ranked = [_natural(column) if key.natural else ranks(column) for key, column in zip(fields, columns)]
        for expression in computed:
            column, faults = expression.evaluate(batch)
            columns.append(column)
            ranked.append(ranks(column))
            if faults:
                batch = ctx.reject(batch, faults)
                ranked = [[value for at, value in enumerate(some) if at not in faults] for some in ranked]
        sorter.add(batch.lines(), ranked, sum(map(_rank_bytes, columns)))

    def run(batches: Batches, ctx: Context) -> Batches:
        header: list[Batch] = []
        with closing(Sorter(descending, room)) as sorter:
            for batch in batches:
                add(batch, sorter, ctx)
                header = [batch.take([])]
            for lines in sorter.lines():
                header = []
                yield Lines(lines)
        yield from header

    needs = [key.field for key in fields] + [field for code in computed for field in code.needs]
    return Gather(run, needs=needs, touches=[field for code in computed for field in code.touches])


def _parse_keys(text: str) -> list[Key]:
    keys = []
    for name in parse_fields(re.sub(f'"({_FLAGS})(?=,|$)', r'\1"', text)):  # "a,b":desc
        field, flags = re.findall(f"^(.*?)({_FLAGS})\\Z", name, re.DOTALL)[0]
        keys.append(Key(field, ":desc" in flags.lower(), ":natural" in flags.lower()))
    return keys


def _parse_size(text: str) -> int:
    found = re.fullmatch(r"([0-9]*\.?[0-9]+) ?([KMG]?)(?:I?B)?", text.upper())
    if not found or not float(found[1]):
        raise UsageError(f"--memory takes a size such as 500K, 64M or 2G, not {show(text)}.")
    return int(float(found[1]) * 1024 ** ["", "K", "M", "G"].index(found[2]))


def _natural(column: Column) -> list[Any]:
    """Ranks in which a run of digits has its length before it. The text itself tells a01 from a1."""

    def measured(digits: re.Match[str]) -> str:
        return f"0{chr(len(digits[1]) + 1)}{digits[1]}"

    def natural(value: Any) -> Any:
        if value and type(value) is str:
            return f"{_DIGITS.sub(measured, value)}\0{value}"
        if type(value) not in NUMBERS or value < 0 or "E" in (digits := str(key_of(value))):
            return rank(value)
        whole = digits.partition(".")[0]  # ranked as text, so that 2 comes between "1a" and "3"
        return f"{_DIGITS.sub(measured, whole)}\0{digits}"

    return list(map(natural, column.exact))


def _rank_bytes(column: Column) -> int:
    """About how much memory a column's ranks take."""
    if column.kinds <= {int, float, type(None)}:
        return 40 * len(column.values)
    nested = not column.kinds.isdisjoint((list, dict))
    return 72 * len(column.values) + len(column.json) * (20 if nested else 2)
