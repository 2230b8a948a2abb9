import random
from collections import defaultdict
from decimal import Decimal

import pytest
from msgspec import Raw

from gratum_cli.engine import Column
from gratum_cli.engine.batches.vectors import unit_sums
from gratum_cli.engine.batches.vectors.kernels import numbers_of


@pytest.mark.parametrize("seed", range(20))
def test_sums_and_their_places_are_those_of_decimals(seed):
    chance = random.Random(seed)
    known, most = chance.choice([1, 7, 500]), chance.randrange(4)
    sums, expected = unit_sums.UnitSums(most), defaultdict(int)
    for size in (3, 2000, 50, 1500):
        groups = [chance.randrange(known) for _ in range(size)]
        places = [chance.randint(most * (seed % 2), most) for _ in groups]
        texts = [f"{chance.uniform(-1000, 1000):.{own}f}" for own in places]
        assert sums.add(groups, numbers_of(Column(list(map(Raw, texts)))), known + 1)
        for group, text in zip(groups, texts):
            expected[group] += Decimal(text)
    assert [str(total) for total in sums.terms()[1]] == [str(expected[group]) for group in sorted(expected)]
