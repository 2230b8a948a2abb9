from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.database import URL_HELP, Access
from gratum_cli.commands.options.text import text_or_file
from gratum_cli.databases import Statement
from gratum_cli.engine import Batches, Context, Source, Step
from gratum_cli.values import parse_assignment


@command(
    example="gratum csv orders.csv | gratum load shop.db orders --mode replace && "
    "gratum sql shop.db 'SELECT id, city FROM orders WHERE amount > :least' --param least=950",
    known_as=["jdbc", "database", "db", "psql", "sqlite"],
)
def sql(
    access: Access,
    url: Annotated[str, Argument(metavar="URL", help=URL_HELP), Role.INPUT],
    text: Annotated[str | None, Argument(metavar="[SQL]", help="One statement."), Role.CODE] = None,
    file: Annotated[
        str | None, Option("--file", "-f", metavar="FILE", help="Read it from a file."), Role.INPUT
    ] = None,
    param: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A value to bind to :NAME in the SQL."),
        Role.ASSIGNMENT,
    ] = None,
) -> Step:
    """Give the rows of a database query.

    They stream from a server-side cursor. Decimals stay exact, dates are ISO text, bytes are base64, and a
    repeated column name gets _2. A statement that writes is committed at once.
    """
    database = access.database(url)
    statement = Statement(text_or_file(text, file, "SQL"), database.syntax)
    parameters = dict(map(parse_assignment, param or ()))
    statement.check_given(parameters)

    def read(ctx: Context) -> Batches:
        from gratum_cli.databases.results import query

        ctx.reading.fixed_columns, database.note = True, ctx.note
        ctx.inputs.add(database.identity)
        return query(database, statement, parameters, ctx)

    return Source(read)
