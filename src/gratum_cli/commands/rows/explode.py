from collections.abc import Sequence
from typing import Annotated, Any

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.engine import Batch, Context, PureMap, Step
from gratum_cli.engine.batches.exploding import elements, elements_of, exploded
from gratum_cli.engine.passing import keeps_but
from gratum_cli.errors import UsageError
from gratum_cli.values.fields import spreads


@command(example="gratum explode items < events.jsonl", known_as=["unnest", "unwind", "split"])
def explode(
    field: Annotated[str, Argument(metavar="FIELD", help="It holds a list, or with -d text.")],
    delimiter: Annotated[
        str | None,
        Option(
            "--delimiter", "-d", metavar="TEXT", help="Split text here; \\t is a tab, and \\n a line end."
        ),
    ] = None,
) -> Step:
    """Give a row for each element of a list, or part of a text.

    The element takes the field's place, and the other fields are repeated. No row is lost: an empty list
    becomes null, and any other value stays as it is. The parts of a text are text.
    """
    if delimiter == "":
        raise UsageError("-d needs the text to split at.")
    if spreads(field):
        raise UsageError(f"{field} is in several lists. Explode the outer one first.")
    separator = delimiter and delimiter.replace("\\t", "\t").replace("\\n", "\n")

    def parts_of(value: Any, cell: Any) -> Sequence[Any]:
        if type(value) is list:
            return elements_of(cell)
        return value.split(separator) if separator and type(value) is str else [cell]

    def each(batch: Batch, ctx: Context) -> Batch:
        column = batch.column(field)
        if not separator and (lists := elements(column)):
            return exploded(batch, field, lists, as_cells=True)
        if not separator and str in column.kinds:
            ctx.note(f"text in {field} stays whole; -d splits it")
        return exploded(batch, field, list(map(parts_of, column.values, column.cells)))

    return PureMap(each, needs=[field], types=keeps_but([field]))
