"""How a step passes on the types of its columns: the values for `Step.types`.

Each is given the types of the step's input, and those of the results of its nested pipelines.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain

from gratum_cli.values.data_types import DataType, Types, agreed

Passing = Callable[[Types, Sequence[Types]], Types]


def forgets(given: Types, nested: Sequence[Types]) -> Types:
    return {}


def keeps(given: Types, nested: Sequence[Types]) -> Types:
    return given


def mixes(given: Types, nested: Sequence[Types]) -> Types:
    """Some rows are its input's, and some those of its nested pipelines."""
    return agreed([given, *nested])


def keeps_but(fields: Iterable[str], made: DataType | None = None) -> Passing:
    """These fields are removed or computed anew, perhaps as a type that is `made`."""
    changed = list(fields)

    def passing(given: Types, nested: Sequence[Types]) -> Types:
        kept = {name: found for name, found in given.items() if not any(_overlap(name, c) for c in changed)}
        return kept | dict.fromkeys(changed, made) if made else kept

    return passing


def keeps_only(fields: Iterable[str]) -> Passing:
    names = list(fields)
    return lambda given, nested: {name: given[name] for name in names if name in given}


def renames(new_names: Mapping[str, Sequence[str]], others: Callable[[str], Sequence[str]]) -> Passing:
    """`others` gives the new names of a field that is not listed."""
    named = [*new_names, *chain.from_iterable(new_names.values())]

    def passing(given: Types, nested: Sequence[Types]) -> Types:
        return {
            new: found
            for old, found in given.items()
            if not any(name.startswith(f"{old}.") for name in named)
            for new in new_names.get(old) or others(old)
        }

    return passing


def through(steps: Sequence[Passing], all_rows: bool) -> Passing:
    """A chain of steps, which perhaps some rows go around."""

    def passing(given: Types, nested: Sequence[Types]) -> Types:
        # Steps that run in workers leave no result here.
        made = nested[0] if nested else reduce(lambda types, step: step(types, ()), steps, given)
        return {name: found for name, found in made.items() if all_rows or given.get(name) == found}

    return passing


def _overlap(one: str, other: str) -> bool:
    return one == other or one.startswith(f"{other}.") or other.startswith(f"{one}.")
