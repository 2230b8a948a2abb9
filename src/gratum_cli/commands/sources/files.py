from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.listing import Age, ListingOptions
from gratum_cli.engine import Batches, Context, Source, Step
from gratum_cli.locations.listing import entries, listed


@command(
    example="gratum files . --glob '*.csv' | gratum clip name",
    holds="the list of files",
    known_as=["ls", "find", "dir"],
)
def files(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Folders, files or globs."), Role.INPUT],
    listing: ListingOptions,
    age: Age,
) -> Step:
    """List files: path, name, size and modified."""

    def read(ctx: Context) -> Batches:
        waiting = listing.of_inbox(age.seconds, ctx)
        return listed((entry for path in paths for entry in entries(path, waiting)), ctx)

    return Source(read)
