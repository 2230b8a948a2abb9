"""A value is stored and read as it was given, or the load fails."""

import random

import pytest
from support import gratum, jsonl

UPSERT = ("--mode", "upsert", "-k", "k")


def assert_refused(db, *lines):
    for line in lines:
        result = db.load(line)
        assert result.status == 1 and "gratum load: row 1: " in result.stderr, (line, result.stderr)
    assert db.sql("SELECT * FROM t") == []


def test_no_rows_make_no_table_and_no_column(db):
    def header_only(header, *options):
        result = gratum("run", f"csv | load {db.url} t {' '.join(options)}", stdin=header + "\n")
        assert result.status == 0, result.stderr

    header_only("id")
    assert db.tables() == []
    db.loaded([{"id": 9}, {"id": 10}])
    header_only("id,n", "--alter")
    db.loaded([{"n": 9}, {"n": 10}], "--alter")
    assert db.values("SELECT max(id) AS a, max(n) AS b FROM t") == [(10, 10)]


def test_empty_bytes_are_not_null(db):
    db.sql(f"CREATE TABLE t (k INT, b {'BYTEA' if db.kind == 'postgres' else 'BLOB'})")
    data = [{"k": 1, "b": ""}, {"k": 2, "b": None}, {"k": 3, "b": "AA=="}]
    for options in ((), UPSERT):
        db.loaded(data, *options)
        assert db.sql("SELECT * FROM t ORDER BY k") == data


@pytest.mark.parametrize("kind", ["sqlite", "postgres", "mysql"])
def test_a_json_column_that_forbids_null_takes_jsons_own(kind, request):
    db = request.getfixturevalue(kind)
    db.sql("CREATE TABLE t (k INT, j JSON NOT NULL, optional JSON)")
    data = [{"k": 1, "j": None, "optional": None}, {"k": 2, "j": "", "optional": [None]}]
    db.loaded(data)
    assert db.sql("SELECT * FROM t ORDER BY k") == data
    assert db.values("SELECT k FROM t WHERE optional IS NULL") == [(1,)]
    assert db.load([{"k": 3, "j": 1}, {"k": 4}]).status == 1


def test_what_postgres_would_round_or_cut(postgres):
    postgres.sql(
        "CREATE DOMAIN price AS NUMERIC(9, 2)",
        "CREATE DOMAIN dear AS price DEFAULT 5",
        'CREATE TABLE t (m MONEY, ms MONEY[], p dear, h NUMERIC(5, -2), c "char", n NAME, i INTERVAL(0), '
        "z TIMETZ(0))",
    )
    damaged = [("m", 1.005), ("m", "$1.005"), ("m", "1,5"), ("ms", [0.001]), ("p", 1.005), ("h", 150)]
    damaged += [("c", "ab"), ("n", "é" * 32), ("i", "PT1.5S"), ("i", "0:00:01.5"), ("z", "10:00:00.5+02")]
    assert_refused(postgres, *([{name: value}] for name, value in damaged))
    postgres.loaded('{"m":"$1,234.50","ms":[1e2,-0.50],"h":200,"c":"a","i":"1.5 hours"}\n{"p":1.25}')
    assert postgres.values("SELECT m, ms, p, h, c, i FROM t") == [
        ("$1,234.50", ["$100.00", "-$0.50"], 5, 200, "a", "PT1H30M"),
        (None, None, 1.25, None, None, None),
    ]


def test_money_in_another_locale():
    from gratum_cli.databases.adapters import UnstorableValue
    from gratum_cli.databases.dialects.postgres_types import adapter_for

    assert adapter_for("money", "1,00 €").one(1234.5) == "1234,5"
    with pytest.raises(UnstorableValue):
        adapter_for("money", "¥1").one(1.5)


