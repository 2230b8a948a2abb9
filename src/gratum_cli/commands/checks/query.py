import re
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.text import text_or_file
from gratum_cli.engine import Batches, Context, Gather, Scope, Step
from gratum_cli.values import split_pair
from gratum_cli.values.data_types import DataType


@command(
    example="gratum csv orders.csv | gratum query --table c=customers.csv "
    "'SELECT tier, sum(amount) AS total FROM stdin JOIN c USING (customer_id) GROUP BY 1 ORDER BY 1'",
    holds="all rows, in DuckDB, which spills to disk",
    known_as=["duckdb", "sqlp"],
)
def query(
    scope: Scope,
    text: Annotated[str | None, Argument(metavar="[SQL]", help="A query in DuckDB's SQL."), Role.CODE] = None,
    file: Annotated[
        str | None, Option("--file", "-f", metavar="FILE", help="Take the query from a file."), Role.INPUT
    ] = None,
    tables: Annotated[
        list[str] | None,
        Option("--table", metavar="NAME=FILE", help="Another table, in any format."),
        Role.NAMED_INPUT,
    ] = None,
) -> Step:
    """Run SQL over the rows, which are the table stdin.

    A column's type fits all of its values, and fractions are DECIMAL. ISO dates and times are DATE and
    TIMESTAMP. A field whose values have several types is JSON: field->>'$' is its text. A query that
    does not name stdin is a source.
    """
    from gratum_cli.query import Input, run_query

    sql = text_or_file(text, file, "SQL")
    pairs = [split_pair(table, "NAME=FILE") for table in tables or ()]
    readers = [(name, scope.step("read", "--", path)) for name, path in pairs]
    reads_stdin = bool(re.search(r"\bstdin\b", sql, re.IGNORECASE))

    def table(name: str, reader: Step, ctx: Context) -> Input:
        types: dict[str, DataType] = {}

        def noting(batches: Batches, below: Context) -> Batches:
            yield from batches
            types.update(below.types())

        return Input(name, ctx.run([reader, Gather(noting)]), types.copy)

    def run(batches: Batches, ctx: Context) -> Batches:
        inputs = [table(name, reader, ctx) for name, reader in readers]
        return run_query(sql, inputs + [Input("stdin", batches, ctx.types)] * reads_stdin, ctx)

    return Gather(run, takes_rows=reads_stdin, asks_workers=True)
