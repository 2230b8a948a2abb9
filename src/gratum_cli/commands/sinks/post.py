from typing import Annotated

from typer import Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.commits import Commits
from gratum_cli.commands.options.request import EndpointOptions, SendingOptions
from gratum_cli.engine import Batches, Context, Sink, Step
from gratum_cli.errors import UsageError
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum post https://api.example.com/orders --batch 100",
    holds="one batch of rows, and the last 100,000 keys; the rest wait in a temporary file",
    known_as=["webhook", "send", "put"],
)
def post(
    endpoint: EndpointOptions,
    commits: Commits,
    sending: SendingOptions,
    batch: Annotated[
        int | None, Option(metavar="N", min=1, help="Send up to N rows in each request, as a JSON array.")
    ] = None,
    into: Annotated[
        str | None, Option(metavar="NAME", help="Send an object with the row or the array in this field.")
    ] = None,
    idempotency_key: Annotated[
        str | None,
        Option(metavar="FIELDS", help="Make an Idempotency-Key header of these, and so allow retries."),
        Role.FIELDS,
    ] = None,
) -> Step:
    """Send the rows to a web API as JSON, one in each request.

    It sends nothing until every step above has ended ok, unless --commit-every says so. A row that the
    server refuses is rejected as RUNTIME_ERROR, with the answer. That stops the sending, unless --rejects
    or --max-rejects covers it. Without --idempotency-key, no request that the server may have carried
    out is sent again.
    """
    from gratum_cli.apis.posting import Packing, Poster

    request = endpoint.request_for(endpoint.method or "POST")
    if request.method in ("GET", "HEAD"):
        raise UsageError(f"{request.method} has no body for the rows. Use POST, PUT or PATCH.")
    if request.has_header("idempotency-key"):
        raise UsageError("a header would give all requests the same key. Use --idempotency-key FIELDS.")
    if not request.has_header("content-type"):
        request = request.with_header("Content-Type", "application/json")
    packing = Packing(batch, into, [] if idempotency_key is None else parse_fields(idempotency_key))
    sender = sending.sender(request)

    def write(batches: Batches, ctx: Context) -> None:
        poster = Poster(request, packing, sender(ctx), ctx)
        if ctx.outputs.one_of_many and not (commits.every or ctx.keeps_partial):
            poster.stage(batches)
            return
        try:
            commits.write(batches, ctx, poster.write)
        finally:
            poster.note_rest()

    return Sink(write, needs=packing.key_fields)
