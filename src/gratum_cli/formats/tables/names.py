"""What the fields of a table are called."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, zip_longest
from typing import Any

from gratum_cli.engine import Context
from gratum_cli.errors import Failure
from gratum_cli.formats.tables.header import Cells
from gratum_cli.values import free_name, show, to_text

_NAMES_SHOWN = 5


class Fields:
    """Names the columns of all the tables that one command reads."""

    def __init__(self, strict: bool = False) -> None:
        self._strict = strict
        self._first: tuple[str, list[str]] | None = None  # the first table, and its fields
        self._known: set[str] = set()
        self._spellings: dict[str, str] = {}  # the first of each name, whatever its case and spacing

    @property
    def count(self) -> int:
        return len(self._known)

    def of(self, header: Cells, origin: str, ctx: Context) -> list[str]:
        if ctx.reading.audited:  # a check would see only one of the two
            _refuse_repeats(header, origin)
        names = self._respelled(field_names(header), origin, ctx)
        self._known.update(names)
        for name in names:
            self._spellings.setdefault(_folded(name), name)
        self._first = self._first or (origin, names)
        if difference := _difference(names, *self._first):
            if self._strict:
                raise Failure(
                    f"{origin} {difference}. Without --strict, each row has the fields of its file."
                )
            ctx.note(f"{origin} {difference}")
        return names

    def _respelled(self, names: list[str], origin: str, ctx: Context) -> list[str]:
        taken, changes = set(names), {}
        for name in names:
            earlier = self._spellings.get(_folded(name), name)
            if name not in self._known and earlier not in taken:
                changes[name] = earlier
                taken.add(earlier)
        if changes:
            ctx.note(f"{origin}: read {_listed(changes)} as {_listed(changes.values())}")
        return [changes.get(name, name) for name in names]


def field_names(header: Cells) -> list[str]:
    """Trimmed and distinct: a blank name becomes `colN`, and a repeat the first free `name_2`."""
    given = list(map(_trimmed, header))
    taken = set(given)
    names: dict[str, None] = {}
    for position, name in enumerate(given, 1):
        if not name or name in names:
            name = free_name(name or f"col{position}", taken)
            taken.add(name)
        names[name] = None
    return list(names)


def joined_header(rows: Sequence[Cells]) -> list[str]:
    """One name for each column. A name in an upper row reaches to the right, over the gaps beside it."""
    names: list[str] = []
    left: list[str] = []
    for column in zip_longest(*rows):
        parts = list(map(_trimmed, column))
        gap = next((at for at, part in enumerate(parts) if part), 0)
        left = left[:gap] + parts[gap:] if left else parts
        names.append(" ".join(part for part, _ in groupby(filter(None, left))))  # a merged cell repeats
    return names


def _trimmed(cell: Any) -> str:
    return to_text(cell).strip().removeprefix("\ufeff")


def _folded(name: str) -> str:
    return "".join(name.casefold().split())


def _refuse_repeats(header: Cells, origin: str) -> None:
    counts = Counter(filter(None, map(_trimmed, header)))
    if repeats := [name for name, count in counts.items() if count > 1]:
        raise Failure(f"{origin}: the header repeats {_listed(repeats)}. Give each column a name of its own.")


def _difference(names: list[str], first_origin: str, first_names: list[str]) -> str | None:
    ours, theirs = set(names), set(first_names)
    changes = {
        "adds": [name for name in names if name not in theirs],
        "lacks": [name for name in first_names if name not in ours],
    }
    said = " and ".join(f"{verb} {_listed(fields)}" for verb, fields in changes.items() if fields)
    return said and f"has other fields than {first_origin}: it {said}"


def _listed(names: Iterable[str]) -> str:
    shown = list(map(show, names))
    return ", ".join(shown[:_NAMES_SHOWN]) + ", …" * (len(shown) > _NAMES_SHOWN)
