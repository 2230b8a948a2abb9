import os
import random
import subprocess
import time
from pathlib import Path

import pytest
from support import GRATUM, gratum, jsonl, rows, shell

MANY = [{"id": n, "name": f"n{n}"} for n in range(1, 5001)]


def test_values_come_back_as_they_went_in(db):
    texts = ["007", "", "a\tb\nc\r\\N \\", "null", "😀 %s ' \"", "\\.", None]
    data = [
        {"n": n, "text": text, "big": 2**63 - 1 - n, "flag": n % 2 == 0, "day": "2024-02-29", "none": None}
        | {"at": "2024-01-01T10:00:00", "utc": "2024-01-01T10:00:00+00:00", "price": 0.1 + n}
        for n, text in enumerate(texts)
    ]
    db.loaded(data)
    assert jsonl(db.sql("SELECT * FROM t ORDER BY n")) == jsonl(data)


def test_long_numbers_keep_their_digits(db):
    db.loaded('{"a":123456789012345678901234567890,"b":0.12345678901234567890120}\n')
    printed = gratum("sql", db.url, "SELECT * FROM t").stdout
    assert printed.replace('"', "") == "{a:123456789012345678901234567890,b:0.12345678901234567890120}\n"


def test_a_number_past_any_double_is_kept_in_sqlite(sqlite):
    sqlite.loaded('{"a":1e999,"b":1.0e-999}')
    assert sqlite.values("SELECT * FROM t") == [("1e999", "1.0e-999")]


def test_nested_values_are_json(db):
    db.loaded('{"a":{"z":1.50,"b":[true,"x\\ny"]}}\n')
    found = db.sql("SELECT a FROM t")[0]["a"]
    assert found == (
        '{"z":1.50,"b":[true,"x\\ny"]}' if db.kind == "mariadb" else {"z": 1.5, "b": [True, "x\ny"]}
    )


def test_types_fit_all_the_rows(db):
    db.loaded(
        [{"a": n, "b": n, "c": n} for n in range(30_000)] + [{"a": "007", "b": 0.5, "c": "", "d": "late"}]
    )
    assert db.values("SELECT * FROM t WHERE d IS NOT NULL") == [("007", 0.5, None, "late")]


def test_odd_names_stay_names(db):
    row = {'a"; DROP TABLE t; --': 1, "order": 2, "5% :x (y) ?": 3, "b`c": 4, "Ünï": 5, "%(z)s": 6}
    table = "my %s :table"
    db.loaded([row], table=table)
    db.loaded([row | {"order": 9}], "--mode", "upsert", "-k", "5% :x (y) ?", table=table)
    quoted = f"`{table}`" if db.family == "mysql" else f'"{table}"'
    assert db.sql(f"SELECT * FROM {quoted}") == [row | {"order": 9}]


def test_names_that_differ_only_in_case(db):
    result = db.load([{"id": 1, "ID": 2}])
    if db.kind == "postgres":
        assert db.sql("SELECT * FROM t") == [{"id": 1, "ID": 2}]
    else:
        assert result.status == 1 and "only in case" in result.stderr and db.tables() == []


def test_an_over_long_name_is_refused(server):
    assert server.load([{"n" * 70: 1}]).status == 1 and server.tables() == []


def test_a_table_in_a_schema(postgres):
    postgres.sql("CREATE SCHEMA stage")
    postgres.loaded([{"a": 1}], table="stage.t")
    postgres.loaded([{"a": 1, "b": 2}], "--alter", "--mode", "upsert", "-k", "a", table="stage.t")
    assert postgres.values("SELECT * FROM stage.t") == [(1, 2)]


def test_new_columns_need_alter(db):
    db.loaded([{"name": "a"}])
    result = db.load([{"nmae": "b"}])
    assert result.status == 1 and '"name"' in result.stderr and "--alter" in result.stderr
    db.loaded([{"NAME": "b", "age": 3}], "--alter")
    assert db.values("SELECT * FROM t ORDER BY name") == [("a", None), ("b", 3)]


