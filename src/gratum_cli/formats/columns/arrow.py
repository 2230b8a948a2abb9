"""A large block cut by Arrow, several times as fast, if each of its lines is a row that fits."""

from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gratum_cli.engine.batches.arrow.arrays import characters, integers, one_value
from gratum_cli.formats.columns.layouts import BLANKS, Aligned, Layout, Slices, Words
from gratum_cli.formats.csv.arrow.cells import ArrowCells


def cut_block(block: bytes, layout: Layout, header: str | None) -> list[ArrowCells] | None:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = pc.split_pattern(one_value(block.removesuffix(b"\n")), "\n").flatten()
    trimmed = pc.ascii_trim(lines, BLANKS)
    if not pc.min(pc.binary_length(trimmed)).as_py():
        return None
    if header and pc.starts_with(trimmed, header.split()[0]).true_count:
        return None
    if isinstance(layout, Words) and len(layout.names) != 1:
        columns = _words(trimmed, len(layout.names))
    elif isinstance(layout, Slices) and not (isinstance(layout, Aligned) and layout.by_screen):
        columns = _slices(lines, layout, block.isascii())
    else:
        return None
    return columns and [ArrowCells(column, len(lines), None) for column in columns]


def _words(lines: Any, count: int) -> list[Any] | None:
    lists = pc.ascii_split_whitespace(lines, max_splits=count - 1 if count else None)
    fewest, most = pc.min_max(pc.list_value_length(lists)).as_py().values()
    if fewest < max(most, count):
        return None
    return [partial(pc.list_element, lists, index) for index in integers(range(most))]


def _slices(lines: Any, layout: Slices, is_ascii: bool) -> list[Any] | None:
    def sliced(part: slice) -> Any:
        start, stop = part.start, part.stop or 2**31
        if is_ascii:  # so there is no need to count characters from the start of the line
            return pc.binary_slice(lines.view(pa.binary()), start, stop).view(pa.string())
        return pc.utf8_slice_codeunits(lines, start, stop)

    def cells(part: slice) -> Any:
        return pc.ascii_trim(sliced(part), BLANKS)

    if any(characters(sliced(part)).strip() for part in layout.blanks):
        return None
    return [partial(cells, part) for part in layout.slices]
