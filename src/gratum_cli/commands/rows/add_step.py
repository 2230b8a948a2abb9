from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.text import text_or_file
from gratum_cli.commands.options.workers import Workers
from gratum_cli.engine import PureMap, Scope, Step
from gratum_cli.errors import UsageError
from gratum_cli.expressions.scripting.steps import from_module, from_statements


@command(
    example="""gratum range 3 | gratum add-step --begin 'total = 0' 'total += i; row["sum"] = total'""",
    holds="one batch of rows, and what the code keeps",
    known_as=["script", "awk", "python", "eval"],
)
def add_step(
    scope: Scope,
    workers: Workers,
    code: Annotated[
        str | None, Argument(metavar="[CODE]", help="Python statements, run for each row."), Role.CODE
    ] = None,
    begin: Annotated[
        str, Option(metavar="CODE", help="Runs first, once. Names set here last."), Role.CODE
    ] = "",
    end: Annotated[str, Option(metavar="CODE", help="Runs last, once."), Role.CODE] = "",
    setup: Annotated[
        str, Option(metavar="CODE", help="Like --begin, but once in each worker."), Role.CODE
    ] = "",
    file: Annotated[
        str | None,
        Option(
            "--file",
            "-f",
            metavar="FILE",
            help="Python with def step(row), or the generator transform(rows).",
        ),
        Role.INPUT,
    ] = None,
    stateless: Annotated[
        bool, Option("--stateless", help="The file's step(row) keeps nothing between rows, so -j may run it.")
    ] = False,
) -> Step:
    """Run Python statements on each row.

    The code changes `row`, calls reject(reason), or calls emit(row) to add a row; `row = None` rejects it
    too. In a file, step(row) changes the row in place, or else returns the new row, or None to reject it.
    """
    text = text_or_file("" if code is None and file is None and end else code, file, "CODE")
    if file is None:
        step = from_statements(
            scope, text, "\n".join([setup.strip(), begin.strip()]), end, stateless=not begin
        )
        state = f"{'--begin (use --setup)' if begin else '--end'} carries state from row to row"
    elif begin or end or setup:
        raise UsageError("--begin, --end and --setup go with CODE. In a file, write them at its top level.")
    else:
        step = from_module(scope, text, file, stateless)
        state = f"{file} may carry state from row to row (add --stateless if it does not)"
    return workers.spread(step, state="" if isinstance(step, PureMap) else state)
