"""The second input of join, intersect and diff."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from gratum_cli.commands import Role
from gratum_cli.engine import Scope, Step, requiring
from gratum_cli.errors import UsageError
from gratum_cli.values import parse_fields


@dataclass
class Other:
    key: Annotated[
        str,
        Option("--key", "-k", metavar="KEYS", help="The fields to match: id, a,b or left=right."),
        Role.FIELDS,
    ]
    other: Annotated[
        str | None, Argument(metavar="[FILE]", help="The other rows, in any format."), Role.INPUT
    ] = None
    pipeline: Annotated[
        str | None,
        Option("--from", metavar="PIPELINE", help="Take the other rows from a pipeline instead."),
        Role.PIPELINE,
    ] = None

    def keys(self) -> tuple[list[str], list[str]]:
        """The key's fields in the rows that stream, and in the other rows."""
        pairs = [field.partition("=") for field in parse_fields(self.key)]
        if not all(left and (right or not sign) for left, sign, right in pairs):
            raise UsageError(f"--key takes id, a,b or left=right, not {self.key}.")
        return [left for left, _, _ in pairs], [right or left for left, _, right in pairs]

    def steps(self, scope: Scope) -> list[Step]:
        """For `ctx.run`. The last step checks that these rows have the key."""
        if (self.other is None) == (self.pipeline is None):
            raise UsageError("give the other rows either as a FILE or with --from PIPELINE.")
        if self.other == "-":
            raise UsageError("stdin is the first input, so it cannot be the other one too.")
        if self.other is not None:
            steps = [scope.step("read", "--", self.other)]
        else:
            steps = scope.pipeline(self.pipeline or "", source=True, sink=False)
        return [*steps, requiring(self.keys()[1], "the other rows")]
