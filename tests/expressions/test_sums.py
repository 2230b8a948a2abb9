import pickle
import random
from decimal import Decimal, localcontext
from functools import partial

import pytest

from gratum_cli.engine import Column, Lines
from gratum_cli.engine.batches.arrow.arrays import strings
from gratum_cli.engine.batches.arrow.columns import JsonColumn
from gratum_cli.engine.batches.column import decode_cells
from gratum_cli.expressions.aggregates.sums import Sum
from gratum_cli.expressions.quotients import quotients
from gratum_cli.values import encode
from gratum_cli.values.decimals import UNLIMITED, divide, settle


@pytest.mark.parametrize("seed", range(60))
def test_sums_have_the_digits_and_places_of_decimals(seed):
    chance = random.Random(seed)
    digits, most = chance.choice([2, 7, 9, 10, 11, 15]), chance.choice([1, 2, 4, 9])
    function, expected = Sum(), [0] * 3
    function.reserve(3)
    for _ in range(6):
        groups = chance.choices(range(3), k=90)
        terms = [Decimal(chance.randrange(-(10**digits) // 9, 10**digits)) for _ in groups]
        texts = [f"{term.scaleb(-chance.randint(0, most)):f}" for term in terms]
        if chance.random() < 0.3:
            texts[0] = chance.choice(["1e-7", "2E2", "0.5000000", "-0.0"])
        function.add(groups, Lines([b'{"a":%b}\n' % text.encode() for text in texts]).named("a"))
        with localcontext(UNLIMITED):
            for group, text in zip(groups, texts):
                expected[group] += Decimal(text)
    assert encode(function.results(range(3))) == encode(list(map(settle, expected)))


@pytest.mark.parametrize("seed", range(20))
def test_sums_of_many_groups_in_arrow(seed):
    chance = random.Random(seed)
    function, expected = Sum(), {}
    for known in range(300, 1800, 100):
        digits, most = chance.choice([3, 3, 14, 15]), chance.choice([0, 2, 2, 3])
        groups = chance.choices(range(known), k=chance.choice([0, 500, 3000]))
        terms = [Decimal(chance.randrange(-9, 10**digits)).scaleb(-chance.randint(0, most)) for _ in groups]
        function.take(
            groups, JsonColumn(partial(strings, [f"{term:f}" for term in terms]), len(terms)), known
        )
        for group, term in zip(groups, terms):
            expected[group] = expected.get(group, 0) + term
        if chance.random() < 0.2:
            function = pickle.loads(pickle.dumps(function))
    assert encode(function.results(range(1700))) == encode([settle(expected.get(at)) for at in range(1700)])


@pytest.mark.parametrize("seed", range(40))
def test_quotients_of_columns_are_those_of_decimals(seed):
    chance = random.Random(seed)

    def numbers(least):
        digits, most = chance.choice([1, 2, 5, 9, 10]), chance.choice([0, 1, 4])
        units = [chance.choice([1, -1]) * chance.randrange(least, 10**digits) for _ in range(500)]
        return [Decimal(unit).scaleb(-chance.randint(0, most)) for unit in units]

    tops, bottoms = numbers(0), numbers(1)
    expected = list(map(divide, tops, bottoms))
    found = quotients(*(Column(decode_cells(encode(side))) for side in (tops, bottoms)))
    if max(map(abs, expected)) < 10**11:
        assert found.json == encode(list(map(settle, expected)))


@pytest.mark.parametrize(
    "pair", [(1, 0), (1, None), ("1", 3), (1e-30, 3), (10**15, 7), (0.1234567890123456, 3)]
)
def test_other_quotients_are_left_to_the_loop(pair):
    assert quotients(*(Column([value]) for value in pair)) is None
