"""Table Schemas and data packages, with frictionless itself as the judge."""

import csv
import hashlib
import json
import random
from pathlib import Path

import frictionless
import pytest
from support import gratum, saved


def write(name, rows, **dialect):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


def package(*resources):
    Path("datapackage.json").write_text(json.dumps({"resources": resources}))


def table(name="t", dialect=None, **schema):
    return {"name": name, "path": f"{name}.csv", "schema": schema, "dialect": dialect or {"delimiter": ","}}


def agreed():
    """The verdict, once it is the same for each resource and for each row."""
    theirs = frictionless.validate("datapackage.json")
    assert not theirs.errors
    Path("bad.jsonl").unlink(missing_ok=True)
    ours = gratum("check", "-f", "datapackage.json", "--report", "r.jsonl", "--rejects", "bad.jsonl")
    errors = [error for task in theirs.tasks for error in task.errors]
    story = ours.stderr, [error.message for error in errors]
    assert ours.status == (not theirs.valid), story
    failed = {row["dataset"] for row in saved("r.jsonl") if row["status"] == "fail"}
    assert failed == {task.name for task in theirs.tasks if not task.valid}, story
    if errors and all(hasattr(error, "row_number") for error in errors):
        assert {row["rejectionRow"] for row in saved("bad.jsonl")} == {e.row_number for e in errors}, story
    return theirs.valid


def limited(kind, **constraints):
    return {"type": kind, "constraints": constraints}


NUMBERS = [
    "1",
    "007",
    "7",
    "-3",
    "+4",
    " 5 ",
    "1.0",
    "1.50",
    "1.5",
    "1e3",
    ".5",
    "1,5",
    "1,000",
    "x",
    "",
    "NA",
]
DAYS = [
    "2024-02-29",
    "2023-02-29",
    "2024-3-1",
    "01/03/2024",
    "31/02/2024",
    "2024-03-01T10:00:00",
    "20240301",
    "",
]
TIMES = ["2024-03-01T10:00:00", "2024-03-01T10:00:00Z", "2024-03-01 10:00:00.5", "2024-03-01T10:00", *DAYS]
WORDS = ["a", "ab", "abc", "abcd", "A", "12", "007", "1.50", " a", "é", "'=1", "", "NA", "true"]
FIELDS = [
    ({"type": "integer"}, NUMBERS),
    ({"type": "integer"}, ["1", "2.0", "3"]),
    ({"type": "integer", "bareNumber": False}, ["$5", "5%", "x", "5.5"]),
    ({"type": "number"}, [*NUMBERS, "NaN", "INF", "-INF"]),
    ({"type": "number", "decimalChar": ",", "groupChar": "."}, ["1,5", "1.000,5", "1,2,3", "x"]),
    ({"type": "number", "groupChar": ","}, NUMBERS),
    (limited("integer", unique=True), NUMBERS),
    (limited("number", unique=True), NUMBERS),
    (limited("integer", minimum=1, maximum=5, required=True), NUMBERS),
    (limited("number", minimum=0.5, maximum="1.5"), NUMBERS),
    (limited("number", maximum=1), ["1", "1.00000000000000000001", "0.99999999999999999999"]),
    (limited("integer", enum=[1, "7"]), NUMBERS),
    (limited("string", enum=["a", "12", "1.5"]), WORDS),
    (limited("string", minLength=2, maxLength=3), WORDS),
    (limited("string", pattern="[a-c]{2}"), WORDS),
    (limited("string", unique=True, required=True), WORDS),
    ({**limited("integer", required=True), "missingValues": ["NA", "-3"]}, NUMBERS),
    ({"type": "boolean"}, ["true", "TRUE", "tRue", "0", "1", "2", "yes", ""]),
    ({"type": "boolean", "trueValues": ["yes"], "falseValues": ["no"]}, ["yes", "no", "true", "1"]),
    ({"type": "date"}, DAYS),
    ({**limited("date", minimum="01/03/2024"), "format": "%d/%m/%Y"}, [*DAYS, "29/02/2024", "1/4/2024"]),
    (limited("date", maximum="2024-02-29", unique=True), DAYS),
    ({"type": "datetime"}, TIMES),
    ({"type": "time"}, ["10:00:00", "25:00:00", "10:00", "10:00:00Z", "x"]),
    (limited("year", minimum=2000), ["2024", "1999", "24", "20245", "x"]),
    ({"type": "yearmonth"}, ["2024-03", "2024-13", "2024", "2024-03-01"]),
    ({"type": "duration"}, ["P1Y2M", "PT1.5S", "P1W", "P", "1Y", "P1S"]),
    ({"type": "string", "format": "email"}, ["ana@example.com", "ana", "a b@example.com", "@example.com"]),
    ({"type": "string", "format": "uuid"}, ["123e4567-e89b-42d3-a456-426614174000", "123", "x"]),
    ({"type": "string", "format": "uri"}, ["urn:isbn:1", "mailto:a@example.com", "no scheme", "/path"]),
    (limited("array", minLength=1), ["[1]", "[]", "{}", "x"]),
    ({"type": "object"}, ['{"a":1}', "[]", "1", "{"]),
    ({"type": "geopoint"}, ["90, 45", "190,45", "1", "a,b"]),
    ({"type": "geopoint", "format": "object"}, ['{"lon":1,"lat":2}', '{"lon":1}', "[1,2]"]),
]


