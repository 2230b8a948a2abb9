from pathlib import Path

import pytest
from support import gratum, saved

HEAD = "apiVersion: v3.1.0\nkind: DataContract\nid: c\nversion: 1.0.0\nstatus: active\n"


def check(schema, *words, head=HEAD, **more):
    Path("c.odcs.yaml").write_text(f"{head}schema:\n{schema}\n")
    return gratum("check", "-f", "c.odcs.yaml", "--report", "r.jsonl", *words, **more)


def one(column, cells, *words, **more):
    Path("t.csv").write_text("n,v\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    return check(f"- name: t\n  properties:\n  - {{name: v, {column}}}", "t.csv", *words, **more)


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("logicalType: integer, required: true", ["1", "007"], ["", "1.5", "x"]),
        ("logicalType: integer, primaryKey: true", ["1", "2"], ["01", ""]),
        ("logicalType: integer, logicalTypeOptions: {format: u8}", ["0", "255"], ["256", "-1"]),
        (
            "logicalType: number, logicalTypeOptions: {exclusiveMinimum: 0, multipleOf: 0.1}",
            ["0.3"],
            ["0", "0.35"],
        ),
        (
            "logicalType: string, logicalTypeOptions: {maxLength: 3, pattern: '[0-9]'}",
            ["a1", "12"],
            ["a", "1234"],
        ),
        ("logicalType: string, logicalTypeOptions: {format: ipv4}", ["192.0.2.1"], ["1.2.3"]),
        ("logicalType: date, logicalTypeOptions: {minimum: 2024-01-01}", ["2024-01-01"], ["2023-12-31", "x"]),
        ("logicalType: date, logicalTypeOptions: {format: dd.MM.yyyy}", ["31.01.2024"], ["2024-01-31"]),
        (
            "logicalType: timestamp, logicalTypeOptions: {timezone: true}",
            ["2024-01-01T10:00:00Z"],
            ["2024-01-01T10:00:00"],
        ),
        ("logicalType: boolean", ["true", "0"], ["maybe"]),
        ("enum: [{value: a}, {value: b}]", ["a", ""], ["c"]),
        (
            "quality: [{metric: invalidValues, arguments: {validValues: [a, 1]}, mustBe: 0}]",
            ["a", "1"],
            ["b"],
        ),
    ],
)
def test_a_property(column, good, bad):
    assert one(column, good).status == 0
    result = one(column, good + bad)
    assert (result.status, len(result.rows)) == (1, len(good))


@pytest.mark.parametrize(
    ("quality", "value", "status"),
    [
        ("metric: nullValues, mustBe: 0", 1, 1),
        ("metric: nullValues, mustBe: 1", 1, 0),
        ("metric: nullValues, mustBeLessThan: 20, unit: percent", 20, 1),
        ("metric: nullValues, mustBeLessOrEqualTo: 20, unit: percent", 20, 0),
        ("metric: nullValues, mustBe: 0, severity: warning", 1, 0),
        ("metric: missingValues, arguments: {missingValues: [null, N/A]}, mustBeLessThan: 2", 2, 1),
        ("metric: invalidValues, arguments: {pattern: '^a'}, mustBeBetween: [1, 3]", 2, 0),
        ("metric: invalidValues, arguments: {pattern: '.'}, mustBeGreaterThan: 0", 0, 1),
        ("metric: duplicateValues, mustNotBe: 1", 1, 1),
        ("rule: duplicateCount, mustBeLessThan: 2", 1, 0),
        ("metric: rowCount, mustBeBetween: [5, 9]", 5, 1),
        ("metric: rowCount, mustBeGreaterOrEqualTo: 5", 5, 0),
    ],
)
def test_a_library_metric(quality, value, status):
    result = one(f"quality: [{{{quality}}}]", ["a", "a", "", "N/A", "b"])
    assert (result.status, saved("r.jsonl")[-1]["value"]) == (status, value)


@pytest.mark.parametrize(
    "column",
    [
        "quality: [{type: sql, query: SELECT 1, mustBe: 1}]",
        "quality: [{type: custom, engine: soda, implementation: x}]",
        "quality: [{metric: entropy, mustBe: 1}]",
        "logicalType: string, logicalTypeOptions: {format: iban}",
        "relationships: [{to: 'other.yaml#/schema/a/properties/b'}]",
    ],
)
def test_what_cannot_be_checked_fails_unless_waived(column):
    result = one(column, ["a"])
    assert result.status == 1 and "cannot check" in result.stderr
    assert one(column, ["a"], "--allow-unchecked").status == 0
    assert saved("r.jsonl")[-1]["status"] == "skip"


def test_version_3_0_has_flags_and_dates_with_times():
    head = HEAD.replace("3.1.0", "3.0.2")
    assert one("logicalType: date", ["2024-01-01", "2024-01-01 10:00:00"], head=head).status == 0
    column = "logicalType: integer, logicalTypeOptions: {minimum: 1, exclusiveMinimum: true}"
    assert one(column, ["1", "2"], head=head).rows == [{"n": 1, "v": 2}]


def test_nested_properties_in_a_pipe():
    schema = """- name: t
  properties:
  - name: user
    logicalType: object
    properties:
    - {name: id, logicalType: integer, required: true}
    - {name: tags, logicalType: array, items: {logicalType: string}}"""
    good = [{"user": {"id": 1, "tags": ["a"]}}, {"user": None}]
    assert check(schema, stdin=[*good, {"user": {}}, {"user": {"id": 1, "tags": [1]}}]).rows == good


TWO = """- name: customers
  id: c
  properties: [{name: id, id: key, logicalType: integer}]
- name: orders
  physicalName: sales
  properties:
  - {name: customer, physicalName: cust, logicalType: integer, relationships: [{to: customers.id}]}
  - {name: day}
  relationships: [{from: orders.customer, to: schema/c/properties/key}]
  quality: [{metric: duplicateValues, mustBe: 0, arguments: {properties: [customer, day]}}]"""


def test_several_tables_are_a_suite():
    assert "does not tell where customers is" in check(TWO).stderr
    Path("d").mkdir()
    Path("d/customers.csv").write_text("id\n1\n")
    Path("d/sales.csv").write_text("day,cust\n1,01\n1,1\n2,2\n")
    served = HEAD + "servers: [{server: s, type: local, path: 'd/{model}.csv', format: csv}]\n"
    for result in check(TWO, "d/customers.csv", "d/sales.csv"), check(TWO, head=served):
        assert (result.status, result.stdout) == (1, "")
        assert [row["violations"] for row in saved("r.jsonl") if row["status"] == "fail"] == [1, 1, 1]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("required: sometimes", "in schema[0].properties[0].required: expected bool"),
        ("quality: [{metric: nullValues}]", "add a limit"),
        ("quality: [{metric: nullValues, mustBeBetween: 3}]", "mustBeBetween: [1, 5]"),
        ("logicalType: string, logicalTypeOptions: {pattern: '('}", "in pattern of v"),
    ],
)
def test_a_mistake_is_named(column, message):
    result = one(column, ["a"])
    assert result.status == 2 and message in result.stderr


def test_a_header_has_every_column_but_json_may_leave_blanks_out():
    schema = "- name: t\n  properties: [{name: 'id?', required: true}, {name: note, logicalType: string}]"
    assert check(schema, stdin=[{"id?": 1}]).status == 0
    assert check(schema, stdin=[{"idx": 1}]).status == 1
    Path("t.csv").write_text("id?\n1\n")
    assert 'the column "note" is missing' in check(schema, "t.csv").stderr
