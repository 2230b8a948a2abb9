"""Digits and marks that are found for a whole column at once are those that a loop would find."""

import json
import random
import re
from decimal import Decimal

import numpy as np
import pytest

from gratum_cli.engine import Lines
from gratum_cli.engine.batches.arrow.arrays import cut_out, strings, unpacked
from gratum_cli.engine.batches.table import tabulated
from gratum_cli.engine.batches.vectors.numerals import are_short_numbers, written


@pytest.mark.parametrize("mark", [".", ",", None])
def test_short_numbers_are_told_from_all_else(mark):
    fraction = rf"(?:\{mark}[0-9]+)?" if mark else ""
    is_number, chance, passed = (
        re.compile(f"(?:-?(?:0|[1-9][0-9]*){fraction})?").fullmatch,
        random.Random(1),
        0,
    )
    for _ in range(4000):
        texts = [
            "".join(chance.choices("001779-.,e"[: chance.choice([6, 8, 10])], k=chance.randrange(5)))
            for _ in "ab"
        ]
        expected = all(map(is_number, texts))
        assert are_short_numbers(*unpacked(strings(["x", *texts])[1:]), mark) == expected, texts
        passed += expected
    assert 400 < passed < 3600


@pytest.mark.parametrize("scale", [0, 1, 2, 9, 15])
def test_units_are_written_as_decimals_are(scale):
    chance = random.Random(scale)
    places = [chance.randint(0, scale) for _ in range(300)]
    digits = [chance.randrange(1 - (top := 10 ** chance.randint(0, 15 - scale + own)), top) for own in places]
    units = [float(number * 10 ** (scale - own)) for number, own in zip(digits, places)]
    expected = "".join(f"{Decimal(number).scaleb(-own):f}," for number, own in zip(digits, places))
    assert (
        bytes(written(np.array([*units, np.nan]), scale, np.array([*places, 0]))).decode()
        == expected + "null,"
    )


VALUES = [
    None,
    True,
    -1,
    2.5,
    "",
    "a",
    "null",
    "\\",
    '"',
    '\\"',
    '":,',
    "é😀\n",
    " ] ",
    [],
    [1, [2, "]"], ":"],
]


@pytest.mark.parametrize("seed", range(40))
def test_lines_become_the_columns_that_decoding_gives(seed):
    chance = random.Random(seed)
    pools = {name: chance.sample(VALUES, chance.randint(1, 3)) for name in ["a", "", 'b"', "é:,"]}
    rows = [{name: chance.choice(pool) for name, pool in pools.items()} for _ in range(120)]
    if seed % 2:
        rows[1:] = [dict(chance.sample(list(row.items()), chance.randint(0, 4))) for row in rows[1:]]
    style = {
        "ensure_ascii": seed % 3 == 0,
        "separators": chance.choice([(",", ":"), (", ", ": "), (" ,\t", " : ")]),
    }
    table = tabulated(
        Lines("".join(json.dumps(row, **style) + " " * (seed % 5 == 0) + "\n" for row in rows).encode())
    )
    assert table.in_arrow(pools)
    assert {name: column.values for name, column in table.columns().items()} == {
        name: [row.get(name) for row in rows] for name in pools
    }


@pytest.mark.parametrize("odd", ['{"a":1}\n{"b":7,"a":2,"b":3}\n', '{"a":1,"\\u0061":2}\n'])
def test_lines_with_a_key_twice_stay_lines(odd):
    lines = Lines(('{"a":0,"b":0}\n' * 100 + odd + '{"a":0,"b":0}\n').encode())
    assert tabulated(lines) is lines


@pytest.mark.parametrize(
    "spans", [[], [(0, 0)], [(1, 3), (900, 903)], [(0, 500), (500, 1000)], [(2, 2), (999, 999)]]
)
def test_what_is_cut_out_is_a_valid_array(spans):
    text = b"0123456789" * 100
    array = cut_out(text, *np.array(spans, np.int32).reshape(-1, 2).T)
    array.validate(full=True)
    assert array.to_pylist() == [text[start:end].decode() for start, end in spans]
