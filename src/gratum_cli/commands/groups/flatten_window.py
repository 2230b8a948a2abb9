from itertools import groupby
from typing import Annotated, Any

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import IGNORE_ROW, Batches, Context, Gather, Lines, Rejected, Scope, Step, row_keys
from gratum_cli.engine.batches import repeated_keys
from gratum_cli.expressions import Expression
from gratum_cli.values import Row, decode, encode_lines, parse_fields


@command(
    example='gratum csv orders.csv | gratum flatten-window day \'{"day": day, "orders": len(rows)}\'',
    holds="one run of rows",
    known_as=["window", "chunk"],
)
def flatten_window(
    scope: Scope,
    keys: Annotated[
        str, Argument(metavar="FIELDS", help="A run goes on while these stay the same."), Role.FIELDS
    ],
    code: Annotated[
        str, Argument(metavar="EXPR", help="A row or a list of rows, made of the list rows."), Role.CODE
    ],
) -> Step:
    """Replace each run of rows with one key by new rows.

    In EXPR, a field is that of the run's first row. Null or an empty list rejects the run as IGNORE_ROW.
    """
    fields = parse_fields(keys)
    expression = Expression(code, scope, own=["rows"])

    def made_of(lines: list[bytes], numbers: list[int], ctx: Context) -> list[Row]:
        if not lines:
            return []
        rows = list(map(decode, lines))
        repeated_keys.check(lines, encode_lines(rows))
        try:
            result = expression(rows[0], numbers[0], rows)
            if result is None or result == []:
                raise Rejected(f"{expression.text} gives no rows", IGNORE_ROW)
        except Rejected as error:
            ctx.reject(Lines(lines, numbers), dict.fromkeys(range(len(lines)), error.rejection))
            return []
        made = result if type(result) is list else [result]
        return [row if type(row) is dict else {"value": row} for row in made]

    def run(batches: Batches, ctx: Context) -> Batches:
        current: Any = None
        lines: list[bytes] = []
        numbers: list[int] = []
        for batch in batches:
            made, start, batch_lines = [], 0, batch.lines()
            for key, same in groupby(row_keys(batch, fields)):
                if key != current:
                    made += made_of(lines, numbers, ctx)
                    current, lines, numbers = key, [], []
                stop = start + len(list(same))
                lines += batch_lines[start:stop]
                numbers += batch.numbers[start:stop]
                start = stop
            yield Lines.of(made)
        yield Lines.of(made_of(lines, numbers, ctx))

    return Gather(run, needs=[*fields, *expression.needs])
