"""How lines are cut into cells. The csv module does it, and the rest is for the rows that it refuses."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from gratum_cli.values import MAX_ROW_BYTES

# The csv module takes one character as a separator. This one stands for any other, and is in no valid text.
_STAND_IN = "\ud800"
_LINES_AHEAD = 50  # how far to look for the rest of a broken cell

# Its first line and the one after its last, as indexes; its cells; and whether its quotes are in order.
Record = tuple[int, int, list[str], bool]


class LostQuote(Exception):
    """A quote whose end is not where it should be, so that nobody can tell where its row ends."""

    def __init__(self, start: int, still_open: bool) -> None:
        """`still_open`: more lines may tell."""
        self.start, self.still_open = start, still_open


class Dialect(NamedTuple):
    separator: str | None  # None in a file of one column
    quote: str | None = '"'
    escape: str | None = None
    comment: str | None = None
    spaced: bool = False  # spaces after a separator belong to it

    def records(self, lines: Sequence[bytes], more: bool = False) -> Iterator[Record]:
        """Raises `LostQuote`. A blank line has no cells. `more`: other lines may follow these."""
        csv.field_size_limit(MAX_ROW_BYTES)
        start = 0

        def uncommented(first: int) -> Iterator[bytes]:
            for at in range(first, len(lines)):  # within a quoted cell, no line is a comment
                yield b"\n" if at == start and self.is_comment(lines[at]) else lines[at]

        while (first := start) < len(lines):
            rest = uncommented(first) if self.comment or first else lines
            reader = self._reader(map(bytes.decode, rest))
            try:
                for cells in map(self._restored, reader) if len(self.separator or "") > 1 else reader:
                    end = first + reader.line_num
                    if cells or not self.is_comment(lines[start]):
                        yield start, end, cells, True
                    start = end
            except csv.Error as error:
                if _is_unfinished(error):
                    raise LostQuote(start, still_open=True) from None
                yield (record := self._odd_record(lines, start, more))
                start = record[1]

    def is_comment(self, line: bytes) -> bool:
        return bool(self.comment and line.startswith(self.comment.encode()))

    def loose_cells(self, line: bytes) -> list[str]:
        """Those of one line, whatever its quotes."""
        return self._restored(next(self._reader([line.decode()], strict=False)))

    def _odd_record(self, lines: Sequence[bytes], start: int, more: bool) -> Record:
        """A row in which something follows a closing quote. Spaces there are harmless."""
        text, quote = "", str(self.quote)
        for end in range(start + 1, len(lines) + 1):
            text += (line := lines[end - 1].decode())
            if end == start + 1 or quote in (line if self.escape else line.replace(quote * 2, "")):
                try:
                    return start, end, self._restored(next(self._reader([self._tight(text)]))), True
                except csv.Error as error:
                    if not _is_unfinished(error):
                        end = self._end_of_broken_row(lines, start, end, more)
                        return start, end, self.loose_cells(lines[start]), False
        raise LostQuote(start, still_open=True)

    def _tight(self, text: str) -> str:
        """Without the spaces between a closing quote and the end of its cell."""
        quote, escape = re.escape(self.quote or ""), re.escape(self.escape or "")
        inside = f"[^{quote}{escape}]++|{quote}{quote}" + (f"|{escape}." if escape else "")
        cell = f"{self._cell_start}{quote}(?:{inside})*+{quote}"
        return re.sub(f"({cell}) *{self._cell_end}", r"\1", text, flags=re.DOTALL)

    def _end_of_broken_row(self, lines: Sequence[bytes], start: int, end: int, more: bool) -> int:
        """The line before `end` has a quote that should be doubled. Its cell may still go on."""
        if b"".join(lines[start:end]).count(str(self.quote).encode()) % 2:
            if last := self._end_of_cell(lines, start, end, more):
                return last
        elif self._closes(lines[end - 1].decode()):
            return end
        if end > start + 1 or self.loose_cells(lines[start])[-1].endswith(("\r", "\n")):
            raise LostQuote(start, still_open=False)
        return end

    def _end_of_cell(self, lines: Sequence[bytes], start: int, end: int, more: bool) -> int | None:
        """The line after the one that closes an open cell, unless a new quoted cell starts first."""
        quote = re.escape(self.quote or "")
        opens = re.compile(f"(?:[^{quote}]*?){self._cell_start}{quote}(?!{self._cell_end})").match
        for after, line in enumerate(map(bytes.decode, lines[end : end + _LINES_AHEAD]), end + 1):
            if opens(line):
                return None
            if line.count(str(self.quote)) % 2:
                return after if self._closes(line) else None
        if more and end + _LINES_AHEAD > len(lines):
            raise LostQuote(start, still_open=True)
        return None

    def _closes(self, line: str) -> bool:
        return bool(re.search(re.escape(self.quote or "") + self._cell_end, line))

    @property
    def _cell_start(self) -> str:
        return f"(?:^|{re.escape(self.separator or _STAND_IN)})" + " *" * self.spaced

    @property
    def _cell_end(self) -> str:
        return f"(?={re.escape(self.separator or _STAND_IN)}|[\r\n])"

    def _reader(self, texts: Iterable[str], strict: bool = True) -> Any:
        separator = self.separator or _STAND_IN
        if len(separator) > 1:
            texts, separator = map(str.replace, texts, repeat(separator), repeat(_STAND_IN)), _STAND_IN
        if self.escape:
            texts = _keeping_idle_escapes(texts, self.escape, separator + (self.quote or ""))
        return csv.reader(
            texts,
            delimiter=separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.spaced,
            strict=strict,
        )

    def _restored(self, cells: list[str]) -> list[str]:
        if self.separator and len(self.separator) > 1:
            return [cell.replace(_STAND_IN, self.separator) for cell in cells]
        return cells


def _is_unfinished(error: csv.Error) -> bool:
    return "end of data" in str(error)


def _keeping_idle_escapes(texts: Iterable[str], escape: str, special: str) -> Iterator[str]:
    r"""The csv module would drop the backslash of `\N` and `C:\data`, which escapes nothing."""
    pair, escaped = re.compile(re.escape(escape) + "(.)"), special + escape + "\r"
    return (pair.sub(lambda found: escape * (found[1] not in escaped) + found[0], text) for text in texts)
