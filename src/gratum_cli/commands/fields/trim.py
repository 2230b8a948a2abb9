from itertools import repeat
from typing import Annotated, Any

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.editing import apply_changes, changing
from gratum_cli.engine import Batch, Column, Context, PureMap, Step
from gratum_cli.engine.passing import keeps

# Unicode's white space, and the two zero-width spaces that come along when text is pasted.
_SPACES = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)


@command(example="gratum csv orders.csv | gratum trim city,note", known_as=["strip", "clean-whitespace"])
def trim(
    fields: Annotated[
        str | None, Argument(metavar="[FIELDS]", help="Without them, all top-level fields."), Role.FIELDS
    ] = None,
) -> Step:
    """Remove the spaces around text, Unicode ones too."""
    return (PureMap(_trim_all) if fields is None else changing(fields, _trimmed)).passing(keeps)


def _trimmed(column: Column) -> list[Any] | None:
    if str not in column.kinds:
        return None
    values = column.exact
    if column.kinds == {str}:
        trimmed = list(map(str.strip, values, repeat(_SPACES)))
    else:
        trimmed = [value.strip(_SPACES) if type(value) is str else value for value in values]
    return None if trimmed == values else trimmed


def _trim_all(batch: Batch, ctx: Context) -> Batch:
    if batch.has_header:
        return apply_changes(batch, ctx, dict.fromkeys(batch.columns(), _trimmed))
    # By row, since these rows may have few fields in common.
    rows, changed = batch.rows(), False
    for row in rows:
        for name, value in row.items():
            if type(value) is str and (trimmed := value.strip(_SPACES)) != value:
                row[name], changed = trimmed, True
    return batch.with_rows(rows) if changed else batch
