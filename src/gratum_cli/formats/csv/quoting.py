"""Cells as a file spells them, with their quotes and escapes."""

import re

from gratum_cli.errors import Failure
from gratum_cli.formats.csv.dialect import Dialect
from gratum_cli.values import show

_NEVER = "\ud800"  # which is in no valid text


class Quoting:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect, self._separator = dialect, dialect.separator or ","
        self._quote, self._escape = dialect.quote or _NEVER, dialect.escape or _NEVER
        stop, quote, escape = map(re.escape, (dialect.separator or _NEVER, self._quote, self._escape))
        plain = f"[^{stop}{escape}]++" if len(self._separator) == 1 else f"(?!{stop})."
        bare = f"(?:{escape}(?:{stop}|.)?|{plain})*+"
        quoted = " *" * dialect.spaced + f"{quote}(?:[^{quote}{escape}]++|{quote * 2}|{escape}.)*+{quote} *+"
        self._split = re.compile(f"(?s){stop}({quoted}|{bare})").findall
        self._inner_quotes = re.compile(f"({escape}.)|{quote}")
        self.has_idle_quotes = re.compile(rf" *{quote}(?:(?!{stop})[^{quote}\r\n])*{quote} *").fullmatch

    def split(self, record: str) -> list[str]:
        may_hide_separator = self._quote in record and self._separator in "".join(
            record.split(self._quote)[1::2]
        )
        if may_hide_separator or self._escape in record:
            return self._split(self._separator + record)
        return record.split(self._separator)

    def is_quoted(self, cell: str) -> bool:
        return cell.lstrip(" ").startswith(self._quote)

    def quoted(self, cell: str, wanted: bool = True) -> str:
        """As it is in a file that has no quotes."""
        if not (wanted and (quote := self._dialect.quote)) or cell.startswith(quote):
            return cell
        return quote + self._inner_quotes.sub(lambda found: found[1] or quote * 2, cell) + quote

    def respelt(self, cells: list[str]) -> list[str]:
        """From cells as the writer gives them."""
        if self._quote == '"' and not self._dialect.escape:
            return cells
        return [self._spelt(cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell) for cell in cells]

    def _spelt(self, text: str) -> str:
        quote, escape, separator = self._dialect.quote, self._dialect.escape, self._separator
        splits, breaks = (text + separator).find(separator) < len(text), "\n" in text or "\r" in text
        cell = text.replace(self._escape, self._escape * 2)
        if quote:
            cell = cell.replace(quote, (escape or quote) + quote)
            return quote + cell + quote if splits or breaks or quote in text else cell
        if breaks or (splits and not (escape and len(separator) == 1)):
            raise needs_quotes(text)
        return cell.replace(separator, self._escape + separator)


def needs_quotes(text: str) -> Failure:
    return Failure(f"the cell {show(text)} needs quotes, which --no-quotes rules out. Use read and save.")
