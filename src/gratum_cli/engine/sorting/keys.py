"""What rows are sorted by: keys such as `amount:desc`, and the ranks that the sorter compares."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from gratum_cli.engine.batches import Batch, Column, Selection
from gratum_cli.engine.batches.held import Held, Packed
from gratum_cli.engine.batches.holding import held_ranks
from gratum_cli.engine.rejections import Rejections
from gratum_cli.engine.sorting.sorter import Sorter
from gratum_cli.engine.step import Batches, Context
from gratum_cli.values import NUMBERS, parse_fields
from gratum_cli.values import key as key_of
from gratum_cli.values.order import rank

_FLAGS = "(?i:(?::(?:asc|desc|natural))*)"
_DIGITS = re.compile("0*([0-9]+)")


class Key(NamedTuple):
    field: str
    descending: bool
    natural: bool


def split_keys(text: str) -> list[tuple[str, str]]:
    """Each field, and its flags as they were typed."""
    names = parse_fields(re.sub(f'"({_FLAGS})(?=,|$)', r'\1"', text))  # "a,b":desc
    return [re.findall(f"^(.*?)({_FLAGS})\\Z", name, re.DOTALL)[0] for name in names]


def parse_keys(text: str) -> list[Key]:
    return [
        Key(field, ":desc" in flags.lower(), ":natural" in flags.lower()) for field, flags in split_keys(text)
    ]


def sorted_rows(
    keys: Sequence[Key],
    compute: Callable[[Batch], tuple[Column, Rejections]] | None,
    reverse: bool,
    memory: int,
    batches: Batches,
    ctx: Context,
) -> Batches:
    """`compute` gives one more key, which comes last."""
    descending = [key.descending != reverse for key in keys] + [reverse] * bool(compute)
    header: list[Batch] = []
    with closing(Sorter(descending, memory)) as sorter:
        for batch in batches:
            header, computed = [batch.take([])], []
            if compute:
                column, faults = compute(batch)
                computed = [column.select(Selection.without(faults, len(batch))) if faults else column]
                batch = ctx.reject(batch, faults)
            columns = [batch.column(key.field) for key in keys]
            ranks = [(_natural if key.natural else held_ranks)(column) for key, column in zip(keys, columns)]
            ranks += map(held_ranks, computed)
            sorter.add(batch, ranks, sum(map(_rank_bytes, columns + computed, ranks)))
        for batch in sorter.batches():
            header = []
            yield batch
    yield from header


def _natural(column: Column) -> Held:
    """Ranks in which a run of digits has its length before it. The text itself tells a01 from a1."""

    def measured(digits: re.Match[str]) -> str:
        return f"0{chr(len(digits[1]) + 1)}{digits[1]}"

    def natural(value: Any) -> Any:
        if value and type(value) is str:
            return f"{_DIGITS.sub(measured, value)}\0{value}"
        if type(value) not in NUMBERS or value < 0 or "E" in (digits := str(key_of(value))):
            return rank(value)
        whole = digits.partition(".")[0]  # ranked as text, so that 2 comes between "1a" and "3"
        return f"{_DIGITS.sub(measured, whole)}\0{digits}"

    return list(map(natural, column.exact))


def _rank_bytes(column: Column, ranks: Held) -> int:
    """About how much memory a column's ranks take."""
    if isinstance(ranks, Packed):
        return ranks.size
    if column.kinds <= {int, float, type(None)}:
        return 40 * len(column.values)
    nested = not column.kinds.isdisjoint((list, dict))
    return 72 * len(column.values) + len(column.json) * (20 if nested else 2)
