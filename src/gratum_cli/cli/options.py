"""The options that every step has."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from gratum_cli.commands import Role
from gratum_cli.engine.rejections import Allowance
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.step import Settings, Step
from gratum_cli.errors import UsageError

SHARED = "Options of every command"


def _option(*names: str, **details: Any) -> Any:
    return Option(*names, rich_help_panel=SHARED, **details)


@dataclass(eq=False, repr=False)
class Shared:
    rejects: Annotated[
        str | None,
        _option(metavar="FILE", help="Keep rejected rows here, in any format that save writes."),
        Role.OUTPUT,
    ] = None
    on_reject: Annotated[
        str | None,
        _option(metavar="PIPELINE", help="Send rejected rows down a pipeline that ends in a sink."),
        Role.PIPELINE,
    ] = None
    max_rejects: Annotated[
        str | None, _option(metavar="N|P%|all", help="Allow this many faulty rows, kept or not.")
    ] = None
    missing_ok: Annotated[bool, _option("--missing-ok", help="Allow fields that no row has.")] = False
    keep_partial: Annotated[
        bool,
        _option("--keep-partial", help="Have sinks commit whatever came, even after a failure or Ctrl-C."),
    ] = False
    var: Annotated[
        list[str] | None,
        _option(metavar="NAME=VALUE", help="A value for var.NAME in code, and {NAME} in a pipeline."),
        Role.ASSIGNMENT,
    ] = None
    name: Annotated[
        str | None, _option(metavar="TEXT", help="The step's name in summaries and rejections.")
    ] = None
    stats: Annotated[
        str | None, _option(metavar="FILE", help="Append the step's counts here, as JSON."), Role.OUTPUT
    ] = None
    quiet: Annotated[bool, _option("--quiet", "-q", help="No summary; errors still show.")] = False
    debug: Annotated[bool, _option("--debug", help="Show a traceback with an error.")] = False

    def settings(self, command: str, name: str, scope: Scope) -> Settings:
        return Settings(
            command=command,
            name=self.name or name,
            quiet=self.quiet,
            stats=self.stats,
            missing_ok=self.missing_ok,
            keep_partial=self.keep_partial,
            allowance=None if self.max_rejects is None else Allowance.parse(self.max_rejects),
            on_reject=self._on_reject(scope),
        )

    def _on_reject(self, scope: Scope) -> list[Step]:
        if self.rejects is not None and self.on_reject is not None:
            raise UsageError(
                "give --rejects or --on-reject, not both. A branch in --on-reject can do the two."
            )
        if self.rejects is not None:
            return [scope.step("save", "--", self.rejects)]
        return [] if self.on_reject is None else scope.pipeline(self.on_reject, source=False, sink=True)


@dataclass(eq=False, repr=False)
class Imports:
    """For the commands that take code or pipelines."""

    imports: Annotated[
        list[str] | None, Option("--import", metavar="MODULE", help="Make a Python module available to code.")
    ] = None
