from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role, command
from gratum_cli.engine import Batches, Context, Gather, Scope, Sink, Step, batches_of
from gratum_cli.engine.batches.enlarging import enlarged
from gratum_cli.locations import expand
from gratum_cli.quality.profile import Profile
from gratum_cli.quality.proposal import propose, propose_suite


@command(
    example="gratum csv orders.csv | gratum describe | gratum table",
    holds="one batch of rows, and up to 20,000 values of each field",
    known_as=["summary", "stats", "profile", "schema", "frequency"],
)
def describe(
    scope: Scope,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE...]", help="Read these instead of stdin."), Role.INPUT
    ] = None,
    checks: Annotated[
        bool, Option("--checks", help="Print rules for check -f instead; of several FILEs, a suite.")
    ] = False,
) -> Step:
    """Tell what each field holds.

    A row for each field: its type, how many values it has (count) and lacks (blank), how many are distinct
    (null past 10,000), min, max, the mean to seven digits, the commonest values that repeat (top) and a
    histogram. That runs from min to max for numbers and dates, and else shows the commonest values' counts.
    """
    reader = [scope.step("read", "--", *files)] if files else []

    def profile_of(batches: Batches, ctx: Context) -> Profile:
        if not reader:
            return Profile(enlarged(batches))
        profile = Profile(enlarged(ctx.run(reader)))
        ctx.count_read(profile.rows + ctx.counts.rejected)
        return profile

    def profiles(batches: Batches, ctx: Context) -> Batches:
        profile = profile_of(batches, ctx)
        yield from batches_of(field.describe(name, profile.rows) for name, field in profile.fields.items())

    def rules(batches: Batches, ctx: Context) -> None:
        def read(file: str) -> Batches:
            return enlarged(ctx.run([scope.step("read", "--", file)]))

        if files and len(each := dict.fromkeys(expand(files, ctx))) > 1:
            found = {file: Profile(read(file)) for file in each}
            ctx.count_read(sum(profile.rows for profile in found.values()) + ctx.counts.rejected)
            text = propose_suite(found, read)
        else:
            text = propose(profile_of(batches, ctx))
        ctx.outputs.stdout().write(text.encode())

    return Sink(rules, takes_rows=not reader) if checks else Gather(profiles, takes_rows=not reader)
