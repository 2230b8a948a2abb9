from typing import Annotated

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.listing import ListingOptions
from gratum_cli.engine import Batches, Context, Source, Step, redact
from gratum_cli.locations import expand, open_archive
from gratum_cli.locations.listing import Entry, listed


@command(
    example="tar czf data.tar.gz *.csv && gratum archive data.tar.gz | gratum clip path",
    holds="the list of members",
    known_as=["zip", "unzip", "tar", "archived", "7z"],
)
def archive(
    archives: Annotated[
        list[str], Argument(metavar="FILE...", help="A zip, a tar (plain or compressed) or a 7z."), Role.INPUT
    ],
    listing: ListingOptions,
) -> Step:
    """List an archive's members, as paths to read."""

    def read(ctx: Context) -> Batches:
        entries = (
            Entry(f"{redact(location)}::{path}", path.rpartition("/")[2], member.size, member.modified)
            for location in expand(archives, ctx)
            for path, member in open_archive(location, ctx).members.items()
            if listing.wants(path)
        )
        return listed(entries, ctx)

    return Source(read)
