import json
import os
import re
import sqlite3
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import gratum, saved, shell

from gratum_cli.quality.suite import Suite


@pytest.fixture(autouse=True)
def shop():
    Path("data").mkdir()
    Path("data/customers.csv").write_text("id,name,email\n1,Ana,a@x\n2,Bo,\n3,Cy,c@x\n4,Di,d@x\n")
    Path("data/orders.csv").write_text("id,customer_id,amount\n1,1,5\n2,9,7.50\n2,2,1\n")


def check(suite, *words, file="suite.toml", **more):
    Path(file).write_text(suite)
    return gratum("check", "-f", file, "--report", "r.jsonl", *words, **more)


def statuses():
    return {(row["dataset"], row["rule"]): row["status"] for row in saved("r.jsonl")}


def failed():
    return [key for key, status in statuses().items() if status == "fail"]


BOTH = """
[[dataset]]
path = "data/orders.csv"
unique = ["id"]
references = {customer_id = "data/customers.csv:id"}
[[dataset]]
name = "people"
from = "csv data/customers.csv | trim"
required = ["name"]
"""


def test_it_goes_on_after_a_failure_and_a_missing_file():
    result = check('[[dataset]]\npath = "gone.csv"\nrequired = ["a"]\n' + BOTH, "--junit", "j.xml")
    assert (result.status, result.stdout) == (1, "")
    assert "2 of 3 data sets failed" in result.stderr and "PASS  people: 4 rows" in result.stderr
    assert failed() == [
        ("gone.csv", "complete input"),
        ("data/orders.csv", "unique id"),
        ("data/orders.csv", "references customer_id=data/customers.csv:id"),
    ]
    assert statuses()["gone.csv", "required a"] == "skip"
    suites = ElementTree.parse("j.xml").getroot()
    assert [suite.get("name") for suite in suites] == ["gone.csv", "data/orders.csv", "people"]
    assert (suites.get("failures"), suites.get("errors")) == ("2", "1")


def test_it_runs_in_a_pipeline_and_stops_the_next():
    Path("suite.toml").write_text(BOTH)
    result = gratum("run", "check -f suite.toml\nrange 3 | save out.csv")
    assert result.status == 1 and not Path("out.csv").exists()


def test_paths_start_from_the_suite_also_in_pipelines():
    with sqlite3.connect("data/shop.db") as db:
        db.executescript("create table c(id); insert into c values (1), (2), (9)")
    suite = """
    [[dataset]]
    from = "csv orders.csv | concat customers.csv"
    [[dataset]]
    path = "ord*.csv"
    [dataset.references]
    customer_id = "sql sqlite:///shop.db 'SELECT id FROM c':id"
    id = "known:id"
    [[dataset]]
    name = "known"
    from = "sql shop.db 'SELECT id FROM c'"
    """
    result = check(suite, file="data/suite.toml")
    assert result.status == 0, result.stderr


def test_a_glob_is_one_data_set_and_an_empty_file_shows():
    Path("data/orders2.csv").write_text("id,customer_id,amount\n1,1,5\n")
    suite = '[[dataset]]\npath = "data/orders*.csv"\nunique = ["id"]\n'
    assert "unique id: broken by 2 rows" in check(suite).stderr
    Path("data/orders3.csv").touch()
    assert "orders3.csv is empty" in check(suite).stderr
    assert "no file matches" in check(suite.replace("orders", "none")).stderr


def test_rules_at_the_top_are_for_all_and_a_file_picks_its_data_set():
    suite = 'unique = ["id"]\n[[dataset]]\npath = "data/orders.csv"\n[[dataset]]\npath = "data/c*.csv"\n'
    assert (check(suite).status, failed()) == (1, [("data/orders.csv", "unique id")])
    assert check(suite, "./data/customers.csv").status == 0
    assert check(suite, "other.csv").status == 2


def test_a_referenced_file_is_read_once(web):
    web.routes["/c.csv"] = "id,n\n1,1\n2,2\n9,9\n"
    one = '[[dataset]]\nname = "{0}"\npath = "data/orders.csv"\nreferences = {{customer_id = "{1}/c.csv:{0}"}}\n'
    assert check(one.format("id", web.url) + one.format("n", web.url)).status == 0
    assert len(web.requests) == 1


def test_keys_that_cannot_be_read_fail_only_their_rule():
    check(BOTH.replace("data/customers.csv:id", "gone.csv:id"))
    assert failed() == [
        ("data/orders.csv", "unique id"),
        ("data/orders.csv", "references customer_id=gone.csv:id"),
    ]


