import os
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from support import EXAMPLES, gratum, rows, shell

RECORD = 'etl = "INSERT INTO w VALUES (:lbound, :ubound)"'


def etl(db, job, *options):
    Path("job.toml").write_text(job)
    return gratum("etl", "job.toml", "--db", db.url, *options)


def bounds(result):
    assert result.status == 0, result.stderr
    return [(row["lbound"], row["ubound"]) for row in result.rows if row["phase"] == "etl"]


def ranging(start, step, stop, work='etl = "SELECT :lbound"'):
    return f"start = {start}\nstep = {step}\nstop = {stop}\n{work}\n"


def test_the_example_job_resumes_where_it_ended():
    shutil.copy(EXAMPLES / "daily_totals.toml", "job.toml")
    rows("run", f"csv '{EXAMPLES / 'orders.csv'}' | load shop.db orders")
    first, second = bounds(gratum("etl", "job.toml")), bounds(gratum("etl", "job.toml"))
    assert len(first) > len(second) == 1
    paid = rows("sql", "shop.db", "SELECT count(*) AS n FROM orders WHERE status = 'paid'")
    assert rows("sql", "shop.db", "SELECT sum(orders) AS n FROM totals") == paid


def test_phases_run_in_order_and_can_be_chosen(sqlite):
    job = 'description = "D"\nafter_etl = "SELECT 4"\netl = ["SELECT 3", "VACUUM"]\n'
    job += 'before_etl = "SELECT :n"\nensure_destination = "SELECT 1"\n'

    def phases(*options):
        return [row["phase"] for row in etl(sqlite, job, "--var", "n=2", *options).rows]

    assert phases() == ["ensure_destination", "before_etl", "etl", "etl", "after_etl"]
    assert phases("--except", "etl,after_etl", "--except", "before_etl") == ["ensure_destination"]
    assert etl(sqlite, job, "--except", "afterwards").status == 2
    started, done = etl(sqlite, job, "--only", "after_etl", "--verbose").rows
    assert started["event"] == "query_start"
    assert list(done) == [
        "event",
        "time",
        "description",
        "phase",
        "sql",
        "lbound",
        "ubound",
        "rows",
        "seconds",
    ]
    assert (done["event"], done["description"], done["sql"], done["rows"]) == (
        "query_complete",
        "D",
        "SELECT 4",
        1,
    )


@pytest.mark.parametrize(
    ("start", "step", "stop", "edges"),
    [
        (0, 5, 10, [0, 5, 10, 15]),
        (3, 1, 3, [3, 4]),
        (4, 1, 3, []),
        (0, 0.1, 0.3, [0, 0.1, 0.2, 0.3, 0.4]),
        (0, 1, '{ sql = "SELECT NULL" }', []),
        ("2024-02-28", '{ sql = "SELECT 2" }', '"2024-03-01"', ["2024-02-28", "2024-03-01", "2024-03-03"]),
        ("2024-01-31", '"1 month"', "2024-03-30", ["2024-01-31", "2024-02-29", "2024-03-31"]),
        ("2024-01-01", '"12 hours"', "2024-01-01", ["2024-01-01T00:00:00", "2024-01-01T12:00:00"]),
        (
            "2024-01-01T00:00:00.5Z",
            90,
            "2024-01-01T00:01:00",
            ["2024-01-01T00:00:00.500000+00:00", "2024-01-01T00:01:30.500000+00:00"],
        ),
    ],
)
def test_windows(sqlite, start, step, stop, edges):
    assert bounds(etl(sqlite, ranging(start, step, stop))) == list(pairwise(edges))


@pytest.mark.parametrize(
    ("job", "said"),
    [
        ('start = 0\netl = "SELECT 1"', "step and stop"),
        ('befor_etl = "SELECT 1"', "before_etl"),
        ("etl = ", "not TOML"),
        ("etl = 5", "must be a statement"),
        ('etl = "SELECT :lbound"', "start, step and stop"),
        ('etl = { pipeline = "range 1 | flter | go" }', "filter"),
        (ranging(0, 0, 1), "more than zero"),
        (ranging("2024-01-01", '"-1 day"', "2024-01-02"), "more than zero"),
        (ranging(0, 1, 1, "etl = \"SELECT ':lbound'\""), "no quotes"),
        (ranging('{ max_for = { table = "t", column = "amount" } }', 1, 1), "floor"),
        (ranging('{ max_for = { table = "t", column = "id", were = "1" } }', 1, 1), "where"),
    ],
)
def test_a_wrong_job_does_nothing(sqlite, job, said):
    result = etl(sqlite, f'ensure_destination = "CREATE TABLE t (a)"\n{job}')
    assert result.status == 2 and said in result.stderr and sqlite.tables() == []


@pytest.mark.parametrize("step", [1, '"1 month"', '"5 weeks"', "1e15"])
def test_a_window_past_the_year_9999(sqlite, step):
    result = etl(sqlite, ranging("9999-11-30", step, "9999-12-31"))
    assert result.status == 1 and "after the year 9999" in result.stderr and "Resume" not in result.stderr


def test_the_last_window_that_there_is(sqlite):
    assert bounds(etl(sqlite, ranging("9999-12-30", 1, "9999-12-30"))) == [("9999-12-30", "9999-12-31")]


