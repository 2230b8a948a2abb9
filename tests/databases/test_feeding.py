"""The options of load for feeds: --if-newer, --reject-refused and --commit-every."""

import json
import random
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import GRATUM, gratum, jsonl, rows

from gratum_cli.databases.load.refusals import culprits

UPSERT = ("--mode", "upsert", "-k", "id")
NEWER = (*UPSERT, "--if-newer", "at")
KEEPING = ("--reject-refused", "--rejects", "r.jsonl")
CHECKED = "CREATE TABLE t (id INT PRIMARY KEY, q INT NOT NULL CHECK (q > 0))"


def rejects(path="r.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_only_a_newer_row_updates(db):
    db.loaded([{"id": n, "at": "2024-03-02" if n < 4 else None, "v": "was"} for n in range(1, 5)], *UPSERT)
    days = {1: 1, 2: 2, 3: 3, 4: 1, 5: 1}
    result = db.load([{"id": n, "at": f"2024-03-0{day}", "v": "is"} for n, day in days.items()], *NEWER)
    assert result.status == 0 and "not newer than that of their key: 2" in result.stderr
    assert db.values("SELECT v FROM t ORDER BY id") == [("was",), ("was",), ("is",), ("is",), ("is",)]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("2024-03-01T12:00:00+02:00", "2024-03-01T11:00:00+00:00"),
        ("2024-03-01T09:00:00", "2024-03-01 10:00:00"),
        ("2024-03-01T09:00:00.123456788Z", "2024-03-01T09:00:00.123456789Z"),
        ("9", "10"),
        (9.5, 10),
    ],
)
def test_versions_are_compared_by_what_they_mean(db, older, newer):
    db.loaded([{"id": 1, "at": older, "v": "old"}, {"id": 2, "at": newer, "v": "new"}], *NEWER)
    db.loaded([{"id": 1, "at": newer, "v": "new"}, {"id": 2, "at": older, "v": "old"}], *NEWER)
    assert db.values("SELECT v FROM t") == [("new",), ("new",)]


def test_if_newer_is_like_taking_the_rows_one_by_one(db):
    chance, expected = random.Random(1), {}
    data = [
        {"id": f"k{chance.randrange(900)}", "at": chance.randrange(50), chance.choice("ab"): n}
        for n in range(20_000)
    ]
    for row in data:
        known = expected.setdefault(row["id"], {"at": -1, "a": None, "b": None})
        if row["at"] > known["at"]:
            known.update(row)
    db.loaded(data[:500], *NEWER)
    db.loaded(data[500:], *NEWER)
    assert {row["id"]: row for row in db.sql("SELECT * FROM t")} == expected


def test_if_newer_matches_keys_as_the_database_does(sqlite):
    sqlite.sql("CREATE TABLE t (id TEXT COLLATE NOCASE, at INT)")
    sqlite.loaded([{"id": "a", "at": 2}, {"id": "A", "at": 1}], *NEWER)
    sqlite.loaded([{"id": "A", "at": 1}], *NEWER)
    assert sqlite.values("SELECT * FROM t") == [("a", 2)]


def test_what_cannot_be_compared_is_not_guessed_at(sqlite):
    sqlite.loaded([{"id": 1, "at": "1 March"}, {"id": 2, "at": "5"}], *UPSERT)
    sqlite.loaded([{"id": 1, "at": "03/01/2024"}, {"id": 1}, {"id": 1, "at": True}], *NEWER, *KEEPING[1:])
    categories = [row["rejectionCategory"] for row in rejects()]
    assert categories == ["INVALID_FORMAT", "MISSING_DATA", "INVALID_FORMAT"]
    for key in (1, 2):
        result = sqlite.load([{"id": key, "at": "2024-03-01"}], *NEWER)
        assert result.status == 1 and "cannot compare" in result.stderr


@pytest.mark.parametrize(
    "options",
    [("--if-newer", "at"), (*UPSERT, "--if-newer", "id"), ("--mode", "replace", "--commit-every", "5")],
)
def test_options_that_do_not_go_together(sqlite, options):
    assert sqlite.load([{"id": 1, "at": 1}], *options).status == 2


def test_every_culprit_is_found_and_every_other_row_taken_once():
    chance = random.Random(2)
    for _ in range(200):
        share = chance.random()
        bad, taken = [chance.random() < share**3 for _ in range(chance.randrange(60))], []

        def attempt(part, bad=bad, taken=taken):
            return "bad" if any(bad[part]) else taken.extend(range(len(bad))[part])

        assert [at for at, _ in culprits(len(bad), attempt)] == [at for at, flag in enumerate(bad) if flag]
        assert taken == [at for at, flag in enumerate(bad) if not flag]


