"""Values as they are, with no quotes: a line for each row."""

import codecs
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from typing import BinaryIO

from gratum_cli.engine import INVALID_FORMAT, Batch, Column, Context, Rejection, Rejections, Table
from gratum_cli.engine.batches.texts import texts_of
from gratum_cli.errors import Failure
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import show


def to_lines(batch: Batch, options: WriteOptions, ctx: Context) -> Batch:
    """Each row's own values, in its own order, joined in the field `line`."""
    lines: list[str] = []
    faults: Rejections = {}
    for size, columns in _alike(batch, options.columns):
        cells = list(map(texts_of, columns))
        faults |= {len(lines) + at: fault for at, fault in forgeries(cells, options.line_end).items()}
        lines += map(options.delimiter.join, zip(*cells)) if cells else [""] * size
    return accepted(batch, lines, faults, ctx)


def _alike(batch: Batch, chosen: Sequence[str]) -> Iterable[tuple[int, Iterable[Column]]]:
    """The size and the columns of each run of rows that have the same fields in the same order."""
    if chosen:
        batch.load(chosen)
        yield len(batch), map(batch.column, chosen)
    elif batch.has_header:
        yield len(batch), batch.columns().values()
    else:
        for names, run in groupby(batch.raw_rows(), key=tuple):
            rows = list(run)
            cells = list(chain.from_iterable(map(dict.values, rows)))
            yield len(rows), (Column(cells[at :: len(names)]) for at in range(len(names)))


def forgeries(columns: Iterable[list[str]], line_end: str) -> Rejections:
    """The rows with a value that a reader would take for two lines."""
    if line_end == "\0":
        marks, reason = "\0", "holds a NUL, which with -0 would end its line"
    else:
        marks, reason = "\n\r", "holds a line end, which would forge a line; -0 ends each line with a NUL"
    return {
        at: Rejection(INVALID_FORMAT, f"{show(text)} {reason}")
        for column in columns
        if any(map("".join(column).__contains__, marks))
        for at, text in enumerate(column)
        if any(map(text.__contains__, marks))
    }


def accepted(batch: Batch, lines: list[str], faults: Rejections, ctx: Context) -> Batch:
    """The lines of the rows that have no fault. The others are rejected."""
    ctx.reject(batch, dict(sorted(faults.items())))
    return Table({"line": lines}, batch.numbers).without(faults)


def write(batches: Iterable[Batch], stream: BinaryIO, options: WriteOptions, note: Note) -> None:
    """Of the batches that `to_lines` gives."""
    end = options.line_end
    blocks = (end.join(batch.named("line").cells) + end for batch in batches if batch)
    try:
        stream.writelines(codecs.iterencode(blocks, options.encoding))
    except UnicodeEncodeError as error:
        character = show(error.object[error.start])
        raise Failure(f"{options.encoding} has no {character}. Choose another --encoding.") from error
