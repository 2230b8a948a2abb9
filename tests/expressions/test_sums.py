import random
from decimal import Decimal, localcontext

import pytest

from gratum_cli.engine import Lines
from gratum_cli.expressions.aggregates.sums import Sum
from gratum_cli.values import encode
from gratum_cli.values.decimals import UNLIMITED, settle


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
