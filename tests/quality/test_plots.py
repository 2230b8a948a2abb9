import random
from decimal import Decimal
from pathlib import Path

import pytest
from rich.cells import cell_len
from support import gratum, shell


def plot(rows, *words, width=80):
    result = gratum("plot", *words, stdin=rows, env={"COLUMNS": str(width)})
    assert result.status == 0, result.stderr
    return result.stdout.splitlines()


def counts(values, *options):
    return [line.rstrip(" █▏▎▍▌▋▊▉").split() for line in plot([{"v": v} for v in values], "v", *options)[1:]]


@pytest.mark.parametrize("seed", range(30))
def test_each_number_is_in_the_range_that_its_label_names(seed):
    rng = random.Random(seed)
    offset, places, most = rng.choice([0, -500, 10**9]), rng.randint(1, 4), rng.randint(2, 30)
    texts = [f"{Decimal(offset + rng.randint(0, 999)).scaleb(-places):f}" for _ in range(200)]
    shown = plot("".join(f'{{"v":{text}}}\n' for text in texts), "v", "--bars", most)[1:]
    found = [line.split()[:4] for line in shown]
    assert len(found) <= most and sum(int(count) for *_, count in found) == 200
    for low, _, high, count in found:
        assert int(count) == sum(Decimal(low) <= Decimal(text) < Decimal(high) for text in texts)


def test_whole_numbers_blanks_and_text():
    assert counts([1, 3, 3, None, ""]) == [["1", "1"], ["2", "0"], ["3", "2"], ["(blank)", "2"]]
    assert counts([7.5, 7.5]) == [["7.5", "2"]]
    assert counts([2**60, 2**60 + 1]) == [[str(2**60), "1"], [str(2**60 + 1), "1"]]
    assert counts([*"abbccc", "d"], "--bars", 3) == [["c", "3"], ["b", "2"], ["(2", "others)", "2"]]
    assert counts([1, 1, True, [1]]) == [["1", "2"], ["true", "1"], ["[1]", "1"]]


def test_a_number_too_large_for_a_float_is_counted():
    assert [line.split()[:2] for line in plot('{"v":1e999}\n{"v":1}\n', "v")[1:]] == [
        ["1e999", "1"],
        ["1", "1"],
    ]


def test_a_bar_for_each_row():
    rows = [{"k": "up", "v": 4}, {"k": "down", "v": -2}, {"k": "none", "v": None}]
    assert plot(rows, "k", "v", width=19) == ["k      v", "up     4     ██████", "down  -2  ███", "none"]
    assert plot([{"k": "a", "v": 0}], "k", "v") == ["k  v", "a  0"]


def test_a_value_that_is_no_number_is_a_fault():
    result = gratum("plot", "k", "v", stdin=[{"k": "a", "v": "n/a"}])
    assert result.status == 1 and "INVALID_FORMAT: 1" in result.stderr


def test_it_fits_and_shows_no_control_code():
    shown = plot([{"k": "東\x1b[2J" * 30, "v": 1e300}, {"k": "b", "v": 1e-300}], "k", "v", width=40)
    assert max(map(cell_len, shown)) <= 40 and "\x1b" not in "".join(shown)


@pytest.mark.parametrize("field", ["whole", "price", "word"])
def test_a_large_csv_file_gives_the_bars_of_its_rows(field):
    rng = random.Random(1)
    lines = (
        f"{rng.randint(-50, 900)},{f'{rng.randrange(1000) / 100:.2f}' * (at % 9 > 0)},word {at % 31 % 7}\n"
        for at in range(200_000)
    )
    Path("a.csv").write_text("whole,price,word\n" + "".join(lines))
    expected = plot(gratum("csv", "a.csv").stdout, field)
    assert shell(f"COLUMNS=80 gratum run 'csv a.csv | plot {field}'").stdout.splitlines() == expected
