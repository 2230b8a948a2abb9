"""The pairs of replace-values, from the command line or a file."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from msgspec import Raw

from gratum_cli.engine import Context, Scope
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats import FORMATS, format_of, is_delimited
from gratum_cli.values import (
    Row,
    encode,
    is_blank,
    is_plain_number,
    key,
    parse_assignment,
    parse_value,
    show,
    typed_keys,
)

Replacements = dict[Hashable, Raw]  # from the key of an old value to the new one


def typed_replacements(texts: Iterable[str]) -> Replacements:
    return _by_key(map(_typed_pair, texts), UsageError, are_typed=True)


def _by_key(
    pairs: Iterable[tuple[Any, Any]], error: Callable[[str], Failure], are_typed: bool
) -> Replacements:
    """Where the old values `are_typed` as text, 12.50 finds the number too, unless that has its own pair."""
    exact: Replacements = {}
    alike: Replacements = {}
    for old, new in pairs:
        cell = Raw(encode(new))
        if (earlier := exact.setdefault(None if is_blank(old) else key(old), cell)) != cell:
            raise error(f"{show(old)} is to become both {show(earlier)} and {show(new)}. Keep one.")
        alike |= dict.fromkeys(typed_keys(old) if are_typed and old else (), cell)
    return alike | exact


def _typed_pair(text: str) -> tuple[str, Any]:
    old, sign, new = text.partition("=")
    if not sign:
        raise UsageError(f"{show(text)} is not of the form OLD=NEW.")
    if old.endswith(":"):
        return old[:-1], parse_assignment(text)[1]
    return old, parse_value(new)


class MapFile:
    """Nothing tells a header from a pair, so a header is one more pair: that way none is lost."""

    def __init__(self, path: str, scope: Scope) -> None:
        if path == "-":
            raise UsageError("stdin has the rows, so it cannot be the map too.")
        self._path, self._format = path, format_of(path)
        self._is_text = self._format in (None, FORMATS["text"]) or is_delimited(path)
        if self._is_text:
            self._source = scope.step("csv", "--no-header", "--text", "--", path)
        elif self._format == FORMATS["xlsx"]:
            self._source = scope.step("xlsx", "--no-header", "--", path)
        else:
            self._source = scope.step("read", "--", path)

    def read(self, ctx: Context) -> Replacements:
        rows = [row for batch in ctx.run([self._source]) for row in batch.rows()]
        if not rows:
            raise Failure(f"{self._path} has no pairs.")
        pairs: Iterable[tuple[Any, Any]] = rows[0].items()
        are_typed = False
        if self._format != FORMATS["json"] or len(rows) > 1 or self._is_array(ctx):
            olds, news = ([row.get(name) for row in rows] for name in self._columns(rows))
            if self._is_text and _is_numeric(news):
                news = [parse_value(new) if new else None for new in news]
            pairs, are_typed = zip(olds, news), self._is_text and _is_numeric(olds)
        return _by_key(pairs, lambda problem: Failure(f"{self._path}: {problem}"), are_typed)

    def _columns(self, rows: list[Row]) -> list[str]:
        names = list(dict.fromkeys(name for row in rows for name in row))
        if len(names) != 2:
            raise Failure(f"{self._path} needs two columns, for old and new values, but has {len(names)}.")
        return names

    def _is_array(self, ctx: Context) -> bool:
        """One row may be an array of one pair, or the object `{OLD: NEW, …}`."""
        from gratum_cli.locations import expand, open_input

        with open_input(expand([self._path], ctx)[0], ctx) as stream:
            return b"[" in stream.read(4096).partition(b"{")[0]


def _is_numeric(cells: list[Any]) -> bool:
    """As csv types a column, leaving out the cell that may be its header."""
    filled = list(filter(None, cells[1:] or cells))
    return bool(filled) and all(map(is_plain_number, filled))
