"""The options that choose among the files of `files`, `archive` and `ssh`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.locations import Listing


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
