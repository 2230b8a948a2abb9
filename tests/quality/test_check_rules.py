import json
import random
import socket
from collections import Counter
from pathlib import Path

import pytest
from support import gratum, rows, saved


def verdicts(*words, values):
    """The values of the field v that the rule lets pass."""
    result = gratum("check", *words, stdin=[{"v": value} for value in values])
    passed = [row["v"] for row in result.rows]
    assert result.status == (len(passed) < len(values)), result.stderr
    return passed


@pytest.mark.parametrize(
    ("words", "good", "bad"),
    [
        (["--required", "v"], [0, False, " ", []], [None, ""]),
        (
            ["--type", "v=int"],
            [1, -7, 7.0, "12", "1234567890123456789", None, ""],
            [1.5, "007", "1,234", True, [1]],
        ),
        (["--type", "v=number"], [1, 1.5, "12.50", None], ["NaN", "$5", "12E4", False, {}]),
        (["--type", "v=boolean"], [True, "false", "Yes", 0, ""], ["maybe", 2]),
        (
            ["--type", "v=date"],
            ["2024-02-29", "2024-03-01T08:07:00Z", "2024-03-01 08:07", ""],
            ["2023-02-29", "04/05/2021", 20240301, "20240301"],
        ),
        (["--type", "v=text"], ["a", "7", None], [7, True]),
        (["--match", r"v=^\d{3}$"], ["007", 123, "", None], ["12", "abc"]),
        (["--in", "v=a,7"], ["a", 7, 7.0, "7", None, ""], ["A", "007", True]),
        (["--rule", "v > 0"], [1, "5"], [0, None, "x"]),
        (["--unique", "v"], [7, "007", None, None, "", True], ["7", 7.0]),
    ],
)
def test_rule(words, good, bad):
    assert verdicts(*words, values=good + bad) == good
    assert verdicts(*words, values=good) == good


def test_valid_rows_pass_untouched():
    line = '{"b": 12.50, "a":9007199254740993}\n'
    assert gratum("check", "--required", "a", stdin=line).stdout == line


def test_a_row_is_rejected_once_and_counted_for_each_rule():
    data = [{"id": 1, "n": "x"}, {"id": 1, "n": 2}, {"id": None, "n": "y"}]
    words = ("--required", "id", "--unique", "id", "--type", "n=int", "--rejects", "bad.jsonl")
    result = gratum("check", *words, stdin=data)
    assert result.status == 1
    bad = saved("bad.jsonl")
    assert [row["rejectionCategory"] for row in bad] == ["INVALID_FORMAT", "DUPLICATE", "MISSING_DATA"]
    assert bad[2]["rejectionReason"] == 'id is blank; n is "y", which is not a whole number'
    assert "type n=int: broken by 2 rows" in result.stderr


@pytest.mark.parametrize("seed", range(3))
def test_counts_agree_with_a_model(seed):
    rng = random.Random(seed)
    data = [{"a": rng.choice([None, *range(300)]), "b": rng.choice(["x", "y", "z", ""])} for _ in range(3000)]
    seen, counts, valid = set(), Counter(), []
    for row in data:
        key = row["a"], row["b"]
        broken = {
            "required a": row["a"] is None,
            "unique a,b": key in seen and row["a"] is not None and row["b"] != "",
            "in b": row["b"] == "z",
        }
        seen.add(key)
        counts.update(name for name in broken if broken[name])
        valid += [row] * (not any(broken.values()))
    result = gratum("check", "--required", "a", "--unique", "a,b", "--in", "b=x,y", stdin=data)
    assert result.rows == valid
    assert all(f"{name}: broken by {count:,} rows" in result.stderr for name, count in counts.items())


def test_references_match_by_key_and_do_not_widen_a_share():
    Path("a:b.csv").write_text("id\n" + "".join(f"{n}\n" for n in range(1000)))
    words = ("--references", "v=a:b.csv:id")
    assert verdicts(*words, values=[7, "7", None, "007", 1000]) == [7, "7", None]
    assert gratum("check", *words, "--max-rejects", "10%", stdin=[{"v": 1}, {"v": -1}]).status == 1
    assert gratum("check", "--references", "v=a:b.csv:di", stdin=[{"v": 1}]).status == 2


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("a,b\n1,2\n", None),
        ("a,b\n", None),
        ("b,a\n1,2\n", '"b" comes before "a"'),
        ("a\n1\n", '"b" is missing'),
        ("a\n", '"b" is missing'),
        ("", '"a" is missing'),
        ("a,b,c\n1,2,3\n", '"c" is not listed'),
    ],
)
def test_header(text, finding):
    Path("x.csv").write_text(text)
    result = gratum("check", "x.csv", "--columns", "a,b", "--required", "b", "--max-rejects", "all")
    assert result.status == bool(finding), result.stderr
    assert not finding or finding in result.stderr


def test_a_late_column_is_placed():
    result = gratum("check", "--columns", "a,b", stdin=[{"a": 1}, {"a": 1, "b": 2}, {"c": 3}])
    assert 'row 3: the column "c" is not listed' in result.stderr


@pytest.mark.parametrize(("count", "status"), [(0, 1), (2, 0), (3, 0), (4, 1)])
def test_row_counts_are_beyond_any_allowance(count, status):
    words = ("--min-rows", 2, "--max-rows", 3, "--max-rejects", "all")
    assert gratum("check", *words, stdin=[{"a": 1}] * count).status == status


def test_a_misspelt_field_is_a_usage_error():
    Path("x.csv").write_text("name\nx\n")
    for source in ([], ["x.csv"]):
        result = gratum("check", *source, "--type", "nmae=int", stdin=[{"name": "x"}])
        assert (result.status, 'Did you mean "name"' in result.stderr) == (2, True)
        assert (
            gratum("check", *source, "--type", "nmae=int", "--missing-ok", stdin=[{"name": "x"}]).status == 0
        )


