from itertools import chain, repeat
from typing import Annotated, Any

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.engine import Batch, Context, PureMap, Step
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

    def parts_of(value: Any) -> list[Any]:
        if type(value) is list:
            return value or [None]
        return value.split(separator) if separator and type(value) is str else [value]

    def each(batch: Batch, ctx: Context) -> Batch:
        column = batch.column(field)
        if not separator and str in column.kinds:
            ctx.note(f"text in {field} stays whole; -d splits it")
        parts = list(map(parts_of, column.exact))
        repeated = batch.take(list(chain.from_iterable(map(repeat, range(len(parts)), map(len, parts)))))
        return repeated.set({field: list(chain.from_iterable(parts))}, create=False)

    return PureMap(each, needs=[field], types=keeps_but([field]))
