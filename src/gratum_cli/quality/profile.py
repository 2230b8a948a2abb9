"""What each field holds, learnt in one pass."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice, repeat
from operator import is_not, lt
from typing import Any

import msgspec

from gratum_cli.engine import Batch, Column, Selection, floats_are_exact, ranks
from gratum_cli.engine.batches.sparse import gapless_columns, is_sparse
from gratum_cli.quality.sketches import BINS, Frequencies, Sample, Shortened, bars, histogram, shortened
from gratum_cli.quality.types import are_dates
from gratum_cli.values import Row, decode, encode, is_blank, key
from gratum_cli.values.order import one_class, order_key, rank_key

_TYPES = {int: "int", float: "number", bool: "boolean", str: "text", list: "list", dict: "object"}
_BOOLEANS = ("true", "false")
_TOP = 3
_canonical = msgspec.json.Encoder(order="sorted").encode


class FieldProfile:
    def __init__(self) -> None:
        self.count = 0
        self.frequencies = Frequencies()
        self.rising = True  # whole numbers, each above the last, and so all different
        self._types: set[str] = set()
        self._all_dates = self._all_booleans = True  # of its texts
        self._extremes: list[Any] = []
        self._numbers, self._days = Sample(), Sample()
        self._number_count, self._sum = 0, 0.0

    def add(self, column: Column) -> None:
        for part in _by_type(column):
            kinds = part.kinds
            self.count += len(part.values)
            self.rising = self.rising and kinds == {int} and self._rises(part.values)
            self._types.update(_TYPES.get(kind, "number") for kind in kinds)
            if str in kinds:
                self._add_texts(part.values)
            elif bool in kinds:
                self.frequencies.add(list(map(encode, part.values)))
                self._add_extremes(Column(list(set(part.values))))
            elif list in kinds or dict in kinds:
                self._add_nested(part)
            else:
                self._add_numbers(part)

    def _rises(self, values: list[int]) -> bool:
        return all(map(lt, values, islice(values, 1, None))) and all(n < values[0] for n in self._extremes)

    def _add_texts(self, texts: list[str]) -> None:
        self.frequencies.add(shortened(texts))
        distinct = list(dict.fromkeys(texts))
        self._all_booleans = self._all_booleans and all(text.lower() in _BOOLEANS for text in distinct)
        self._all_dates = self._all_dates and are_dates(distinct)
        least = min(distinct)
        spell_no_number = self._all_dates or least[0] > "9"
        self._add_extremes(Column([least, max(distinct)] if spell_no_number else distinct))
        if self._all_dates:
            self._days.add(texts)

    def _add_numbers(self, column: Column) -> None:
        values = column.values
        exact = column.kinds == {int} or floats_are_exact(column)
        self.frequencies.add(values if exact else list(map(_countable, column.exact)))
        self._add_extremes(column)
        self._numbers.add(values)
        self._number_count += len(values)
        try:
            self._sum += math.fsum(values)
        except (OverflowError, ValueError):
            self._sum = math.nan

    def _add_nested(self, column: Column) -> None:
        try:
            texts = list(map(_canonical, column.values))
        except TypeError:  # it holds a number that no float can
            texts = list(map(encode, column.values))
        self.frequencies.add([text if len(text) <= 200 else b"#%d" % hash(text) for text in texts])

    def _add_extremes(self, column: Column) -> None:
        order = ranks(column)
        by = None if one_class(order) else rank_key
        found = [decode(encode(column.cells[order.index(pick(order, key=by))])) for pick in (min, max)]
        candidates = self._extremes + found
        self._extremes = [pick(candidates, key=order_key) for pick in (min, max)]

    @property
    def type(self) -> str | None:
        if self._types == {"text"}:
            return "date" if self._all_dates else "boolean" if self._all_booleans else "text"
        if self._types == {"int", "number"}:
            return "number"
        return "mixed" if len(self._types) > 1 else next(iter(self._types), None)

    def describe(self, name: str, rows: int) -> Row:
        low, high = self._extremes or (None, None)
        repeated = [value for value, count in self.frequencies.commonest(_TOP) if count > 1]
        return {
            "field": name,
            "type": self.type,
            "count": self.count,
            "blank": rows - self.count,
            "distinct": self.frequencies.distinct,
            "min": low,
            "max": high,
            "mean": self._mean(),
            "top": [_shown(value) for value in repeated] or None,
            "histogram": self._histogram(),
        }

    def _mean(self) -> float | None:
        """Seven digits, and at least two decimals: it is there to be read."""
        if not (self._number_count and math.isfinite(self._sum)):
            return None
        mean = self._sum / self._number_count
        return round(mean, 2) if abs(mean) >= 1e5 else float(f"{mean:.7g}")

    def _histogram(self) -> str | None:
        """From min to max for numbers and dates; else the counts of the commonest values."""
        sampled = self._days if self.type == "date" else self._numbers
        if self.type in ("date", "int", "number"):
            # A sample may lack the extremes, which set the scale.
            points = sampled.values + [value for value in self._extremes if value not in sampled.values]
            if self.type == "date":
                points = list(map(_day_number, points))
            with suppress(ArithmeticError, ValueError):  # beyond what floats hold
                return histogram(points)
            return None
        counts = [count for _, count in self.frequencies.commonest(BINS)]
        return bars(counts) if counts and counts[0] > 1 else None


def _day_number(text: str) -> float:
    """Whole for a date, and with a fraction for a time."""
    moment = datetime.fromisoformat(text)
    days = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400
    return days if ":" in text else int(days)


def _countable(number: Any) -> Any:
    """The float, if it is that very number; else the digits."""
    if type(number) is int or (math.isfinite(number) and key(float(number)) == key(number)):
        return number
    return key(number).encode()  # type: ignore[attr-defined]


def _shown(value: Any) -> Any:
    if type(value) is bytes:
        return "…" if value.startswith(b"#") else decode(value)
    return value.start if type(value) is Shortened else value


def _by_type(column: Column) -> list[Column]:
    """Its values that are not blank, in a column for each type; all numbers are one type."""
    values, kinds = column.values, column.kinds - {type(None)}
    if kinds == {str}:
        texts = list(filter(None, values))
        return [Column(texts)] if texts else []
    if len(kinds) == 1 or kinds == {int, float}:
        if kinds == column.kinds:
            return [column]
        return [column.select(Selection(mask=bytes(map(is_not, values, repeat(None)))))]
    places = defaultdict(list)
    for index, value in enumerate(values):
        if not is_blank(value):
            places[type(value)].append(index)
    return [column.select(Selection(indexes=indexes)) for indexes in places.values()]


class Profile:
    def __init__(self, batches: Iterable[Batch]) -> None:
        self.rows = 0
        self.fields: defaultdict[str, FieldProfile] = defaultdict(FieldProfile)
        self.tabular = True  # every row has every field
        for batch in batches:
            columns = gapless_columns(batch.raw_rows()) if is_sparse(batch) else batch.columns()
            if batch and self.tabular:
                same = not self.rows or list(columns) == list(self.fields)
                self.tabular = same and all(
                    column.present.count(1) == len(batch) for column in columns.values()
                )
            self.rows += len(batch)
            for name, column in columns.items():
                self.fields[name].add(column)
