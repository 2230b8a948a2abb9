"""The bars that `plot` draws."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from functools import partial
from itertools import compress, count, groupby, pairwise
from math import floor, inf
from operator import not_
from typing import Any

from gratum_cli.engine import INVALID_FORMAT, Batch, Batches, Column, Context, Rejection
from gratum_cli.engine.batches.enlarging import enlarged
from gratum_cli.engine.batches.remote import Remote, ask_workers
from gratum_cli.engine.batches.texts import texts_of
from gratum_cli.engine.spool import Spool
from gratum_cli.formats.display.grid import Bar
from gratum_cli.values import MAX_DIGITS, NUMBERS, is_plain_number, show, to_text

_Part = tuple[Sequence[Any], Counter[str]]  # of one batch: its numbers in order, and its other values
_BLANK = "(blank)"
_LONGEST_EDGE = 24  # longer numbers are written with an exponent


def distribution(batches: Batches, field: str, most: int, ctx: Context) -> list[Bar]:
    """A histogram if every value is a number, and else the commonest values. Each row is in one bar."""
    others: Counter[str] = Counter()
    ends: list[Any] = []
    with Spool() as runs:  # the ranges are known only at the end, and sorted runs are then quick to count
        for run, counted in _parts(batches, field):
            others.update(counted)
            if run:
                runs.put(run)
                ends += run[0], run[-1]
        blanks = others.pop("", 0)
        if ends and others:
            ctx.note(f"{field} has values such as {show(next(iter(others)))}, so this is no histogram")
            others.update(to_text(number) for run in runs for number in run)
        counts = (
            _ranges(runs, min(ends), max(ends), most) if ends and not others else _commonest(others, most)
        )
    return [Bar(label, str(times), times) for label, times in counts + [(_BLANK, blanks)] * bool(blanks)]


def _parts(batches: Batches, field: str) -> Iterator[_Part]:
    ask_workers(batches, partial(_in_worker, field))
    for is_remote, some in groupby(batches, lambda batch: isinstance(batch, Remote)):
        for batch in some if is_remote else enlarged(some):
            yield batch.made if isinstance(batch, Remote) else _part(batch.column(field))


def _in_worker(field: str, batch: Batch) -> Batch:
    return Remote(len(batch), _part(batch.column(field)))


def _part(column: Column) -> _Part:
    others: Counter[str] = Counter()
    return _sorted_numbers(column, others), others


def _sorted_numbers(column: Column, others: Counter[str]) -> Sequence[Any]:
    """The column's other values are counted in `others`."""
    if column.kinds.isdisjoint(NUMBERS):
        others.update(texts_of(column))
        return []
    if (numbers := column.numbers) and not column.kinds >= {int, float}:
        from gratum_cli.engine.batches.vectors.runs import sorted_run

        others[""] += int(numbers.nulls.sum())
        return sorted_run(numbers)
    if column.kinds <= {int, float} and -inf < (run := sorted(column.values))[0] and run[-1] < inf:
        return run
    finite = [type(value) in NUMBERS and abs(value) < inf for value in column.values]
    others.update(compress(texts_of(column), map(not_, finite)))
    return sorted(compress(column.values, finite))


def labelled(batches: Batches, label: str, field: str, ctx: Context) -> list[Bar]:
    """A bar for each row. One with no value has no length."""
    bars = []
    for batch in batches:
        column, faults = batch.column(field), {}
        for at, (name, text, value) in enumerate(
            zip(texts_of(batch.column(label)), texts_of(column), column.values)
        ):
            is_number = type(value) in NUMBERS or is_plain_number(text)
            if not text or (is_number and abs(float(text)) < inf):
                bars.append(Bar(name or _BLANK, text, float(text or 0)))
            else:
                faults[at] = Rejection(INVALID_FORMAT, f"{field} is {show(text)}, which is no number to draw")
        ctx.reject(batch, faults)
    return bars


def _commonest(counts: Counter[str], most: int) -> list[tuple[str, int]]:
    if len(counts) <= most:
        return counts.most_common()
    top = counts.most_common(most - 1)
    return [*top, (f"({len(counts) - len(top)} others)", counts.total() - sum(times for _, times in top))]


def _ranges(runs: Spool, least: Any, greatest: Any, most: int) -> list[tuple[str, int]]:
    if least == greatest:
        return [(to_text(least), sum(map(len, runs)))]
    whole = all(value % 1 == 0 for run in runs for value in run)
    edges = _edges(_exact(least), _exact(greatest), most, whole)
    below = [0] * len(edges)
    for run in runs:
        below = [before + bisect_left(run, edge, key=_exact) for before, edge in zip(below, edges)]
    names = [f"{edge:f}" for edge in edges]
    if max(map(len, names)) > _LONGEST_EDGE:
        names = [f"{edge.normalize():g}" for edge in edges]
    names = [name.rjust(max(map(len, names))) for name in names]
    labels = names if whole and edges[1] - edges[0] == 1 else map(" – ".join, pairwise(names))
    return [(label, stop - start) for label, (start, stop) in zip(labels, pairwise(below))]


def _exact(number: Any) -> Decimal:
    return Decimal(str(number))


def _edges(low: Decimal, high: Decimal, most: int, whole: bool) -> list[Decimal]:
    """Round numbers, from `low` or below to above `high`."""
    with localcontext(prec=2 * MAX_DIGITS):
        power = (high - low).adjusted() - len(str(most))
        step = next(
            step
            for step in _round_numbers(max(power, 0) if whole else power)
            if floor(high / step) - floor(low / step) < most
        )
        return [step * times for times in range(floor(low / step), floor(high / step) + 2)]


def _round_numbers(power: int) -> Iterator[Decimal]:
    return (Decimal(digit).scaleb(exponent) for exponent in count(power) for digit in (1, 2, 5))
