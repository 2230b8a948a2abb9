"""The rows of one file, block by block. All the rules for rows that are out of the ordinary are here."""

from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import TYPE_CHECKING

from gratum_cli.engine import IGNORE_ROW, Batch, Context, Table
from gratum_cli.errors import Failure
from gratum_cli.formats.csv.advice import NO_QUOTES, advice_on
from gratum_cli.formats.csv.cells import Cells, ListedCells
from gratum_cli.formats.csv.dialect import LostQuote
from gratum_cli.formats.csv.formulas import unguard
from gratum_cli.formats.csv.layout import Layout
from gratum_cli.formats.csv.options import Options
from gratum_cli.values import MAX_ROW_BYTES, counted

if TYPE_CHECKING:
    from gratum_cli.formats.csv.arrow.tokens import Tokens

SPACES = " \t\r\n\v\f"
_BLANK = SPACES + "\x1a"  # DOS programs end a file with Ctrl-Z
_BATCH_CELLS = 200_000
_LONG_ROW_BYTES = 2**20


class Rows:
    """Takes the blocks of a file in their order, and gives tables of `Cells`."""

    def __init__(self, layout: Layout, name: str, options: Options, ctx: Context) -> None:
        self._dialect, self._names = layout.dialect, layout.names
        self._name, self._options, self._ctx = name, options, ctx
        self._line = layout.first_line  # of the first row that is not yet read
        self._open: list[bytes] = []  # that row so far, if a block ended inside its quotes
        self._open_bytes = 0
        self._padded = self._first_padded = 0
        self._good: list[str | None] = []  # the cells of one row after another
        self._numbers: list[int] = []
        self._empty: list[int] = []
        self._may_be_guarded = False  # whether the good rows may have a ' before a formula

    def complete(self, block: bytes) -> bytes | None:
        """The block from the start of a row, or None while a quoted cell runs on through it."""
        if not self._open:
            return block
        self._open.append(block)
        self._open_bytes += len(block)
        if self._open_bytes > MAX_ROW_BYTES:
            raise self._lost_quote(f"is not closed within {MAX_ROW_BYTES >> 20} MiB, the limit for a row")
        quote = (self._dialect.quote or "").encode()
        is_long = self._open_bytes - len(block) > _LONG_ROW_BYTES  # too long to parse again in vain
        if is_long and not self._dialect.escape and quote not in block.replace(quote * 2, b""):
            return None
        block, self._open = b"".join(self._open), []
        return block

    def take(self, tokens: "Tokens") -> Iterator[Batch]:
        """A block that is already cut into cells."""
        first = self._line
        self._line += tokens.lines
        self._may_be_guarded = not self._options.exact
        for line, text, cells, sound in tokens.odd:
            self._mend(cells, sound, text, first + line)
        mended, lines = self._gathered()
        yield from starmap(
            self._batch, tokens.parts_with(first, mended, lines) if lines else tokens.parts(first)
        )
        if tokens.rest:
            yield from self.parse(tokens.rest)

    def parse(self, block: bytes, more: bool = True) -> Iterator[Batch]:
        lines, first, width = block.splitlines(keepends=True), self._line, len(self._names)
        self._line += len(lines)
        self._may_be_guarded = not self._options.exact and b"'" in block
        try:
            for start, end, cells, sound in self._dialect.records(lines, more):
                if sound and len(cells) == width and cells[0].strip(_BLANK):
                    self._good += cells
                    self._numbers.append(first + start)
                else:
                    self._mend(cells, sound, b"".join(lines[start:end]), first + start)
                if len(self._good) >= _BATCH_CELLS:
                    yield self._table()
        except LostQuote as lost:
            self._line = first + lost.start
            self._open = [b"".join(lines[lost.start :])]
            self._open_bytes = len(self._open[0])
            if not lost.still_open:
                yield self._table()
                raise self._lost_quote("is not closed where its cell ends") from None
        yield self._table()

    def end(self) -> Iterator[Batch]:
        if self._open:
            rest, self._open = b"".join(self._open), []
            yield from self.parse(rest, more=False)
        if self._open:
            raise self._lost_quote("is never closed")

    @property
    def is_between_rows(self) -> bool:
        return not self._open

    def progress(self) -> tuple[int, int]:
        """The next line's number, and how many rows were padded."""
        return self._line, self._padded

    def may_skip(self, padded: int) -> bool:
        return self.is_between_rows and bool(self._first_padded or not padded)

    def skip(self, lines: int, padded: int) -> None:
        """Go on after rows that were read elsewhere."""
        self._line, self._padded = self._line + lines, self._padded + padded

    def report(self) -> None:
        if self._padded:
            self._ctx.note(
                f"{self._name}: padded {counted(self._padded, 'short row')} with null, "
                f"from line {self._first_padded} on; --strict rejects such rows"
            )

    def _lost_quote(self, problem: str) -> Failure:
        start = self._open[0][:1000].decode(errors="ignore")
        advice = advice_on(start, self._dialect) or NO_QUOTES
        return Failure(f"{self._name}, line {self._line}: a quote in this row {problem}; {advice}.")

    def _mend(self, cells: list[str], sound: bool, text: bytes, line: int) -> None:
        width, problem = len(self._names), None
        empty = _all_empty(cells)
        if not sound:
            problem = "text follows a closing quote"
        elif len(cells) <= 1 and not text.strip(_BLANK.encode()):
            is_row = self._options.keep_empty and (width == 1 or self._options.verbatim)
            if not is_row or b"\x1a" in text:
                return
            cells = cells or [""]  # in a single column, that is how an empty cell looks
        elif len(cells) < width and text.strip() == b"```":  # the end of a table copied from Markdown
            return
        elif empty and not self._options.keep_empty:
            self._empty.append(line)
            return
        elif self._refuses_extra(cells[width:]) or (len(cells) < width and self._refuses_short(text)):
            problem = f"the row has {counted(len(cells), 'cell')}, not {width}"
        if problem:
            raw = text.rstrip(b"\r\n").decode()
            advice = advice_on(raw, self._dialect) or (None if sound else NO_QUOTES)
            self._ctx.reject_text(raw, line, f"{problem}; {advice}" if advice else problem, self._name)
            return
        if len(cells) < width:
            self._padded, self._first_padded = self._padded + 1, self._first_padded or line
        self._good += [*cells[:width], *[None] * (width - len(cells))]
        self._numbers.append(line)

    def _refuses_extra(self, cells: list[str]) -> bool:
        return bool(cells) if self._options.strict and self._options.verbatim else not _all_empty(cells)

    def _refuses_short(self, text: bytes) -> bool:
        return self._options.strict or text.startswith(b"#")  # a comment must not pass for a row

    def _table(self) -> Batch:
        columns, lines = self._gathered()
        return self._batch([ListedCells(texts, self._dialect.separator) for texts in columns], lines)

    def _batch(self, columns: Sequence[Cells], lines: Sequence[int]) -> Batch:
        return Table(dict(zip(self._names, columns)), lines).numbered(lines, self._name)

    def _gathered(self) -> tuple[list[list[str | None]], list[int]]:
        """The good rows since the last call, by column, and their lines. The others are rejected now."""
        self._reject()
        cells, lines, width = self._good, self._numbers, len(self._names)
        self._good, self._numbers = [], []
        return [self._read(cells[at::width]) for at in range(width)], lines

    def _read(self, texts: list[str | None]) -> list[str | None]:
        if nulls := self._options.nulls:
            texts = [None if text in nulls else text for text in texts]
        if self._may_be_guarded:
            texts = [unguard(text) if text and text[0] == "'" else text for text in texts]
        if self._options.unescape:
            texts = [text and text.replace("\\n", "\n") for text in texts]
        return texts

    def _reject(self) -> None:
        empty, self._empty = self._empty, []
        if empty:
            rows = Table(dict.fromkeys(self._names, [""] * len(empty))).numbered(empty, self._name)
            self._ctx.keep(rows, bytes(len(empty)), "all its cells are empty", IGNORE_ROW)
        self._ctx.flush()  # rows may be held back for their types, and these need not wait


def _all_empty(cells: list[str]) -> bool:
    return not "".join(cells).strip(SPACES)
