"""Columns in Arrow, and long streams of lines, are computed with all at once, which must change nothing but the time."""

import json
import random
from datetime import UTC, datetime, timedelta, tzinfo

import pytest

from gratum_cli.cli.declare import declare
from gratum_cli.cli.streams import StandardStreams
from gratum_cli.engine.batches import Lines, Table
from gratum_cli.engine.batches.arrow.arrays import strings
from gratum_cli.engine.batches.arrow.columns import JsonColumn, NumberColumn, TextColumn
from gratum_cli.engine.batches.decoding import Demand
from gratum_cli.engine.pipeline import StepContext, execute
from gratum_cli.engine.scope import Scope
from gratum_cli.expressions import Expression, expression, kernels
from gratum_cli.expressions.results import to_column

WHOLE = ["0", "-0", "1", "-7", "500", "123456"]
FRACTIONS = ["0.0", "-0.0", "0.1", "12.50", "-3.25", "500.0", "0.000001"]
AWKWARD = ["9007199254740993", "94906267", "1e3", "0.0000001", "0.1234567890123456789", "true", '"7"', '"x"']
TEXTS = ["a", "b", "", "7", "7.0", "é", None]


def number_cells(chance):
    choices = chance.choice([WHOLE, WHOLE[2:], FRACTIONS, FRACTIONS[2:], WHOLE + FRACTIONS])
    return choices + ["null"] * (chance.random() < 0.3) + chance.sample(AWKWARD, chance.random() < 0.2)


def both_backings(chance, size):
    columns = {}
    for name in "xy":
        cells = strings(chance.choices(number_cells(chance), k=size))
        columns[name] = JsonColumn(lambda cells=cells: cells[1:], size - 1)
    texts = strings(chance.choices(TEXTS[: chance.choice([6, 7])], k=size))
    table = Table(columns | {"t": TextColumn(lambda: texts[1:], size - 1)}, range(1, size))
    return table, Lines(table.lines())


def number_code(chance, depth):
    if not depth:
        return chance.choice(
            ["x", "y", "x", "y", "2", "0", "0.50", "500", "9007199254740993", "x", "y", "True"]
        )
    left, right = (number_code(chance, chance.randrange(depth)) for _ in "ab")
    return chance.choice([f"({left} {chance.choice('+-*+-*/')} {right})"] * 4 + [f"-{left}"])


def condition_code(chance, depth):
    if depth:
        left, right = (condition_code(chance, chance.randrange(depth)) for _ in "ab")
        return chance.choice([f"({left} and {right})", f"({left} or {right})", f"(not {left})"])
    a, b, c = (number_code(chance, chance.randrange(2)) for _ in "abc")
    text = json.dumps(chance.choice(TEXTS))
    return chance.choice(
        [
            f"{a} > {b}",
            f"{a} <= {b} < {c}",
            f"{a} >= {b}",
            f"{a} == {b}",
            f"t == {text}",
            f"t != {text}",
            f't in ("a", {text})',
            f"t not in [{text}]",
            "t == 7",
            f"x == {text}",
        ]
    )


def test_expressions_give_what_the_loop_gives():
    computed = 0
    for seed in range(600):
        chance = random.Random(seed)
        table, lines = both_backings(chance, 30)
        value = Expression(number_code(chance, 2), Scope(declare))
        condition = Expression(condition_code(chance, chance.randrange(3)), Scope(declare))
        assert condition.test(table) == condition.test(lines), condition.text
        mask = [chance.random() < 0.7 for _ in range(len(table))]
        (ours, faults), (theirs, their_faults) = (
            value.evaluate(table.keep(mask)),
            value.evaluate(lines.keep(mask)),
        )
        assert (ours.json, ours.kinds, faults) == (theirs.json, theirs.kinds, their_faults), value.text
        computed += isinstance(ours, NumberColumn)
    assert computed > 150


def test_long_streams_of_lines_give_what_the_loop_gives(monkeypatch):
    def outcomes(seed):
        chance = random.Random(seed)
        lines = Lines.parse(both_backings(chance, 120)[1].json(), Demand({"x", "y", "t"}))
        value = Expression(number_code(chance, 2), Scope(declare))
        column, faults = value.evaluate(lines)
        return column.json, faults, Expression(condition_code(chance, 1), Scope(declare)).test(lines)

    expected, evaluate, computed = list(map(outcomes, range(300))), kernels.evaluate, []
    monkeypatch.setattr(expression, "MANY_ROWS", -1)
    monkeypatch.setattr(kernels, "evaluate", lambda *args: computed.append(made := evaluate(*args)) or made)
    assert list(map(outcomes, range(300))) == expected
    assert sum(map(bool, computed)) > 75


@pytest.mark.parametrize(
    ("code", "mask"),
    [("x > 500", b"\1\0\0\1"), ("x == 500", b"\0\1\0\0"), ("x < 500 or x > 600", b"\0\0\1\1")],
)
def test_numbers_that_tie_as_floats_are_compared_exactly(code, mask):
    numbers = ["500.00000000000000001", "500.0", "499.99999999999999999", "700.5", *["550.5"] * 60]
    lines = Lines.parse("".join(f'{{"x":{text}}}\n' for text in numbers).encode(), Demand({"x"}))
    assert Expression(code, Scope(declare)).test(lines)[0][:4] == mask


@pytest.mark.parametrize("key", ["t", "y", "t,y"])
def test_groups_and_sums_are_the_same(key):
    def grouped(batches):
        words = ["group-by", key, "s=sum(x)", "p=sum(x * y)", "m=mean(x)", "n=count()", "f=first(y)"]
        ctx = StepContext(declare(words, Scope(declare), False), StandardStreams().session)
        return b"".join(batch.json() for batch in execute([ctx], batches))

    for seed in range(40):
        chance = random.Random(seed)
        tables, lines = zip(*(both_backings(chance, 700) for _ in range(2)))
        assert grouped(tables) == grouped(lines), seed


def test_a_time_zone_need_not_be_hashable():
    class Zone(tzinfo):
        __hash__ = None

        def utcoffset(self, moment):
            return timedelta(hours=1)

    column, faults = to_column([datetime(2020, 1, 1, tzinfo=UTC), datetime(2020, 1, 1, tzinfo=Zone())])
    assert (column.values, faults) == (["2020-01-01T00:00:00+00:00", "2020-01-01T00:00:00+01:00"], {})
