from pathlib import Path

import pytest
from support import gratum, saved, shell

ROWS = [{"v": 1}, {"v": "x"}, {"v": 0}, {"v": 4}]


def test_a_rejected_row_is_the_row_as_received():
    result = gratum(
        "add-field", "a=1", "v=v * 2", "b=8 // v", "--name", "sums", "--rejects", "r.jsonl", stdin=ROWS
    )
    assert (result.status, len(result.rows)) == (0, 2)
    assert saved("r.jsonl")[0] == {
        "v": "x",
        "rejectionCategory": "SCRIPT_ERROR",
        "rejectionReason": 'v is "x", which is not a number',
        "rejectionStep": "sums",
        "rejectionRow": 2,
        "rejectionException": 'TypeError: "x" is not a number',
    }
    assert [(row["v"], row["rejectionRow"]) for row in saved("r.jsonl")] == [("x", 2), (0, 3)]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 1),
        (["--rejects", "r.jsonl"], 0),
        (["--on-reject", "go"], 0),
        (["--max-rejects", "2"], 0),
        (["--max-rejects", "1"], 1),
        (["--max-rejects", "1", "--rejects", "r.jsonl"], 1),
        (["--max-rejects", "50%"], 0),
        (["--max-rejects", "49.9%"], 1),
        (["--max-rejects", "all"], 0),
    ],
)
@pytest.mark.parametrize(
    "words", [["add-field", "w=1/v"], ["run", "add-field w=1/v"], ["apply", "add-field w=1/v"]]
)
def test_faults_fail_the_step_unless_kept_or_allowed(words, options, status):
    result = gratum(*words, *options, stdin=ROWS)
    assert (result.status, len(result.rows)) == (status, 2)


def test_the_environment_sets_options_for_a_whole_pipe():
    env = {"GRATUM_QUIET": "1", "GRATUM_STATS": "s.jsonl", "GRATUM_MAX_REJECTS": "1"}
    result = gratum("run", "add-field w=v*1 | add-field w=1/v", stdin=ROWS, env=env)
    assert (result.status, result.stderr) == (0, "")
    assert [(row["read"], row["loaded"], row["rejections"]) for row in saved("s.jsonl")] == [
        (4, 3, {"SCRIPT_ERROR": 1}),
        (3, 2, {"SCRIPT_ERROR": 1}),
    ]


def test_a_clean_run_empties_the_rejects_file():
    Path("r.jsonl").write_text("old\n")
    assert gratum("filter", "true", "--rejects", "r.jsonl", stdin=ROWS).status == 0
    assert Path("r.jsonl").read_text() == ""


def test_rejects_complete_when_the_step_breaks():
    result = gratum("add-field", "w=1/v", "--rejects", "r.jsonl", stdin=[{"v": 0}] * 60 + [{"v": 1}])
    assert (result.status, result.rows) == (1, [])
    assert "first 50 rows" in result.stderr
    assert len(saved("r.jsonl")) >= 50


def test_a_failing_reject_pipeline_fails_the_step():
    result = gratum("filter", "v == 1", "--on-reject", "add-field w=1/v | save r.jsonl", stdin=ROWS)
    assert result.status == 1
    assert not Path("r.jsonl").exists()


def test_steps_share_one_rejects_file_without_mixing_lines():
    script = (
        "gratum range 60000 | gratum filter 'i % 2' | gratum filter 'i % 3' | gratum filter 'i % 5' | wc -l"
    )
    kept = int(shell(script, env={"GRATUM_REJECTS": "r.jsonl"}).stdout)
    assert len({row["i"] for row in saved("r.jsonl")}) == 60_000 - kept == 44_000


def test_two_steps_cannot_save_to_one_path():
    result = gratum("run", "filter v --rejects r.jsonl | filter v --rejects r.jsonl", stdin=ROWS)
    assert result.status == 1
    assert "another step is writing" in result.stderr


def test_a_field_that_comes_late_is_only_warned_of():
    result = gratum("clip", "late", stdin=[{"other": "x" * 1000}] * 1500 + [{"late": 1}])
    assert (result.status, result.rows[-1]) == (0, {"late": 1})
    assert "warning" in result.stderr


@pytest.mark.parametrize(
    "runner",
    [
        "gratum jsonl in | gratum {} | gratum limit 1 | gratum save out",
        "gratum run 'jsonl in | {} | limit 1 | save out'",
    ],
)
def test_a_misspelt_field_does_not_leak_past_limit(runner):
    Path("in").write_text('{"password":"s"}\n' * 2)
    result = shell(runner.format("remove-field pasword"))
    assert result.status != 0 and "password" in result.stderr
    assert not Path("out").exists()
