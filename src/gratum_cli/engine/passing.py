"""How a step passes on the types of its columns: the values for `Step.types`.

Each is given the types of the step's input, and those of the results of its nested pipelines.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from gratum_cli.values.data_types import DataType, Types, agreed

Passing = Callable[[Types, Sequence[Types]], Types]


def forgets(given: Types, nested: Sequence[Types]) -> Types:
    return {}


def keeps(given: Types, nested: Sequence[Types]) -> Types:
    return given


def of_nested(given: Types, nested: Sequence[Types]) -> Types:
    """The step's rows are those of its nested pipelines."""
    return agreed(nested)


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


def keeps_only(fields: Iterable[str] | Mapping[str, str]) -> Passing:
    """A mapping gives each new name with its old one."""
    names = fields if isinstance(fields, Mapping) else {field: field for field in fields}
    return lambda given, nested: {new: given[old] for new, old in names.items() if old in given}


def renames(rename: Callable[[str], str]) -> Passing:
    def passing(given: Types, nested: Sequence[Types]) -> Types:
        return agreed({rename(name): found} for name, found in given.items())

    return passing


def _overlap(one: str, other: str) -> bool:
    return one == other or one.startswith(f"{other}.") or other.startswith(f"{one}.")