def test_max_rejects_is_for_each_data_set_and_rejects_are_kept():
    assert check(BOTH, "--max-rejects", "2", "--rejects", "bad.jsonl").status == 0
    assert [row["customer_id"] for row in saved("bad.jsonl")] == [9, 2]
    assert check(BOTH, "--max-rejects", "50%").status == 1


def test_workers_give_the_same_report(monkeypatch):
    suite = (
        BOTH
        + '[[dataset]]\npath = "data/customers.csv"\nassert = ["sum(id) / 4 > 3"]\nrequired = ["email"]\n'
        + '[[dataset]]\nname = "again"\npath = "data/orders.csv"\nreferences = {id = "people:id"}\n'
    )
    words = ("--rejects", "bad.jsonl")
    alone = check(suite, *words).status, saved("r.jsonl"), len(saved("bad.jsonl"))
    monkeypatch.setattr("gratum_cli.quality.suite.WORKERS_FROM_BYTES", 1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    shares, real = [], Suite._shares
    monkeypatch.setattr(Suite, "_shares", lambda *given: shares.extend(real(*given)) or shares)
    assert (check(suite, *words).status, saved("r.jsonl"), len(saved("bad.jsonl"))) == alone
    assert type(shares[0][0]).__name__ == "Spread"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[dataset]]\nunique = ["id"]', "line 3, in dataset: give either path"),
        ('[[dataset]]\npath = "a.csv"\nuniqe = ["id"]', 'line 5: "uniqe" is no rule. Did you mean unique?'),
        ('[[dataset]]\npath = "a.csv"\n[type]\nid = "int"', "write [dataset.type]"),
        ('[[dataset]]\npath = "a.csv"\n[dataset.type]\nid = "whole"', "line 6, in type.id:"),
        ('[[dataset]]\npath = "a.csv"\nassert = ["amount > 0"]', "line 5, in assert:"),
        ('[[dataset]]\nfrom = "cvs a.csv"', "line 4, in from: there is no command cvs"),
        ('[[dataset]]\npath = "absent.csv"', "Give this one its own name"),
        ("[[dataset]]\npath = 3", 'write it as path = "TEXT"'),
        ('references = {"a,b" = "x.csv:a"}', "as many fields on both sides"),
        ('[dataset.tolerate]\nrequired = ["a"]', '[tolerate."5%"]'),
        ("[dataset.tolerate.5]\nmin-rows = 1", "move it out of [tolerate]"),
        ('[dataset.warn]\nrequird = ["a"]', "Did you mean required?"),
    ],
)
def test_a_bad_suite_is_refused_before_any_data_is_read(text, message):
    result = check(f'[[dataset]]\npath = "absent.csv"\n{text}\n')
    assert result.status == 2 and message in result.stderr
    assert not Path("r.jsonl").exists()


def test_a_warning_fails_nothing_and_drops_no_row():
    rules = '[warn]\nrequired = ["email"]\nmin-rows = 9\nassert = ["count() > 9"]\ncolumns = ["id"]\n'
    result = check(rules, "data/customers.csv")
    assert (result.status, len(result.rows), result.stderr.count("WARN")) == (0, 4, 4)


def test_a_tolerance_is_for_its_rule_alone():
    rules = 'unique = ["id"]\n[tolerate."25%"]\nrequired = ["email"]\n'
    result = check(rules, "data/customers.csv")
    assert (result.status, len(result.rows)) == (0, 4)
    assert check(rules.replace("25", "24.9"), "data/customers.csv", "--max-rejects", "all").status == 1
    with open("data/customers.csv", "a") as file:
        file.write("4,Di,d@x\n")
    assert (check(rules, "data/customers.csv").status, failed()) == (1, [("data/customers.csv", "unique id")])


def test_an_assertion_shows_its_values():
    words = ("check", "data/orders.csv", "--report", "r.jsonl", "--assert", "count() == 3", "--assert")
    result = gratum(*words, "sum(amount) < max(amount)")
    assert result.status == 1 and "sum(amount) is 13.50, max(amount) is 7.50" in result.stderr
    assert [row["value"] for row in saved("r.jsonl")] == [None, 3, {"sum(amount)": 13.5, "max(amount)": 7.5}]
    fresh = ("check", "--assert", "date(max(day)) >= today() - timedelta(days=2)")
    assert [gratum(*fresh, stdin=[{"day": day}]).status for day in ("2999-01-01", "2001-01-01")] == [0, 1]
    assert gratum("check", "--assert", "sum(a) > 0", stdin=[{"a": 1}, {"a": "x"}]).status == 1


