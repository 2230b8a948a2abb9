"""The same CSV text from the cells of JSON lines, most of which only lose their quotes.

On the benchmark `to csv` this takes little more than half the time of the plain way.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Raw

from gratum_cli.engine import Column
from gratum_cli.formats.csv.formulas import SIGNS, SPACES, may_need_guard
from gratum_cli.formats.csv.records import Records, csv_cells
from gratum_cli.formats.writers import WriteOptions

_CELL_END, _MARK = b"\0", b"\1"  # no JSON line holds these bytes
_OPENS_FORMULA = re.compile(f"\"(?=(?:'|{'|'.join(SPACES)})*+[{re.escape(SIGNS)}])".encode())


def stripped_records(layout: WriteOptions, width: int, rows: Iterable[Iterable[Raw]]) -> Records:
    """The cells that need more than that are cut out, written the plain way, and put back with %."""
    text = b"\n".join(chain([b""], map(_CELL_END.join, rows), [b""]))
    if b"null" in text:
        text = text.replace(_CELL_END + b"null", _CELL_END).replace(b"\nnull", b"\n")
    delimiter = layout.delimiter.encode()
    cuts = [1, *_bounds_of_hard_cells(text, delimiter), len(text)]
    pieces = list(map(text.__getitem__, map(slice, cuts, cuts[1:])))
    easy, hard = pieces[::2], pieces[1::2]
    template = b"%b".join(easy).translate(bytes.maketrans(_CELL_END, delimiter), delete=b'"')
    cells, guarded = csv_cells(Column(list(map(Raw, hard))), layout) if hard else ([], 0)
    records = template.replace(b"\n", layout.line_end.encode()) % tuple(map(str.encode, cells))
    return Records(width, records, guarded)


def _bounds_of_hard_cells(text: bytes, delimiter: bytes) -> Iterator[int]:
    """Where each starts and ends. Searching for one byte is far faster than a regex."""
    marked = text.replace(b"\n", _CELL_END)
    if may_need_guard(text):
        marked = _OPENS_FORMULA.sub(_MARK, marked)
    for character in b"\\[{%" + delimiter:
        marked = marked.replace(bytes([character]), _MARK)
    find, end = marked.find, 0
    while (at := find(_MARK, end)) > 0:
        yield marked.rfind(_CELL_END, end, at) + 1
        yield (end := find(_CELL_END, at))
