"""Small and large files are read alike, wherever a block ends."""

import csv
import io
import json
import random
import re
import shlex
from pathlib import Path
from unittest import mock

import pytest
from support import gratum, rows

from gratum_cli.formats.csv import reader as reader
from gratum_cli.formats.csv.arrow import bulk, cutter
from gratum_cli.formats.csv.types import Types

WORDS = [
    "a",
    "Köln",
    "x y",
    " pad ",
    "",
    "",
    "NA",
    '5" pipe',
    "it's",
    "a,b",
    "a;b",
    "\\n",
    "c:\\d",
    "\t",
    "日本",
]
WORDS += ["two\nlines", "cr\r\nlf", "lone\rcr", '"', '""', "\x00\x1f", "\x7f\u2028", "a||b", "\ufeffb", "007"]
WORDS += ["#1", "'@ana"]
GUARDED = ["'=1+1", "''=é", "'@SUM(A1)"]
NUMBERS = ["0", "7", "-12", "12.50", "1.5e3", "1e+5", "123456789012345", "-0", ""]
VERSIONS = ["1.1", "1.10", "1.20", "1.200", "2.0", "2.00", "3.5"]
ODD_NUMBERS = [
    "NA",
    "n/a",
    " 5 ",
    "\xa06",
    " ",
    "12E4",
    "007",
    "1234567890123456",
    "x",
    "1.234",
    "1,234",
    "1\n2",
]
COMMA_NUMBERS = ["8,25", "-0,5", "7", "1.234,50", "1.234", ""]
ODD_LINES = ["", " ", ",,", ";", '"",""', "1", '"5" pipe,1', "1,2,3,4,5,6,7", "\x1a", "# note", '"x" ,"y"  ']
ODD_LINES += ['1,"5" pipe"', '1,"a "b"\nc"', '"x\\"y",1', 'a"b,"c']
OPTIONS = [["--text"], ["--strict"], ["--keep-empty"], ["--unescape"], ["--no-quotes"], ["--decimal-comma"]]
OPTIONS += [["--null", "a", "--null", "7"], ["--null", ""], ["--no-header"]]
OPTIONS += [["--comment", "#"], ["--quote", "'"], ["--escape", "\\"], ["--exact"], ["--header-rows", "2"]]


@pytest.fixture
def in_bulk(monkeypatch):
    """Makes every block be cut all at once first, and counts those that it takes."""
    taken = []
    tokenise = bulk.Tokeniser.tokenise

    def switch_on(block_bytes):
        monkeypatch.setattr(reader, "BLOCK_BYTES", block_bytes)
        monkeypatch.setattr(reader, "BULK_BYTES", 0)
        monkeypatch.setattr(bulk, "MIN_BYTES", 1)
        monkeypatch.setattr("gratum_cli.formats.csv.arrow.tokens.BATCH_ROWS", 7)
        monkeypatch.setattr("gratum_cli.engine.batches.column.MIN_ARROW_ROWS", 1)
        monkeypatch.setattr(bulk.Tokeniser, "tokenise", lambda *args: taken.append(t := tokenise(*args)) or t)
        return taken

    return switch_on


def messy_file(chance):
    separator = chance.choice([",", ",", ";", ";", "\t", "|", "||", "§"])
    line_end, mess = chance.choice(["\n", "\r\n", "\r"]), chance.choice([0, 0.01, 0.1])
    pools = chance.choices(
        [WORDS + GUARDED, NUMBERS, NUMBERS, COMMA_NUMBERS, VERSIONS, [""]], k=chance.randint(1, 5)
    )
    tail = separator * (chance.random() < 0.15)
    space = " " * (chance.random() < 0.15)
    quoting = chance.choice([0, 0, 0.2, 1])

    def cell(pool):
        text = chance.choice(ODD_NUMBERS if chance.random() < mess else pool)
        needs_quotes = separator in text or re.search('^"|[\r\n]', text)
        return '"' + text.replace('"', '""') + '"' if needs_quotes or chance.random() < quoting else text

    lines = [(separator + space).join(f"c{at}" for at in range(len(pools)))]
    for _ in range(chance.randint(0, 120)):
        odd = chance.choice(ODD_LINES[: -1 if chance.random() < 0.9 else None]).replace(",", separator)
        lines.append(odd if chance.random() < mess else (separator + space).join(map(cell, pools)) + tail)
    options = ["-d", separator] if separator in ("||", "§") else []
    options += [word for option in OPTIONS if chance.random() < 0.08 for word in option]
    options += ["--infer-rows", chance.choice([60, 60, 10000])]
    return line_end.join(lines) + chance.choice(["", line_end]), options


def noting_lines(lines, typed=Types.typed):
    return lambda types, batch: lines.extend(batch.numbers) or typed(types, batch)


def outcome(options):
    """All that a user can see of a reading, with the line of each row."""
    lines = []
    with mock.patch.object(Types, "typed", noting_lines(lines)):
        read = gratum("csv", "f.csv", *options, "--rejects", "bad.jsonl")
    rejected = Path("bad.jsonl").read_bytes() if Path("bad.jsonl").exists() else b""
    return (
        read.status,
        read.stdout,
        sorted(re.findall(r"\w+", re.sub("took [0-9].*|.*as one column.*", "", read.stderr))),
        rejected,
        lines,
    )


@pytest.mark.parametrize("seed", range(100))
def test_small_and_large_files_are_read_alike(seed, in_bulk):
    chance = random.Random(seed)
    text, options = messy_file(chance)
    Path("f.csv").write_bytes(text.encode())
    whole = outcome(options)
    in_bulk(chance.choice([16, 50, 200, 1000]))
    assert outcome(options) == whole


