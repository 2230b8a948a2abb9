"""The types of the columns that `load` makes, copies and widens."""

import pyarrow.parquet as pq
import pytest
from support import gratum, rows

POSTGRES = {
    "SMALLINT": "7",
    "INTEGER": "-7",
    "NUMERIC(9,3)": "5",
    "NUMERIC": "1.50",
    "REAL": "0.1",
    "DOUBLE PRECISION": "1e300",
    "BOOLEAN": "true",
    "VARCHAR(20)": "'2024-03-01'",
    "CHAR(3)": "'a'",
    "TEXT": "'12'",
    "BYTEA": r"'\x0001'",
    "UUID": "'6f1c1f0e-8a53-4b5e-9d57-0d6c7a1b2c3d'",
    "DATE": "'2024-02-29'",
    "TIME(3)": "'10:00:00.25'",
    "TIMESTAMP": "'2024-03-01 10:00:00.123456'",
    "TIMESTAMPTZ": "'2024-03-01 10:00:00+02'",
    "INTERVAL": "'1 month 2 days 03:00:00'",
    "JSONB": """'{"a": [1, null]}'""",
    "JSON": """'"{}"'""",
    "INTEGER[]": "'{1,NULL}'",
    "TEXT[]": """'{"a,b",""}'""",
    "INET": "'10.0.0.1'",
}
MYSQL = {
    "TINYINT": "7",
    "INT UNSIGNED": "4000000000",
    "BIGINT UNSIGNED": "18446744073709551615",
    "DECIMAL(9,3)": "5",
    "FLOAT": "0.1",
    "DOUBLE": "1e300",
    "BOOLEAN": "true",
    "VARCHAR(20)": "'2024-03-01'",
    "LONGBLOB": "x'0001'",
    "DATE": "'2024-02-29'",
    "TIME(3)": "'10:00:00.25'",
    "DATETIME(6)": "'2024-03-01 10:00:00.123456'",
    "TIMESTAMP(3) NULL": "'2024-03-01 10:00:00.5'",
    "YEAR": "2024",
    "BIT(5)": "5",
}
SQLITE = {
    "INTEGER": "7",
    "REAL": "2.0",
    "DECIMAL(9, 3)": "5.5",
    "BOOLEAN": "1",
    "TEXT": "'2024-03-01'",
    "BLOB": "x'0001'",
    "DATE": "'2024-02-29'",
    "DATETIME": "'2024-03-01T10:00:00'",
    "JSON TEXT": """'{"a":1}'""",
}
SAMPLES = {"postgres": POSTGRES, "mysql": MYSQL, "sqlite": SQLITE}


def make(db, columns):
    """The table src, with a row of these values and one of nulls."""
    db.sql(
        f"CREATE TABLE src (k INTEGER, {', '.join(f'c{at} {spelt}' for at, spelt in enumerate(columns))})",
        f"INSERT INTO src VALUES (1, {', '.join(columns.values())}), (2{', NULL' * len(columns)})",
    )


def types(db, table="t"):
    query = {
        "sqlite": f"SELECT type FROM pragma_table_info('{table}')",
        "postgres": "SELECT format_type(atttypid, atttypmod) FROM pg_attribute "
        f"WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum",
        "mysql": "SELECT column_type FROM information_schema.columns "
        f"WHERE table_schema = database() AND table_name = '{table}' ORDER BY ordinal_position",
    }
    return [spelt.lower() for (spelt,) in db.values(query[db.family])]


def copy(source, target, table="t", query="SELECT * FROM src"):
    rows("run", f"sql {source.url} '{query}' | sort k | load {target.url} {table}")


def test_a_copy_within_a_database_keeps_types_and_values(db):
    make(db, SAMPLES[db.family])
    copy(db, db)
    assert types(db) == types(db, "src")
    assert db.sql("SELECT * FROM t ORDER BY k") == db.sql("SELECT * FROM src ORDER BY k")


def test_a_copy_with_no_rows_keeps_types(server):
    make(server, SAMPLES[server.family])
    copy(server, server, query="SELECT * FROM src WHERE k < 0")
    assert types(server) == types(server, "src")


@pytest.mark.parametrize("kind", ["sqlite", "mariadb", "mysql"])
def test_a_copy_from_postgres_and_back_loses_nothing(postgres, kind, request):
    other = request.getfixturevalue(kind)
    make(postgres, POSTGRES)
    copy(postgres, other)
    copy(other, postgres, query="SELECT * FROM t")
    for at, (spelt, back) in enumerate(zip(POSTGRES, types(postgres)[1:])):
        if spelt in ("BYTEA", "DATE", "TIMESTAMP", "TIMESTAMPTZ", "NUMERIC(9,3)", "BOOLEAN"):
            assert back == types(postgres, "src")[at + 1]
    scalars = [at for at, spelt in enumerate(POSTGRES) if spelt != "JSON" and "[" not in spelt]
    same = " AND ".join(f"t.c{at}::text::{list(POSTGRES)[at]} = src.c{at}" for at in scalars)
    assert postgres.values(f"SELECT k FROM src JOIN t USING (k) WHERE {same}") == [(1,)]


