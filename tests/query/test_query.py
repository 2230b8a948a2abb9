import importlib.util
import json
import os
import random
import signal
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import pytest
from support import GRATUM, gratum, jsonl, need, rows, shell


@pytest.fixture(autouse=True)
def duckdb():
    need(importlib.util.find_spec("duckdb"), "duckdb")


def exactly(text):
    return [json.loads(line, parse_float=Decimal) for line in text.splitlines()]


def test_values_come_back_as_they_were():
    line = (
        '{"price":12.50,"id":9007199254740993,"zip":"007","day":"2024-03-01","at":"2024-03-01T08:00:00+02:00",'
        '"long":0.10000000000000000001,"huge":1e999,"wide":'
        + "9"
        * 50
        + ',"word":"null","ok":true,"none":null,'
        '"it\'s \\"x\\"":"\\u0000é","user":{"id":1,"tags":["a",null],"none":[]},"list":[{"a":0.10000000000000000001}]}\n'
    )
    assert gratum("query", "SELECT * FROM stdin", stdin=line).stdout == line


@pytest.mark.parametrize("seed", range(6))
def test_no_mix_of_values_is_damaged(seed):
    rng = random.Random(seed)
    cells = '1 -7 1.5 2.25 1e+30 9007199254740993 1.00000000000000000001 "7" "" true null [] [1] [1.5] ["a"] {} {"a":1} {"a":"x"} {"b":2} {"a":1,"A":2}'
    pools = [rng.sample(cells.split(), 2) for _ in range(40)]
    text = "".join(
        "{" + ",".join(f'"f{at}":{rng.choice(pool)}' for at, pool in enumerate(pools)) + "}\n"
        for _ in range(6)
    )
    assert exactly(gratum("query", "FROM stdin", stdin=text).stdout) == exactly(text)


def test_a_late_field_and_a_late_type():
    data = [{"a": n, "b": n} for n in range(60_000)] + [{"a": "x", "b": 0.5, "late": 1}]
    assert rows("query", "FROM stdin OFFSET 59999", stdin=data) == [data[-2] | {"late": None}, data[-1]]


def test_decimals_add_up_exactly_and_have_a_true_median():
    data = [{"v": 0.1}, {"v": 0.2}]
    assert gratum("query", "SELECT sum(v) AS v FROM stdin", stdin=data).stdout == '{"v":0.3}\n'
    assert rows("query", "SELECT median(v) AS v FROM stdin", stdin=data) == [{"v": 0.15}]


@pytest.mark.parametrize(
    ("values", "select", "expected"),
    [
        ("0.1 0.2 0.25", "list(s) FROM (SELECT sum(a) OVER (ORDER BY a) s FROM stdin)", "[0.1,0.3,0.55]"),
        ("0.1 0.2 1e-05 3", "sum(a) FROM stdin", "3.30001"),
        ("12345678901234.56 0.01 1", "sum(a) FROM stdin", "12345678901235.57"),
        ("0.30000000000000004 0.1", "sum(a) FROM stdin", "0.40000000000000004"),
        ("0.1 0.25", "count(*) FROM stdin WHERE a + 0.2 = 0.3", "1"),
        ("753.30", "a * 3 FROM stdin", "2259.90"),
        ("2.675 1", "round(max(a), 2) FROM stdin", "2.68"),
        ("1.5 0.25", "max(a)::DECIMAL(9, 2) FROM stdin", "1.50"),
        ("0.1 0.2", "[median(a), sum(a), quantile_cont(a, 0.25)] FROM stdin", "[0.15,0.3,0.125]"),
        ("0.3", "a / 0.1 FROM stdin", "3"),
        ("0.1 0.2", "sum(a) / count(*) FROM stdin", "0.15"),
        ("1", "[a / 3, a / NULL, (SELECT 1) / 4, 1e300 / 1e-3] FROM stdin", "[0.3333333333333333,null,0.25,1e+303]"),
        ("0.3", "a / 0.1" + " / 1" * 30 + " FROM stdin", "3"),
        ("1", "INTERVAL 2 DAY / 2", '"1 day"'),
        ('{"x":0.1} {"x":0.2} {"x":0.25}', "sum(a.x) FROM stdin", "0.55"),
        ("1000.1234567890123", "round(a * a * a) FROM stdin", "1000370416"),
    ],
)  # fmt: skip
def test_numbers_are_exact(values, select, expected):
    text = "".join(f'{{"a":{value}}}\n' for value in values.split())
    result = gratum("query", f"FROM (SELECT {select}) t(r)", stdin=text)
    assert result.stdout == f'{{"r":{expected}}}\n', result.stderr


@pytest.mark.parametrize("seed", range(3))
def test_arithmetic_agrees_with_decimal(seed):
    rng = random.Random(seed)
    numbers = [
        Decimal(rng.randint(1, 99_999) * rng.choice([1, -1])).scaleb(-rng.randrange(4)) for _ in range(400)
    ]
    pairs = list(zip(numbers[::2], numbers[1::2]))
    text = "".join(f'{{"a":{a},"b":{b}}}\n' for a, b in pairs)
    sql = "SELECT a + b AS s, a * b AS p, a * b / b AS q, a % b AS m FROM stdin"
    found = exactly(gratum("query", sql, stdin=text).stdout)
    assert found == [{"s": a + b, "p": a * b, "q": a, "m": a % b} for a, b in pairs]


