"""run --state, remember and unseen."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from crashing import kill_and_rerun
from support import GRATUM, gratum, jsonl, saved, shell

from gratum_cli.locations.local_file import LocalFile

ROWS = [{"id": n, "v": "x" if n == 2 else str(10 - n)} for n in range(1, 6)]
WATERMARK = "filter 'id > var.last' | remember 'last=max(id)'"


def run(text, *options, stdin=ROWS):
    return gratum("run", "--state", "s.json", *options, text, stdin=stdin)


def ids(text, *options, stdin=ROWS):
    result = run(text, *options, stdin=stdin)
    assert result.status == 0, result.stderr
    return [row["id"] for row in result.rows]


def state():
    return json.loads(Path("s.json").read_text())


def test_a_watermark_moves_stays_without_rows_and_can_be_rewound():
    assert ids(WATERMARK, "--initial", "last=1", stdin=ROWS[:3]) == [2, 3]
    assert ids(WATERMARK, "--initial", "last=1") == [4, 5]
    assert ids(WATERMARK, "--var", "last=9") == []
    assert state() == {"version": 1, "values": {"last": 5}, "seen": {}}
    assert ids(WATERMARK, "--var", "last=3") == [4, 5]
    Path("s.json").write_text('{"version": 1,\r\n"values": {"last": 4}}', encoding="utf-8-sig")
    assert ids(WATERMARK) == [5]
    assert os.listdir() == ["s.json"]


@pytest.mark.parametrize("value", ["1.10", '"007"', "12345678901234567890123", '"2024-03-01T00:00:00Z"'])
def test_a_value_comes_back_as_it_was(value):
    assert run("remember 'last=last(v)'", stdin=f'{{"v":{value}}}\n').status == 0
    assert run("range 1 | add-field v=var.last | clip v").stdout == f'{{"v":{value}}}\n'


def test_a_value_is_filled_into_text_and_no_rows_leave_a_count_alone():
    run("remember 'n=count()'")
    run("remember 'n=count()'", stdin=[])
    assert len(run("range {n}").rows) == 5


@pytest.mark.parametrize(
    ("rest", "options"),
    [
        ("as-int v | save o.csv", []),
        ("as-int v | save o.csv", ["--keep-partial"]),
        ("clip di", []),
        ("save o.csv\ncsv missing.csv | go", []),
        ("load d.db t --mode upsert -k nothing", []),
    ],
)
def test_a_failure_leaves_the_state_alone(rest, options):
    assert run(f"unseen id | remember 'last=max(id)' | {rest}", *options).status != 0
    assert not [name for name in os.listdir() if "s.json" in name]


def test_sinks_commit_first_then_moves_then_the_state(monkeypatch):
    seen, commit = [], LocalFile.commit
    monkeypatch.setattr(
        LocalFile, "commit", lambda self: (seen.append(sorted(Path().glob("[!.]*"))), commit(self))
    )
    Path("a").touch()
    assert run("files a | unseen path | move done | save o.csv").status == 0
    assert seen == [[Path("a")], [Path("done"), Path("o.csv")]]


def test_a_watermark_above_a_step_that_stops_early_is_refused():
    result = run("remember 'last=max(id)' | limit 2 | save o.csv")
    assert (result.status, os.listdir()) == (1, [])
    assert "Put remember below that step" in result.stderr


def test_a_reader_that_leaves_early_leaves_the_state_alone():
    result = shell("gratum run --state s.json 'range 500000 | unseen i' | head -n 1")
    assert "left as it is" in result.stderr and os.listdir() == []


@pytest.mark.parametrize(
    ("below", "again"),
    [
        ("as-int v --rejects r.jsonl", [2]),
        ("filter 'id > 1' | rename-fields id=k | as-int v --max-rejects 1", [2]),
        ("add-field 'id=id + 1' | as-int v --max-rejects 1", [2]),
        ("sort id:desc | clip v | as-int v --max-rejects 1", [2]),
        ("add-field id=id+1 | sort id | as-int v --max-rejects 1", [2]),
        ("add-field id=6-id | sort id | limit 2", [1, 2, 3]),
        ("add-field id=id+1 | branch 'as-int v | go' --max-rejects 1", [2]),
        ("clip v | apply 'as-int v' --when 'v != \"9\"' --max-rejects 1", [2]),
        ("branch 'as-int v | go' --max-rejects 1", [2]),
        ("add-field -j 2 'n=int(v)' --max-rejects 1", [2]),
        ("exchange --isolate 'range {v} | go' --max-rejects 1", [2]),
        ("exchange 'range 2' | add-field 'n=1 / (i - 1)' --max-rejects all", []),
        ("check --type v=int --max-rejects 1", [2]),
        ("filter 'id > 3'", []),
        ("limit 2", [3, 4, 5]),
        ("sort id:desc | limit 2", [1, 2, 3]),
    ],
)
def test_only_rows_that_arrived_are_recorded(below, again):
    result = run(f"unseen id | {below}")
    assert result.status == 0, result.stderr
    assert ids("unseen id") == again


@pytest.mark.parametrize(
    "below",
    [
        "clip v | sort v | as-int v --max-rejects 1",
        "set-field id=1 | sort v | as-int v --max-rejects 1",
        "apply -j 2 'as-int v' --max-rejects 1",
        "exchange 'range 3' --keep id | limit 2",
    ],
)
def test_rows_that_cannot_be_followed_stop_the_run(below):
    result = run(f"unseen id | {below} | save o.csv")
    assert (result.status, os.listdir()) == (1, [])
    assert "cannot tell which of its rows" in result.stderr


@pytest.mark.parametrize("seed", range(3))
def test_faults_are_followed_through_many_batches(seed):
    chance = random.Random(seed)
    data = [(n, chance.choice(["1", "2", "x"] + ["3"] * 20)) for n in range(40_000)]
    Path("in.csv").write_text("id,v\n" + "".join(f"{n},{v}\n" for n, v in data))
    ids("csv in.csv | unseen id | filter 'id % 3' | clip v | as-int v --max-rejects all | go")
    assert ids("csv in.csv | unseen id") == [n for n, v in data if n % 3 and v == "x"]


def test_keys_of_any_shape_survive_the_file():
    values = [1, 1.5, "007", True, "a\nb", "数", [1, [2]], {"x": None}]
    data = [{"id": n, "a": value, "b": None} for n, value in enumerate(values)]
    for text in ("unseen a", "unseen a,b"):
        assert (len(ids(text, stdin=data * 2)), ids(text, stdin=data)) == (16, [])
    Path("s.json").write_text('{"version": 1, "seen": {"id": [1, "2", 3.0]}}')
    assert ids("unseen id") == [4, 5]


def test_a_blank_key_is_a_fault():
    result = run("unseen id", stdin=[{"id": 1}, {"id": ""}])
    assert result.status == 1 and "id is blank" in result.stderr


def test_two_steps_need_names_of_their_own():
    assert "--as" in run("unseen id | unseen id").stderr
    assert ids("unseen id --as a | filter 'id < 3' | unseen id --as b") == [1, 2]
    assert ids("unseen id --as b") == [3, 4, 5]
    assert sorted(state()["seen"]) == ["a", "b"]


def test_no_secret_is_written():
    data = [{"id": "https://me:hunter2@files.invalid/a"}, {"id": "https://files.invalid/b?sig=hunter2"}]
    assert (len(ids("unseen id", stdin=data)), ids("unseen id", stdin=data)) == (2, [])
    refused = run("remember 'url=last(id)'", stdin=data)
    assert refused.status == 1 and "hunter2" not in refused.stderr + Path("s.json").read_text()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"version": 2, "other": []}', "version 2"),
        ('{"version": 1, "values": {', "no state file"),
        ('{"version": 1, "vaules": {}}', "vaules"),
        ('{"version": 1, "seen": {"id": 1}}', "no array"),
        ('{"id": 1}\n', "no state file"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(text, said):
    Path("s.json").write_text(text)
    result = run("unseen id")
    assert (result.status, result.stdout, Path("s.json").read_text()) == (1, "", text)
    assert said in result.stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["unseen", "id"], "run --state"),
        (["remember", "n=count()"], "run --state"),
        (["run", "unseen id"], "run --state"),
        (["run", "--initial", "a=1", "go"], "--state"),
        (["run", "--state", "s.json", "exchange --isolate 'range 1 | unseen i'"], "run itself"),
        (["run", "--state", "s.json", "branch 'unseen id | go'"], "run --state"),
        (["run", "--state", "s.json", WATERMARK], "--initial"),
        (["run", "--state", "s.json", "remember 'a b=count()'"], "cannot name"),
        (["run", "--state", "s.json", "remember 'a=max(di)'"], "di"),
        (["run", "--state", "s.json", "unseen di"], "di"),
    ],
)
def test_usage_errors(words, said):
    result = gratum(*words, stdin=ROWS)
    assert (result.status, os.listdir()) == (2, []) and said in result.stderr


def test_a_second_run_on_the_same_state_exits_at_once():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([GRATUM, "run", "--state", "s.json", "unseen id"], **pipes) as first:
        print('{"id":1}', file=first.stdin, flush=True)
        assert first.stdout.readline() == '{"id":1}\n'
        second = run("unseen id")
    assert (first.returncode, second.status, second.stdout) == (0, 1, "")
    assert "another run is using" in second.stderr
    assert ids("unseen id") == [2, 3, 4, 5]


@pytest.mark.parametrize("steps", ["unseen id", WATERMARK])
def test_a_crash_repeats_work_but_never_skips_it(steps):
    data = []
    Path("out").mkdir()

    def more_rows():
        data.extend({"id": len(data) + 1} for _ in range(2000))
        Path("in.jsonl").write_text(jsonl(data))

    def arrived():
        return {row["id"] for path in Path("out").glob("[!.]*") for row in saved(path)}

    def commits():
        return {(path, path.stat().st_ino) for path in [*Path("out").glob("[!.]*"), *Path().glob("s.json")]}

    def state_is_not_ahead():
        kept = state() if os.path.exists("s.json") else {"values": {}, "seen": {}}
        assert {
            *map(int, kept["seen"].get("id", [])),
            *range(1, kept["values"].get("last", 0) + 1),
        } <= arrived()

    script = f'exec gratum run --state s.json --initial last=0 "jsonl in.jsonl | {steps} | save out/$$.jsonl"'
    kills = kill_and_rerun(script, 1, commits, kills=12, before=more_rows, after_kill=state_is_not_ahead)
    assert kills and arrived() == {row["id"] for row in data}


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a pipe tell")
def test_the_state_is_not_written_while_a_later_process_may_fail():
    job = "gratum run --state s.json 'range 3 | unseen i'"
    result = shell(f"{job} | gratum save o.csv")
    assert (result.status, os.listdir()) == (1, []) and "into the pipeline of run" in result.stderr
    assert shell(f"{job} | gratum clip i | gratum run 'load d.db t'").status == 1
    assert [shell(f"{job} | gratum count").rows for _ in range(2)] == [[{"count": 3}], [{"count": 0}]]


def test_a_pattern_must_match_the_same_fields_in_every_run():
    assert ids("unseen '*' | as-int v --max-rejects 1") == [1, 3, 4, 5]
    assert ids("clip v,id | unseen '*'") == [2]
    assert ids("unseen '*'", stdin=[]) == []
    result = run("set-field w=1 | unseen '*'")
    assert result.status == 1 and "--as '*=id,v'" in result.stderr
    assert ids("set-field w=1 | unseen id,v --as '*=id,v'") == []


def test_a_real_name_with_brackets_is_no_pattern():
    assert [len(run("unseen 'no [1]'", stdin=[{"no [1]": 1}]).rows) for _ in range(2)] == [1, 0]
