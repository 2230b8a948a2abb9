import os
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.database import Access
from gratum_cli.commands.options.text import read_text
from gratum_cli.engine import Scope, Source, Step
from gratum_cli.errors import UsageError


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
    from gratum_cli.etl import Plan, chosen_phases, parse_job, run_job

    try:
        job = parse_job(read_text(file))
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from error
    phases = chosen_phases(only or (), skipped or ())
    if start is not None:
        job.move_start(start, file)
    if not (url := db or job.connection or os.environ.get("GRATUM_DB")):
        raise UsageError(f"{file} names no database. Add a connection, give --db URL or set GRATUM_DB.")
    database = replace(access, password_env=access.password_env or job.password_env).database(url)
    plan = Plan(job, phases, database, scope)
    return Source(lambda ctx: run_job(plan, ctx, verbose, dry_run), drains=True)
