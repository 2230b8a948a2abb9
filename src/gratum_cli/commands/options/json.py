"""The options of `json` and `jsonl`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.formats.json.reader import Options


@dataclass(frozen=True)
class JsonOptions(Options):
    path: Annotated[
        str | None,
        Option("--path", metavar="FIELD", help="Where the rows are, such as data.items; through arrays too."),
    ] = None
    include_root: Annotated[
        bool, Option("--include-root", help="Add the rest of the document to each row, as _root.")
    ] = False
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding, if the detected one is wrong.")
    ] = None
