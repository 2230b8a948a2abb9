"""check does not pass what it did not check."""

import json
from pathlib import Path

import pytest
from support import gratum, shell


def test_rules_files_add_up():
    Path("a.toml").write_text('unique = ["id"]')
    Path("b.toml").write_text('required = ["v"]')
    data = [{"id": 1, "v": 1}, {"id": 1, "v": 2}, {"id": 2, "v": None}]
    result = gratum("check", "-f", "a.toml", "-f", "b.toml", "-f", "a.toml", stdin=data)
    assert (result.status, result.rows, result.stderr.count("FAIL")) == (1, data[:1], 2)


def test_an_empty_rules_file():
    Path("a.toml").write_text("\n")
    result = gratum("check", "-f", "a.toml", stdin=[{"id": 1}])
    assert result.status == 2 and "a.toml is empty" in result.stderr


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"colums": ["id"]}, "no keyword that tests"),
        ({"title": "Rows", "columns": [{"name": "id", "type": "integer"}]}, "no keyword that tests"),
        ({}, "no keyword that tests"),
        (True, "no keyword that tests"),
        ({"type": "object", "requird": ["id"]}, "Write required"),
        ({"allOf": [{"properties": {"id": {"minLenght": 1}}}]}, "Write minLength"),
    ],
)
def test_a_schema_that_tests_nothing(schema, message):
    Path("s.json").write_text(json.dumps(schema))
    result = gratum("check", "--schema", "s.json", stdin=[{"id": 1}])
    assert result.status == 2 and message in result.stderr


def test_a_schema_may_have_keywords_of_its_own_and_any_field_names():
    schema = {"x-required": "ops", "example": {"requird": 1}, "properties": {"requird": {"enumNames": []}}}
    Path("s.json").write_text(json.dumps(schema))
    assert gratum("check", "--schema", "s.json", stdin=[{"id": 1}]).status == 0


@pytest.mark.parametrize("text", ["check a.csv", "check --from 'csv a.csv'", "csv a.csv | check"])
def test_a_misspelt_field_in_a_file_with_only_a_header(text):
    Path("a.csv").write_text("id,amount\n")
    result = gratum("run", f"{text} --required amont")
    assert result.status == 2 and 'Did you mean "amount"' in result.stderr
    assert gratum("run", f"{text} --required amount").status == 0
    assert gratum("run", f"{text} --required amont --missing-ok").status == 0


@pytest.mark.parametrize(("text", "status"), [("ref\n1\n1\n", 2), ("ref\n", 2), ("", 1)])
def test_each_file_needs_the_field(text, status):
    Path("a.csv").write_text("id\n1\n")
    Path("b.csv").write_text(text)
    result = gratum("check", "a.csv", "b.csv", "--unique", "id")
    assert result.status == status and "b.csv" in result.stderr


def test_a_repeated_header_name():
    Path("a.csv").write_text("id,id\n1,2\n")
    assert gratum("check", "a.csv", "--unique", "id").status == 1


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("gratum check --unique id < /dev/null", 2),
        ("gratum run 'check --unique id | count' < /dev/null", 2),
        ("gratum run 'range 1 | filter i>1 | check --unique i' < /dev/null", 0),
        ("true | gratum check --unique id", 0),
    ],
)
def test_stdin_on_the_null_device_is_no_input(script, status):
    assert shell(script).status == status


@pytest.mark.parametrize(
    "words",
    [["check", "--schema", "s.json"], ["diff", "old.jsonl", "-k", "id"], ["flatten-window", "id", "rows"]],
)
def test_a_repeated_key_hides_no_value(words):
    Path("s.json").write_text('{"properties": {"v": {"type": "integer"}}}')
    Path("old.jsonl").write_text('{"id":1,"v":2}\n')
    result = gratum(*words, stdin='{"id":1,"v":"x","v":2}\n')
    assert result.status == 1 and 'the key "v" twice' in result.stderr
