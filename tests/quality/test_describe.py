import random
import tomllib
from pathlib import Path

import pytest
from support import EXAMPLES, gratum, rows


def described(values):
    (row,) = rows("describe", stdin=[{"v": value} for value in values])
    return row


def test_a_numeric_field():
    assert described([3, 1, None, 3, "", 4]) == {
        "field": "v",
        "type": "int",
        "count": 4,
        "blank": 2,
        "distinct": 3,
        "min": 1,
        "max": 4,
        "mean": 2.75,
        "top": [3],
        "histogram": "▄ █▄",
    }


@pytest.mark.parametrize(
    ("values", "type"),
    [
        ([1, 1.5], "number"),
        (["2024-03-01", "2024-03-01T08:00:00+02:00", "0001-01-01"], "date"),
        (["2024-03-01", "2024-13-01"], "text"),
        ([True, False], "boolean"),
        (["TRUE", "false"], "boolean"),
        ([1, "a"], "mixed"),
        ([[1]], "list"),
        ([{"a": 1}], "object"),
        ([None, ""], None),
    ],
)
def test_type(values, type):
    assert described(values)["type"] == type


def test_keys_and_order_across_types():
    row = described([7, 7.0, "7", "007", True, 1, "10", "a"])
    assert (row["distinct"], row["min"], row["max"]) == (6, 1, True)
    assert described(["9", "10", "750"])["max"] == "750"


def test_extremes_keep_their_spelling():
    text = gratum("describe", stdin='{"v":12.50}\n{"v":9007199254740993}\n{"w":1e999}\n{"w":-1e999}\n').stdout
    assert '"min":12.50,"max":9007199254740993' in text
    assert '"distinct":2,"min":-1e999,"max":1e999,"mean":null' in text


def test_distinct_is_null_past_ten_thousand_and_the_commonest_value_is_still_found():
    assert described(range(10_000))["distinct"] == 10_000
    assert described(range(10_001))["distinct"] is None
    row = described([-1 if n > 40_000 and n % 20 == 0 else n for n in range(70_000)])
    assert (row["distinct"], row["top"], row["max"]) == (None, [-1], 69_999)


def test_long_texts_stay_distinct():
    row = described(["x" * 500 + end for end in "aab"])
    assert (row["distinct"], row["top"]) == (2, ["x" * 200 + "…"])


@pytest.mark.parametrize("share", [1, 0.5, 0.05])
def test_agrees_with_a_model(share):
    rng = random.Random(1)
    names = [f"f{n}" for n in range(30)]
    data = [
        {name: rng.choice([None, *range(50)]) for name in names if rng.random() < share} for _ in range(800)
    ]
    found = {row["field"]: row for row in rows("describe", stdin=data)}
    for name in names:
        values = [row[name] for row in data if row.get(name) is not None]
        wanted = [len(values), 800 - len(values), len(set(values)), min(values), max(values)]
        assert [found[name][key] for key in ("count", "blank", "distinct", "min", "max")] == wanted
        assert found[name]["mean"] == pytest.approx(sum(values) / len(values))


@pytest.mark.parametrize("name", ["orders.csv", "customers.csv", "events.jsonl"])
def test_proposed_rules_pass_on_the_examples(name):
    Path("c.toml").write_text(gratum("describe", EXAMPLES / name, "--checks").stdout, encoding="utf-8")
    assert len(tomllib.loads(Path("c.toml").read_text(encoding="utf-8"))["unique"]) == 1
    assert rows("check", EXAMPLES / name, "-f", "c.toml") == rows("read", EXAMPLES / name)


@pytest.mark.parametrize("seed", range(25))
def test_proposed_rules_pass_whatever_the_data(seed):
    rng = random.Random(seed)
    names = [
        "",
        " a ",
        "a",
        "a.b",
        "a,b",
        "a=b",
        "x:",
        'q"\\',
        "\n\x7f\x00",
        "é😀",
        "required",
        "type",
        "id",
        "#",
    ]
    pools = [
        [1, 2],
        [1.5, 7],
        ["a", "null", "1.50", '"\x1b'],
        ["2024-03-01"],
        [True],
        [{"b": 1}],
        [[]],
        range(10**9),
        [None, ""],
    ]
    fields = {name: rng.sample(pools, rng.choice([1, 1, 2])) for name in rng.sample(names, 9)}
    share = rng.choice([1, 1, 0.8])
    data = [
        {name: rng.choice(rng.choice(own)) for name, own in fields.items() if rng.random() < share}
        for _ in range(rng.choice([0, 1, 60, 60]))
    ]
    Path("c.toml").write_text(gratum("describe", "--checks", stdin=data).stdout, encoding="utf-8")
    assert rows("check", "-f", "c.toml", stdin=data) == data


def test_a_rising_id_is_proposed_as_unique_however_many_there_are():
    proposed = gratum("describe", "--checks", stdin=[{"id": n} for n in range(30_000)]).stdout
    assert tomllib.loads(proposed)["unique"] == ["id"]


@pytest.mark.parametrize("options", [[], ["--checks"]])
def test_a_file_has_one_summary_line(options):
    Path("a.csv").write_text("a\n1\n2\n3\n")
    [line] = gratum("describe", "a.csv", *options).stderr.splitlines()
    assert "read 3 " in line


def test_no_list_is_proposed_for_free_text():
    data = [
        {"tier": "gold", "rare": "gift" * (n % 5 == 0), "remark": "at the door, please"} for n in range(99)
    ]
    assert tomllib.loads(gratum("describe", "--checks", stdin=data).stdout)["in"] == {"tier": ["gold"]}
