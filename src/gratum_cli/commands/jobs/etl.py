import os
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.database import Access
from gratum_cli.commands.options.text import read_text
from gratum_cli.engine import Batches, Context, Scope, Source, Step, batches_of
from gratum_cli.errors import UsageError
from gratum_cli.values import parse_fields


@command(
    example="gratum csv orders.csv | gratum load shop.db orders --mode replace && "
    "gratum etl daily_totals.toml",
    holds="what its pipelines hold",
    known_as=["job", "backfill"],
)
def etl(
    scope: Scope,
    access: Access,
    file: Annotated[str, Argument(metavar="FILE", help="The job, in TOML."), Role.INPUT],
    db: Annotated[
        str | None,
        Option(metavar="URL", help="The database, before the job's connection and GRATUM_DB."),
        Role.INPUT,
    ] = None,
    start: Annotated[
        str | None, Option(metavar="BOUND", help="Begin the windows here, to resume after a failure.")
    ] = None,
    skipped: Annotated[list[str] | None, Option("--except", metavar="PHASE", help="Skip this phase.")] = None,
    only: Annotated[list[str] | None, Option(metavar="PHASE", help="Run only this phase.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List what would run, and change nothing.")] = False,
    verbose: Annotated[bool, Option("--verbose", help="Give a row when a statement starts, too.")] = False,
) -> Step:
    """Run a SQL job inside one database, in windows.

    The phases ensure_destination, before_etl, etl and after_etl run in that order. With start, step and stop,
    etl runs once for each window from :lbound to :ubound, in a transaction of its own. A --var is a
    parameter too. Each statement gives a row.
    """
    from gratum_cli.etl.job import PHASES, check_names, parse_job
    from gratum_cli.etl.plan import Plan
    from gratum_cli.etl.runner import Runner
    from gratum_cli.etl.windows import to_bound

    try:
        job = parse_job(read_text(file))
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from error
    wanted, unwanted = _names(only) or PHASES, _names(skipped)
    check_names([*wanted, *unwanted], PHASES, "phase")
    if start is not None:
        if not job.range:
            raise UsageError(f"{file} has no start, step and stop, so --start has nothing to move.")
        job.range["start"] = to_bound(start, "--start")
    if not (url := db or job.connection or os.environ.get("GRATUM_DB")):
        raise UsageError(f"{file} names no database. Add a connection, give --db URL or set GRATUM_DB.")
    database = replace(access, password_env=access.password_env or job.password_env).database(url)
    plan = Plan(job, set(wanted) - set(unwanted), database, scope)

    def run(ctx: Context) -> Batches:
        with ctx.outputs.apart():  # its pipelines commit by themselves, without the sinks below it
            try:
                yield from batches_of(Runner(plan, ctx, verbose, dry_run).run(), size=1)
            finally:
                ctx.outputs.discard()

    return Source(run, drains=True)


def _names(options: list[str] | None) -> list[str]:
    return [name for option in options or () for name in parse_fields(option)]
