import random
from pathlib import Path

import pytest
from support import gratum, jsonl, rows, saved, shell


def diff(old, new, *words):
    Path("old.jsonl").write_text(old if isinstance(old, str) else jsonl(old), encoding="utf-8")
    return gratum("diff", "old.jsonl", *(words or ("-k", "id")), stdin=new)


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("12.50", "12.5", False),
        ('"12.50"', "12.5", False),
        ("7", '"7"', False),
        ("7", "7.0", False),
        ("null", '""', False),
        ('"\\u00e9"', '"é"', False),
        ('"9007199254740993"', "9007199254740993", False),
        ('{"a":1.0,"b":null}', '{"a": 1}', False),
        ('"007"', "7", True),
        ('"12.50"', '"12.5"', True),
        ("true", "1", True),
        ("0", "null", True),
        ("9007199254740993", "9007199254740992.0", True),
        ("0.10000000000000000001", "0.1", True),
        ("[1,2]", "[2,1]", True),
        ("[]", "null", True),
    ],
)
def test_what_is_a_difference(old, new, differs):
    result = diff(f'{{"id":1,"v":{old},"gone":null}}\n', f'{{"v":{new},"id":"1"}}\n')
    assert (
        result.stdout
        == f'{{"id":"1","change":"changed","fields":{{"v":{{"old":{old},"new":{new}}}}}}}\n' * differs
    )


def test_added_and_removed_rows_show_their_values_under_the_new_key():
    assert diff([{"k": 1, "v": "a"}], [{"id": 2, "v": "b", "w": ""}], "-k", "id=k").rows == [
        {"id": 2, "change": "added", "fields": {"v": {"old": None, "new": "b"}}},
        {"id": 1, "change": "removed", "fields": {"v": {"old": "a", "new": None}}},
    ]


def test_a_key_named_change_is_not_overwritten():
    assert diff([], [{"change": 1}], "-k", "change").rows == [
        {"change_2": 1, "change": "added", "fields": {}}
    ]


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_a_model(seed):
    rng = random.Random(seed)
    old, new = (
        {(rng.randrange(40), rng.choice("abc")): rng.randrange(3) for _ in range(100)} for _ in range(2)
    )
    wanted = dict.fromkeys(new.keys() - old, "added") | dict.fromkeys(old.keys() - new, "removed")
    wanted |= {key: "changed" for key in old.keys() & new if old[key] != new[key]}
    sides = ([{"a": a, "b": b, "v": v} for (a, b), v in side.items()] for side in (old, new))
    assert {(row["a"], row["b"]): row["change"] for row in diff(*sides, "-k", "a,b").rows} == wanted


def test_blank_and_repeated_keys_are_faults_on_either_side():
    sound, unsound = [{"id": 1}], [{"id": 1}, {"id": "1"}, {"id": ""}]
    for old, new in ((sound, unsound), (unsound, sound), ([], unsound)):
        assert diff(old, new).status == 1
        assert diff(old, new, "-k", "id", "--rejects", "bad.jsonl").status == 0
        assert [row["id"] for row in saved("bad.jsonl")] == ["1", ""]


def test_a_misspelt_key_is_a_usage_error():
    assert diff([{"di": 1}], [{"id": 1}]).status == 2
    assert diff([{"id": 1}], [{"di": 1}]).status == 2


def test_exit_code_leaves_the_ending_ok():
    assert diff([{"id": 1}], [{"id": 1}], "-k", "id", "--exit-code").status == 0
    script = """echo '{"id":2}' | gratum diff old.jsonl -k id --exit-code | gratum save d.jsonl; echo ${PIPESTATUS[@]}"""
    assert shell(script).stdout == "0 3 0\n"
    assert len(saved("d.jsonl")) == 2


def test_nothing_is_called_removed_when_the_input_broke():
    Path("old.jsonl").write_text('{"id":1}\n')
    result = shell("gratum csv absent.csv | gratum diff old.jsonl -k id")
    assert (result.status, result.stdout) == (1, "")


def test_a_csv_file_against_a_table():
    import sqlite3
    from contextlib import closing

    with closing(sqlite3.connect("shop.db")) as shop:
        shop.executescript("CREATE TABLE t (id, v, w); INSERT INTO t VALUES (1, 12.5, NULL), (2, 1, 'x')")
    Path("new.csv").write_text("id,v,w\n1,12.50,\n2,1.00,y\n")
    found = rows("run", """csv new.csv --text | diff -k id --from "sql shop.db 'SELECT * FROM t'\"""")
    assert found == [{"id": "2", "change": "changed", "fields": {"w": {"old": "x", "new": "y"}}}]


def test_no_difference_still_has_a_header():
    Path("a.csv").write_text("id,a\n1,2\n")
    assert gratum("run", "csv a.csv | diff a.csv -k id | to csv").stdout == "id,change,fields\n"