def test_max_for_its_floors_and_the_time_of_day(db):
    db.sql(f"CREATE TABLE t (id INT, made_at {'DATETIME' if db.family == 'mysql' else 'TIMESTAMP'})")

    def start(column, more="", stop="2024-01-02T00:00:00"):
        limit = f'{{ max_for = {{ table = "t", column = "{column}"{more} }} }}'
        return bounds(etl(db, ranging(limit, 2 * 10**9, stop)))[0][0]

    assert (start("id", stop=9), start("made_at")) == (0, "1970-01-01T00:00:00")
    db.sql("INSERT INTO t VALUES (3, '2024-01-01 10:30:00'), (8, NULL)")
    assert start("id", ", where = \"id < 5 AND 'a' LIKE 'a%'\"", stop=9) == 3
    assert start("made_at") == "2024-01-01T10:30:00"
    assert etl(db, ranging('{ max_for = { table = "t", column = "no_id" } }', 1, 1)).status == 1


def test_a_job_that_fails_in_its_third_window_is_resumed(db):
    db.sql(
        "CREATE TABLE w (l INT, u INT)",
        "CREATE TABLE once (l INT PRIMARY KEY)",
        "INSERT INTO once VALUES (10)",
    )
    work = 'etl = ["INSERT INTO w VALUES (:lbound, :ubound)", "INSERT INTO once VALUES (:lbound)"]'
    job = ranging(0, 5, 15, work) + 'after_etl = "DELETE FROM once"'
    failed = etl(db, job)
    assert failed.status == 1 and "--start 10" in failed.stderr
    assert (failed.rows[-1]["event"], failed.rows[-1]["lbound"]) == ("query_failed", 10)
    assert db.values("SELECT l FROM w ORDER BY l") == [(0,), (5,)]
    db.sql("DELETE FROM once")
    assert etl(db, job, "--start", "10").status == 0
    assert db.values("SELECT l FROM w ORDER BY l") == [(0,), (5,), (10,), (15,)]


@pytest.mark.parametrize("spelling", ["{} {}", "{}T{}", "{}T{}Z", "{}T{}.000Z", "{} {}+00:00"])
def test_bounds_are_spelt_as_the_sqlite_column_spells_them(sqlite, spelling):
    sqlite.loaded([{"at": spelling.format("2024-01-01", f"0{hour}:00:00")} for hour in (0, 1, 1, 2)])
    work = 'etl = "SELECT * FROM t WHERE t.at >= :lbound AND at < :ubound"'
    result = etl(sqlite, ranging("2024-01-01T00:00:00", '"1 hour"', "2024-01-01T02:00:00", work))
    assert [row["rows"] for row in result.rows] == [1, 2, 1]


def test_casts_patterns_and_intervals_in_postgres(postgres):
    work = "etl = \"SELECT :lbound::date WHERE 'ab' LIKE 'a%' AND :ubound > :lbound + interval '1 day'\""
    job = ranging("2024-01-01", "{ sql = \"SELECT interval '1 month'\" }", "2024-02-01", work)
    assert [row["rows"] for row in etl(postgres, job).rows] == [1, 1, 1]


def test_a_pipeline_commits_each_window_by_itself(db):
    db.loaded([{"i": n, "x": 3 - n} for n in range(6)])
    read = (
        f"sql {db.url} 'SELECT * FROM t WHERE i >= :a AND i < :b' --param a={{lbound}} --param b={{ubound}}"
    )
    result = etl(
        db, ranging(0, 2, 5, f'etl = {{ pipeline = "{read} | add-field y=6/x | load {db.url} out" }}')
    )
    assert result.status == 1 and "--start 2" in result.stderr and "s3cret" not in result.stdout
    assert [(row["event"], row["rows"]) for row in result.rows] == [
        ("query_complete", 2),
        ("query_failed", None),
    ]
    assert db.values("SELECT i FROM `out`" if db.family == "mysql" else "SELECT i FROM out") == [(0,), (1,)]


def test_a_pipeline_does_not_commit_the_sinks_below_the_job(sqlite):
    Path("job.toml").write_text('before_etl = { pipeline = "range 2 | save a.csv" }\netl = "SELECT nonsense"')
    assert gratum("run", "etl job.toml | save log.jsonl", env={"GRATUM_DB": "test.db"}).status == 1
    assert Path("a.csv").exists() and not Path("log.jsonl").exists()


def test_a_dry_run_changes_nothing(sqlite):
    job = ranging('{ max_for = { table = "w", column = "id" } }', 5, 5, RECORD)
    job += 'ensure_destination = "CREATE TABLE w (id, u)"'
    assert bounds(etl(sqlite, job, "--dry-run")) == [(0, 5), (5, 10)] and sqlite.tables() == []
    os.unlink("test.db")
    assert bounds(etl(sqlite, job, "--dry-run")) == [(0, 5), (5, 10)] and not Path("test.db").exists()


def test_a_job_goes_on_when_its_reader_has_gone(sqlite):
    sqlite.sql("CREATE TABLE w (l, u)")
    Path("job.toml").write_text(ranging(1, 1, 50, RECORD))
    assert shell("gratum etl job.toml --db test.db | true").status == 0
    assert sqlite.values("SELECT count(*) FROM w") == [(50,)]
