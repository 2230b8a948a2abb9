"""Rows that go on to another process are not known to have arrived."""

from gratum_cli.engine import Context, Staged
from gratum_cli.engine.commits.handover import feeds_sink
from gratum_cli.errors import UsageError


def refuse_later_steps(ctx: Context, kept: str) -> None:
    """Let nothing commit if a sink in a shell pipe has the rows, and may yet fail with them."""
    if ctx.inputs.in_shell_pipe:
        ctx.outputs.stage(_LastStep(kept))


class _LastStep(Staged):
    turn, waits_for_end = -1, True

    def __init__(self, kept: str) -> None:
        self._kept = kept

    def commit(self) -> None:
        if feeds_sink():
            raise UsageError(
                f"its rows go to a sink in another process, which may yet fail, "
                f"so it left {self._kept} alone. Put that step into the pipeline of run."
            )

    def discard(self) -> None:
        """It has done nothing."""
