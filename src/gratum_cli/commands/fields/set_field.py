from typing import Annotated

from msgspec import Raw
from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.editing import without_room
from gratum_cli.engine import Batch, Context, PureMap, Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.values import encode, parse_assignment, splits


@command(example="gratum csv orders.csv | gratum set-field currency=EUR checked=true", known_as=["constant"])
def set_field(
    assignments: Annotated[
        list[str],
        Argument(metavar="NAME=VALUE...", help="A number, true, false, null or text. NAME:=JSON is exact."),
        Role.ASSIGNMENT,
    ],
) -> Step:
    """Add or overwrite fields with constants."""
    cells = {name: Raw(encode(value)) for name, value in map(parse_assignment, assignments)}
    # One may go into an object that another makes.
    in_turn = any(parent in cells for name in cells for parent, _ in splits(name))
    rounds = [[name] for name in cells] if in_turn else [list(cells)]

    def each(batch: Batch, ctx: Context) -> Batch:
        for names in rounds:
            batch = ctx.reject(batch, without_room(batch, names))
            batch = batch.set({name: [cells[name]] * len(batch) for name in names})
        return batch

    return PureMap(each, touches=list(cells), types=keeps_but(cells))
