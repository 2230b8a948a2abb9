from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import command
from gratum_cli.commands.checks._rules import Rules
from gratum_cli.engine.errors import UsageError
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.step import Step
from gratum_cli.formats import format_of
from gratum_cli.quality.gate import Gate


@command(
    example="gratum check orders.csv --required id,day --unique id --type amount=number --rule 'qty > 0'",
    holds="one batch of rows, and the keys of --unique and --references",
    known_as=["validate", "assert", "verify", "lint"],
)
def check(
    scope: Scope,
    rules: Rules,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE...]", help="Read these strictly, and report by line.")
    ] = None,
    junit: Annotated[str | None, Option(metavar="FILE", help="Write the report as JUnit XML too.")] = None,
    no_values: Annotated[bool, Option("--no-values", help="Keep the data out of all reports.")] = False,
) -> Step:
    """Pass valid rows on, and fail if any row breaks a rule.

    The report counts the violations of each rule, and shows the first few; under GitHub Actions they
    become annotations. Any violation fails the pipeline, even with --rejects, unless --max-rejects allows
    it. Only --required and --rule look at blanks.
    """
    built = rules.build(scope)
    if not (built or files or rules.rules_file):
        raise UsageError(
            "give a rule, such as --required id, or -f FILE. gratum describe --checks writes one."
        )
    readers = {file: _reader(file, scope) for file in files or ()}
    return Gate(built, readers, junit, no_values).step()


def _reader(file: str, scope: Scope) -> Step:
    words = ("csv", "--strict") if format_of(file) in ("csv", "tsv") else ("read",)
    return scope.step(*words, "--", file)
