from typing import Annotated, Literal

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.commits import Commits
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
    commits: Commits,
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
    if_newer: Annotated[
        str | None,
        Option(metavar="FIELD", help="Update a row only if this date or number is greater than the table's."),
    ] = None,
    reject_refused: Annotated[
        bool, Option("--reject-refused", help="Reject the rows that the table refuses, as faults.")
    ] = False,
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
    if if_newer is not None and (not keys or not if_newer or if_newer in keys):
        raise UsageError("--if-newer needs --mode upsert, and a field that is not part of the key.")
    if commits.every and mode == "replace":
        raise UsageError("--commit-every cannot go with --mode replace, which would show half a table.")
    types = parse_types(type or ())
    database, name = access.database(url), TableName.parse(table)

    def write(batches: Batches, ctx: Context) -> None:
        last: Load | None = None

        def stage_part(part: Batches) -> None:
            nonlocal last
            # A table that an earlier part made is still this step's to shape.
            may_alter = last.alter or last.made_table if last else alter
            last = Load(
                ctx,
                name,
                mode,
                keys,
                may_alter,
                allow_empty,
                types,
                if_newer,
                reject_refused,
                bool(commits.every),
            )
            stage(database, last, part)

        commits.write(batches, ctx, stage_part)

    return Sink(write, needs=[*keys, *filter(None, [if_newer]), *types])
