"""What a failure must not cost, and what the accounts must say about it."""

import os
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from support import GRATUM, gratum, need, rows, saved, shell

OLD = '{"id":"41"}\n{"id":"x"}\n'


@pytest.mark.parametrize(
    "script",
    [
        "gratum run 'jsonl q.jsonl | as-int id | clip di | save good.csv' --rejects q.jsonl",
        "gratum run 'jsonl ./q.jsonl | as-int id --rejects q.jsonl | sort id | clip di | save good.csv'",
        "gratum run 'as-int id --rejects q.jsonl | sort id | clip di | save good.csv' < q.jsonl",
        "gratum run 'jsonl q.jsonl | limit 1 | concat missing | save q.jsonl --keep-partial'",
        "gratum run 'jsonl q.jsonl | as-int id | save q.jsonl' --keep-partial",
    ],
)
def test_a_failed_run_leaves_its_input_alone(script):
    Path("q.jsonl").write_text(OLD)
    assert shell(script).status != 0
    assert (os.listdir(), Path("q.jsonl").read_text()) == (["q.jsonl"], OLD)


def test_a_sound_replay_replaces_its_input():
    Path("q.jsonl").write_text(OLD)
    assert shell("gratum run 'jsonl q.jsonl | as-int id | save good.jsonl' --rejects q.jsonl").status == 0
    assert sorted(os.listdir()) == ["good.jsonl", "q.jsonl"]
    assert [row["id"] for row in saved("good.jsonl") + saved("q.jsonl")] == [41, "x"]


@pytest.mark.parametrize(
    "steps",
    ["as-int id --rejects q.jsonl | gratum clip di", "as-int id | gratum save q.jsonl --keep-partial"],
)
def test_a_shell_pipe_keeps_the_rows_that_it_replaces(steps):
    Path("q.jsonl").write_text(OLD)
    assert "q.jsonl~" in shell(f"gratum jsonl q.jsonl | gratum {steps}").stderr
    assert Path("q.jsonl~").read_text() == OLD
    assert len(saved("q.jsonl")) == 1


@pytest.mark.parametrize("text", ["csv missing | go", "range 2 | clip di | go"])
def test_a_step_that_breaks_with_no_rejections_leaves_the_earlier_ones(text):
    Path("q.jsonl").write_text(OLD)
    assert gratum("run", text, "--rejects", "q.jsonl").status != 0
    assert Path("q.jsonl").read_text() == OLD


def test_a_failed_replay_leaves_its_table_alone():
    gratum("load", "r.db", "rej", stdin=OLD)
    text = """sql r.db 'SELECT id FROM rej' | as-int id --on-reject 'clip id | load r.db rej --mode replace' | sort id"""
    assert gratum("run", f"{text} | clip di | go").status == 2
    assert rows("sql", "r.db", "SELECT id FROM rej") == [{"id": "41"}, {"id": "x"}]
    assert gratum("run", f"{text} | go").status == 0
    assert rows("sql", "r.db", "SELECT id FROM rej") == [{"id": "x"}]