def test_an_absent_field_gets_the_default_and_empty_text_is_null_outside_text(db):
    db.sql("CREATE TABLE t (id INT, n INT DEFAULT 5, s VARCHAR(9), d DATE)")
    db.loaded([{"id": 1, "n": "", "s": "", "d": ""}, {"id": "2"}, {"id": 3.0, "n": None}, {}])
    assert db.values("SELECT * FROM t ORDER BY coalesce(id, 9)") == [
        (1, None, "", None),
        (2, 5, None, None),
        (3, None, None, None),
        (None, 5, None, None),
    ]


def test_what_a_server_would_damage_is_refused(server):
    stamp = "TIMESTAMP(0)" if server.kind == "postgres" else "DATETIME"
    server.sql(
        f"CREATE TABLE t (i INT, d DECIMAL(9, 2), v VARCHAR(3), day DATE, at {stamp}, f FLOAT4, g FLOAT8)"
    )
    damaged = [("i", 1.5), ("i", "007"), ("i", 2**40), ("d", 1.005), ("v", "abc "), ("f", 16777217)]
    damaged += [("day", "2024-01-01T10:00"), ("day", "04/05/2021"), ("day", "2023-02-30"), ("g", 2**53 + 1)]
    damaged += [("at", "2024-01-01T10:00:00.5"), ("at", "2024-01-01T10:00:00+02:00")]
    for name, value in damaged:
        result = server.load([{name: None}, {name: value}])
        assert result.status == 1 and "gratum load: row 2: " in result.stderr, (name, value, result.stderr)
    server.loaded(
        '{"i":7.0,"d":1.500,"v":12,"day":"2024-01-01T00:00:00","at":"2024-01-01T10:00:00Z","f":0.1}\n'
    )
    assert server.values("SELECT * FROM t") == [
        (7, 1.5, "12", "2024-01-01", "2024-01-01T10:00:00", 0.1, None)
    ]


@pytest.mark.parametrize(
    "line", ['{"i":"007"}', '{"i":"1e3"}', '{"r":9007199254740993}', '{"i":1.00000000000000001}']
)
def test_what_sqlite_would_convert_is_refused(sqlite, line):
    sqlite.sql("CREATE TABLE t (i INTEGER, r REAL)")
    result = sqlite.load(line)
    assert result.status == 1 and "row 1: " in result.stderr


def test_a_column_of_numbers_refuses_text(db):
    db.sql("CREATE TABLE t (i INTEGER, b BIGINT, r DOUBLE PRECISION, d DECIMAL(9, 2))")
    for name in "ibrd":
        for value in ("abc", "2024-01-01", [1]):
            result = db.load([{name: None}, {name: value}])
            assert result.status == 1 and f"row 2: {name} is " in result.stderr, result.stderr
    assert db.values("SELECT * FROM t") == []


def test_the_types_that_sqlite_lacks_take_text(sqlite):
    sqlite.sql("CREATE TABLE t (a DATE, b UUID, c POINT, d INTERVAL, e)")
    sqlite.loaded([dict.fromkeys("abcde", "x")])
    assert sqlite.values("SELECT * FROM t") == [("x",) * 5]


def test_bytes_and_arrays_go_back_in(postgres):
    postgres.sql("CREATE TABLE t (b BYTEA, a TEXT[], n INT[], u UUID, j JSONB)")
    row = {
        "b": "AP8=",
        "a": ['x"\\,', None, ""],
        "n": [[1], [2]],
        "u": "0" * 8 + "-0000" * 3 + "-" + "0" * 12,
        "j": "s",
    }
    postgres.loaded([row])
    assert postgres.sql("SELECT * FROM t") == [row]


@pytest.mark.parametrize("mode", [["--mode", "replace"], ["--mode", "upsert", "-k", "id"]])
def test_a_violation_on_the_last_row_names_it_and_changes_nothing(db, mode):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9) UNIQUE)", "INSERT INTO t VALUES (0, 'old')")
    result = db.load([*MANY, {"id": 9999, "name": "n1", "new": 1}], "--alter", *mode)
    assert result.status == 1 and "gratum load: row 5001: " in result.stderr
    assert db.sql("SELECT * FROM t") == [{"id": 0, "name": "old"}]


