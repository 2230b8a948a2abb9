from typing import Annotated, Literal

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.database import URL_HELP, Access
from gratum_cli.databases import TableName
from gratum_cli.engine import Batches, Context, Sink, Step
from gratum_cli.errors import UsageError
from gratum_cli.values import parse_fields
from gratum_cli.values.data_types import TYPE_NAMES, parse_types


@command(
    example="gratum csv orders.csv | gratum load shop.db orders --mode upsert -k id",
    holds="one batch of rows; the rest wait in a temporary file",
    known_as=["insert", "upsert", "import"],
)
def load(
    access: Access,
    url: Annotated[str, Argument(metavar="URL", help=URL_HELP), Role.OUTPUT],
    table: Annotated[str, Argument(metavar="TABLE", help="Its name, or SCHEMA.TABLE.")],
    mode: Annotated[
        Literal["append", "replace", "upsert"],
        Option(metavar="MODE", help="append, replace (keeps the table's definition), or upsert with -k."),
    ] = "append",
    key: Annotated[
        str | None,
        Option("--key", "-k", metavar="FIELDS", help="What tells the rows of an upsert apart."),
        Role.FIELDS,
    ] = None,
    alter: Annotated[
        bool, Option("--alter", help="Add a column for each new field, and widen narrow ones.")
    ] = False,
    type: Annotated[
        list[str] | None,
        Option("--type", metavar="FIELD=TYPE", help=f"A column's type: {TYPE_NAMES}."),
    ] = None,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Allow an empty result to replace a table.")
    ] = False,
) -> Step:
    """Put the rows in a database table, all or none.

    It reads all its input first, then writes in one transaction. A new column's type is that of --type,
    or in `run` the source's, or else one that fits every row. A value that a column would round or cut is
    refused. An upsert leaves absent fields alone, and the last row of a key wins.
    """
    from gratum_cli.databases.load import Load, stage

    if (mode == "upsert") != (key is not None):
        raise UsageError("--mode upsert and -k FIELDS go together.")
    keys = [] if key is None else parse_fields(key)
    types = parse_types(type or ())
    database, name = access.database(url), TableName.parse(table)

    def write(batches: Batches, ctx: Context) -> None:
        stage(database, Load(ctx, name, mode, keys, alter, allow_empty, types), batches)

    return Sink(write, needs=[*keys, *types])
