"""The bars that `plot` draws."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal, localcontext
from itertools import count, pairwise
from math import floor, inf
from typing import Any

from gratum_cli.engine import INVALID_FORMAT, Batches, Context, Rejection
from gratum_cli.engine.batches.enlarging import enlarged
from gratum_cli.formats.flat import texts
from gratum_cli.formats.grid import Bar
from gratum_cli.values import MAX_DIGITS, NUMBERS, is_plain_number, show, to_text

_BLANK = "(blank)"


def distribution(batches: Batches, field: str, most: int, ctx: Context) -> list[Bar]:
    """A histogram if every value is a number, and else the commonest values. Each row is in one bar."""
    numbers: Counter[Any] = Counter()
    others: Counter[str] = Counter()
    for batch in enlarged(batches):
        column = batch.column(field)
        if column.kinds <= {*NUMBERS, type(None)}:
            numbers.update(column.values)
        elif column.kinds.isdisjoint(NUMBERS):
            others.update(texts(column))
        else:
            numbers.update(value for value in column.values if type(value) in NUMBERS)
            others.update(to_text(value) for value in column.exact if type(value) not in NUMBERS)
    blanks = numbers.pop(None, 0) + others.pop("", 0)
    others.update({to_text(huge): numbers.pop(huge) for huge in list(numbers.keys() & {inf, -inf})})
    if numbers and others:
        ctx.note(f"{field} has values such as {show(next(iter(others)))}, so this is no histogram of numbers")
        others.update({to_text(number): times for number, times in numbers.items()})
    counts = _commonest(others, most) if others else _ranges(numbers, most) if numbers else []
    return [Bar(label, str(times), times) for label, times in counts + [(_BLANK, blanks)] * bool(blanks)]


def labelled(batches: Batches, label: str, field: str, ctx: Context) -> list[Bar]:
    """A bar for each row. One with no value has no length."""
    bars = []
    for batch in batches:
        column, faults = batch.column(field), {}
        for at, (name, text, value) in enumerate(
            zip(texts(batch.column(label)), texts(column), column.values)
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


def _ranges(counts: Counter[Any], most: int) -> list[tuple[str, int]]:
    values = sorted(counts)
    if len(values) == 1:
        return [(to_text(values[0]), counts.total())]
    whole = all(value % 1 == 0 for value in values)
    edges = _edges(Decimal(str(values[0])), Decimal(str(values[-1])), most, whole)
    cuts = [bisect_left(values, edge, key=lambda value: Decimal(str(value))) for edge in edges]
    names = [f"{edge:f}" for edge in edges]
    if max(map(len, names)) > 24:
        names = [f"{edge.normalize():g}" for edge in edges]
    width = max(map(len, names))
    one_each = whole and edges[1] - edges[0] == 1
    return [
        (
            low.rjust(width) if one_each else f"{low:>{width}} – {high:>{width}}",
            sum(map(counts.__getitem__, values[start:stop])),
        )
        for (low, high), (start, stop) in zip(pairwise(names), pairwise(cuts))
    ]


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