def test_a_file_is_read_strictly_and_reported_by_line():
    Path("x.csv").write_text('id,note\n1,"two\nlines"\n\n1,again\n2\n3,a,b\n,\n')
    result = gratum("check", "x.csv", "--unique", "id", "--rule", "NR <= 2")
    assert "x.csv, line 5: id is 1, which repeats" in result.stderr
    assert "readable rows: broken by 2 rows\n      x.csv, line 6" in result.stderr
    assert "rule NR" not in result.stderr
    assert gratum("check", "x.csv", "--rejects", "bad.jsonl").status == 1
    assert gratum("check", "x.csv", "--max-rejects", 2).status == 0
    assert gratum("check", "--from", "csv -d , x.csv", "--required", "id").status == 1


def test_digits_in_a_file_are_text_if_the_rule_says_so():
    Path("x.csv").write_text("zip\n51850\n")
    assert rows("check", "x.csv", "--type", "zip=text") == [{"zip": "51850"}]


def test_keys_are_unique_across_files():
    Path("a.csv").write_text("id\n1\n")
    Path("b.jsonl").write_text('{"id":2}\n{"id":1}\n')
    assert "b.jsonl, line 2: id is 1" in gratum("check", "a.csv", "b.jsonl", "--unique", "id").stderr


def test_schema():
    Path("mail.json").write_text('{"type": "string", "format": "email"}')
    properties = {
        "id": {"type": "integer"},
        "mail": {"$ref": "mail.json"},
        "to": {"type": ["string", "null"]},
    }
    Path("s.json").write_text(json.dumps({"required": ["id", "to"], "properties": properties}))
    good = [{"id": 1, "mail": "a@example.org", "to": "x"}, {"id": 2, "mail": "", "to": None}]
    bad = [{"id": None, "to": "x"}, {"id": 1.5, "to": "x"}, {"id": 3, "mail": "no", "to": "x"}]
    result = gratum("check", "--schema", "s.json", stdin=good + bad)
    assert result.rows == good
    assert 'row 5: mail: "no" is not a "email"' in result.stderr


@pytest.mark.parametrize("schema", ["{", '{"type": "nope"}', '"text"', '{"$ref": "absent.json"}'])
def test_a_bad_schema_is_a_usage_error(schema):
    Path("s.json").write_text(schema)
    result = gratum("check", "--schema", "s.json", stdin=[{}])
    assert (result.status, result.stderr.count("\n")) == (2, 1), result.stderr


def test_a_schema_fetches_nothing():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        Path("s.json").write_text(json.dumps({"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/s.json"}))
        result = gratum("check", "--schema", "s.json", stdin=[{}])
        assert (result.status, "local file" in result.stderr) == (2, True)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_rules_file():
    Path("rules").mkdir()
    Path("rules/ids.csv").write_text("id\n1\n2\n")
    Path("rules/c.toml").write_text(
        'required = "a=b"\nunique = [["a=b", "day"]]\n[type]\nuser.id = "int"\n'
        '[in]\nday = [2024-03-01]\n"a=b" = ["12.50", 1]\n[references]\n"user.id" = "ids.csv:id"\n',
        encoding="utf-16",
    )
    good = [{"a=b": 12.5, "day": "2024-03-01", "user": {"id": 1}}, {"a=b": 1, "user": {"id": 2}}]
    bad = [good[0], {"a=b": 2}, {"a=b": 1, "user": {"id": 3}}, {}]
    assert gratum("check", "-f", "rules/c.toml", stdin=good + bad).rows == good


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('min-rows = 1\nrequierd = ["a"]', 'line 2: "requierd" is no rule. Did you mean required?'),
        ("\nrequired = [a]", "line 2, column 13"),
        ('\n\nmin-rows = "1"', "line 3, in min-rows: write"),
        ("min-rows = true", "line 1, in min-rows"),
        ("required = [1]", "line 1, in required"),
        ('type = "int"', "line 1, in type: write"),
        ('[match]\na = "x"\n[type]\nb = "int"\na = "integer"', 'line 5, in type.a: "integer" is no type'),
        ('[match]\na = "("', "line 2, in match.a"),
        ('[type]\na = "int"\nrequired = ["a"]', "line 3, in type.required: this is inside [type]"),
        ('rule = ["a >"]', "line 1, in rule"),
        ('[references]\na = "x.csv"', "FILE:FIELD"),
    ],
)
def test_a_mistake_in_the_rules_file_has_its_place(text, message):
    Path("c.toml").write_text(text)
    result = gratum("check", "-f", "c.toml", stdin=[{"a": 1}])
    assert result.status == 2
    assert "c.toml" in result.stderr and message in result.stderr, result.stderr


def test_a_fraction_that_no_float_holds_is_not_whole():
    text = '{"v":9007199254740993.5}\n{"v":1.0000000000000000001}\n{"v":7.00}\n{"v":1e3}\n'
    assert gratum("check", "--type", "v=int", stdin=text).rows == [{"v": 7}, {"v": 1000}]


def test_digits_in_a_csv_file_are_text_where_the_schema_asks_for_it():
    properties = {
        "zip": {"type": "string", "minLength": 5},
        "n": {"type": "integer"},
        "x": {"type": "string"},
    }
    Path("s.json").write_text(json.dumps({"properties": properties}))
    Path("a.csv").write_text("zip,n\n12345,1\n123,2\n")
    assert gratum("check", "a.csv", "--schema", "s.json").rows == [{"zip": "12345", "n": 1}]
