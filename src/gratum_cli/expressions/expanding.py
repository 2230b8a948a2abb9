"""Steps whose rows are the list that an expression gives: for each row, or for each run of rows."""

from collections.abc import Sequence
from itertools import chain, groupby, repeat
from typing import Any

from gratum_cli.engine import (
    IGNORE_ROW,
    Batch,
    Batches,
    Context,
    Gather,
    Lines,
    PureMap,
    Rejected,
    Rejection,
    Step,
    Table,
    row_keys,
)
from gratum_cli.engine.batches import repeated_keys
from gratum_cli.engine.joining.parents import with_parent_fields
from gratum_cli.expressions.expression import Expression
from gratum_cli.values import Row, decode_moved, decoder_for, encode_lines, is_blank


def from_each_row(expression: Expression, kept: Sequence[str]) -> Step:
    """`kept` are the fields that the new rows get from the old one."""
    nothing = Rejection(IGNORE_ROW, f"{expression.text} is null or empty")

    def each(batch: Batch, ctx: Context) -> Batch:
        column, rejections = expression.evaluate(batch)
        lists = column.cells
        if expression.field or list not in column.kinds:  # then its cells may be opaque
            lists = repeated_keys.checked(column.json, decode_moved(column.json))
        if set(map(type, lists)) != {list}:
            lists = [value if type(value) is list else [] if is_blank(value) else [value] for value in lists]
        sizes = list(map(len, lists))
        if 0 in sizes:
            rejections = {index: nothing for index, size in enumerate(sizes) if not size} | rejections
        ctx.reject(batch, rejections)
        repeated = batch.take(list(chain.from_iterable(map(repeat, range(len(sizes)), sizes))))
        items = list(chain.from_iterable(lists))
        if items and dict not in set(map(type, items)):
            return with_parent_fields(Table({"value": items}, repeated.numbers), repeated, kept)
        return with_parent_fields(Lines.of(_as_rows(items), repeated.numbers), repeated, kept)

    return PureMap(each, needs=[*expression.needs, *kept], touches=expression.touches)


def from_each_run(expression: Expression, fields: Sequence[str]) -> Step:
    """A run goes on while the fields stay the same. The expression has it as `rows`."""

    def made_of(lines: list[bytes], numbers: list[int], ctx: Context) -> list[Row]:
        if not lines:
            return []
        rows = list(map(decoder_for(b"".join(lines)), lines))  # a batch for each short run would be slow
        repeated_keys.check(lines, encode_lines(rows))
        try:
            result = expression(rows[0], numbers[0], rows)
            if result is None or result == []:
                raise Rejected(f"{expression.text} gives no rows", IGNORE_ROW)
        except Rejected as error:
            ctx.reject(Lines(lines, numbers), dict.fromkeys(range(len(lines)), error.rejection))
            return []
        return _as_rows(result if type(result) is list else [result])

    def run(batches: Batches, ctx: Context) -> Batches:
        current: Any = None
        lines: list[bytes] = []
        numbers: list[int] = []
        for batch in batches:
            made, start, batch_lines = [], 0, batch.lines()
            for key, same in groupby(row_keys(batch, fields)):
                if key != current:
                    made += made_of(lines, numbers, ctx)
                    current, lines, numbers = key, [], []
                stop = start + len(list(same))
                lines += batch_lines[start:stop]
                numbers += batch.numbers[start:stop]
                start = stop
            yield Lines.of(made)
        yield Lines.of(made_of(lines, numbers, ctx))

    return Gather(run, needs=[*fields, *expression.needs])


def _as_rows(items: list[Any]) -> list[Row]:
    return [item if type(item) is dict else {"value": item} for item in items]
