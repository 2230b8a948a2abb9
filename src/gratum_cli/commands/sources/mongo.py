from functools import partial
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.database import Access
from gratum_cli.engine import Batches, Context, FieldWatch, Scope, Source, Step
from gratum_cli.errors import UsageError, import_extra
from gratum_cli.values import parse_fields


@command(
    example="""gratum mongo mongodb://localhost/shop orders --query '{"amount": {"$gt": 500}}'""",
    known_as=["mongodb", "mongoexport"],
)
def mongo(
    scope: Scope,
    access: Access,
    url: Annotated[str, Argument(metavar="URL", help="mongodb://user@host/DATABASE")],
    collection: Annotated[str, Argument(metavar="COLLECTION", help="The collection's name.")],
    query: Annotated[
        str, Option(metavar="JSON", help="Which documents, in Extended JSON."), Role.CODE
    ] = "{}",
    fields: Annotated[
        str | None,
        Option("--fields", metavar="FIELDS", help="Only these; _id only if it is named."),
        Role.FIELDS,
    ] = None,
) -> Step:
    """Give the documents of a MongoDB collection.

    Object ids are text, dates are ISO text in UTC, decimals stay exact and bytes are base64.
    """
    if not url.startswith(("mongodb://", "mongodb+srv://")):
        raise UsageError("the URL must start with mongodb:// or mongodb+srv://.")
    import_extra("pymongo", "mongo")
    from gratum_cli.databases.mongo import documents, parse_query

    wanted, names, password = parse_query(query), parse_fields(fields) if fields else [], access.password()

    def read(ctx: Context) -> Batches:
        fetch = partial(documents, url, password, access.timeout, collection, wanted)
        if fields and "*" in fields:  # the server knows no patterns
            yield from ctx.run([scope.step("clip", "--", fields)], fetch([], ctx))
            return
        watch = FieldWatch(() if ctx.missing_ok else names, None)
        for batch in fetch(names, ctx):
            watch.see(batch)
            yield batch
        watch.end()

    return Source(read)