@pytest.mark.parametrize(("field", "cells"), FIELDS, ids=str)
def test_the_same_cells_are_refused(field, cells):
    package(table(fields=[{"name": "n", "type": "integer"}, {"name": "v", **field}]))
    chance = random.Random(1)
    # The reader types a column by its cells, so other company takes another path.
    for some in cells, *(chance.choices(cells, k=3) for _ in range(4)):
        write("t.csv", [["n", "v"], *enumerate(some)])
        agreed()


AB = [{"name": "a", "type": "integer"}, {"name": "b", "type": "string"}]


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("a,b\n1,x\n2,y\n", True),
        ("\ufeffa,b\r\n1,x\r\n2,y", True),
        ("a,b\n", True),
        ("b,a\nx,1\n", False),
        ("a\n1\n", False),
        ("a,b,c\n1,x,y\n", False),
        ("A,b\n1,x\n", False),
        ("a,b\n1\n2,y\n", False),
        ("a,b\n1,x,y\n2,y\n", False),
        ("a,b\n1,x\n,\n2,y\n", False),
        ("a,b\n1,x\n01,y\n", False),
        ("a,b\n1,x\n,y\n", False),
        ("a,b\n1,x\n\n2,y\n", False),
        ("a,b\n1,x\n\n", False),
        ("a,b,\n1,x,\n", False),
        pytest.param(
            "a,b\n" + "".join(f"{n},{'x' * 200}\n" for n in range(30_000)) + "\n-1,y\n", False, id="large"
        ),
        ("a,a\n1,2\n", False),
        ("", False),
    ],
)
def test_the_shape_of_a_file(text, valid):
    Path("t.csv").write_bytes(text.encode())
    package(table(fields=AB, primaryKey="a"))
    assert agreed() is valid


@pytest.mark.parametrize("seed", range(12))
def test_keys_across_a_package(seed):
    chance = random.Random(seed)
    parents = [[chance.choice(["1", "02", "3"]), chance.choice("xyz")] for _ in range(4)]
    write("p.csv", [["a", "b"], *parents])
    pick = [*parents * 4, ["2", "x"], ["1", ""], ["", ""]]
    write(
        "c.csv",
        [
            ["n", "up", "a", "b"],
            *([n, chance.choice(["", 0, 1, n * 2]), *chance.choice(pick)] for n in range(3)),
        ],
    )
    keys = [
        {"fields": ["a", "b"], "reference": {"resource": "p", "fields": ["a", "b"]}},
        {"fields": "up", "reference": {"resource": "", "fields": "n"}},
    ]
    own = [{"name": name, "type": "integer"} for name in ("n", "up")]
    package(table("p", fields=AB, primaryKey=["a", "b"]), table("c", fields=own + AB, foreignKeys=keys))
    agreed()