def test_replace_keeps_the_definition_and_refuses_no_rows(db):
    db.sql("CREATE TABLE t (a INT PRIMARY KEY, b INT DEFAULT 7)", "INSERT INTO t VALUES (1, 1)")
    db.loaded([{"a": 2}], "--mode", "replace")
    assert "--allow-empty" in db.load([], "--mode", "replace").stderr
    assert db.values("SELECT * FROM t") == [(2, 7)]
    db.loaded([], "--mode", "replace", "--allow-empty")
    assert db.values("SELECT * FROM t") == []


def test_replace_never_empties_another_table(db):
    db.sql(
        "CREATE TABLE t (a INT PRIMARY KEY)",
        "CREATE TABLE child (a INT, FOREIGN KEY (a) REFERENCES t (a) ON DELETE CASCADE)",
    )
    db.loaded([{"a": 1}])
    db.loaded([{"a": 1}], table="child")
    assert "row 1: " in db.load([{"a": 2}], table="child").stderr
    assert "child" in db.load([{"a": 1}], "--mode", "replace").stderr
    assert db.values("SELECT * FROM child") == [(1,)]


@pytest.mark.parametrize("has_key", [True, False])
def test_upsert_agrees_with_a_model(db, has_key):
    rng, model = random.Random(3), {}
    db.sql(f"CREATE TABLE t (k INT, l VARCHAR(1), a INT, b TEXT{', PRIMARY KEY (k, l)' * has_key})")
    for _ in range(3):
        data = [
            {"k": rng.randrange(40), "l": rng.choice("xy")}
            | {
                name: rng.choice([None, value])
                for name, value in [("a", n), ("b", f"b{n}")]
                if rng.random() < 0.6
            }
            for n in range(90)
        ]
        db.loaded(data, "--mode", "upsert", "-k", "k,l")
        for row in data:
            model.setdefault((row["k"], row["l"]), dict.fromkeys("klab")).update(row)
    assert db.sql("SELECT * FROM t ORDER BY k, l") == [model[key] for key in sorted(model)]


def test_upsert_makes_an_exact_key_and_needs_no_absent_column(db):
    upsert = ("--mode", "upsert", "-k", "k")
    db.loaded([{"k": "a", "n": 1}, {"k": "A", "n": 2}, {"k": "a ", "n": 3}], *upsert)
    assert db.load([{"k": "a"}]).status == 1
    db.loaded([{"k": "A", "n": 4}], *upsert)
    assert db.values("SELECT * FROM t ORDER BY n") == [("a", 1), ("a ", 3), ("A", 4)]
    db.sql("CREATE TABLE u (k INT PRIMARY KEY, a INT NOT NULL, b INT)", "INSERT INTO u VALUES (1, 1, 1)")
    db.loaded([{"k": 1, "b": 2}], *upsert, table="u")
    assert db.values("SELECT * FROM u") == [(1, 1, 2)]


def test_upsert_by_a_text_column_leaves_no_index(db):
    db.loaded([{"k": "a", "n": 1}])
    db.loaded([{"K": "a", "n": 2}, {"K": "b"}], "--mode", "upsert", "-k", "K")
    assert db.values("SELECT * FROM t ORDER BY k") == [("a", 2), ("b", None)]
    indexes = {
        "sqlite": "PRAGMA index_list(t)",
        "postgres": "SELECT * FROM pg_indexes WHERE tablename = 't'",
        "mysql": "SHOW INDEX FROM t",
    }
    assert db.sql(indexes[db.family]) == []


def test_a_blank_or_misspelt_key(sqlite):
    result = sqlite.load([{"k": 1}, {"k": None}], "--mode", "upsert", "-k", "k")
    assert result.status == 1 and "MISSING_DATA" in result.stderr and sqlite.tables() == []
    assert sqlite.load([{"k": 1}], "--mode", "upsert", "-k", "j").status == 2
    assert sqlite.load([{"k": 1}], "--mode", "upsert").status == 2


def test_a_failure_leaves_no_new_file():
    assert gratum("load", "new.db", "t", stdin='{"a":1}\nnot json\n').status == 1
    assert gratum("load", "new.db", "sqlite_reserved", stdin=[{"a": 1}]).status == 1
    assert "no such folder" in gratum("load", "absent/new.db", "t", stdin=[{"a": 1}]).stderr
    assert not os.listdir() and not os.listdir(os.environ["TMPDIR"])