@pytest.mark.parametrize(
    "sql",
    [
        "COPY stdin TO 'out'",
        "COPY (PIVOT stdin ON i) TO 'out'",
        "ATTACH 'out' AS o; CREATE TABLE o.t AS FROM stdin",
    ],
)
def test_nothing_is_written_after_a_fault(sql):
    Path("q.sql").write_text(sql)
    Path("in.csv").write_text("i\n1\nx\n")
    assert gratum("run", "csv in.csv | as-int i | query -f q.sql").status == 1
    assert shell("gratum csv in.csv | gratum as-int i | gratum query -f q.sql").status == 1
    assert not os.path.exists("out")
    assert gratum("run", "csv in.csv | as-int i --max-rejects 1 | query -f q.sql").status == 0
    assert os.path.exists("out")


def test_objects_can_be_reached_into():
    data = [{"user": {"id": 1, "plan": "pro"}}, {"user": {"id": 2, "plan": "pro"}}]
    assert rows("query", "SELECT sum(user.id) AS n FROM stdin WHERE user.plan = 'pro'", stdin=data) == [
        {"n": 3}
    ]


def test_results_become_json_values():
    sql = """SELECT 0.5::DECIMAL(2, 2) a, TIMESTAMPTZ '2024-03-01 08:00:00+02' a, TIMESTAMP '2024-03-01 08:00:00' t,
        'a'::BLOB b, MAP {1: 2.50} m, 'nan'::DOUBLE n, '[1,\n2]'::JSON j; -- the end"""
    assert gratum("query", sql).stdout == (
        '{"a":0.50,"a_2":"2024-03-01T06:00:00+00:00","t":"2024-03-01T08:00:00","b":"YQ==","m":{"1":2.50},'
        '"n":"nan","j":[1,2]}\n'
    )


def test_names_that_differ_only_in_case_both_survive():
    assert rows("query", "FROM stdin", stdin=[{"id": 1, "ID": 2}]) == [{"id": 1, "ID_2": 2}]


def test_files_are_tables():
    Path("p.jsonl").write_text(jsonl([{"id": 1, "pet": "cat"}]))
    sql = 'SELECT pet FROM stdin JOIN "my pets" USING (id)'
    assert rows("query", sql, "--table", "my pets=p.jsonl", stdin=[{"id": 1}]) == [{"pet": "cat"}]
    assert rows("query", sql, "--table", "my pets=p.jsonl") == []


def test_empty_input():
    assert rows("query", "SELECT count(*) AS n, sum(v) AS v FROM stdin") == [{"n": 0, "v": None}]
    assert rows("query", "SELECT s.city FROM stdin s WHERE upper(x) = 'A'") == []


@pytest.mark.parametrize(
    ("sql", "status"),
    [
        ("SELEC 1", 2),
        ("", 2),
        ("SELECT b FROM stdin", 2),
        ("FROM batches", 2),
        ("SELECT a::INT FROM stdin", 1),
    ],
)
def test_errors_are_one_line(sql, status):
    result = gratum("query", sql, "-q", stdin=[{"a": "x"}])
    assert (result.status, result.stderr.count("\n")) == (status, 1)
    assert not os.listdir(os.environ["TMPDIR"])


def test_extensions_are_not_downloaded():
    assert rows("query", "SELECT current_setting('autoinstall_known_extensions') AS v") == [{"v": False}]


def test_a_missing_duckdb_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert "[query]" in gratum("query", "SELECT 1").stderr


def test_ctrl_c_stops_a_long_query():
    sql = "COPY (SELECT 1) TO 'started.csv'; SELECT sum(hash(i)) FROM range(1000000000000) t(i)"
    with subprocess.Popen([GRATUM, "query", sql], stderr=subprocess.DEVNULL) as process:
        try:
            while not os.path.exists("started.csv") and process.poll() is None:
                time.sleep(0.05)
            time.sleep(0.3)
            process.send_signal(signal.SIGTERM)
            assert process.wait(30) == 143
        finally:
            process.kill()
    assert not os.listdir(os.environ["TMPDIR"])


def test_a_column_that_is_only_copied_keeps_its_spellings():
    text = (
        '{"a":2.0,"b":1e3,"c":1,"u":{"x":1.50},"l":[2.0,1],"long":0.10000000000000000001}\n'
        '{"a":2.25,"b":1,"c":1.5,"u":{"x":2},"l":null,"long":1.5}\n'
        '{"a":12.50,"b":null,"c":-0.0,"u":null,"l":[],"long":2}\n'
    )
    assert gratum("query", "FROM stdin", stdin=text).stdout == text
    found = gratum("query", "SELECT a, a * 1 AS b, a AS c FROM stdin ORDER BY a DESC LIMIT 1", stdin=text)
    assert found.stdout == '{"a":12.50,"b":12.5,"c":12.50}\n'


def test_sparse_rows_among_full_ones():
    data = [{"n": n, "f1": 0.5} for n in range(3000)] + [{"n": n, f"f{n % 300}": n} for n in range(30_000)]
    sql = "SELECT count(*) AS n, sum(f1) AS f1, count(f299) AS f299 FROM stdin"
    assert rows("query", sql, stdin=data) == [
        {"n": 33_000, "f1": 1500 + sum(range(1, 30_000, 300)), "f299": 100}
    ]
    data = [{f"f{n}": value} for n, value in enumerate([1, "a\n", None, [1], {"x": 2.5}, True])] + [{}]
    assert rows("query", "FROM stdin", stdin=data) == [
        {f"f{n}": None for n in range(6)} | row for row in data
    ]


def test_a_note_says_that_mixed_values_sort_as_text():
    data = [{"qty": 10}, {"qty": ""}, {"qty": 9}]
    assert "qty has values of several types" in gratum("query", "FROM stdin ORDER BY qty", stdin=data).stderr