def test_dialects_hashes_and_inline_data():
    Path("t.csv").write_bytes("# note\n1;'é;x'\n".encode("latin-1"))
    dialect = {"header": False, "commentChar": "#", "csv": {"delimiter": ";", "quoteChar": "'"}}
    digest = "sha256:" + hashlib.sha256(Path("t.csv").read_bytes()).hexdigest()
    resource = table(dialect=dialect, fields=AB) | {"encoding": "latin-1", "hash": digest, "bytes": 15}
    inline = {"name": "i", "data": [["a", "b"], [1, "x"]], "schema": {"fields": AB}}
    Path("notes.txt").write_text("no table")
    package(resource, inline, {"name": "notes", "path": "notes.txt"})
    assert agreed()
    package(resource | {"bytes": 3}, inline | {"data": [{"a": "x", "b": "y"}]}, table("gone", fields=AB))
    assert not agreed()


def check(schema, *words):
    Path("s.json").write_text(json.dumps(schema))
    return gratum("check", "t.csv", "--schema", "s.json", *words)


def test_a_schema_passes_rows_on_as_they_are():
    Path("t.csv").write_text("a,b\n1,2\nx,y\n")
    assert check({"fields": AB}).rows == [{"a": "1", "b": "2"}]
    Path("t.csv").write_text("a,b\n1,2\n")
    assert check({"fields": AB}).rows == [{"a": 1, "b": "2"}]


@pytest.mark.parametrize(
    ("more", "status"),
    [
        ({"fields": AB[::-1], "fieldsMatch": "equal"}, 0),
        ({"fields": AB[:1], "fieldsMatch": "subset"}, 0),
        ({"fields": AB[:1], "fieldsMatch": "superset"}, 1),
        ({"fields": [*AB, {"name": "c"}], "fieldsMatch": "superset"}, 0),
        ({"fields": [{"name": "c"}], "fieldsMatch": "partial"}, 1),
        ({"uniqueKeys": [["b"]]}, 1),
        ({"fields": [AB[0], {"name": "b", "categories": [{"value": "y", "label": "Y"}]}]}, 1),
        ({"fields": [{"name": "a", **limited("integer", exclusiveMinimum=1)}, AB[1]]}, 1),
        ({"primaryKey": "c"}, 2),
        ({"fields": [{"name": "a", **limited("date", minimum="soon")}]}, 2),
        ({"fields": [{"type": "date"}]}, 2),
    ],
)
def test_version_2_and_mistakes(more, status):
    Path("t.csv").write_text("a,b\n1,x\n2,x\n")
    assert check({"fields": AB} | more).status == status


@pytest.mark.parametrize(
    ("field", "named"),
    [
        ({"type": "geojson"}, "geojson"),
        ({"type": "date", "format": "any"}, '"any"'),
        (limited("string", odd=1), "odd"),
    ],
)
def test_what_cannot_be_checked_is_named_and_fails_unless_waived(field, named):
    Path("t.csv").write_text("a\nx\n")
    schema = {"fields": [{"name": "a", **field}]}
    result = check(schema)
    assert result.status == 1 and named in result.stderr
    result = check(schema, "--allow-unchecked")
    assert result.status == 0 and "SKIP" in result.stderr


@pytest.mark.parametrize("path", ["../t.csv", "/t.csv", "a/../../t.csv", "~/t.csv"])
def test_a_package_stays_in_its_folder(path):
    package({"name": "t", "path": path})
    assert gratum("check", "-f", "datapackage.json").status == 2


@pytest.mark.parametrize("kind", ["integer", "number"])
@pytest.mark.parametrize("delimiter", ",;")
def test_the_reader_mends_no_number(kind, delimiter):
    package(table(dialect={"delimiter": delimiter}, fields=[AB[1], {"name": "v", "type": kind}]))
    for cell in [
        *NUMBERS,
        " ",
        "null",
        "-",
        "1 000",
        "$1",
        "5%",
        "(1)",
        "1.",
        "-0",
        "1E2",
        "−1",
        "0x1",
        "true",
    ]:
        write("t.csv", [["b", "v"], ["x", 1], ["y", 2], ["z", cell]], delimiter=delimiter)
        agreed()


def test_a_row_of_missing_values_is_blank():
    Path("t.csv").write_text("a,b\n1,NA\nNA,NA\nx,NA\n")
    package(table(fields=AB, missingValues=["NA"]))
    assert not agreed()
