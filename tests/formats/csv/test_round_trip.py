"""Whatever `to csv` and `to tsv` write, `csv` reads back the same."""

import random

import pytest
from support import gratum, rows

PIECES = [
    *"abA1",
    "tea",
    "Köln",
    "12",
    *',,;;\t|""\n\r  ',
    "\r\n",
    ", ",
    "#",
    "# ",
    "'",
    "\\",
    "\x1a",
    "sep=ab",
]
PIECES += ["=", "'=", "@SUM(", "+", "-", "NA", "<html>", ":", "\xa0", "\u2028"]


def any_table(chance):
    pieces = chance.sample(PIECES, chance.randint(2, len(PIECES)))

    def text():
        return "".join(chance.choices(pieces, k=chance.randint(0, 4)))

    # Names are trimmed, and a blank one is replaced.
    names = {text().strip() or "name": None for _ in range(chance.choice([1, 1, 2, 2, 3, 6]))}
    return [{name: text() for name in names} for _ in range(chance.choice([1, 2, 3, 8, 70]))]


@pytest.mark.parametrize("format", ["csv", "tsv"])
@pytest.mark.parametrize("seed", range(150))
def test_any_text_comes_back(seed, format):
    table = any_table(random.Random(seed))
    written = gratum("to", format, stdin=table).stdout
    assert rows("csv", "--text", "--keep-empty", stdin=written) == table


def test_exactly_the_guard_comes_off():
    text = "'=n\n'=1+1\n''=1\n'@ana\n'tis\n=2\n"
    assert rows("csv", stdin=text) == [{"=n": cell} for cell in ("=1+1", "'=1", "'@ana", "'tis", "=2")]
    assert rows("csv", "--exact", stdin=text)[0] == {"'=n": "'=1+1"}
