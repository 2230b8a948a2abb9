"""Databases as people really set them up."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from servers import databases as servers
from support import gratum, need, rows

UPSERT = ("--mode", "upsert", "-k", "id")
REPLACE = ("--mode", "replace")


def as_clerk(postgres, *statements):
    """The same database, for a user who owns nothing."""
    name = "clerk_" + postgres.url.rpartition("/")[2]
    postgres.sql(f"CREATE USER {name} PASSWORD '{servers.PASSWORD}'", *(s.format(name) for s in statements))
    return type(postgres)("postgres", postgres.url.replace(f"//{servers.USER}:", f"//{name}:"))


def assert_replace_refused(db, child, table="t"):
    result = db.load([{"id": 1}], *REPLACE, table=table)
    assert result.status == 1 and f"the rows of {child} too" in result.stderr, result.stderr


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL", "SET DEFAULT"])
def test_replace_sees_a_foreign_key_written_inline(sqlite, action):
    sqlite.sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, boss INT REFERENCES t ON DELETE CASCADE)",
        f"CREATE TABLE child (id INT REFERENCES T ON DELETE {action})",
    )
    for _ in range(2):  # neither an empty child nor the table itself is in the way
        sqlite.loaded([{"id": 1}], *REPLACE, table="T")
    sqlite.loaded([{"id": 1}], table="child")
    assert_replace_refused(sqlite, "child")
    assert sqlite.values("SELECT * FROM child") == [(1,)]


def test_replace_sees_a_child_in_another_schema(server):
    name = server.url.rpartition("/")[2]
    own = "public" if server.kind == "postgres" else name
    server.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE)",
        f"CREATE SCHEMA {name}_b",
        f"CREATE TABLE {name}_b.t (id INT, FOREIGN KEY (id) REFERENCES {own}.t (id) ON DELETE SET NULL)",
        "CREATE VIEW v AS SELECT * FROM t",
    )
    for _ in range(2):
        server.loaded([{"id": 1}], *REPLACE)
    server.loaded([{"id": 1}], table=f"{name}_b.t")
    assert_replace_refused(server, f"{name}_b.t")
    assert server.load([{"id": 1}], *REPLACE, table="v").status == 1
    assert server.values(f"SELECT * FROM {name}_b.t") == [(1,)]


def test_replace_sees_the_child_of_a_partition_and_rows_that_a_policy_hides(postgres):
    clerk = as_clerk(
        postgres,
        "CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE part PARTITION OF t DEFAULT",
        "CREATE TABLE child (id INT REFERENCES part ON DELETE CASCADE)",
        "INSERT INTO t VALUES (1); INSERT INTO child VALUES (1)",
        "ALTER TABLE child ENABLE ROW LEVEL SECURITY",
        "GRANT ALL ON t, child TO {}",
    )
    assert_replace_refused(postgres, "public.child")
    assert_replace_refused(clerk, "public.child")


def test_row_level_security(postgres):
    clerk = as_clerk(
        postgres,
        "CREATE TABLE t (id INT PRIMARY KEY, note TEXT, b BYTEA, j JSONB, a INT[])",
        "INSERT INTO t VALUES (100, 'theirs')",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY own ON t USING (id < 100); CREATE POLICY seen ON t FOR SELECT USING (true)",
        "GRANT ALL ON t TO {}",
    )
    row = {"id": 1, "note": "a\t\\", "b": "AP8=", "j": {"x": 1}, "a": [1, None]}
    clerk.loaded([row])
    clerk.loaded([{"id": 1, "note": "new"}, {"id": 2}], *UPSERT)
    assert "row 2: " in clerk.load([{"id": 3}, {"id": 101}]).stderr
    assert "forbids updating" in clerk.load([{"id": 100, "note": "mine"}], *UPSERT).stderr
    assert "forbids deleting" in clerk.load([{"id": 1}], *REPLACE).stderr
    assert postgres.sql("SELECT * FROM t WHERE id = 1") == [row | {"note": "new"}]
    assert postgres.values("SELECT id, note FROM t ORDER BY id") == [(1, "new"), (2, None), (100, "theirs")]


def test_a_view(db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT DEFAULT 7)", "CREATE VIEW v AS SELECT * FROM t")
    if db.kind == "sqlite":
        db.sql(
            "CREATE TRIGGER i INSTEAD OF INSERT ON v "
            "BEGIN INSERT INTO t VALUES (new.id, ifnull(new.n, 7)); END",
            "CREATE TRIGGER u INSTEAD OF UPDATE ON v BEGIN UPDATE t SET n = new.n WHERE id = old.id; END",
        )
    db.loaded([{"id": 1, "n": 1}, {"id": 2}], table="v")
    db.loaded([{"id": 1, "n": 2}, {"id": 3, "n": 3}], *UPSERT, table="v")
    assert db.values("SELECT * FROM t ORDER BY id") == [(1, 2), (2, 7), (3, 3)]


def test_a_generated_column_is_left_to_the_database(db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT, twice INT GENERATED ALWAYS AS (n * 2) STORED)")
    assert "computes twice" in db.loaded([{"id": 1, "n": 1, "twice": 2}]).stderr
    db.loaded([{"id": 1, "n": 2, "twice": 2}, {"id": 2, "n": 3, "twice": 6}], *UPSERT)
    db.loaded([{"id": 5, "n": 3, "twice": 6}], "--mode", "upsert", "-k", "twice")
    assert db.values("SELECT * FROM t ORDER BY id") == [(1, 2, 4), (5, 3, 6)]


def test_an_identity_in_an_upsert(postgres):
    postgres.sql("CREATE TABLE t (id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name TEXT, n INT)")
    postgres.loaded([{"id": 5, "name": "a"}], *UPSERT)
    by_name = ("--mode", "upsert", "-k", "name")
    postgres.loaded([{"id": 5, "name": "a", "n": 1}, {"name": "b"}], *by_name)
    assert "GENERATED ALWAYS" in postgres.load([{"id": 9, "name": "a"}], *by_name).stderr
    assert postgres.values("SELECT * FROM t ORDER BY id") == [(5, "a", 1), (6, "b", None)]


@pytest.mark.parametrize("options", [(), REPLACE, UPSERT])
def test_the_next_id_follows_the_loaded_ones(db, options):
    counted = {"sqlite": "INTEGER", "postgres": "SERIAL", "mysql": "INT AUTO_INCREMENT"}[db.family]
    db.sql(f"CREATE TABLE t (id {counted} PRIMARY KEY, n INT)")
    db.loaded([{"id": 1}, {"id": 2}], *options)
    db.sql("INSERT INTO t (n) VALUES (1)")
    assert db.values("SELECT id > 2 FROM t WHERE n = 1") == [(True,)]


def test_a_sequence_never_goes_back_and_needs_a_right(postgres):
    clerk = as_clerk(
        postgres, "CREATE TABLE t (id SERIAL)", "ALTER SEQUENCE t_id_seq RESTART 50", "GRANT ALL ON t TO {}"
    )
    postgres.loaded([{"id": 7}])
    assert "t_id_seq" in clerk.loaded([{"id": 99}]).stderr
    assert postgres.values("SELECT nextval('t_id_seq')") == [(50,)]


def test_a_server_that_requires_primary_keys(either_mysql):
    db = either_mysql
    setting = "sql_require_primary_key" if db.kind == "mysql" else "innodb_force_primary_key"
    db.sql(f"SET GLOBAL {setting} = ON")
    try:
        db.loaded([{"id": "a", "n": 1}])
        db.loaded([{"id": "a", "n": 2}, {"id": "b", "n": 3}], *UPSERT)
        db.loaded([{"id": "a"}], *UPSERT, table="keyed")
    finally:
        db.sql(f"SET GLOBAL {setting} = OFF")
    assert db.values("SELECT * FROM t") == [("a", 2), ("b", 3)] and db.tables() == ["keyed", "t"]


def test_no_setting_passes_to_the_next_client_of_pgbouncer(postgres):
    import psycopg

    def settings():
        with psycopg.connect(url) as other:
            return other.execute("SELECT name, setting FROM pg_settings").fetchall()

    need(servers.find("pgbouncer"), "PgBouncer")
    name = postgres.url.rpartition("/")[2]
    postgres.sql(f"ALTER DATABASE {name} SET TimeZone = 'Asia/Tokyo'")
    postgres.sql(f"ALTER DATABASE {name} SET DateStyle = German")
    with servers.pgbouncer(postgres.url) as url:
        before = settings()
        for _ in range(2):
            rows("load", url, "t", *UPSERT, stdin=[{"id": "a", "n": 1}])
        shown = "interval '1 day' AS a, timestamptz '2024-01-01 12:00Z' AS b"
        shown += ", current_setting('lock_timeout') AS c"
        for statement in (f"SELECT {shown}", f"UPDATE t SET n = 2 RETURNING {shown}"):
            assert rows("sql", url, statement) == [{"a": "P1D", "b": "2024-01-01T12:00:00+00:00", "c": "30s"}]
        rows("sql", url, "VACUUM t")
        assert settings() == before


def test_a_procedure_may_commit(postgres):
    postgres.sql("CREATE TABLE t (a INT)", "DO $$ BEGIN INSERT INTO t VALUES (1); COMMIT; END $$")
    assert postgres.values("SELECT * FROM t") == [(1,)]


def test_a_url_with_several_hosts(postgres):
    live = urlsplit(postgres.url).netloc.rpartition("@")[2]
    url = postgres.url.replace(live, f"127.0.0.1:{servers.free_port()},{live}")
    assert rows("sql", url + "?target_session_attrs=read-write", "SELECT 1 AS a") == [{"a": 1}]
    refused = gratum("sql", url.replace("postgresql:", "mysql:"), "SELECT 1")
    assert refused.status == 2 and "several hosts" in refused.stderr


def test_ssl_mode(mysql, mariadb):
    def is_encrypted(option):
        return bool(rows("sql", f"{mysql.url}?{option}", "SHOW STATUS LIKE 'Ssl_cipher'")[0]["Value"])

    assert is_encrypted("ssl-mode=REQUIRED") and is_encrypted("sslMode=preferred")
    assert not is_encrypted("ssl-mode=DISABLED")
    for mode in ("VERIFY_CA", "VERIFY_IDENTITY"):  # it signed its certificate itself
        assert "certificate" in gratum("sql", f"{mysql.url}?ssl-mode={mode}", "SELECT 1").stderr
    assert "SSL is required" in gratum("sql", f"{mariadb.url}?ssl-mode=REQUIRED", "SELECT 1").stderr
    assert gratum("sql", f"{mysql.url}?ssl-mode=yes", "SELECT 1").status == 2


@pytest.mark.parametrize(
    "text",
    [
        "host=./none dbname=d password=hush",
        "password = 'so hush' user=me",
        "Server=./none;Uid=me;Pwd=hush;",
        "me:hush@unix(./none)/d",
        "postgresql:/me:hush@/d",
        "dbname=shop",
    ],
)
def test_a_connection_string_is_no_file_name(text):
    for words in (["load", text, "t"], ["sql", text, "SELECT 1"], ["run", f'range 1 | load "{text}" t']):
        result = gratum(*words, "--stats", "stats", stdin=[{"a": 1}])
        assert result.status == 2 and "connection string" in result.stderr
        assert set(os.listdir()) <= {"stats"}
        assert "hush" not in result.stderr + "".join(file.read_text() for file in Path().iterdir())


def test_a_path_may_hold_such_signs():
    Path("host=a").mkdir()
    for path in ("host=a/day=1.db", "me@home.db", "sqlite:///dbname=shop"):
        rows("load", path, "t", stdin=[{"a": 1}])
        assert rows("sql", path, "SELECT * FROM t") == [{"a": 1}]