@pytest.mark.parametrize(
    "words",
    [
        ["as-int i | branch 'to jsonl' | save k.jsonl", "--keep-partial", "--rejects", "bad.jsonl"],
        ["as-int i --rejects bad.jsonl | branch 'to jsonl' | save k.jsonl --keep-partial"],
    ],
)
def test_what_is_kept_on_a_signal_includes_the_rejects(words):
    with subprocess.Popen([GRATUM, "run", *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as step:
        for lines in (b'{"i":"x"}\n{"i":1}\n', b'{"i":2}\n'):
            step.stdin.write(lines)
            step.stdin.flush()
            step.stdout.readline()
        step.send_signal(signal.SIGTERM)
        assert step.wait(60) == 143
    assert saved("k.jsonl")[0] == {"i": 1}
    assert [row["i"] for row in saved("bad.jsonl")] == ["x"]


@pytest.mark.parametrize(
    ("bad", "good", "options", "status"),
    [(21, 20, [], 1), (21, 21, [], 0), (20, 0, [], 0), (21, 0, ["--max-rejects", "21"], 0)],
)
@pytest.mark.parametrize("words", [["as-int", "v"], ["run", "as-int v | clip v"], ["apply", "as-int v"]])
def test_keeping_does_not_excuse_a_step_that_is_mostly_faulty(words, bad, good, options, status):
    result = gratum(*words, "--rejects", "r.jsonl", *options, stdin=[{"v": "x"}] * bad + [{"v": 1}] * good)
    assert (result.status, len(saved("r.jsonl"))) == (status, bad)
    assert result.stderr.count("most of them") == status


@pytest.mark.parametrize(("source", "text"), [("jsonl", "{}\nbad\n"), ("csv", "a,b\n1,2,3\n")])
def test_a_line_that_is_no_row_tells_its_place(source, text):
    for name in "ab":
        Path(name).write_text(text)
    gratum(source, "a", "b", "--source-field", "src", "--line-field", "at", "--rejects", "r.jsonl")
    assert [(row["src"], row["at"]) for row in saved("r.jsonl")] == [("a", 2), ("b", 2)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("range 2 | save o", [(2, "ok"), (2, "ok")]),
        ("range 2 | add-field w=1/(i-1) | save o", [(2, "ok"), (1, "faulty"), (0, "faulty")]),
        ("range 2 | concat missing | save o", [(2, "ok"), (2, "broken"), (0, "broken")]),
        ("range 2 | load c.db c", [(2, "ok"), (0, "broken")]),
        ("range 2 | load c.db other", [(2, "ok"), (2, "ok")]),
        ("range 2 | save o --by i", [(2, "ok"), (2, "ok")]),
        ("range 2 | save /dev/null", [(2, "ok"), (2, "ok")]),
        ("range 2 | flter", [(0, "broken")]),
    ],
)
def test_stats_tell_what_was_loaded_and_how_each_step_ended(text, lines):
    sqlite3.connect("c.db").execute("CREATE TABLE c (i INTEGER CHECK (i > 1))")
    gratum("run", text, "--stats", "s.jsonl")
    assert [(row["loaded"], row["status"]) for row in saved("s.jsonl")] == lines
    assert time.strptime(saved("s.jsonl")[0]["time"], "%Y-%m-%dT%H:%M:%SZ")


def test_a_repeated_option_adds_up_or_is_refused():
    data = [{"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 1, "b": 2}]
    assert rows("limit", 1, "--by", "a", "--by", "b", stdin=data) == data
    assert rows("range", 1, "--name", "n", "--name", "n", "-q", "-q") == [{"i": 1}]
    result = gratum("csv", "-d", ",", "--delimiter", ";", stdin="a\n")
    assert result.status == 2 and "--delimiter/-d is given more than once" in result.stderr


@pytest.mark.parametrize("reader", ["lines in", "lines < in"])
@pytest.mark.parametrize(
    ("change", "status"),
    [
        (": > in", 1),
        ("seq 2 900002 > in", 1),
        ("printf 9 | dd of=in bs=1 seek=4000000 conv=notrunc", 1),
        ("echo 0 >> in", 0),
        ("echo 0 > new; mv new in", 0),
    ],
)
def test_a_file_may_only_grow_while_it_is_read(reader, change, status):
    result = shell(f"seq 900000 > in; gratum {reader} | (read -r; {change}; gratum save out)")
    assert (result.status, Path("out").exists()) == (status, not status)


def test_a_failure_crosses_the_sockets_of_ksh():
    need(shutil.which("ksh93"), "ksh93")
    assert shell("ksh93 -c 'gratum range 2 | gratum concat missing | gratum save out'").status == 1
    assert shell("ksh93 -c 'gratum range 2 | gratum save good'").status == 0
    assert os.listdir() == ["good"]


def test_a_writer_that_ends_does_not_answer_for_another():
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as pipe:
        writers = []
        for _ in range(2):
            writers.append(step := subprocess.Popen([GRATUM, "jsonl"], stdin=subprocess.PIPE, stdout=writing))
            step.stdin.write(b"{}\n")
            step.stdin.flush()
            pipe.readline()
        os.close(writing)
        writers[0].communicate()
        writers[1].kill()
        writers[1].communicate()
        assert subprocess.run([GRATUM, "count"], stdin=pipe).returncode == 1


def test_only_a_step_that_prints_rows_prints_an_ending():
    env = {"GRATUM_ENDING": "inline"}
    assert shell("gratum csv missing | gratum save out", env=env).stdout == ""
    assert shell("gratum csv missing | gratum to jsonl | gratum save out", env=env).status == 1
