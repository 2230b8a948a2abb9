import os
from pathlib import Path

import pytest
from support import gratum, rows, saved

from gratum_cli.engine.words import fill, split_pipelines


def test_words_split_as_in_a_shell_but_for_backslashes():
    text = r"""gratum csv C:\a\"b c".csv|filter 'x == "|"' '' # no comment"""
    assert split_pipelines(text) == [
        [["csv", r"C:\a\b c.csv"], ["filter", 'x == "|"', "", "#", "no", "comment"]]
    ]


def test_a_file_has_comments_continuations_and_several_pipelines():
    Path("job").write_bytes(
        b"\xef\xbb\xbf# it's a job\r\nrange {n} |\r\n  save a # first\r\n\r\njsonl a\r\n# | go\r\n | count\r\n"
    )
    assert rows("run", "-f", "job", "--var", "n=3") == [{"count": 3}]


def test_pipelines_run_in_turn_until_one_fails():
    Path("job").write_text("range 1 | save a\nrange 2 | add-field x=1/(i-1) | save b\nrange 1 | save c")
    assert gratum("run", "-f", "job").status == 1
    assert sorted(os.listdir()) == ["a", "job"]


@pytest.mark.parametrize(
    "text",
    ["", "| count", "range 1 |", "range 1 || count", "filter 'x", "range 1 | range 1", "go | count", "range {n}", "range 1 | branch count",
     "range 1 | exchange 'count'", "range 1 | exchange 'range {i} | filter \"1 +\"'", "range 1 | exchange 'range {i} --wrong'"],
)  # fmt: skip
def test_the_whole_text_is_checked_before_any_row_moves(text):
    result = gratum("run", f"range 1 | save first\n{text}" if text.strip("| count") else text)
    assert (result.status, os.listdir()) == (2, [])


@pytest.mark.parametrize("name", ["-", "--help", "*", "a | save x", "{other}", "it's"])
def test_a_value_stays_one_file_name(name):
    Path(name).write_text('{"a":1}\n')
    Path("decoy").write_text('{"a":2}\n')
    assert rows("run", "jsonl {f}", "--var", f"f={name}") == [{"a": 1}]
    assert rows("exchange", "jsonl {f}", stdin=[{"f": name}]) == [{"a": 1}]


def test_a_value_is_literal_inside_a_glob():
    for name in ("[a]1", "a1"):
        Path(name).write_text(f'{{"f":"{name}"}}\n')
    assert rows("run", "jsonl {f}*", "--var", "f=[a]") == [{"f": "[a]1"}]


def test_code_and_json_are_not_filled_in():
    made = rows(
        "run",
        """from '{"a":"{x}"}' | add-field 'b="{x}"' c=var.x | set-field d={x}{{ 'e:={"k":{"j":1}}'""",
        "--var",
        "x=v",
    )
    assert made == [{"a": "{x}", "b": "{x}", "c": "v", "d": "v{", "e": {"k": {"j": 1}}}]


def test_values_in_a_url_are_percent_encoded():
    values = {"a": "x/y?z", "up": "..", "url": "https://h/a b"}
    assert fill("https://h/{a}/{up}?q={a}", values) == "https://h/x%2Fy%3Fz/%2E%2E?q=x%2Fy%3Fz"
    assert fill("{url}", values) == "https://h/a b"


def test_branch_copies_chosen_rows_and_finishes_after_limit():
    assert rows("run", "range 30000 | branch 'save even' --when 'i % 2 == 0' | limit 1") == [{"i": 1}]
    assert len(saved("even")) == 15_000


def test_a_limit_in_a_branch_does_not_stop_the_main_line():
    assert rows("run", "range 90000 | branch 'limit 1 | save one' | count") == [{"count": 90_000}]
    assert saved("one") == [{"i": 1}]


def test_a_fault_in_a_branch_stops_every_commit():
    assert gratum("run", "range 2 | branch 'add-field x=1/(i-1) | save a' | save b").status == 1
    assert os.listdir() == []


def test_apply_keeps_order_only_where_it_can():
    table = [{"i": n} for n in range(1, 5)]
    made = rows("apply", "filter 'i > 1' | inject '[row, row]'", "--when", "i % 2", stdin=table)
    assert [row["i"] for row in made] == [2, 3, 3, 4]
    assert rows("apply", "count", "--when", "i % 2", stdin=table) == [{"i": 2}, {"i": 4}, {"count": 2}]


def test_exchange_accounts_for_every_outer_row():
    Path("full").write_text('{"a":1}\n')
    Path("empty").write_text("")
    outer = [{"f": name} for name in ("full", "empty", "missing", "")]
    assert rows("exchange", "jsonl {f}", "--into", "r", "--rejects", "bad", stdin=outer) == [
        {"f": "full", "r": {"a": 1}}
    ]
    assert [row["rejectionCategory"] for row in saved("bad")] == [
        "IGNORE_ROW",
        "RUNTIME_ERROR",
        "MISSING_DATA",
    ]


def test_a_nested_failure_after_rows_breaks_exchange():
    assert (
        gratum("exchange", "range {i} | concat missing", "--max-rejects", "all", stdin=[{"i": 1}]).status == 1
    )


def test_exchange_with_an_unknown_name_is_a_usage_error():
    result = gratum("exchange", "range {nmber}", stdin=[{"number": 1}])
    assert result.status == 2 and '"number"' in result.stderr


@pytest.mark.parametrize("jobs", [1, 3])
def test_exchange_can_end_in_a_sink(jobs):
    outer = [{"n": 1}, {"n": 2}]
    assert rows("exchange", "range {n} | save out{n}", "-j", jobs, stdin=outer) == outer
    assert saved("out2") == [{"i": 1}, {"i": 2}]


