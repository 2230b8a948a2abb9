"""The options that choose among the files of `files`, `archive` and `ssh`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.locations.listing import Listing
from gratum_cli.values.spellings.durations import seconds_in


@dataclass
class ListingOptions(Listing):
    glob: Annotated[
        str | None,
        Option(metavar="GLOB", help="Only files whose name matches; with a /, their path below the start."),
    ] = None
    regex: Annotated[
        str | None,
        Option(
            "--regex", metavar="REGEX", help="Only files whose whole name matches, unless REGEX has ^ or $."
        ),
        Role.CODE,
    ] = None
    no_recursive: Annotated[bool, Option("--no-recursive", help="Leave out subfolders.")] = False


@dataclass
class Age:
    older_than: Annotated[
        str | None,
        Option(metavar="DURATION", help="Only files that have not changed for this long, as in '5 minutes'."),
    ] = None

    def __post_init__(self) -> None:
        self.seconds = None if self.older_than is None else seconds_in(self.older_than, "--older-than")