@pytest.mark.parametrize("seed", range(40))
def test_columns_that_no_step_needs_change_nothing(seed, in_bulk):
    chance = random.Random(seed)
    text, options = messy_file(chance)
    Path("f.csv").write_bytes(text.encode())
    first = shlex.join(["csv", "f.csv", *map(str, options), "--max-rejects", "all"])
    steps = f"{first} | filter 'NR % 40 == 0 or c0 == 7' | clip {chance.choice(['c0', 'c0,c1'])} --missing-ok"
    whole = gratum("run", steps, "-q")
    in_bulk(chance.choice([16, 50, 200]))
    assert gratum("run", steps, "-q") == whole


def test_quotes_anywhere_are_read_alike(in_bulk):
    def outcomes():
        for seed in range(150):
            chance = random.Random(seed)
            odd = ("".join(chance.choices('"""a,\n\r ', k=chance.randrange(6))) for _ in range(3))
            Path("f.csv").write_bytes(
                ("a,b\n" + "".join(f'1,"x"\n2,y\n3,""\n4,{cell}\n' for cell in odd)).encode()
            )
            yield outcome(["-d", ",", "--skip", "0"])

    expected = list(outcomes())
    taken = in_bulk(1000)
    assert list(outcomes()) == expected
    assert sum(map(bool, taken)) > 40


def test_cells_that_are_copied_are_those_that_would_be_written(in_bulk, monkeypatch):
    steps = [
        "filter 'NR % 3'",
        "add-field 'n=NR'",
        "remove-field c1 --missing-ok",
        "clip 'c2,*' --missing-ok",
    ]

    def outcomes():
        for seed in range(80):
            chance = random.Random(seed)
            plain = [word for word in WORDS if "\r" not in word and "\x1f" not in word]
            pools = chance.choices([plain, plain, [*WORDS, *GUARDED, "=1+1"], NUMBERS, [*NUMBERS, "NA"]], k=3)
            separator, line_end = chance.choice(",,;"), chance.choice(["\n", "\r\n"])
            with open("f.csv", "w", newline="", encoding="utf-8") as file:
                quoting = chance.choice([csv.QUOTE_MINIMAL] * 4 + [csv.QUOTE_ALL])
                writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
                writer.writerows(
                    [["c0", "c1", "c2"], *([chance.choice(pool) for pool in pools] for _ in range(60))]
                )
            options = chance.choice(["", "", "--crlf", "--exact", "-d ';'"])
            middle = " | ".join([steps[0], *chance.sample(steps, seed % 2)])
            yield gratum("run", f"csv f.csv --max-rejects all | {middle} | to csv {options}", "-q")

    expected = list(outcomes())
    in_bulk(150)
    with mock.patch.object(cutter.Grid, "lines", autospec=True, side_effect=cutter.Grid.lines) as whole_rows:
        assert list(outcomes()) == expected
    assert whole_rows.call_count > 10


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_what_the_csv_module_writes_comes_back(seed, large, in_bulk):
    chance = random.Random(seed)
    table = [{"id": str(at), "a": chance.choice(WORDS), "b": chance.choice(WORDS)} for at in range(80)]
    text = io.StringIO(newline="")
    writer = csv.DictWriter(text, ["id", "a", "b"], delimiter=chance.choice(",;\t|"))
    writer.writeheader()
    writer.writerows(table)
    taken = in_bulk(300) if large else None
    assert rows("csv", "--text", stdin=text.getvalue()) == table
    assert not large or any(taken)


def test_a_stray_quote_opens_no_cell_at_the_end_of_a_block(in_bulk):
    in_bulk(1000)
    assert len(rows("csv", "-d", "::", stdin='a::b\n1::x\n2::x\n3::5" pipe\n::\n4::x\n')) == 4


@pytest.mark.parametrize("seed", range(5))
def test_steps_see_the_same_values_in_large_files(seed, in_bulk):
    chance = random.Random(seed)
    keys = ["a", "b\\c", '"é"']
    lines = [f"{at},{chance.choice(keys)},{chance.choice(NUMBERS)},x" for at in range(200)]
    Path("f.csv").write_text("\n".join(["id,k,v,w", *lines]), encoding="utf-8")
    pipeline = (
        "csv f.csv | filter 'id % 3' | add-field 'copy=v' 'n=len(k)' | filter 'v != 7' | limit 90 --skip 3"
    )
    small = gratum("run", pipeline).stdout
    taken = in_bulk(500)
    assert gratum("run", pipeline).stdout == small
    assert any(taken)
    assert len(list(map(json.loads, small.splitlines()))) == 90


@pytest.mark.parametrize("seed", range(60))
def test_any_bytes_give_rows_or_a_message(seed):
    chance = random.Random(seed)
    pieces = [
        b",",
        b",",
        b";",
        b'"',
        b"\n",
        b"\n",
        b"\r",
        b"1",
        b"a",
        b" ",
        b"\t",
        b".",
        b"\xc3\xa9",
        b"\0",
        b"\xff",
    ]
    data = b"".join(chance.choices(pieces[: chance.randint(6, 15)], k=chance.randint(0, 40)))
    result = gratum("csv", *chance.choice([[], [], *OPTIONS]), stdin=data)
    assert result.status in (0, 1)
    assert "--debug" not in result.stderr
    assert len({tuple(row) for row in result.rows}) <= 1
