"""What a step's arguments can refer to: variables, modules and other commands."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from gratum_cli.engine.step import Hazard, Sink, Step
from gratum_cli.engine.words import Words, split_pipelines
from gratum_cli.errors import UsageError


class _Shared(dict[Hashable, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        return _Shared, ()  # it stays in this process


@dataclass(eq=False, repr=False)
class Scope:
    declare: Callable[[Words, "Scope", bool], Step]  # from the command line, which knows the commands
    variables: Mapping[str, Any] = field(default_factory=dict)
    imports: Sequence[str] = ()
    outer_row: Mapping[str, Any] = field(default_factory=dict)  # in exchange
    from_row: frozenset[str] = frozenset()  # the variables that were given a value from that row
    folder: str = ""  # that paths start from, if not the working one
    hazards: set[Hazard] = field(default_factory=set)  # which its step's code adds to, when it is compiled
    shared: _Shared = field(default_factory=_Shared)  # by steps that work together, as on one workbook

    @property
    def values(self) -> Mapping[str, Any]:
        """For `{name}` and `var.name`. Data never overrides a --var."""
        return ChainMap(self.variables, self.outer_row)  # type: ignore[arg-type]

    def with_variables(self, variables: Mapping[str, Any]) -> "Scope":
        return replace(self, variables={**self.variables, **variables})

    def step(self, *words: str) -> Step:
        """A step from words that are taken as they are."""
        return self.declare(list(words), self, False)

    def steps(self, steps: Sequence[Words]) -> list[Step]:
        """A pipeline from the words of pipeline text, with `{name}` filled in."""
        return self.chain([self.declare(words, self, True) for words in steps])

    @staticmethod
    def chain(built: list[Step]) -> list[Step]:
        for above, below in pairwise(built):
            if not above.gives_rows:
                raise UsageError(f"{above.settings.command} gives no rows, so no step can follow it.")
            if not below.takes_rows:
                raise UsageError(f"{below.settings.command} is a source here, so it must come first.")
        return built

    def pipeline(self, text: str, source: bool | None = None, sink: bool | None = None) -> list[Step]:
        """The one pipeline of a text, which must, or must not, start with a source and end in a sink."""
        return shaped(self.steps(one_pipeline(text)), source, sink)


def one_pipeline(text: str, comments: bool = False) -> list[Words]:
    first, *others = split_pipelines(text, comments)
    if others:
        raise UsageError("only one pipeline fits here. Start or end a line with | to continue it.")
    return first


def shaped(steps: list[Step], source: bool | None = None, sink: bool | None = None) -> list[Step]:
    first, last = steps[0], steps[-1]
    if source is not None and source == first.takes_rows:
        must = "must start with a source, such as csv," if source else "is given its rows, so it cannot start"
        raise UsageError(f"this pipeline {must} {'not' if source else 'with'} {first.settings.command}.")
    if sink is not None and sink != (isinstance(last, Sink) or not last.gives_rows):
        must = "must end in a sink, such as save," if sink else "must give rows, so it cannot end"
        raise UsageError(f"this pipeline {must} {'not' if sink else 'in'} {last.settings.command}.")
    return steps
