"""What stays in Arrow's columns comes out as it does by way of Python's values."""

import gc
import os
import random
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import gratum, rows

from gratum_cli.engine import Column
from gratum_cli.engine.batches.arrow import tabulating
from gratum_cli.engine.workers.sharing import Sharing
from gratum_cli.formats.parquet import casting, columns, row_groups
from gratum_cli.formats.parquet.cells import cells

SPELLINGS = [
    ["1", "-7", "0", "123456789012"],
    ["1", "0", "-0"],
    ["9223372036854775807", "-9223372036854775808"],
    ["1.5", "2", "-0.25", "0.1"],
    ["12.50", "0.10", "-3.00"],
    ["0.30000000000000004", "1e22", "5e-324"],
    ["12345678901234567890.123", "1"],
    ["true", "false"],
    ['"a"', '""', r'"q\"\\\n"', r'"\u00e9\ud83d\ude00"', '"null"', '"é,"', '"12"'],
    ['"2024-02-29"', '"1999-12-31"', '""'],
    ['"2024-02-29T01:02:03"', '"2024-03-01T00:00:00.25"'],
    ['"2024-02-29T01:02:03Z"', '"2024-03-01T00:00:00+05:30"'],
    ["[1,2]", "[]", "[3]"],
    ["null"],
]
ODD = [
    "-0",
    "1.0",
    "1e2",
    "1e999",
    "9" * 19,
    "9" * 45,
    '"x"',
    '""',
    '"2023-02-29"',
    "true",
    '{"k":1}',
    "{}",
    "[]",
]
DECLARED = [
    "int8",
    "int64",
    "double",
    "decimal(9,2)",
    "decimal(38,20)",
    "text",
    "date",
    "timestamp",
    "boolean",
]


def counting(monkeypatch, module, name):
    """What the function has given, other than None."""
    given, function = [], getattr(module, name)

    def counted(*arguments):
        result = function(*arguments)
        given.extend([name] * (result is not None))
        return result

    monkeypatch.setattr(module, name, counted)
    return given


def awkward_lines(chance):
    pools = [chance.choice(SPELLINGS) + ["null", None] * chance.randrange(2) for _ in range(4)]
    table = [{f"c{at}": chance.choice(pool) for at, pool in enumerate(pools)} for _ in range(900)]
    for _ in range(chance.randrange(3)):
        chance.choice(table[300:])[f"c{chance.randrange(5)}"] = chance.choice(ODD)
    fields = (",".join(f'"{name}":{cell}' for name, cell in row.items() if cell) for row in table)
    return [f'{{"id":{at}{"," * bool(text)}{text}}}\n' for at, text in enumerate(fields)]


def saved(*options):
    Path("out.parquet").unlink(missing_ok=True)
    result = gratum("run", "-q", " ".join(["jsonl in*.jsonl | save out.parquet", *options]))
    table = None if result.status else pq.read_table("out.parquet")
    return result.status, result.stderr, table and (table.schema, repr(table.to_pydict()))


def test_saving_gives_the_same_types_values_and_errors(monkeypatch):
    parses, casts = counting(monkeypatch, tabulating, "columns_of"), counting(monkeypatch, casting, "cast")
    for seed in range(int(os.environ.get("SEEDS", 60))):
        chance = random.Random(seed)
        lines = awkward_lines(chance)
        for at in range(3):
            Path(f"in{at}.jsonl").write_text("".join(lines[at * 300 :][:300]), encoding="utf-8")
        options = [f"--type 'c0={chance.choice(DECLARED)}'"] * (seed % 3 == 0)
        monkeypatch.setattr("gratum_cli.formats.tables.flat._PREVIEW_BYTES", 1)
        monkeypatch.setattr("gratum_cli.formats.parquet.survey._MANY_ROWS", 10**9)
        plain = saved(*options)
        monkeypatch.setattr("gratum_cli.formats.parquet.survey._MANY_ROWS", 1)
        assert saved(*options) == plain, seed
    assert len(parses) > 60 and len(casts) > 200