def test_what_mysql_would_reread_or_pad(either_mysql):
    either_mysql.sql(
        r"CREATE TABLE t (e ENUM('a', 'b', '1', '', 'it''s \\'), s SET('x', 'y'), c CHAR(3), b BINARY(2), "
        "y YEAR, f FLOAT(9, 2))"
    )
    damaged = [("e", 2), ("e", "2"), ("e", "A"), ("e", "a "), ("s", 3), ("s", "x,Y"), ("c", "a ")]
    damaged += [("b", "AQ=="), ("y", 24), ("f", 1234567.89), ("f", 0.125)]
    assert_refused(either_mysql, *([{name: value}] for name, value in damaged))
    data = [
        {"e": e, "s": s, "c": " a", "b": "AQA=", "y": 2024, "f": 0.25}
        for e, s in [("1", "x,y"), ("", ""), ("it's \\", None)]
    ]
    either_mysql.loaded(data)
    assert either_mysql.sql("SELECT * FROM t") == data


def test_mysql_json_keeps_its_numbers_or_refuses_them(mysql):
    mysql.sql("CREATE TABLE t (k INT, j JSON)")
    assert_refused(mysql, [{"j": {"n": 10**70}}], '{"j":[1e999]}')
    rng = random.Random(1)
    data = [{"k": -2, "j": 2**64 + 1}]
    data += [
        {"k": -1, "j": {"'%s é": [2**64 - 1, -(10**40) - 1, '"\\' + "9" * 30, "", None, True, {}, [], 1.0]}}
    ]
    data += [{"k": k, "j": [rng.random() * 10 ** rng.randint(-9, 9)]} for k in range(500)]
    for options in ((), UPSERT):
        mysql.loaded(data, *options)
        assert jsonl(mysql.sql("SELECT * FROM t ORDER BY k")) == jsonl(data)
    mysql.loaded(line := '{"j":[0.12345678901234567891]}\n', table="new")
    assert gratum("sql", mysql.url, "SELECT * FROM new").stdout == line


def test_a_float_is_read_with_all_its_digits(either_mysql):
    db = either_mysql
    db.sql("CREATE TABLE t (k INT, f FLOAT, flag BOOLEAN)")
    data = [{"k": k, "f": f, "flag": True} for k, f in enumerate([1234567.0, 0.1, None, 3.1415927, 1e30])]
    db.loaded(data)
    assert jsonl(db.sql("SELECT * FROM t ORDER BY k DESC; -- last first")) == jsonl(data[::-1])
    assert db.sql("SELECT f, f FROM t ORDER BY k LIMIT 1") == [{"f": 1234567, "f_2": 1234567}]
    nested = "WITH u AS (SELECT * FROM t ORDER BY k LIMIT 2) SELECT f FROM u WHERE k < :k ORDER BY f"
    assert gratum("sql", db.url, nested, "--param", "k=5").rows == [{"f": 0.1}, {"f": 1234567}]
    assert db.values("SELECT f FROM t WHERE k = 0 FOR UPDATE") == [(1234567,)]


@pytest.mark.parametrize("constraint", ["PRIMARY KEY", ""])
def test_the_last_row_wins_where_the_database_ignores_case(db, constraint):
    text = {"sqlite": "TEXT COLLATE NOCASE", "postgres": "citext", "mysql": "VARCHAR(9)"}[db.family]
    if db.kind == "postgres":
        db.sql("CREATE EXTENSION citext")
    db.sql(f"CREATE TABLE t (k {text} {constraint}, a INT, b INT)")
    rng, model = random.Random(5), {}
    for letters in ("aAbB", "aAbBcC"):
        data = [{"k": rng.choice(letters), rng.choice("ab"): n} for n in range(40)]
        db.loaded(data, *UPSERT)
        for row in data:
            stored = model.setdefault(row["k"].lower(), {"k": row["k"], "a": None, "b": None})
            stored.update(row, k=stored["k"])
        assert db.sql("SELECT * FROM t ORDER BY k") == [model[key] for key in sorted(model)]


def test_two_spellings_of_a_number_are_one_key(db):
    db.sql("CREATE TABLE t (k DECIMAL(9, 2), a INT)")
    db.loaded('{"k":1.5,"a":1}\n{"k":1.50,"a":2}', *UPSERT)
    assert db.values("SELECT * FROM t") == [(1.5, 2)]


def test_long_keys_that_start_alike_stay_apart(db):
    db.sql("CREATE TABLE t (k TEXT, a INT)")
    data = [{"k": "x" * 2000 + end, "a": at} for at, end in enumerate("ab")]
    db.loaded(data, *UPSERT)
    assert db.sql("SELECT * FROM t ORDER BY a") == data
