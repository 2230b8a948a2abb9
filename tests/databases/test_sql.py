import socket
import subprocess
import sys
from pathlib import Path

import pytest
from servers.databases import PASSWORD
from support import GRATUM, gratum, rows, shell

ENDLESS = {
    "sqlite": "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n",
    "postgres": "SELECT generate_series(1, 9000000000000) AS i",
    "mariadb": "SELECT seq AS i FROM seq_1_to_9000000000000",
    "mysql": "SELECT 1 AS i FROM "
    + " STRAIGHT_JOIN ".join(
        f'JSON_TABLE("{[0] * 99}", "$[*]" COLUMNS (a INT PATH "$")) t{n}' for n in range(7)
    ),
}


def test_parameters_are_bound_and_other_colons_are_left_alone(db):
    query = "SELECT :a AS a, :b AS b, :a + 1 AS c, '12:30 :x 5%' AS d /* :y */ -- :z"
    result = rows("sql", db.url, query, "--param", "a=40", "--param", "b='; DROP TABLE t; --")
    assert result == [{"a": 40, "b": "'; DROP TABLE t; --", "c": 41, "d": "12:30 :x 5%"}]
    assert db.values("SELECT 'a%s' AS a;") == [("a%s",)]


def test_a_missing_or_quoted_parameter_is_a_usage_error(sqlite):
    missing = gratum("sql", sqlite.url, "SELECT :a")
    quoted = gratum("sql", sqlite.url, "SELECT ':a'", "--param", "a=1")
    assert (missing.status, quoted.status) == (2, 2)
    assert "--param a=" in missing.stderr and "no quotes" in quoted.stderr


def test_a_parameter_takes_a_field_in_a_pipeline(sqlite):
    pipeline = "sql test.db 'SELECT :n * 2 AS twice' --param n={i}"
    assert rows("exchange", pipeline, stdin=[{"i": 1}, {"i": 4}]) == [{"twice": 2}, {"twice": 8}]


def test_a_query_from_a_file(sqlite):
    Path("q.sql").write_bytes("\ufeff-- one\r\nSELECT 'é' AS a;\r\n".encode())
    assert rows("sql", "sqlite:///test.db", "-f", "q.sql") == [{"a": "é"}]


def test_repeated_names_are_numbered(db):
    assert db.sql("SELECT 1 AS a, 2 AS a, 3 AS a_2") == [{"a": 1, "a_3": 2, "a_2": 3}]


def test_no_rows_still_give_a_header(db):
    rows("run", f"sql {db.url} 'SELECT 1 AS a, 2 AS b WHERE 1 = 0' | save out.csv")
    assert Path("out.csv").read_text() == "a,b\n"


def test_a_missing_file_is_an_error_and_is_not_made():
    result = gratum("sql", "nothing.db", "SELECT 1")
    assert result.status == 1 and "no such database file" in result.stderr
    assert not list(Path().iterdir())


def test_a_wrong_query_gives_the_databases_words(db):
    result = gratum("sql", db.url, "SELECT * FROM absent")
    assert result.status == 1 and "absent" in result.stderr and result.stderr.count("\n") == 1


def test_a_statement_that_writes_is_committed(db):
    db.sql("CREATE TABLE t (a INT)")
    if db.kind == "mysql":  # which has no RETURNING
        assert db.values("INSERT INTO t VALUES (1)") == [] and db.values("SELECT a FROM t") == [(1,)]
        return
    assert db.sql("INSERT INTO t VALUES (1), (2) RETURNING a") == [{"a": 1}, {"a": 2}]
    assert rows("run", f"sql {db.url} 'INSERT INTO t VALUES (3), (4) RETURNING a' | limit 1") == [{"a": 3}]
    assert db.values("SELECT count(*) FROM t") == [(4,)]


