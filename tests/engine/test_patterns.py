"""Patterns in lists of fields, and paths into lists."""

import random
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from batching import in_batches
from support import gratum, jsonl, rows, saved, shell

ROW = {"id": 1, "q1": 2, "x": 3, "q2": 4}
ORDER = {"id": 1, "items": [{"a": " 1 "}, {"b": 2}, {"a": " 3 "}]}


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ("id,q*", "id q1 q2"),
        ("x,*", "x id q1 q2"),
        ("*,id", "q1 x q2 id"),
        ("*,q?", "id x q1 q2"),
        ("q*,q1", "q2 q1"),
        ("q[2-9]", "q2"),
    ],
)
def test_a_pattern_stands_for_its_fields(fields, kept):
    assert list(rows("clip", fields, stdin=[ROW])[0]) == kept.split()


def test_a_real_name_wins_but_no_later_row_can_turn_a_pattern_off():
    assert rows("remove-field", "q*", stdin=[{"q*": 1, "q1": 2}]) == [{"q1": 2}]
    assert rows("remove-field", "q*", stdin=[{"q1": 1}, {"q*": 1, "q2": 2}]) == [{}, {}]
    assert rows("clip", "Weight [kg]", stdin=[{"a": 1}, {"Weight [kg]": 2}]) == [{}, {"Weight [kg]": 2}]


def test_matched_names_are_taken_as_they_are():
    row = {'a,"b"': 1, "a*": 2, "a\nb": 3, "ab": 4, "z": 5}
    assert rows("remove-field", "a?*", stdin=[row]) == [{"z": 5}]


@pytest.mark.parametrize("step", ["remove-field z*", "sort id,z*:desc", "save out.csv --columns z*"])
def test_a_pattern_that_matches_nothing_is_a_misspelt_name(step):
    result = gratum(*step.split(), stdin=[ROW])
    assert result.status == 2 and 'no row has the field "z*"' in result.stderr
    assert not Path("out.csv").exists()
    assert gratum(*step.split(), "--missing-ok", stdin=[ROW]).status == 0


def test_a_late_field_does_not_leak():
    given = [{"id": n, "secret": n} for n in range(30_000)] + [{"secret2": 1, "u": {"secret3": 1}}]
    assert "secret" not in shell("gratum remove-field 'secret*,*.secret*' -q", jsonl(given).encode()).stdout