def test_an_inner_row_hides_an_outer_one_but_not_a_variable():
    text = "range {n} | exchange 'from {} | set-field i={i} n={n} v={v}'"
    assert rows("exchange", text, "--var", "v=1", stdin=[{"n": 1, "i": 9, "v": 2}]) == [
        {"i": 1, "n": 1, "v": 1}
    ]


@pytest.mark.parametrize(
    "step",
    [
        "exchange 'jsonl secrets | remove-field pasword'",
        "exchange -j 2 'jsonl secrets | remove-field pasword'",
        "apply -j 2 'remove-field pasword'",
    ],
)
def test_a_misspelt_field_in_a_nested_pipeline_does_not_leak_past_limit(step):
    Path("secrets").write_text('{"password":1}\n')
    result = gratum("run", f"jsonl secrets | {step} | limit 1 | save out")
    assert (result.status, os.listdir()) == (2, ["secrets"])


def test_rows_of_exchange_cannot_overwrite_each_others_rejects():
    result = gratum("exchange", "range {n} | filter i --rejects bad", stdin=[{"n": 1}])
    assert result.status == 2 and "exchange itself" in result.stderr


@pytest.mark.parametrize(
    ("step", "text"),
    [("check -f", "min-rows = 1"), ("check --schema", '{"required": ["i"]}'), ("apply -f", "limit 1"),
     ("add-step -f", "def step(row): pass")],
)  # fmt: skip
def test_exchange_fills_in_the_name_of_a_file_that_a_step_is_made_from(step, text):
    Path("a.txt").write_text(text)
    outer = [{"n": "a"}, {"n": "b"}]
    assert rows("exchange", f"range 1 | {step} {{n}}.txt", "--rejects", "bad", stdin=outer) == [{"i": 1}]
    assert ["b.txt" in row["rejectionReason"] for row in saved("bad")] == [True]
    assert gratum("exchange", f"range {{n}} | {step} missing.txt").status == 1


@pytest.mark.parametrize(
    ("step", "value"),
    [
        ("save out/{n}.csv", "../prices"),
        ("save out/{n}.csv", "a/../../prices"),
        ("save out/{n}.csv", "/../prices"),
        ("save out/{n}/prices.csv", ".."),
        ("save out/.{n}/prices.csv", "."),
        ("save out/{n}.csv --by i", "../prices"),
        ("save {n}.csv", "../prices"),
        ("save {n}/prices.csv", "{tmp}"),
        ("save {folder}/{n}.csv", "../prices"),
        ("branch 'save out/{n}.csv'", "../prices"),
        ("filter i>1 --rejects out/{n}.csv", "../prices"),
        ("count --stats out/{n}.csv", "../prices"),
        ("check --min-rows 1 --junit out/{n}.csv", "../prices"),
        ("load out/{n}.db t", "../prices"),
        ("load sqlite:///out/{n}.db t", "../prices"),
        ("concat out/{n}.csv", "../prices"),
        ("save out/{x}.csv --var x={n}", "../prices"),
        ("save out/{n}.csv --var n={n}", "../prices"),
        ("branch 'save out/{y}.csv --var y={x}' --var x={n}", "../prices"),
    ],
)
def test_a_value_cannot_leave_the_folder_before_it(step, value, tmp_path, monkeypatch):
    Path("work/out").mkdir(parents=True)
    monkeypatch.chdir("work")
    olds = [Path("prices.csv"), Path("../prices.csv")]
    for old in olds:
        old.write_text("old\n1\n")
    before = set(tmp_path.rglob("*"))
    outer = [{"n": value.format(tmp=tmp_path)}]
    result = gratum("exchange", f"range 1 | {step}", "--var", "folder=out", stdin=outer)
    assert (result.status, result.stdout) == (1, "") and "leads out of the folder" in result.stderr
    assert set(tmp_path.rglob("*")) == before and {old.read_text() for old in olds} == {"old\n1\n"}


@pytest.mark.parametrize(
    ("file", "value", "made"),
    [
        ("out/{n}", "a/b", "out/a/b"),
        ("out/{n}.jsonl", "..", "out/...jsonl"),
        ("out/../{n}", "b", "b"),
        ("out/{up}/{n}", "b", "b"),
        ("{n}", "../b", "../b"),
        ("{n}.jsonl", "{here}/out/b", "out/b.jsonl"),
    ],
)
def test_what_the_pipeline_itself_says_may_lead_anywhere(file, value, made, monkeypatch):
    Path("work/out/a").mkdir(parents=True)
    monkeypatch.chdir("work")
    outer = [{"n": value.format(here=os.getcwd())}]
    rows("exchange", f"range 1 | save {file}", "--var", "up=..", stdin=outer)
    assert saved(made) == [{"i": 1}]


def test_a_value_cannot_leave_a_remote_folder(sshd, home, tmp_path):
    Path("out").mkdir()
    text = f"range 1 | save {sshd.url(tmp_path / 'out')}/{{n}}"
    assert rows("exchange", text, "--rejects", "bad", stdin=[{"n": "../a"}, {"n": "b"}]) == [{"n": "b"}]
    assert (os.listdir("out"), sorted(os.listdir())) == (["b"], ["bad", "out"])


def test_a_wrong_stats_path_commits_nothing():
    assert gratum("run", "range 3 | filter i --stats no/such | save out").status == 1
    assert os.listdir() == []


def test_workers_pass_on_a_header():
    assert gratum("run", "range 1 | filter 'i > 9' | filter i -j 2 | to csv").stdout == "i\n"
