"""What a check must not do: leak, replace its input, read twice, or pass over a misspelt constraint."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import gratum, saved

REPORTS = ("--report", "r.jsonl", "--junit", "j.xml", "--markdown", "m.md")


def check(suite, *words):
    Path("s.toml").write_text(suite)
    return gratum("check", "-f", "s.toml", *REPORTS, *words)


def failed():
    return [(row["dataset"], row["rule"]) for row in saved("r.jsonl") if row["status"] == "fail"]


@pytest.mark.parametrize("in_suite", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "read a.json",
        """query 'SELECT v::INT AS v FROM "a.csv"'""",
        "csv headless.csv",
        "csv a.csv | add-step 'raise ValueError(v)'",
    ],
)
def test_no_values_holds_for_errors_in_any_words(source, in_suite):
    Path("a.json").write_text('[{"v": SECRET}]')
    Path("a.csv").write_text("v,n\nSECRET,1\n")
    Path("headless.csv").write_text("SECRET,x\nSECRET,y\n")
    if in_suite:
        result = check(f'[[dataset]]\nfrom = {json.dumps(source)}\nrequired = ["v"]', "--no-values")
    else:
        result = check('required = ["v"]', "--from", source, "--no-values")
    assert result.status
    assert "SECRET" not in result.stderr + "".join(Path(file).read_text() for file in REPORTS[1::2])


def test_no_values_still_tells_the_place_and_a_missing_file():
    Path("a.json").write_text("[\n{oops}]")
    result = check("".join(f'[[dataset]]\npath = "{p}"\n' for p in ("a.json", "b.csv", "c*")), "--no-values")
    for told in "a.json, line 2: the input cannot", "b.csv: No such file", "no file matches c*":
        assert told in result.stderr


@pytest.mark.parametrize("file", ["./a.csv", "keys.csv", "s.toml", "s.json"])
@pytest.mark.parametrize("start", ["", '[[dataset]]\npath = "a*.csv"\n'])
def test_a_report_does_not_replace_an_input(file, start):
    Path("a.csv").write_text("id\n1\n")
    Path("keys.csv").write_text("id\n1\n")
    Path("s.json").write_text('{"required": ["id"]}')
    Path("s.toml").write_text(start + 'schema = "s.json"\nreferences = {id = "keys.csv:id"}')
    before = Path(file).read_text()
    result = gratum("check", "a.csv", "-f", "s.toml", "--junit", file)
    assert (result.status, Path(file).read_text()) == (2, before)
    assert "--junit would replace it" in result.stderr


def test_a_data_set_that_others_refer_to_is_read_once():
    Path("a.csv").write_text("id,up\n1,1\n2,3\n")
    source = 'csv a.csv | limit 1 | add-field \'x=open("reads", "a").write("x")\''
    result = check(
        '[[dataset]]\npath = "a.csv"\nreferences = {up = "middle:id"}\n'
        f'[[dataset]]\nname = "middle"\nfrom = {json.dumps(source)}\nreferences = {{id = "top:id"}}\n'
        f'[[dataset]]\nname = "top"\nfrom = {json.dumps(source + " | trim")}\n'
    )
    assert (result.status, failed()) == (1, [("a.csv", "references up=middle:id")])
    assert Path("reads").read_text() == "xx"


@pytest.mark.parametrize("chosen", [(), ("b.csv",)])
def test_keys_are_read_as_their_data_set_reads_them(chosen):
    Path("a.csv").write_text("code\n1.10\n")
    Path("b.csv").write_text("code\n1.10\n")
    suite = 'type = {code = "text"}\n[[dataset]]\npath = "a.csv"\n[[dataset]]\npath = "b.csv"\n'
    assert check(suite + 'references = {code = "a.csv:code"}', *chosen).status == 0


def test_each_data_set_answers_for_its_own_missing_field():
    Path("a.csv").write_text("id\n1\n")
    Path("b.csv").write_text("id\n1\n")
    suite = '[[dataset]]\npath = "a.csv"\nrequired = ["{}"]\n[[dataset]]\npath = "b.csv"\nreferences.id = "a.csv:{}"'
    check(suite.format("gone", "id"))
    assert failed() == [("a.csv", "complete input")]
    check(suite.format("id", "gone"))
    assert failed() == [("b.csv", "references id=a.csv:gone")]


def test_the_types_of_its_files_go_on():
    table = pa.table({"id": pa.array([1], pa.int8()), "day": ["2024-01-01"], "raw": [b"\xff"]})
    pq.write_table(table, "a.parquet")
    Path("keys.csv").write_text("id\n1\n")
    assert gratum("run", "check a.parquet --references id=keys.csv:id | save b.parquet").status == 0
    assert pq.read_table("b.parquet").equals(table)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["--required", "q?"], 1),
        (["--required", "q[1]"], 0),
        (["--unique", "q[12]"], 0),
        (["--required", "Paid?"], 0),
        (["--required", "z?"], 2),
        (["--required", "z*", "--unique", "z*", "--missing-ok"], 0),
    ],
)
def test_patterns(words, status):
    Path("a.csv").write_text("q1,q2,Paid?,Paid2\n1,,y,\n1,2,y,\n")
    assert gratum("check", "a.csv", *words).status == status


@pytest.mark.parametrize(
    "contract",
    [
        {"fields": [{"name": "id", "constrains": {"maximum": 0}}]},
        {"fields": [{"name": "id"}], "primary_key": "id"},
        {
            "apiVersion": "v3.1.0",
            "kind": "DataContract",
            "schema": [{"name": "a", "properties": [{"name": "id", "requierd": True, "physicalType": "x"}]}],
        },
    ],
)
def test_a_misspelt_key_of_a_contract_is_no_pass(contract):
    Path("a.csv").write_text("id\n1\n")
    Path("c.json").write_text(json.dumps(contract))
    result = gratum("check", "a.csv", "-f", "c.json", *REPORTS)
    assert (result.status, len(failed())) == (1, 1) and "but it knows" in result.stderr
    assert gratum("check", "a.csv", "-f", "c.json", "--allow-unchecked").status == 0


def test_addresses_may_have_accents():
    Path("a.csv").write_text("email,uri\né@é.example,https://a.example/ä\nx,y z\n", encoding="utf-8")
    fields = [{"name": name, "type": "string", "format": name} for name in ("email", "uri")]
    Path("c.json").write_text(json.dumps({"fields": fields}))
    gratum("check", "a.csv", "--schema", "c.json", *REPORTS)
    assert [row["violations"] for row in saved("r.jsonl") if row["rule"].startswith("type")] == [1, 1]


def test_an_assertion_that_raises_shows_its_values_once():
    result = gratum("check", "--assert", "int(max(v)) > 0", "--report", "r.jsonl", stdin=[{"v": "x"}])
    assert result.status == 1 and saved("r.jsonl")[1]["examples"][0].count("max(v) is") == 1


@pytest.mark.parametrize("others", [1, 600_000])
def test_a_contract_allows_no_extra_cell_even_if_it_is_empty(others):
    Path("a.csv").write_text("a,b\n" + "1,x\n" * others + "2,y,\n")
    Path("c.json").write_text('{"fields": [{"name": "a"}, {"name": "b"}]}')
    result = check('[[dataset]]\npath = "a.csv"\nschema = "c.json"')
    assert result.status == 1 and "the row has 3 cells, not 2" in result.stderr


def test_a_folder_of_csv_files_is_read_strictly():
    Path("lake/k=a").mkdir(parents=True)
    Path("lake/k=a/part-0.csv").write_text("id,n\n1,2\n")
    assert gratum("check", "lake", "--required", "k").status == 0
    Path("lake/k=a/part-1.csv").write_text("id,n\n3\n")
    result = gratum("check", "lake", "--required", "k")
    assert result.status == 1 and "the row has 1 cell, not 2" in result.stderr


def test_a_missing_file_has_an_annotation():
    Path("s.toml").write_text('[[dataset]]\npath = "a.csv"')
    result = gratum("check", "-f", "s.toml", env={"GITHUB_ACTIONS": "true"})
    assert "::error title=a.csv::a.csv: No such file" in result.stderr
