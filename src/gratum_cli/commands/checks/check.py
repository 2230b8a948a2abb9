from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.rules import Reports, Rules
from gratum_cli.commands.options.text import read_text
from gratum_cli.engine import Scope, Step
from gratum_cli.errors import UsageError
from gratum_cli.quality.checking import Baseline, Builder, Data, check_step


@command(
    example="gratum check orders.csv --required id,day --unique id --type amount=number --rule 'qty > 0'",
    holds="one batch of rows, and the keys of --unique and --references",
    known_as=["validate", "assert", "verify", "lint"],
)
def check(
    scope: Scope,
    rules: Rules,
    reports: Reports,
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
    baseline: Annotated[
        str | None,
        Option(metavar="FILE", help="The values of the last good run, for before() in --assert."),
        Role.OUTPUT,
    ] = None,
    update_baseline: Annotated[
        bool, Option("--update-baseline", help="Store this run's values there, if the check passes.")
    ] = False,
    allow_unchecked: Annotated[
        bool, Option("--allow-unchecked", help="Skip a contract's constraints that gratum cannot check.")
    ] = False,
) -> Step:
    """Pass valid rows on, and fail if any row breaks a rule.

    The report counts the violations of each rule, and shows the first few; under GitHub Actions they
    become annotations. Any violation fails the pipeline, even with --rejects, unless --max-rejects allows
    it. Only --required and --rule look at blanks. If -f names its own data sets, as a suite or a data
    package does, check takes them all, or those that hold a FILE, and prints no rows.
    """
    entries = list(rules.entries())
    if not (entries or files or pipeline or rules.rules_files):
        raise UsageError("give a rule, such as --required id, or -f FILE. describe --checks writes one.")
    if files and pipeline:
        raise UsageError("give either FILE or --from PIPELINE.")
    given = Data(tuple(files or ()), pipeline, csv=(f"--encoding={encoding}",) if encoding else ())
    builder = Builder(scope, read_text, Baseline(baseline, update_baseline, read_text), allow_unchecked)
    return check_step(rules.rules_files or (), entries, given, builder, reports)
