from itertools import repeat
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batch, Batches, Context, Rejections, Scope, Sink, Step
from gratum_cli.engine.batches.texts import texts_of
from gratum_cli.expressions import Expression
from gratum_cli.expressions.f_string import parse_f_string
from gratum_cli.formats import FORMATS, plain
from gratum_cli.formats.saving.saver import Saving
from gratum_cli.formats.writers import WriteOptions


@command(
    example="gratum csv orders.csv | gratum format '{id:03}: {city.upper()}'",
    known_as=["printf", "template", "echo"],
)
def format(
    scope: Scope,
    template: Annotated[
        str,
        Argument(metavar="TEMPLATE", help=r"Text with {EXPR} or {EXPR:FORM} in it. \t is a tab."),
        Role.CODE,
    ],
    print0: Annotated[bool, Option("--print0", "-0", help="End each line with a NUL, for xargs -0.")] = False,
) -> Step:
    """Print a line for each row, from a Python f-string.

    Null prints as nothing, and a list or an object as JSON. Without -0, a row with a value that holds a line
    end is INVALID_FORMAT.
    """
    parts = parse_f_string(template, scope)
    expressions = [part for part in parts if isinstance(part, Expression)]
    touches = list(dict.fromkeys(field for expression in expressions for field in expression.touches))
    options = WriteOptions(line_end="\0" if print0 else "\n")
    saving = Saving(FORMATS["text"]._replace(before_writing=""), options)

    def lines_of(batch: Batch, ctx: Context) -> Batch:
        batch.load(touches)
        faults: Rejections = {}
        values = {}
        for expression in expressions:
            column, failed = expression.evaluate(batch)
            values[expression], faults = texts_of(column), failed | faults
        pieces = (repeat(part, len(batch)) if isinstance(part, str) else values[part] for part in parts)
        faults = plain.forgeries(values.values(), options.line_end) | faults
        return plain.accepted(batch, list(map("".join, zip(*pieces))), faults, ctx)

    def write(batches: Batches, ctx: Context) -> None:
        saving.write((lines_of(batch, ctx) for batch in batches if batch), "-", ctx)

    return Sink(write, needs=[field for one in expressions for field in one.needs], touches=touches)
