from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from gratum_cli.apis import Pager
from gratum_cli.apis.body import Reading
from gratum_cli.commands import command
from gratum_cli.commands.options.paging import PagingOptions
from gratum_cli.commands.options.request import CallOptions, SendingOptions
from gratum_cli.engine import Batch, Context, Source, Step
from gratum_cli.errors import UsageError
from gratum_cli.formats import READABLE, listed, readable


@dataclass
class ReadingOptions(Reading):
    format: Annotated[
        str | None,
        Option(metavar="FORMAT", help=f"One of {listed(READABLE)}, whatever the content type says."),
    ] = None
    path: Annotated[
        str | None, Option(metavar="FIELD", help="Where the rows are in JSON or XML, such as data.items.")
    ] = None
    envelope: Annotated[
        bool, Option("--envelope", help="Give one row of url, status, headers and body, for any status.")
    ] = False

    def __post_init__(self) -> None:
        if self.format is not None and not readable(self.format):
            raise UsageError(f"--format is one of {listed(READABLE)}, not {self.format}.")


@command(
    example="gratum http https://api.example.com/orders --token-env TOKEN --path items --paginate",
    holds="one batch of rows; a page, or a JSON, XML or xlsx body, whole",
    known_as=["curl", "wget", "fetch", "https", "get"],
)
def http(
    call: CallOptions,
    reading: ReadingOptions,
    paging: PagingOptions,
    sending: SendingOptions,
) -> Step:
    """Give the rows of a web API or a download."""
    if reading.envelope and reading.path and not paging.is_on:
        raise UsageError("--envelope gives the whole body, so it takes no --path.")
    checked = call.request()
    sender = sending.sender(checked)

    def read(ctx: Context) -> Iterator[Batch]:
        first = call.with_body_file(checked)
        send = sender(ctx)
        if paging.is_on:
            yield from Pager(paging, send, reading, ctx).rows(first)
        else:
            with closing(send(first)) as transfer:
                yield from reading.rows(transfer, ctx, first_page_only=paging.max_pages == 1)

    return Source(read)