def test_drift():
    suite = '[[dataset]]\npath = "data/orders.csv"\nassert = ["count() >= before(count())"]\n'
    words = ("--baseline", "b.json", "--update-baseline")
    result = check(suite, *words)
    assert result.status == 0 and "SKIP  assert" in result.stderr
    stored = {"version": 1, "datasets": {"data/orders.csv": {"count()": 3}}}
    assert json.loads(Path("b.json").read_text()) == stored
    Path("data/orders.csv").write_text("id\n1\n")
    result = check(suite, *words)
    assert result.status == 1 and "count() is 1, before(count()) is 3" in result.stderr
    assert json.loads(Path("b.json").read_text()) == stored


def test_the_baseline_waits_for_the_steps_below():
    steps = (
        "csv data/orders.csv | check --assert 'count() > before(count())' --baseline b.json --update-baseline"
    )
    assert gratum("run", steps + " | check --unique id").status == 1
    assert not Path("b.json").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"version": 2}', "Upgrade gratum"), ("", "is no baseline"), ('{"name": "app"}', "is no baseline")],
)
def test_a_baseline_that_is_not_ours_is_left_alone(text, message):
    Path("b.json").write_text(text)
    result = gratum("check", "data/orders.csv", "--baseline", "b.json", "--update-baseline")
    assert (result.status, Path("b.json").read_text()) == (2, text) and message in result.stderr


def test_a_key_of_two_fields_from_a_pipeline():
    Path("my regions.csv").write_text("c,r\nDE,N\nFR,S\n")
    rows = [{"c": "DE", "r": "N"}, {"c": "DE", "r": "S"}, {"c": "DE", "r": None}]
    for source in "my regions.csv", "csv 'my regions.csv' | trim":
        result = gratum("check", "--references", f"c,r={source}:c,r", stdin=rows)
        assert result.rows == rows[::2] and 'row 2: c,r is "DE","S"' in result.stderr


HOSTILE = "##[error]x ##vso[task.complete] <b>@all</b> `|[a](b)\n::error::y"
ALL_REPORTS = ("--junit", "j.xml", "--markdown", "s.md")


def hostile(*words):
    Path("h.jsonl").write_text(json.dumps({"v": HOSTILE}) + "\n")
    suite = '[[dataset]]\npath = "h.jsonl"\ntype = {v = "int"}\nassert = ["max(v) == 1", "min(v) != 1"]\n'
    result = check(suite, *ALL_REPORTS, *words, env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "step"})
    return result.stderr, *(Path(file).read_text() for file in ("s.md", "j.xml", "r.jsonl", "step"))


def test_data_stays_text_in_all_reports():
    Path("step").write_text("earlier\n")
    log, markdown, *others = hostile()
    assert all("@all" in text and not re.search(r"##(vso)?\[", text) for text in (log, markdown, *others))
    assert all(line.startswith("    ") for line in markdown.splitlines() if "@all" in line)
    assert not re.search(r"(?m)^\s*::error::y", log)
    assert others[-1] == "earlier\n\n" + markdown


def test_no_values_holds_in_all_reports():
    assert not any("@all" in text for text in hostile("--no-values"))


def test_the_report_in_other_formats():
    Path("suite.toml").write_text(BOTH)
    assert len(gratum("check", "-f", "suite.toml", "--report", "-").rows) == 5
    gratum("check", "-f", "suite.toml", "--report", "r.csv")
    assert Path("r.csv").read_text().startswith("dataset,rule,status,violations,value,examples\n")
    assert gratum("check", "-f", "suite.toml", "--report", "r.doc").status == 2
    assert gratum("check", "data/orders.csv", "--report", "-").status == 2


def test_describe_drafts_a_suite_with_the_foreign_keys_that_hold():
    Path("data/visits.csv").write_text("id,customer_id,order_id\n1,1,1\n2,1,2\n3,,2\n")
    result = shell("gratum describe data/*.csv --checks > suite.toml && gratum check -f suite.toml")
    assert result.status == 0, result.stderr
    assert re.findall(r"references]\n(.*)\n(.*)", Path("suite.toml").read_text()) == [
        ('customer_id = "data/customers.csv:id"', "")
    ]


def test_a_note_of_the_reader_is_no_command_to_a_runner():
    Path("n.csv").write_text("a\n" + "1\n" * 50 + "##[error]x\n")
    assert '"## [error]x"' in gratum("check", "n.csv", "--required", "a").stderr