def test_a_repeated_key_stops_a_save_from_arrow_too(monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.parquet.survey._MANY_ROWS", 1)
    line = '{"a":"%s","b":1.5}\n' % ("x" * 200)
    for twice in ('{"a":"y","a":"z"}\n', '{"b":1,"b":2}\n'):
        result = gratum("save", "out.parquet", stdin=line * 15_000 + twice + line * 200)
        assert result.status == 1 and not Path("out.parquet").exists()


def awkward_table(chance, size=700):
    def some(kind, *pools):
        pool = chance.choice(pools) + [None] * chance.randrange(2)
        return pa.array(chance.choices(pool, k=size), kind)

    cents = [chance.randrange(-(10**5), 10**5) for _ in range(50)]
    floats = [
        [n / 100 for n in cents],
        [1.0, -0.0, 7.0],
        [0.25, 0.75],
        [1e-5, 0.5],
        [1e-6, 1e15],
        [0.1 + 0.2, 1.0],
    ]
    return pa.table({
        "key": some(pa.string(), ["a", "é", ""]),
        "coded": some(pa.string(), ["x", "y"]).dictionary_encode(),
        "whole": some(pa.int64(), cents, [2**62, 2**53 + 1, 3]),
        "float": some(pa.float64(), *floats, [float("inf"), float("nan"), 2.5]),
        "single": some(pa.float32(), [0.1, 2.0]),
        "money": some(pa.decimal128(30, 2), [Decimal(n) / 100 for n in cents], [Decimal(10**25), Decimal(0)]),
        "tiny": some(pa.decimal128(12, 9), [Decimal("1e-9"), Decimal(0), Decimal("1.5")]),
        "flag": some(pa.bool_(), [True, False]),
        "day": some(pa.int32(), [0, 19000], [1, 2**31 - 1]).view(pa.date32()),
        "moment": some(pa.timestamp("us", "UTC"), [0, 1_700_000_000_250_000]),
        "tags": some(pa.list_(pa.int64()), [[1], []]),
    })  # fmt: skip


@pytest.fixture
def lazily(monkeypatch):
    """Small files are read as large ones are. Gives the names of the columns that get read."""
    monkeypatch.setattr(row_groups, "LAZY_BYTES", 0)
    monkeypatch.setattr(row_groups, "_USUAL_ROWS", 150)
    monkeypatch.setattr(row_groups, "_MOST_ROWS", 150)
    names, batches = set(), pq.ParquetFile.iter_batches

    def noting(self, size, groups, columns, **options):
        names.update(columns or ["all"])
        return batches(self, size, groups, columns, **options)

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", noting)
    return names


def test_reading_gives_the_same_rows(monkeypatch, lazily):
    direct = counting(monkeypatch, columns, "_numbers")
    for seed in range(int(os.environ.get("SEEDS", 40))):
        chance = random.Random(seed)
        pq.write_table(awkward_table(chance), "a.parquet", row_group_size=400)
        a, b = chance.choices(["whole", "float", "single", "money", "tiny"], k=2)
        steps = chance.choice([
            f"filter '{a} > 0.25' | group-by key 's=sum({b})' 'm=max({b})'",
            f"filter \"key == 'a'\" | add-field 'v={a} * {b}' 'w={a} + 1' | clip v,w,day",
            f"group-by coded,flag 's=sum({a})' 'first=min(moment)'",
            f"sort {a}:desc | to csv",
            f"unique {a} | tail 3",
        ])  # fmt: skip
        fast = gratum("run", "-q", f"parquet a.parquet | {steps}")
        with monkeypatch.context() as plainly:
            plainly.setattr(row_groups, "LAZY_BYTES", 10**9)
            plainly.setattr(columns.Stored, "column", lambda self, kind: Column(self.made(cells)))
            plain = gratum("run", "-q", f"parquet a.parquet | {steps}")
        assert (fast.status, fast.stdout) == (plain.status, plain.stdout), (seed, steps)
    assert len(direct) > 50


@pytest.mark.parametrize("seed", range(3))
def test_workers_sum_row_groups_up_as_the_source_does(seed, monkeypatch, lazily):
    monkeypatch.setattr("gratum_cli.formats.parquet.reader._MANY_ROWS", 1)
    monkeypatch.setattr("gratum_cli.formats.parquet.sharing._PART_ROWS", 600)
    accepted = counting(monkeypatch, Sharing, "accept")
    pq.write_table(awkward_table(random.Random(seed), 3000), "a.parquet", row_group_size=300)
    job = (
        "parquet a.parquet | filter 'whole > 5' | group-by key,coded 's=sum(money)' 'd=max(day)' 'n=count()'"
    )
    alone, shared = (gratum("run", job, env={"GRATUM_WORKERS": count}) for count in "12")
    assert accepted and shared.rows and shared.stdout == alone.stdout
    assert re.sub(r" *took .*", "", shared.stderr) == re.sub(r" *took .*", "", alone.stderr)


def test_only_the_columns_in_use_are_read(lazily):
    table = awkward_table(random.Random(1)).drop_columns("coded")
    pq.write_table(table, "a.parquet", row_group_size=400)
    assert rows("run", "parquet a.parquet | filter 'whole != 1' | group-by key 's=sum(money)'")
    assert lazily == {"whole", "key", "money"}


def test_a_query_takes_batches_that_a_filter_has_emptied():
    pq.write_table(awkward_table(random.Random(1)), "a.parquet")
    job = "parquet a.parquet | filter \"key == 'none'\" | query 'SELECT count(*) AS n FROM (FROM stdin)'"
    assert rows("run", job) == [{"n": 0}]


def test_many_columns_are_read_together(lazily):
    table = pa.table({f"c{at}": range(at, at + 400) for at in range(50)})
    pq.write_table(table, "a.parquet", row_group_size=350)
    assert rows("parquet", "a.parquet") == table.to_pylist()
    assert "all" in lazily and len(lazily) == 41


def test_a_column_can_be_read_late_and_in_any_order(lazily):
    pq.write_table(pa.table({"a": range(1000)}), "a.parquet")
    with open("a.parquet", "rb") as file:
        parts = list(row_groups.RowGroups(open(os.dup(file.fileno()), "rb"), "a").parts(0))  # noqa: SIM115
    gc.collect()
    for at in (3, 6, 0, 1, 5):
        assert parts[at].arrays[0]().to_pylist() == list(range(1000))[at * 150 :][:150]


def test_damage_shows_once_its_column_is_read(lazily):
    table = pa.table({"a": ["needle"], "b": [1]})
    pq.write_table(table, "a.parquet", compression="none", write_page_checksum=True)
    Path("a.parquet").write_bytes(Path("a.parquet").read_bytes().replace(b"needle", b"noodle", 1))
    for steps in ("", "| filter 'a > \"\"' | count", "| add-step 'row[\"c\"] = a'", "| save b.parquet"):
        result = gratum("run", f"parquet a.parquet {steps}")
        assert result.status == 1 and "a.parquet is cut off, corrupt or not Parquet" in result.stderr


@pytest.mark.parametrize("words", [["save", "a.parquet"], ["query", "SELECT sum(a) FROM stdin"]])
def test_pandas_is_not_imported(words):
    Path("pandas.py").write_text("open('imported', 'w')\nraise ImportError")
    subprocess.run(
        [sys.executable, "-m", "gratum_cli", *words],
        input=b'{"a":1,"b":["x"]}\n',
        env=os.environ | {"PYTHONPATH": os.pathsep.join([os.getcwd(), *sys.path])},
        check=True,
    )
    assert not Path("imported").exists()


def test_a_large_job_does_not_import_pandas():
    Path("pandas.py").write_text("open('imported', 'w')\nraise ImportError")
    Path("a.csv").write_text("a,b,c\n" + "".join(f'{n % 50},{n}.5,"x,{n % 7}"\n' for n in range(150_000)))
    job = "csv a.csv | filter 'b > 9' | add-field 'd=a * b' | sort d | save a.parquet\n"
    job += "parquet a.parquet | group-by a,c 's=sum(d)' | save b.csv"
    path = os.pathsep.join([os.getcwd(), *sys.path])
    subprocess.run(
        [sys.executable, "-m", "gratum_cli", "run", job], env=os.environ | {"PYTHONPATH": path}, check=True
    )
    assert not Path("imported").exists()