STEPS = [
    "remove-field {}",
    "as-text {}",
    "clip id,{}",
    "replace-values {} 1=one =none",
    "unpivot {}",
    "unique {}",
    "unique {} --keep last",
    "limit 2 --by {}",
    "sort {}",
    "group-by {} n=count()",
    "fill-down-by --fields {}",
]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("seed", range(4))
def test_a_pattern_gives_what_the_list_of_its_fields_gives(step, seed):
    rng = random.Random(seed)
    names = ["q1", "x", "q2", "y", "q3", "q4"]
    given = [
        {"id": n} | {name: rng.randint(0, 2) for name in rng.sample(names[: 2 + n // 8], 2)}
        for n in range(40)
    ]
    listed = ",".join(dict.fromkeys(name for row in given for name in row if fnmatchcase(name, "q*")))
    found, wanted = (in_batches(rng, step.format(fields).split(), given) for fields in ("q*", listed))
    assert [list(row.items()) for row in found] == [list(row.items()) for row in wanted]


def test_patterns_in_pipelines_keys_and_workers():
    Path("a.csv").write_text("id,q1,q2\n1,5,6\n2,7,8\n")
    Path("b.csv").write_text("id,q1,q3\n3,1,2\n")
    text = gratum("run", "csv a.csv | sort q*:desc | to csv --columns q*").stdout
    assert text == "q1,q2\n7,8\n5,6\n"
    assert gratum("run", "csv a.csv b.csv | to csv --columns q*").stdout == "q1,q2,q3\n5,6,\n7,8,\n1,,2\n"
    assert len(rows("run", "csv a.csv | intersect a.csv -k q*")) == 2
    assert rows("inject", "[x]", "--keep", "q*", "-j", 2, stdin=[ROW]) == [{"q1": 2, "q2": 4, "value": 3}]
    Path("log").write_text("1 2\n")
    assert rows("lines", "log", "--regex", "(?P<a1>.) (?P<b>.)", "--text-fields", "a*") == [
        {"a1": "1", "b": 2}
    ]


@pytest.mark.parametrize(
    ("step", "items"),
    [
        ("trim items.*.a", [{"a": "1"}, {"b": 2}, {"a": "3"}]),
        ("as-int items.-1.a", [{"a": " 1 "}, {"b": 2}, {"a": 3}]),
        ("set-field items.1.a=2", [{"a": " 1 "}, {"b": 2, "a": 2}, {"a": " 3 "}]),
        ("set-field items.*=0", [0, 0, 0]),
        ("add-field items.0=id", [1, {"b": 2}, {"a": " 3 "}]),
        ("default-values items.*.a=0 items.9.a=1", [{"a": " 1 "}, {"b": 2, "a": 0}, {"a": " 3 "}]),
        ("remove-field items.*.a", [{}, {"b": 2}, {}]),
        ("remove-field items.0,items.1,items.-3", [{"a": " 3 "}]),
        ("rename-fields items.*.a=items.*.c", [{"c": " 1 "}, {"b": 2}, {"c": " 3 "}]),
        ("filter --eq items.*.b=2", ORDER["items"]),
    ],
)
def test_a_path_goes_into_a_list(step, items):
    assert rows(*step.split(), stdin=[ORDER]) == [{"id": 1, "items": items}]


def test_reading_from_lists():
    found = rows("clip", "items.-1.a,items.*.a", stdin=[ORDER, {"items": []}, {"items.-1.a": 0}])
    assert found == [{"items.-1.a": " 3 ", "items.*.a": [" 1 ", None, " 3 "]}, {}, {"items.-1.a": 0}]
    assert 'Did you mean "items.*.a"?' in gratum("clip", "items.*.aa", stdin=[ORDER]).stderr
    assert rows("trim", "items.*.a", stdin=[{"items": []}]) == [{"items": []}]


@pytest.mark.parametrize("items", [[], None, [7]])
def test_a_missing_element_makes_no_junk_key(items):
    result = gratum("set-field", "items.0.a=2", stdin=[{"items": items}])
    assert (result.status, result.stdout) == (1, "") and "has no place" in result.stderr
    assert rows("set-field", "items.*.a=2", stdin=[{"items": items}, {}]) == [{"items": items}, {}]


def test_a_name_with_a_number_is_still_a_name():
    assert rows("set-field", "rate.2024=2", stdin=[{"rate": 1}]) == [{"rate": 1, "rate.2024": 2}]


def test_any_element_proves_the_order_of_dates():
    found = rows("as-date", "d.*", stdin=[{"d": ["01/02/2024", "25/12/2024"]}])
    assert found == [{"d": ["2024-02-01", "2024-12-25"]}]


def test_patterns_in_the_rules_of_check():
    Path("a.csv").write_text("id,q1,q2\n1,5,6\n2,5,\n3,5,6\n")
    assert gratum("check", "a.csv", "--required", "i*", "--columns", "id,q*", "--unique", "*").status == 0
    for option, finding in (("--required", "q2 is blank"), ("--unique", "repeats"), ("--columns", '"id"')):
        result = gratum("check", "a.csv", option, "q*")
        assert result.status == 1 and finding in result.stderr
    assert gratum("check", "a.csv", "--required", "z*").status == 2
    assert "first row lacks it" in gratum("check", "--required", "q*", stdin=[{"q1": 1}, ROW]).stderr
    assert gratum("check", "--required", "q*", "--rejects", "bad", stdin=jsonl([ROW]) + "{\n").status == 1


def test_a_fault_in_an_element_rejects_its_row_as_it_came():
    given = [{"v": ["1", "2"]}, {"v": ["3", "x"]}, {"v": ["4"]}]
    assert rows("as-int", "v.*", "--rejects", "bad.jsonl", stdin=given) == [{"v": [1, 2]}, {"v": [4]}]
    assert [row["v"] for row in saved("bad.jsonl")] == [["3", "x"]]


@pytest.mark.parametrize("seed", range(5))
def test_nested_matches_keep_their_order_however_the_rows_are_cut(seed):
    rng = random.Random(seed)
    given = [{rng.choice("uv"): {rng.choice("abcd"): n}, "w": [{rng.choice("ab"): n}]} for n in range(30)]
    words = ["unpivot", "*.?,w.*.*"]
    assert in_batches(rng, words, given) == rows(*words, stdin=given)


def test_a_source_keeps_matching_columns_as_text():
    Path("a.csv").write_text("id,zip1,zip2\n1,5,6\n")
    assert rows("csv", "a.csv", "--text-fields", "zip*") == [{"id": 1, "zip1": "5", "zip2": "6"}]
    assert gratum("csv", "a.csv", "--text-fields", "y*").status == 2
    assert rows("columns", "--text-fields", "z*", stdin="id zip\n1  5\n") == [{"id": 1, "zip": "5"}]