def test_refused_rows_are_kept_as_they_came(db):
    db.sql(CHECKED)
    bad = ['{"q":0,"id":2}', '{"id":1,"q":5}', '{"id":3}', '{"id":4,"q":"many"}', '{"id":5,"q":-1.00}']
    lines = ['{"id":1,"q":1}', *bad, *(f'{{"id":{n},"q":1}}' for n in range(10, 20_000)), '{"id":1,"q":6}']
    result = db.load("\n".join(lines), *KEEPING)
    assert result.status == 0 and "loaded 19,991" in result.stderr, result.stderr
    kept = [line.partition(',"rejection')[0] + "}" for line in Path("r.jsonl").read_text().splitlines()]
    assert kept == [*bad, lines[-1]]
    assert [row["rejectionRow"] for row in rejects()] == [2, 3, 4, 5, 6, len(lines)]
    assert db.values("SELECT count(*), max(q) FROM t") == [(19_991, 1)]


def test_refused_rows_fail_the_load_unless_they_are_allowed(db):
    db.sql(CHECKED)
    data = [{"id": n, "q": n} for n in range(4)]
    for options in ((), ("--max-rejects", "10%")):
        result = db.load(data, "--reject-refused", *options)
        assert result.status == 1 and "t refused it" in result.stderr and "loaded 0" in result.stderr
        assert db.sql("SELECT * FROM t") == []
    db.loaded(data, "--reject-refused", "--max-rejects", "1")
    assert db.sql("SELECT * FROM t ORDER BY id") == data[1:]


def test_a_refused_update_leaves_the_earlier_ones(db):
    db.sql("CREATE TABLE t (id INT, at INT, q INT CHECK (q > 0))")
    data = [
        {"id": 1, "at": 1, "q": 1},
        {"id": 1, "at": 3, "q": 0},
        {"id": 1, "at": 2},
        {"id": 2, "at": 1, "q": 0},
    ]
    db.loaded(data[:2] + data[3:], *NEWER, *KEEPING)
    assert db.values("SELECT * FROM t") == [(1, 1, 1)] and len(rejects()) == 2
    db.loaded(data[1:], *NEWER, *KEEPING)
    assert db.values("SELECT * FROM t") == [(1, 2, 1)] and len(rejects()) == 2


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_a_broken_foreign_key_is_a_refusal_even_if_deferred(db, mode):
    db.loaded([{"id": 1}], *UPSERT, table="p")
    later = "" if db.family == "mysql" or mode == "replace" else "DEFERRABLE INITIALLY DEFERRED"
    db.sql(f"CREATE TABLE t (p BIGINT, FOREIGN KEY (p) REFERENCES p (id) {later})")
    db.loaded([{"p": 1}])
    db.loaded([{"p": 2}, {"p": 1}], "--mode", mode, *KEEPING)
    assert db.values("SELECT * FROM t") == [(1,)] * (1 + (mode == "append")) and len(rejects()) == 1


def test_refused_rows_can_go_into_the_same_database(db):
    db.sql("CREATE TABLE t (id INT, q INT CHECK (q > 0))")
    data = [{"id": n, "q": n, "new": n} for n in range(3)]
    db.loaded(data, *UPSERT, "--alter", "--reject-refused", "--on-reject", f"clip id | load '{db.url}' bad")
    assert (db.sql("SELECT * FROM t ORDER BY id"), db.values("SELECT * FROM bad")) == (data[1:], [(0,)])


def test_loads_that_reject_still_share_a_transaction(db):
    db.sql(CHECKED)
    job = f"""branch "load '{db.url}' u --reject-refused" | load '{db.url}' t --reject-refused"""
    data = jsonl([{"id": n, "q": n} for n in range(3)])
    assert gratum("run", job, stdin=data).status == 1 and db.tables() == ["t"]
    result = gratum("run", job, "--rejects", "r.jsonl", stdin=data)
    assert result.status == 0, result.stderr
    assert [len(db.sql(f"SELECT * FROM {name}")) for name in "ut"] == [3, 2]


def test_a_value_that_is_not_of_its_declared_type_is_refused(db):
    db.loaded([{"q": 1}, {"q": "x"}, {"q": 2}], "--type", "q=integer", *KEEPING)
    assert db.values("SELECT * FROM t ORDER BY q") == [(1,), (2,)] and rejects()[0]["q"] == "x"


def test_refusing_every_row_does_not_empty_a_table(sqlite):
    sqlite.sql(CHECKED)
    sqlite.loaded([{"id": 1, "q": 1}])
    assert sqlite.load([{"id": 2, "q": 0}], "--mode", "replace", *KEEPING).status == 1
    assert sqlite.values("SELECT * FROM t") == [(1, 1)]


