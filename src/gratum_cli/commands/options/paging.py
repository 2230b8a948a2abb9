"""The options of `http` that lead from one page to the next."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.apis import Paging


@dataclass
class PagingOptions(Paging):
    paginate: Annotated[bool, Option("--paginate", help="Follow the Link header to the next page.")] = False
    next_path: Annotated[
        str | None,
        Option(
            "--next", metavar="FIELD", help="Where the body has the next URL or cursor, such as data.-1.id."
        ),
    ] = None
    cursor_param: Annotated[
        str | None, Option(metavar="NAME", help="Send the cursor at --next as this parameter.")
    ] = None
    page_param: Annotated[
        str | None, Option(metavar="NAME", help="Count pages in this parameter, from its value or 1.")
    ] = None
    offset_param: Annotated[
        str | None, Option(metavar="NAME", help="Count rows in this parameter, from its value or 0.")
    ] = None
    while_path: Annotated[
        str | None, Option("--while", metavar="FIELD", help="Go on while this field of the body is true.")
    ] = None
    max_pages: Annotated[int | None, Option(metavar="N", min=1, help="Stop after this many pages.")] = None
    ignore_total: Annotated[
        bool, Option("--ignore-total", help="Allow fewer rows than the total that the server names.")
    ] = False
