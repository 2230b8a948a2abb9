"""The rows below a file's header: cut one by one or in bulk, here or in a worker."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure
from gratum_cli.formats.csv.dialect import LostQuote
from gratum_cli.formats.csv.layout import Layout
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.csv.rows import Rows
from gratum_cli.formats.csv.types import Oddities, Types
from gratum_cli.formats.text import ReadRows

if TYPE_CHECKING:
    from gratum_cli.formats.csv.arrow.bulk import Tokeniser

_LINES_TRIED = 40
_Report = tuple[tuple[int, int], Oddities]


class Body:
    parses_again = False

    def __init__(
        self, name: str, options: Options, types: Types, may_share: Callable[[], bool] = bool
    ) -> None:
        self._name, self._options, self._types, self._may_share = name, options, types, may_share
        self._layout: Layout | None = None
        self._tokeniser: Tokeniser | None = None

    def begin(self, layout: Layout, ctx: Context) -> Rows:
        self._layout, self._rows = layout, Rows(layout, self._name, self._options, ctx)
        return self._rows

    def tables(self, block: bytes, in_bulk: bool) -> Iterator[Batch]:
        if in_bulk and self._layout and not self._tokeniser:
            from gratum_cli.formats.csv.arrow.bulk import Tokeniser

            self._tokeniser = Tokeniser(self._layout, self._options)
        if (whole := self._rows.complete(block)) is not None:
            tokens = self._tokeniser and self._tokeniser.tokenise(whole)
            yield from self._rows.take(tokens) if tokens else self._rows.parse(whole)

    def first_row(self, lines: bytes) -> int:
        """A line inside a quoted cell seldom reads as a whole row. If it does, `absorb` finds that out."""
        if not (layout := self._layout) or not (quote := (layout.dialect.quote or "").encode()):
            return 0
        tried = lines.splitlines(keepends=True)[:-1][: 2 * _LINES_TRIED]
        for first in range(min(len(tried), _LINES_TRIED)):
            with suppress(LostQuote, UnicodeError):
                for _, end, cells, sound in islice(layout.dialect.records(tried[first:]), 1):
                    quotes = b"".join(tried[first : first + end]).count(quote)
                    if sound and len(cells) >= len(layout.names) and not quotes % 2:
                        return sum(map(len, tried[:first]))
        return 0

    def reader(self) -> ReadRows | None:
        if self._layout and self._may_share() and (types := self._types.settled(self._layout)):
            layout = self._layout._replace(first_line=0, sample=sorted(self._layout.sample, key=len)[:1])
            return partial(_read_range, layout, self._name, self._options, types)
        return None

    def absorb(self, report: _Report) -> bool:
        """The worker started at a row only if all before it has ended at one."""
        (lines, padded), oddities = report
        if fits := self._rows.may_skip(padded) and self._types.absorb(oddities):
            self._rows.skip(lines, padded)
        return fits


def _read_range(
    layout: Layout,
    name: str,
    options: Options,
    types: Types,
    blocks: Iterator[bytes],
    ctx: Context,
    memo: dict[Any, Any],
) -> Generator[Batch, None, _Report]:
    from gratum_cli.engine.batches.arrow.arrays import one_value

    body = Body(name, options, types)
    rows = body.begin(layout, ctx)
    for block in blocks:
        one_value(block).validate(full=True)  # as UTF-8, in half the time that Python takes
        yield from map(types.typed, body.tables(block, in_bulk=True))
    if not rows.is_between_rows:
        raise Failure("the range ends inside quotes.")
    return rows.progress(), types.oddities()
