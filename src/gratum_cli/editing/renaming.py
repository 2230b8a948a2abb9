"""Renaming the fields of a batch, all at once and each in its place."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from gratum_cli.editing.changes import reshaped
from gratum_cli.engine import Batch
from gratum_cli.errors import UsageError
from gratum_cli.values import Row, decoder_for, encode, show
from gratum_cli.values import fields as paths


def unchanged(name: str) -> Sequence[str]:
    return (name,)


class Renaming:
    def __init__(self, new_names: Mapping[str, Sequence[str]], others: Callable[[str], Sequence[str]]):
        """`others` gives the names of a top-level field that is not listed: none to drop it."""
        self._new_names, self._others = new_names, others
        self._targets = [new for names in new_names.values() for new in names]
        self._first_names = {old: names[0] for old, names in new_names.items()}
        # Each field has one new name, and no two the same.
        self._is_simple = others is unchanged and 0 < len(self._targets) == len({*self._first_names.values()})
        self._plan = lru_cache(maxsize=1024)(self._sources)  # most rows have the same few sets of names

    def apply(self, batch: Batch) -> Batch:
        if self._is_simple and (renamed := batch.renamed(self._first_names)) is not None:
            return renamed
        if batch.nests([*self._new_names, *self._targets]):
            return reshaped(batch, batch.rows(), self._nested)
        if batch.has_header:
            return batch.clip(self._sources(batch.names()))
        return reshaped(batch, batch.raw_rows(), self._flat)

    def _sources(self, names: Iterable[str]) -> dict[str, str]:
        """`{new name: old name}` for a row with these names."""
        pairs = [(new, old) for old in names for new in self._new_names.get(old) or self._others(old)]
        return _without_repeats(pairs)

    def _flat(self, row: Row) -> Row:
        return {new: row[old] for new, old in self._plan(tuple(row)).items()}

    def _nested(self, row: Row) -> Row:
        """A field keeps its place if it stays in its object. Otherwise it goes to the end of the new one."""
        holders: dict[int, tuple[Row, dict[str, list[str]]]] = {id(row): (row, {})}
        moving = []
        for old, new_names in self._new_names.items():
            for holder, key in paths.places([row], old)[: None if paths.spreads(old) else 1]:
                if type(holder) is list:
                    raise UsageError(f"{old} is an element of a list, with no name. add-field can copy it.")
                staying = holders.setdefault(id(holder), (holder, {}))[1].setdefault(key, [])
                for new in new_names:
                    if (name := _name_inside(holder, old.removesuffix(key), new)) and self._keeps(old, key):
                        staying.append(name)
                    elif paths.spreads(old) or paths.spreads(new):
                        raise UsageError(f"{old} cannot become {new}: with *, only the last name can change.")
                    else:
                        moving.append((new, holder[key]))
        for holder, renamed in holders.values():
            others = self._others if holder is row else unchanged
            pairs = [
                (new, old) for old in holder for new in (renamed[old] if old in renamed else others(old))
            ]
            content = {new: holder[old] for new, old in _without_repeats(pairs).items()}
            holder.clear()
            holder.update(content)
        for new, value in moving:
            if paths.locate(row, new):
                raise _collision(new)
            if not paths.targets(row, new):
                raise UsageError(f"{new} has no place: that element is missing or no object.")
            paths.put(row, new, _copy(value))
        return row

    def _keeps(self, old: str, key: str) -> bool:
        """Whether the object that holds this field is kept."""
        return old == key or bool(self._others(old))


def _name_inside(holder: Row, prefix: str, path: str) -> str | None:
    """The key that a path has in the object at `prefix`, if that is where it leads."""
    name = path.removeprefix(prefix)
    deeper = any(type(holder.get(parent)) in (dict, list) for parent, _ in paths.splits(name))
    return name if path.startswith(prefix) and not deeper else None


def _copy(value: Any) -> Any:
    return decoder_for(json := encode(value))(json) if type(value) in (dict, list) else value


def _without_repeats(pairs: list[tuple[str, str]]) -> dict[str, str]:
    sources = dict(pairs)
    if len(sources) < len(pairs):
        [(name, _)] = Counter(new for new, _ in pairs).most_common(1)
        raise _collision(name, " and ".join(show(old) for new, old in pairs if new == name))
    return sources


def _collision(name: str, fields: str = "two fields") -> UsageError:
    return UsageError(f"{fields} would have the one name {show(name)}. Rename or remove one of them.")
