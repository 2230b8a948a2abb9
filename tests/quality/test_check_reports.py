import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import EXAMPLES, gratum, shell

GITHUB = {"GITHUB_ACTIONS": "true"}


def outcomes(path="j.xml"):
    """What each test case of a JUnit file came to."""
    suite = ElementTree.parse(path).find("testsuite")
    found = {case.get("name"): case[0].tag if len(case) else "passed" for case in suite}
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        assert int(suite.get(attribute)) == list(found.values()).count(tag)
    return found


def test_junit_is_written_when_the_check_fails():
    data = '{"a":"<&\\u0001\\uffff]]>","b":1}\nnot json\n'
    result = gratum("check", "--type", "a=int", "--required", "b", "--junit", "j.xml", "-q", stdin=data)
    assert result.status == 1
    assert "FAIL  type a=int: broken by 1 row" in result.stderr
    assert outcomes() == {"readable rows": "failure", "required b": "passed", "type a=int": "failure"}


def test_allowed_violations_are_no_failures():
    words = ("check", "--required", "a", "--junit", "j.xml", "--max-rejects")
    data = [{"a": 1}, {"a": None}]
    result = gratum(*words, "50%", stdin=data, env=GITHUB)
    assert (result.status, outcomes()["required a"]) == (0, "system-out")
    assert "::warning " in result.stderr
    assert gratum(*words, "50%", "-q", stdin=data).stderr == ""
    assert (gratum(*words, "49%", stdin=data).status, outcomes()["required a"]) == (1, "failure")


@pytest.mark.parametrize(
    "script",
    [
        "gratum check open.csv --required a --junit j.xml",
        "gratum check absent.csv --required a --junit j.xml",
        "gratum csv open.csv | gratum check --required a --junit j.xml",
        "gratum jsonl bad.jsonl | gratum check --required a --junit j.xml",
        "gratum run 'jsonl bad.jsonl | check --required a --junit j.xml'",
    ],
)
def test_junit_shows_no_pass_when_the_input_broke(script):
    Path("open.csv").write_text('a\n1\n"2\n')
    Path("bad.jsonl").write_text('{"a":1}\nx\n')
    assert shell(script).status == 1
    assert outcomes() == {"readable rows": "skipped", "required a": "skipped", "complete input": "error"}


def test_the_report_shows_only_the_first_few():
    report = gratum("check", "--required", "a", stdin=[{"a": None}] * 1500).stderr
    assert report.count("a is blank") == 5
    assert "and 1,495 more" in report


def test_annotations_are_escaped():
    Path("a,b.jsonl").write_text('{"v":1}\n{"v":"50%\\n::error::x ##[error]"}\n')
    lines = gratum("check", "a,b.jsonl", "--type", "v=int", env=GITHUB).stderr.splitlines()
    assert [line for line in lines if line.lstrip().startswith("::") or "##[" in line] == [
        "::error file=a%2Cb.jsonl,line=2,title=type v=int%3A broken by 1 row"
        '::v is "50%25\\n::error::x ## [error]", which is not a whole number'
    ]
    assert "::error file" not in gratum("check", "a,b.jsonl", "--type", "v=int").stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.csv", "v,n,SECRET\n" + "SECRET,1,\n" * 60 + "SECRET,SECRET,\nSECRET\n1,2,3,SECRET\n"),
        ("x.csv", 'v,n\n1,2\n3,"SECRET\n'),
        ("x.jsonl", '{"v":"SECRET","n":{"SECRET":1}}\nSECRET\n'),
        (None, '{"v":"SECRET","n":1}\nSECRET\n'),
    ],
)
def test_no_values(name, text):
    Path(name or "unused").write_text(text)
    Path("s.json").write_text('{"properties": {"v": {"type": "integer"}}}')
    Path("r.csv").write_text("k\n1\n2,SECRET\n")
    rules = (
        "--columns v,n --unique v --type v=int --match v=^x --in v=a --schema s.json --references v=r.csv:k"
    )
    words = [*filter(None, [name]), *rules.split(), "--rule", "int(v) > 0", "--junit", "j.xml"]
    result = gratum("check", *words, "--no-values", stdin=text, env=GITHUB)
    assert result.status == 1
    assert "SECRET" not in result.stderr + Path("j.xml").read_text(encoding="utf-8")


def test_it_finishes_its_input_when_its_reader_has_gone():
    script = "gratum range 200000 | gratum check --rule 'i < 200000' --junit j.xml | head -n 1"
    assert "row 200000" in shell(script).stderr
    assert outcomes()["rule i < 200000"] == "failure"


def test_the_recipe():
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    workflow = Path("ci/workflow.yml").read_text()
    script = re.search(r"name: Check the data\s+run: (.+)", workflow)[1]
    report = re.search(r"path: (.+)", workflow)[1] + "data.xml"
    assert shell(script, env=GITHUB | {"GITHUB_STEP_SUMMARY": "summary.md"}).status == 0
    assert ElementTree.parse(report).getroot().get("failures") == "0"
    assert "| `orders` | pass | 200 |" in Path("summary.md").read_text()
    with open("orders.csv", "a") as orders:
        orders.write("201,2024-03-30,99,Oslo,paid,1,5.00,\n")
    result = shell(script, env=GITHUB)
    assert result.status == 1
    assert "::error file=orders.csv,line=202,title=references customer_id" in result.stderr
    assert ElementTree.parse(report).getroot().get("failures") == "1"


def test_a_missing_column_is_reported_once():
    Path("a.csv").write_text("a\n1\n2\n")
    result = gratum("check", "a.csv", "--columns", "a,id", "--required", "a,id", "--junit", "j.xml")
    assert result.status == 1
    assert '"id" is missing' in result.stderr and "is blank" not in result.stderr
    assert ElementTree.parse("j.xml").find("*/testcase[@name='required id']/skipped") is not None


def test_a_check_with_no_rule_says_so():
    Path("a.csv").write_text("a\n1\n")
    assert "no rule was given" in gratum("check", "a.csv").stderr
