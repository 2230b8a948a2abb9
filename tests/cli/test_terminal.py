"""Real shell pipes on a terminal: colours, the pager, and where the summaries go."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import GRATUM, gratum

linux = pytest.mark.skipif(sys.platform != "linux", reason="the steps see each other in /proc")


def raw(script, **variables):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "LINES": "10", "NO_COLOR": "", "PAGER": ""} | variables
    command = ["timeout", "60", "bash", "-c", script]
    with subprocess.Popen(
        command, stdin=terminal, stdout=terminal, stderr=terminal, env=environment
    ) as shell:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while more := os.read(screen, 2**16):
                shown += more
    os.close(screen)
    assert shell.returncode != 124, "it hung"
    return shown.decode()


def lines(script, **variables):
    """What stays on the screen, with each summary cut to its command."""
    plain = re.sub(r"\x1b\[[\d;]*\w", "", raw(script, **variables))
    shown = (line.rstrip("\r").rpartition("\r")[2] for line in plain.split("\n")[:-1])
    return [re.sub(r"(==> \S+).*", r"\1", line) for line in shown]


def test_colours_change_no_text():
    row = r'{"a\":":"x\\","n":[-1.50e+3,null,true],"o":{"null":"1:"}}'
    Path("a.jsonl").write_text(row)
    assert lines("gratum jsonl -q a.jsonl") == [row]
    tokens = re.findall(r"\x1b\[([\d;]+)m(.*?)\x1b\[0m", raw("gratum jsonl -q a.jsonl"))
    assert [text for colour, text in tokens if colour == "34;1"] == [r'"a\":"', '"n"', '"o"', '"null"']
    assert [text for colour, text in tokens if colour == "36"] == ["-1.50e+3", "true"]


def test_no_colour_where_it_is_not_wanted():
    for shown in (
        raw("gratum range 1", NO_COLOR="1"),
        raw("gratum range 1", TERM="dumb"),
        raw("gratum range 1 | cat"),
    ):
        assert '{"i":1}' in shown and "[0m" not in shown


@linux
@pytest.mark.parametrize(
    ("pipe", "rows", "steps"),
    [
        ("gratum range 2 | gratum put x=1 | gratum table", 4, "range add-field table"),
        ("gratum range | gratum put x=1 | gratum head -n 3", 3, "range add-field limit"),
        ("gratum range 3 | gratum put x=1 | (sleep 1; cat)", 3, "range add-field"),
        ("gratum range | head -n 3 | gratum put x=1 | gratum table", 5, "range add-field table"),
    ],
)
def test_summaries_follow_the_rows_in_order(pipe, rows, steps):
    assert lines(pipe)[rows:] == [f"==> {step}" for step in steps.split()]


@pytest.mark.parametrize(
    "script",
    [
        "for n in 1 2; do gratum range 1 | gratum put x=1; done | cat",
        "exec > >(cat); gratum range 1; gratum range 1 | gratum put x=1; sleep 0.5",
        'x=$(gratum range 2 | gratum put x=1); echo "$x"',
        "timeout 50 gratum range 2 | cat",
        "gratum range 2 3>&1 | gratum put x=1 -j 2 | cat",
    ],
)
def test_no_step_waits_for_one_that_waits_for_it(script):
    assert len([line for line in lines(script) if line.startswith("{")]) == 2


def test_a_parent_may_read_all_and_then_wait():
    screen, terminal = pty.openpty()
    with subprocess.Popen([GRATUM, "range", "1"], stdout=subprocess.PIPE, stderr=terminal) as step:
        assert step.stdout.read() == b'{"i":1}\n' and step.wait(60) == 0
    assert b"==> range" in os.read(screen, 999)


def test_faults_still_cross_a_pipe():
    shown = lines("echo x | gratum jsonl | gratum save out.csv; echo $?")
    assert shown[-1] == "1" and "nothing was committed" in shown[-2] and not Path("out.csv").exists()


@linux
def test_an_error_keeps_its_place():
    shown = lines("gratum range 1 | gratum clip nope | gratum table")
    assert [line.partition(":")[0] for line in shown] == [
        "==> range",
        "==> clip",
        "gratum clip",
        "gratum table",
    ]


def test_only_a_long_table_is_paged():
    assert lines("gratum range -q 2 | gratum table -q", PAGER="wc -l") == ["i", "─", "1", "2"]
    assert lines("gratum range -q 20 | gratum table -q", PAGER="wc -l") == ["22"]
    assert len(lines("gratum range -q 20 | gratum table -q | cat", PAGER="wc -l")) == 22
    assert len(lines("gratum range -q 20 | gratum table -q")) == 22


def test_a_pager_may_quit_but_not_fail():
    script = "gratum range -q 99999 | gratum table -q; echo $?"
    assert lines(script, PAGER="true") == ["0"]
    assert lines(script, PAGER="false")[-1] == "1"


def test_table_takes_files():
    Path("a.csv").write_text("id,n\n1,2\n2,3,4\n")
    result = gratum("table", "a.csv")
    assert (result.status, result.stdout.split()) == (1, ["id", "n", "──", "─", "1", "2"])
    assert "read 2  loaded 1  rejected 1" in result.stderr