def test_a_copy_from_mysql_to_postgres(either_mysql, postgres):
    make(either_mysql, MYSQL)
    copy(either_mysql, postgres)
    assert types(postgres)[1:] == [
        "smallint", "bigint", "numeric(20,0)", "numeric(9,3)", "real", "double precision", "boolean",
        "character varying(20)", "bytea", "date", "time(3) without time zone", "timestamp without time zone",
        "timestamp(3) with time zone", "smallint", "numeric(20,0)",
    ]  # fmt: skip


def test_postgres_through_parquet(postgres):
    make(postgres, POSTGRES)
    rows("run", f"sql {postgres.url} 'SELECT * FROM src' | save t.parquet")
    found = dict(zip(POSTGRES, map(str, pq.read_schema("t.parquet").types[1:])))
    assert found["SMALLINT"] == "int16" and found["TIMESTAMPTZ"] == "timestamp[us, tz=UTC]"
    assert found["NUMERIC(9,3)"] == "decimal128(9, 3)" and found["VARCHAR(20)"] == "string"
    rows("run", f"parquet t.parquet | load {postgres.url} t")
    assert {"uuid", "bytea", "integer[]", "timestamp with time zone"} <= set(types(postgres))


def test_what_only_postgres_holds_is_text_elsewhere(postgres, mariadb):
    make(postgres, {"NUMERIC(9,2)": "'NaN'", "DATE": "'infinity'"})
    copy(postgres, postgres)
    copy(postgres, mariadb)
    assert types(postgres)[1:] == ["numeric(9,2)", "date"]
    assert mariadb.values("SELECT c0, c1 FROM t WHERE k = 1") == [("NaN", "infinity")]


def test_sqlite_may_hold_anything_in_a_column(sqlite, postgres):
    make(
        sqlite,
        {"INTEGER": "'n/a'", "DATE": "'2024-02-30'", "DATETIME": "'2024-03-01 10:00:00'", "": "'abcd'"},
    )
    copy(sqlite, postgres)
    assert types(postgres)[1:] == ["text", "text", "timestamp without time zone", "text"]


def test_a_declared_type_is_used_and_enforced(db):
    refused = db.load('{"v":1}\n{"v":1.005}\n', "--type", "v=decimal(9,2)")
    assert refused.status == 1 and "row 2: v is 1.005" in refused.stderr and db.tables() == []
    db.loaded([{"v": 1, "day": "2024-03-01"}], "--type", "v=decimal(9,2)", "--type", "day=text")
    number, text = types(db)
    assert number.replace(" ", "").endswith("(9,2)") and "text" in text
    assert db.load([{"v": 1}], "--type", "v=money").status == 2


def test_a_table_takes_tomorrows_rows(db):
    db.loaded([{"k": 1, "n": 1, "d": 10.5, "at": "2024-03-01T10:00:00", "l": [1], "later": None}])
    row = {"k": 2, "n": 2.5, "d": 10.55, "at": "2024-03-01T10:00:00.123456", "later": 9}
    db.loaded([row | {"l": [{"a": 1}]}, {"k": 3, "later": 10}])
    assert db.sql("SELECT k, n, d, at, later FROM t WHERE k = 2") == [row]
    assert db.values("SELECT max(later) AS a, min(d) AS b FROM t") == [(10, 10.5)]


def test_a_column_of_blanks_keeps_them_when_text_comes(server):
    for value in ("", "007", 9):
        server.loaded([{"v": value}])
    assert sorted(server.values("SELECT v FROM t")) == [("",), ("007",), ("9",)]


def test_only_alter_widens_other_tables(server):
    server.sql("CREATE TABLE t (n SMALLINT NOT NULL DEFAULT 4, d DECIMAL(65,1), s VARCHAR(2), day DATE)")
    before = types(server)
    row = {"n": 100_000, "d": 10.55, "s": "long", "day": "2024-03-01T10:00:00.123456"}
    assert "--alter widens it" in server.load([row]).stderr
    assert server.load([row, {"n": None}], "--alter").status == 1
    assert types(server) == before
    server.loaded([row, {"s": "x"}], "--alter")
    assert server.sql("SELECT * FROM t ORDER BY n") == [{"n": 4, "d": None, "s": "x", "day": None}, row]


def test_postgres_types_from_the_values(postgres):
    postgres.loaded(
        [{"z": "2024-03-01T12:00:00.5+02:00", "l": [1], "m": [1, "a"], "ns": "2024-03-01T12:00:00.123456789"}]
    )
    assert types(postgres) == ["timestamp with time zone", "bigint[]", "json", "text"]
    assert gratum("sql", postgres.url, "SELECT z FROM t").rows == [{"z": "2024-03-01T10:00:00.5+00:00"}]
