"""Real processes: pipes, signals and kill -9."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import GRATUM, saved, shell

FAULTY = """printf '{"v":1}\\n{"v":0}\\n' | gratum add-field w=1/v"""
CHANNELS = pytest.mark.parametrize("env", [{}, {"GRATUM_ENDING": "inline"}], ids=["bits", "inline"])


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def partial_file_has_rows():
    return any(path.stat().st_size for path in Path().glob(".*"))


@CHANNELS
def test_after_a_faulty_step_rows_go_on_but_nothing_commits(env):
    counted = shell(f"{FAULTY} | gratum clip v | gratum count", env=env)
    assert (counted.status, counted.rows) == (1, [{"count": 1}])
    assert shell(f"{FAULTY} | gratum save out", env=env).status == 1
    assert os.listdir() == []


@CHANNELS
@pytest.mark.parametrize("head", ["gratum jsonl missing", "gratum flter x", "gratum range --wrong"])
def test_after_a_broken_step_there_are_no_totals(head, env):
    result = shell(f"{head} | gratum clip v | gratum count", env=env)
    assert (result.status, result.rows) == (1, [])
    assert len(result.stderr.splitlines()) == 3


def test_every_input_that_is_a_pipe_is_checked():
    assert shell("gratum range 1 | gratum concat <(gratum jsonl missing) | gratum save out").status == 1
    assert shell("{ gratum jsonl missing; gratum range 1; } | gratum save out").status == 1
    assert os.listdir() == []
    assert shell("{ gratum range 1; gratum range 1; } | gratum count").rows == [{"count": 2}]


def test_a_named_fifo_keeps_its_mode():
    result = shell("mkfifo -m 600 f; gratum jsonl missing > f & gratum count < f; stat -c %a f")
    assert result.stdout.split()[-1] == "600"


def test_limit_passes_on_the_ending_known_so_far():
    assert shell("gratum range | gratum add-field 'w=1/(i-1)' | gratum limit 1 | gratum save out").status == 1
    assert shell("set -o pipefail; gratum range | gratum limit 1 | gratum save out").status == 0
    assert saved("out") == [{"i": 1}]


def test_kill_9_upstream_commits_nothing():
    source = subprocess.Popen([GRATUM, "range"], stdout=subprocess.PIPE)
    sink = subprocess.Popen([GRATUM, "save", "out"], stdin=source.stdout, stderr=subprocess.DEVNULL)
    source.stdout.close()
    wait_for(partial_file_has_rows)
    source.kill()
    source.wait()
    assert sink.wait() == 1
    assert os.listdir() == []


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("keep", ["", "--keep-partial"])
def test_a_signal_prints_the_summary_and_commits_nothing(number, status, keep):
    text = f"range | filter 'i % 9' --rejects r | branch 'save b' | save out {keep}"
    step = subprocess.Popen(
        [GRATUM, "run", text],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    wait_for(lambda: any(path.stat().st_size for path in Path().glob(".out*")))
    step.send_signal(number)
    try:
        assert b"==> save out" in step.communicate(timeout=30)[1]
    finally:
        step.kill()
    assert step.returncode == status
    assert sorted(os.listdir()) == (["out", "r"] if keep else [])
    assert not keep or saved("out")[0] == {"i": 1}


def test_keep_partial_commits_after_a_failure():
    result = shell("gratum range 2 | gratum concat missing | gratum save out --keep-partial")
    assert (result.status, saved("out")) == (1, [{"i": 1}, {"i": 2}])


@pytest.mark.parametrize(
    "words", [["filter", "a"], ["add-field", "-j", "2", "a=a"], ["run", "apply 'clip a' | branch go"]]
)
def test_a_live_stream_is_not_held_back(words):
    with subprocess.Popen([GRATUM, *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as step:
        for line in (b'{"a":1}\n', b'{"a":2}\n'):
            step.stdin.write(line)
            assert step.stdout.readline() == line


def test_summaries_come_in_pipeline_order():
    lines = shell("gratum range 9 | gratum filter 'i > 2' | gratum clip i | gratum go").stderr.splitlines()
    assert [line.split()[1] for line in lines] == ["range", "filter", "clip", "go"]


def test_a_terminal_is_no_input():
    _, terminal = pty.openpty()
    result = subprocess.run([GRATUM, "count"], stdin=terminal, capture_output=True)
    assert result.returncode == 2 and b"needs input" in result.stderr


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    with subprocess.Popen([GRATUM, "run", "range | go"], stderr=terminal) as step:
        shown = os.read(screen, 200)
        step.terminate()
    assert b"range: " in shown and b" rows" in shown


def test_a_full_stdout_is_a_failure():
    result = shell("gratum range 3 > /dev/full")
    assert result.status == 1 and "No space left" in result.stderr


@pytest.mark.parametrize("step", ["exchange -j 2 'range 1 | {} | save out{{i}}'", "branch '{} | save out'"])
def test_a_signal_does_not_wait_for_busy_threads(step):
    Path("slow.py").write_text("import time\ndef step(row):\n open('busy', 'w').close()\n time.sleep(600)")
    process = subprocess.Popen(
        [GRATUM, "run", "range | " + step.format("add-step -f slow.py")], stdout=subprocess.DEVNULL
    )
    wait_for(Path("busy").exists)
    process.terminate()
    assert process.wait(timeout=60) == 143
    assert sorted(os.listdir()) == ["busy", "slow.py"]


def test_bits_go_only_on_the_pipe_even_after_its_reader_has_gone():
    Path("sitecustomize.py").write_text("import os\nos.devnull = 'null'")
    Path("null").touch(0o600)
    assert shell("gratum range -q | head -1", env={"PYTHONPATH": "."}).rows == [{"i": 1}]
    assert Path("null").stat().st_mode & 0o777 == 0o600


def test_an_unbuffered_stdout_that_takes_only_a_part_is_a_failure():
    result = shell("trap '' XFSZ; ulimit -f 1; gratum range -q 1000 > out", env={"PYTHONUNBUFFERED": "1"})
    assert result.status == 1 and "too large" in result.stderr
