from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.rules import Rules
from gratum_cli.commands.options.text import read_text
from gratum_cli.engine import Scope, Step
from gratum_cli.errors import UsageError
from gratum_cli.quality.checking import Gate, build_rules, strict_readers


@command(
    example="gratum check orders.csv --required id,day --unique id --type amount=number --rule 'qty > 0'",
    holds="one batch of rows, and the keys of --unique and --references",
    known_as=["validate", "assert", "verify", "lint"],
)
def check(
    scope: Scope,
    rules: Rules,
    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE...]", help="Read these strictly, and report by line."),
        Role.INPUT,
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The encoding of a CSV FILE.")] = None,
    pipeline: Annotated[
        str | None,
        Option("--from", metavar="PIPELINE", help="Instead of FILE, a source with its own options."),
        Role.PIPELINE,
    ] = None,
    junit: Annotated[
        str | None, Option(metavar="FILE", help="Write the report as JUnit XML too."), Role.OUTPUT
    ] = None,
    no_values: Annotated[bool, Option("--no-values", help="Keep the data out of all reports.")] = False,
) -> Step:
    """Pass valid rows on, and fail if any row breaks a rule.

    The report counts the violations of each rule, and shows the first few; under GitHub Actions they
    become annotations. Any violation fails the pipeline, even with --rejects, unless --max-rejects allows
    it. Only --required and --rule look at blanks.
    """
    built = build_rules(rules.rules_files or (), rules.entries(), scope, read_text)
    if not (built or files or pipeline or rules.rules_files):
        raise UsageError("give a rule, such as --required id, or -f FILE. describe --checks writes one.")
    if junit == "-":
        raise UsageError("stdout carries the valid rows, so give --junit a file.")
    if files and pipeline:
        raise UsageError("give either FILE or --from PIPELINE.")
    readers = strict_readers(files or (), encoding, built, scope)
    if pipeline:
        readers[pipeline] = scope.pipeline(pipeline, source=True, sink=False)
    return Gate(built, readers, junit, no_values).step()
