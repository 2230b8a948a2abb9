"""Patterns in the lists of fields that a command was given."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

from gratum_cli.engine.patterned import Matches, patterned
from gratum_cli.engine.sorting.keys import split_keys
from gratum_cli.engine.step import Step
from gratum_cli.values.fields import field_list
from gratum_cli.values.patterns import expanded, has_wildcard

Lists = Mapping[str, str | Sequence[str]]  # by parameter


def with_patterns(step: Step, lists: Lists, declare: Callable[[Lists], Step]) -> Step:
    """`declare` makes the step again, with other lists."""

    def entries(text: str) -> dict[str, str]:
        """Each name, and what follows it: only sort takes `q*:desc` for the field `q*`."""
        return dict(
            (name, flags) if name in step.needs else (name + flags, "") for name, flags in split_keys(text)
        )

    def filled(text: Any, matches: Matches) -> Any:
        if not isinstance(text, str):
            return [filled(one, matches) for one in text]
        names = entries(text)
        found = zip(expanded(list(names), matches.get), names.values())
        # With no match at all, the patterns stand as names that no row has.
        return field_list(field + flags for fields, flags in found for field in fields) or text

    texts = chain.from_iterable([given] if isinstance(given, str) else given for given in lists.values())
    patterns = list(dict.fromkeys(name for text in texts for name in entries(text) if has_wildcard(name)))
    if not patterns:
        return step
    return patterned(
        step, patterns, lambda matches: declare({key: filled(text, matches) for key, text in lists.items()})
    )
