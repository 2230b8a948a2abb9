import random
from itertools import groupby
from pathlib import Path

import pytest
from batching import in_batches
from support import gratum, rows, saved, shell

SALES = [
    {"city": "Oslo", "month": "jan", "n": 1},
    {"city": "Lima", "month": "feb", "n": 2},
    {"city": "Oslo", "month": "feb", "n": 3},
    {"city": "Oslo", "month": "jan", "n": 4},
]


def test_groups_list_their_rows_as_they_were():
    given = '{"u":{"id":1.50}}\n{"u":{"id":2}}\n{"u":{"id":1.5},"z":1.10}\n'
    assert gratum("group-by", "u.id", stdin=given).stdout == (
        '{"u.id":1.50,"rows":[{"u":{"id":1.50}},{"u":{"id":1.5},"z":1.10}]}\n{"u.id":2,"rows":[{"u":{"id":2}}]}\n'
    )


def test_a_key_named_rows_is_not_overwritten():
    assert gratum("group-by", "rows", stdin=[{"rows": 1}]).status == 2


def test_tree():
    assert rows("group-by", "city,month", "--tree", stdin=SALES) == [
        {"Oslo": {"jan": [SALES[0], SALES[3]], "feb": [SALES[2]]}, "Lima": {"feb": [SALES[1]]}}
    ]
    assert rows("group-by", "city", "n=sum(n)", "--tree", stdin=SALES) == [
        {"Oslo": {"n": 8}, "Lima": {"n": 2}}
    ]
    assert rows("group-by", "city", "--tree") == [{}]


def test_a_tree_has_one_branch_for_each_key():
    given = [{"a": 7, "b": 1}, {"a": 7.0, "b": 2}, {"a": None, "b": 1}, {"a": "null", "b": 1}]
    [tree] = rows("group-by", "a,b", "--tree", stdin=given)
    assert {name: list(branch) for name, branch in tree.items()} == {
        "7": ["1", "2"],
        "": ["1"],
        "null": ["1"],
    }


@pytest.mark.parametrize("words", [["group-by", "k", "--tree"], ["pivot", "k", "count()"]])
def test_two_keys_never_share_a_name(words):
    result = gratum(*words, stdin='{"k":1.50}\n{"k":"1.50"}\n')
    assert (result.status, result.stdout) == (1, "")


@pytest.mark.parametrize(
    ("step", "header"),
    [
        ("group-by a n=sum(b)", "a,n"),
        ("group-by a", "a,rows"),
        ("pivot b count() --by a", "a"),
        ("unpivot b", "a,name,value"),
    ],
)
def test_no_rows_still_give_a_header(step, header):
    Path("in.csv").write_text("a,b\n1,2\n")
    assert gratum("run", f"csv in.csv | filter false | {step} | to csv").stdout == header + "\n"


@pytest.mark.parametrize("step", ["sort i", "group-by i 'n=count()'", "reduce 'n=count()'", "tail 1"])
def test_a_failure_above_gives_no_partial_result(step):
    result = shell(f"gratum range 5 | gratum clip i,nothing | gratum {step}")
    assert (result.status, result.stdout) == (1, "")


def test_reduce_with_code():
    code = 'acc["total"] += n; acc["cities"].add(city)'
    assert rows("reduce", "--init", '{"total": 0, "cities": set()}', "--step", code, stdin=SALES) == [
        {"total": 10, "cities": ["Lima", "Oslo"]}
    ]
    assert rows("reduce", "--step", "acc[city] = row", stdin=SALES) == [{"Oslo": SALES[3], "Lima": SALES[1]}]
    assert rows("reduce", "--init", '{"n": 0}', "--step", "pass") == [{"n": 0}]


@pytest.mark.parametrize("fault", ["1 / v", 'v or reject("zero")'])
def test_reduce_gives_no_total_that_holds_part_of_a_row(fault):
    words = ["--init", '{"l": []}', "--step", f'l = acc["l"]; l += [v]; {fault}', "--max-rejects", "all"]
    result = gratum("reduce", *words, stdin=[{"v": 1}, {"v": 0}, {"v": 2}])
    assert (result.status, result.stdout) == (1, "")
    assert "row 2: " in result.stderr


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--init", "{}"],
        ["n=count()", "--step", "pass"],
        ["--init", "0", "--step", "pass"],
        ["--step", "acc = 1"],
    ],
)
def test_wrong_use_of_reduce(words):
    assert gratum("reduce", *words, stdin=SALES).status == 2


@pytest.mark.parametrize("seed", range(15))
def test_windows_are_consecutive_runs(seed):
    rng = random.Random(seed)
    given = [{"k": rng.choice([None, 1, 1, 1, 2]), "n": n} for n in range(rng.randrange(60))]
    found = in_batches(rng, ["flatten-window", "k", '{"k": k, "all": [one.n for one in rows]}'], given)
    runs = groupby(given, key=lambda row: row["k"])
    assert found == [{"k": key, "all": [row["n"] for row in run]} for key, run in runs]


def test_a_window_that_raises_or_gives_nothing_rejects_its_own_rows():
    given = [{"k": k} for k in (0, 0, 1, 2, 2)]
    found = rows("flatten-window", "k", "[] if 1 / k == 1 else rows", "--rejects", "bad.jsonl", stdin=given)
    assert found == given[3:]
    assert [(row["rejectionRow"], row["rejectionCategory"]) for row in saved("bad.jsonl")] == [
        (1, "SCRIPT_ERROR"),
        (2, "SCRIPT_ERROR"),
        (3, "IGNORE_ROW"),
    ]


def test_pivot():
    assert rows("pivot", "month", "sum(n)", "--by", "city", stdin=SALES) == [
        {"city": "Oslo", "jan": 5, "feb": 3},
        {"city": "Lima", "jan": None, "feb": 2},
    ]
    assert rows("pivot", "month", "count()", "--by", "city", stdin=SALES)[1]["jan"] == 0
    assert rows("pivot", "month", "max(n)", stdin=SALES) == [{"jan": 4, "feb": 3}]


def test_a_pivot_column_never_overwrites_a_key():
    result = gratum("pivot", "month", "count()", "--by", "city", stdin=[{"city": "Oslo", "month": "city"}])
    assert (result.status, result.stdout) == (1, "")


def test_unpivot():
    assert gratum("unpivot", "a,b", stdin='{"a":1.10,"id":1,"b":null}\n{"id":2,"b":"007"}\n').stdout == (
        '{"id":1,"name":"a","value":1.10}\n{"id":1,"name":"b","value":null}\n'
        '{"id":2,"name":"a","value":null}\n{"id":2,"name":"b","value":"007"}\n'
    )


def test_unpivot_never_overwrites():
    given = [{"name": "x", "jan": 1}]
    result = gratum("unpivot", "jan", stdin=given)
    assert (result.status, result.stdout) == (1, "")
    assert rows("unpivot", "jan", "--into", "month,n", stdin=given) == [{"name": "x", "month": "jan", "n": 1}]
