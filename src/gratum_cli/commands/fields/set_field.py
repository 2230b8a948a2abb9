from typing import Annotated

from msgspec import Raw
from typer import Argument

from gratum_cli.commands import command
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.engine.step import Step, row_by_row
from gratum_cli.values.fields import splits
from gratum_cli.values.json_values import encode, parse_assignment


@command(example="gratum csv orders.csv | gratum set-field currency=EUR checked=true", known_as=["constant"])
def set_field(
    assignments: Annotated[
        list[str],
        Argument(metavar="NAME=VALUE...", help="A number, true, false, null or text. NAME:=JSON is exact."),
    ],
) -> Step:
    """Add or overwrite fields with constants."""
    cells = {name: Raw(encode(value)) for name, value in map(parse_assignment, assignments)}
    # One may go into an object that another makes.
    in_turn = any(parent in cells for name in cells for parent, _ in splits(name))
    rounds = [[name] for name in cells] if in_turn else [list(cells)]

    def each(batch: Batch, ctx: Context) -> Batch:
        for names in rounds:
            batch = batch.set({name: [cells[name]] * len(batch) for name in names})
        return batch

    return row_by_row(each, touches=list(cells))
