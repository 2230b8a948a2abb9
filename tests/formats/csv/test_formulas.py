import io
import random

import pyarrow.compute as pc
import pytest
from support import gratum

from gratum_cli.engine.batches import Lines, Table
from gratum_cli.engine.batches.arrow.arrays import strings
from gratum_cli.engine.batches.arrow.columns import TextColumn
from gratum_cli.formats.csv.formulas import GUARDED, NEEDS_GUARD, guard, may_need_guard, unguard
from gratum_cli.formats.csv.writer import write
from gratum_cli.formats.writers import WriteOptions

FORMULAS = [
    "=1+1",
    " =A1",
    "\t\r\n=1",
    "\xa0=1",
    "@SUM(A1)",
    "+cmd|' /C calc'!A0",
    "-2+3+cmd|x",
    "-1+LOG10 (2)",
]
FORMULAS += ["+СУММ(1)", "+'file:///a.ods'#$b.A1", "-1+\nT(1)", "'=1", "''@SUM(A1)"]
HARMLESS = ["-5", "-1e5", "+44 (20) 7946", "+1 555 0100 (home)", "@ana", "@ana thanks!", "-", "- milk", "a=1"]
HARMLESS += ["'tis", "'+44", "f(x)", ""]


def test_what_is_guarded():
    assert list(map(guard, FORMULAS)) == [f"'{text}" for text in FORMULAS]
    assert list(map(guard, HARMLESS)) == list(map(unguard, HARMLESS)) == HARMLESS


def test_unguard_undoes_guard_and_arrow_agrees():
    chance = random.Random(1)
    texts = ["".join(chance.choices("''=+-@ \n\xa0aЯ1(|!\"", k=chance.randrange(7))) for _ in range(20_000)]
    assert [unguard(guard(text)) for text in texts] == texts
    assert all(may_need_guard(text.encode()) for text in texts if guard(text) != text)
    for pattern, change in (NEEDS_GUARD, guard), (GUARDED, unguard):
        found = pc.match_substring_regex(strings(texts), pattern).to_pylist()
        assert found == [change(text) != text for text in texts]


@pytest.mark.parametrize("text", FORMULAS)
def test_every_way_of_writing_guards_and_counts(text):
    first = Lines.of([{"=h": "x", "n": -1}])
    ways = [
        Lines.of([{"=h": text, "n": -1}]),
        Table({"=h": [text], "n": [-1]}),
        Table({"=h": TextColumn(lambda: strings([text]), 1), "n": [-1]}),
    ]
    notes = []
    write([first, *ways], stream := io.BytesIO(), WriteOptions(delimiter="\t"), notes.append)
    cell = f'"\'{text}"' if "\n" in text else f"'{text}"
    assert stream.getvalue().decode() == "'=h\tn\nx\t-1\n" + f"{cell}\t-1\n" * 3
    assert len(notes) == 1 and "before 4 cells" in notes[0]


def test_a_formula_that_json_spells_with_escapes():
    result = gratum("to", "csv", stdin='{"a":"\\u003d1","b":"\\u0020@f\\u0028)"}\n')
    assert result.stdout == "a,b\n'=1,' @f()\n" and "before 2 cells" in result.stderr


def test_exact_is_only_for_csv():
    assert gratum("to", "json", "--exact", stdin=[{"a": 1}]).status == 2