def test_a_pipe_reads_and_replaces_one_table(db):
    db.loaded(MANY)
    read = f"sql {db.url} 'SELECT id + 1 AS id FROM t ORDER BY id'"
    assert shell(f"gratum {read} | gratum load {db.url} t --mode replace").status == 0
    rows("run", f"{read} | limit 10 | set-field new=1 | load {db.url} t --mode replace --alter --timeout 2")
    assert db.values("SELECT min(id), count(new) FROM t") == [(3, 10)]


def test_the_loads_of_a_run_commit_together(db):
    load = f"load {db.url} --timeout 2"
    rows(
        "run",
        f"range 3 | branch '{load} a' | branch '{load} b' | filter i>1 --on-reject '{load} c' | {load} b",
    )
    assert [db.values(f"SELECT count(*) FROM {name}") for name in "abc"] == [[(3,)], [(5,)], [(1,)]]
    db.sql("CREATE TABLE small (i INT CHECK (i < 3))")
    result = gratum(
        "run", f"range 3 | branch 'save a.csv' | branch '{load} a' | branch '{load} d' | {load} small"
    )
    assert result.status == 1 and "row 3: " in result.stderr and not Path("a.csv").exists()
    assert db.tables() == ["a", "b", "c", "small"] and db.values("SELECT count(*) FROM a") == [(3,)]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_deferred_constraint_stops_every_sink(kind, request):
    db = request.getfixturevalue(kind)
    db.sql(
        "CREATE TABLE p (i INT PRIMARY KEY)",
        "CREATE TABLE t (i INT REFERENCES p DEFERRABLE INITIALLY DEFERRED)",
    )
    for other in ("save other.csv", "load other.db t"):
        assert gratum("run", f"range 1 | branch '{other}' | load {db.url} t").status == 1
    assert not list(Path().glob("other*")) and db.values("SELECT * FROM t") == []


def test_a_table_without_transactions_is_refused(mariadb):
    mariadb.sql("CREATE TABLE t (a INT) ENGINE = MyISAM")
    assert "InnoDB" in mariadb.load([{"a": 1}]).stderr


def test_a_loader_killed_in_mid_load_leaves_nothing(server):
    """A row lock holds the second load up, after the first has written its rows."""
    import sqlalchemy

    server.sql("CREATE TABLE t (i INT PRIMARY KEY)")
    url = server.url.replace("mysql:", "mysql+pymysql:").replace("postgresql:", "postgresql+psycopg:")
    waiting = {
        "postgres": "SELECT 1 FROM pg_locks WHERE NOT granted",
        "mysql": "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT INTO `t`%'",
    }
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as other:
        other.exec_driver_sql("INSERT INTO t VALUES (5000)")
        pipeline = f"range 5000 | branch 'load {server.url} new' | load {server.url} t"
        with subprocess.Popen([GRATUM, "run", pipeline]) as loader:
            while loader.poll() is None and not server.sql(waiting[server.family]):
                time.sleep(0.05)
            loader.kill()
    assert loader.returncode == -9
    assert server.tables() == ["t"] and server.values("SELECT * FROM t") == []


@pytest.mark.parametrize("signal", [2, 9])
def test_sqlite_stopped_in_mid_load_keeps_its_rows(sqlite, signal):
    endless = (
        "SELECT count(*) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n)"
    )
    sqlite.loaded([{"i": 0}])
    sqlite.sql(f"CREATE TRIGGER stall AFTER INSERT ON t WHEN new.i = 5000 BEGIN {endless}; END")
    with subprocess.Popen([GRATUM, "run", "range 5000 | load test.db t --mode replace"]) as loader:
        while loader.poll() is None and not Path("test.db-journal").exists():
            time.sleep(0.05)
        time.sleep(0.3)
        loader.send_signal(signal)
    assert loader.returncode in (130, -9) and sqlite.values("SELECT * FROM t") == [(0,)]
    assert not os.listdir(os.environ["TMPDIR"])