def test_a_refusal_that_ends_the_transaction_ends_the_load(sqlite):
    sqlite.sql("CREATE TABLE t (id INT UNIQUE ON CONFLICT ROLLBACK)")
    result = sqlite.load([{"id": 1}, {"id": 1}, {"id": 2}], *KEEPING)
    assert result.status == 1 and "UNIQUE" in result.stderr and sqlite.sql("SELECT * FROM t") == []


@pytest.mark.parametrize("parts", ["", "--commit-every 2"])
def test_unseen_and_move_leave_a_refused_row_for_the_next_run(sqlite, parts):
    sqlite.sql(CHECKED)
    Path("in").mkdir()
    for n in range(5):
        Path(f"in/{n}").write_text("x" * (n != 3))
    load = f"add-field 'id=int(name)' 'q=size' | clip id,q | load {sqlite.url} t --reject-refused {parts}"
    job = ("run", "--state", "s.json", f"files in | unseen name | move done | {load} --max-rejects 1")
    rows(*job)
    assert [path.name for path in Path("in").iterdir()] == ["3"]
    assert json.loads(Path("s.json").read_text())["seen"] == {"name": ["0", "1", "2", "4"]}
    Path("in/3").write_text("x")
    rows(*job)
    assert len(sqlite.sql("SELECT * FROM t")) == len(list(Path("done").iterdir())) == 5


def test_a_failure_keeps_the_parts_before_it_and_says_so(db):
    db.sql(CHECKED)
    data = [{"id": n, "q": int(n != 7)} for n in range(10)]
    for options in ((), ("--reject-refused",)):
        db.sql("DELETE FROM t")
        result = db.load(data, "--commit-every", "3", *options)
        assert result.status == 1 and "row 8" in result.stderr.replace("line", "row"), result.stderr
        assert "loaded 6 " in result.stderr and "rows committed: 6;" in result.stderr
        assert db.sql("SELECT * FROM t ORDER BY id") == data[:6]


def test_parts_make_the_table_that_one_load_would(db):
    db.loaded([{"a": 1}, {"a": 1.5, "b": None}, {"a": 2, "b": 3}], "--commit-every", "1")
    assert db.values("SELECT * FROM t ORDER BY a") == [(1, None), (1.5, None), (2, 3)]


def test_a_live_stream_is_loaded_as_it_comes_until_a_signal(db):
    db.sql(CHECKED)
    words = [GRATUM, "load", db.url, "t", "--commit-every", "0.1 seconds", *KEEPING]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        for count in (1, 2):
            print(f'{{"id":0,"q":0}}\n{{"id":{count},"q":1}}', file=job.stdin, flush=True)
            while len(db.sql("SELECT * FROM t")) < count:
                assert job.poll() is None, job.stderr.read()
                time.sleep(0.05)
        job.send_signal(signal.SIGTERM)
        said = job.stderr.read()
    assert job.returncode == 143 and "loaded 2 " in said, said
    assert len(rejects()) == 2


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_the_loads_of_an_exchange_commit_together(db, jobs):
    db.sql(CHECKED)
    inner = f"""range 1 | add-field id=1 q=1 | clip id,q | load '{db.url}' t"""
    result = gratum("run", f"range 2 | exchange -j {jobs} {shlex.quote(inner)} | save log.csv")
    assert result.status == 1 and "t refused it" in result.stderr, result.stderr
    assert db.sql("SELECT * FROM t") == [] and not Path("log.csv").exists()

    inner = f"range {{i}} | add-field 'half=i / 2' | load '{db.url}' u --mode upsert -k i --reject-refused"
    rows("run", f"range 5 | exchange -j {jobs} {shlex.quote(inner)} | go")
    assert db.values("SELECT * FROM u ORDER BY i") == [(row["i"], row["i"] / 2) for row in rows("range", "5")]


def test_after_a_failed_part_nothing_is_recorded_or_moved(sqlite):
    sqlite.sql(CHECKED)
    Path("in").mkdir()
    for n in range(5):
        Path(f"in/{n}").write_text("x" * (n != 3))
    load = f"add-field 'id=int(name)' 'q=size' | clip id,q | load {sqlite.url} t --mode upsert -k id"
    job = ("run", "--state", "s.json", f"files in | unseen name | move done | {load} --commit-every 2")
    assert gratum(*job).status == 1 and sqlite.values("SELECT id FROM t") == [(0,), (1,)]
    assert len(list(Path("in").iterdir())) == 5 and not Path("s.json").exists()
    Path("in/3").write_text("x")
    rows(*job)
    assert len(sqlite.sql("SELECT * FROM t")) == len(list(Path("done").iterdir())) == 5
