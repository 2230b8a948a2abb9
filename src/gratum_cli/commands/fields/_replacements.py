"""The pairs of replace-values, from the command line or a file."""

from collections.abc import Hashable, Iterable
from typing import Any

from msgspec import Raw

from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import Failure, UsageError
from gratum_cli.engine.keys import key, typed_keys
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.values import Row, encode, is_blank, parse_assignment, parse_value, show
from gratum_cli.formats import format_of


class Replacements:
    def __init__(self, pairs: Iterable[tuple[Any, Any]], place: str = "") -> None:
        self._new: dict[Hashable, Raw] = {}
        for old, new in pairs:
            cell = Raw(encode(new))
            if (earlier := self._new.setdefault(None if is_blank(old) else key(old), cell)) != cell:
                problem = f"{show(old)} is to become both {show(earlier)} and {show(new)}. Keep one."
                raise Failure(f"{place}: {problem}") if place else UsageError(problem)

    @classmethod
    def typed(cls, texts: Iterable[str]) -> "Replacements":
        return cls(map(_typed_pair, texts))

    def by_key(self) -> dict[Hashable, Raw]:
        """The text 12.50 finds the number too, unless that has a pair of its own."""
        alike = {
            other: new for old, new in self._new.items() if type(old) is str for other in typed_keys(old)
        }
        return alike | self._new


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
        self._is_text = self._format in ("csv", "tsv", None)
        if self._is_text:
            self._source = scope.step("csv", "--no-header", "--text", "--", path)
        elif self._format == "xlsx":
            self._source = scope.step("xlsx", "--no-header", "--", path)
        else:
            self._source = scope.step("read", "--", path)

    def read(self, ctx: Context) -> Replacements:
        rows = [row for batch in ctx.run([self._source]) for row in batch.rows()]
        if not rows:
            raise Failure(f"{self._path} has no pairs.")
        if self._format == "json" and len(rows) == 1 and not self._is_array(ctx):
            return Replacements(rows[0].items(), self._path)
        old, new = self._columns(rows)
        as_value: Any = parse_value if self._is_text else lambda value: value
        pairs = ((row.get(old), row.get(new) and as_value(row[new])) for row in rows)
        return Replacements(pairs, self._path)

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