def test_postgres_types(postgres):
    query = r"""SELECT 12345678901234567890.120 AS a, 0.00000001 AS b, 'NaN'::float AS c, 'infinity'::date AS d,
        timestamptz '2024-01-01 12:00:00.5+02' AS e, interval '1 month' AS f, '\x00ff'::bytea AS g,
        ARRAY[1.50, NULL] AS h, '{"n": 1.10, "big": 123456789012345678901234567890}'::json AS i,
        int4range(1, 5) AS j, :day::date AS k, $$:x$$ AS l"""
    assert gratum("sql", postgres.url, query, "--param", "day=2024-02-29").stdout == (
        '{"a":12345678901234567890.120,"b":0.00000001,"c":"NaN","d":"infinity",'
        '"e":"2024-01-01T10:00:00.5+00:00","f":"P1M","g":"AP8=","h":[1.50,null],'
        '"i":{"n":1.10,"big":123456789012345678901234567890},"j":"[1,5)","k":"2024-02-29","l":":x"}\n'
    )


def test_mysql_types(either_mysql):
    either_mysql.sql(
        "CREATE TABLE t (a DECIMAL(30, 3), b TIME, c DATETIME, d BIT(9), e BLOB, f BIGINT UNSIGNED, g TINYINT)",
        "INSERT INTO t VALUES (1.5, '30:00:01', '2024-01-01 12:00', 257, x'00ff', 18446744073709551615, 1)",
    )
    assert gratum("sql", either_mysql.url.replace("mysql:", "mariadb:"), "SELECT * FROM t").stdout == (
        '{"a":1.500,"b":"30:00:01","c":"2024-01-01T12:00:00","d":257,"e":"AP8=","f":18446744073709551615,"g":1}\n'
    )


def test_an_endless_query_streams_and_stops_with_its_reader(db):
    result = shell(f"gratum sql {db.url} '{ENDLESS[db.kind]}' -q | head -1; echo ${{PIPESTATUS[0]}}")
    assert (result.stdout, result.stderr) == ('{"i":1}\n0\n', "")


def test_a_connection_that_drops_in_mid_query_commits_nothing(server):
    reader = subprocess.Popen(
        [GRATUM, "sql", server.url, ENDLESS[server.kind]], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    with reader:
        reader.stdout.readline()
        if server.kind == "postgres":
            others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
            server.sql(f"SELECT pg_terminate_backend(pid) FROM {others}")
        else:
            others = "information_schema.processlist WHERE db = database() AND info LIKE 'SELECT % AS i %' AND id <> connection_id()"
            server.sql(f"KILL {server.values(f'SELECT id FROM {others}')[0][0]}")
        saving = subprocess.run([GRATUM, "save", "out.jsonl"], stdin=reader.stdout, capture_output=True)
        said = reader.stderr.read().decode()
    assert (reader.returncode, saving.returncode) == (1, 1) and not Path("out.jsonl").exists()
    assert "onnection" in said and "Traceback" not in said and PASSWORD not in said


def test_passwords(server):
    bare = server.url.replace(f":{PASSWORD}", "").replace("postgresql:", "postgres:")
    assert gratum("sql", bare, "SELECT 1 AS a", "--password-env", "PW", env={"PW": PASSWORD}).rows == [
        {"a": 1}
    ]
    wrong = gratum("sql", server.url.replace(PASSWORD, "wrong@horse"), "SELECT 1", "--stats", "stats")
    assert wrong.status == 1 and "password" in wrong.stderr
    assert "horse" not in wrong.stderr + Path("stats").read_text()


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_silent_server_times_out(scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://user@127.0.0.1:{silent.getsockname()[1]}/name"
        result = gratum("sql", url, "SELECT 1", "--timeout", "1")
    assert result.status == 1 and "time" in result.stderr


def test_a_missing_driver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "[postgres]" in gratum("sql", "postgresql:///name", "SELECT 1").stderr
    assert gratum("sql", "nosuch://", "SELECT 1").status == 2
