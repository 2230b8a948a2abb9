"""filter --grep, explode, headers, unique --keep last, and what people type from other tools."""

import json
import random
import re
import shlex

import pytest
from batching import in_batches
from support import gratum, rows

from gratum_cli.cli.catalog import ALIASES
from gratum_cli.cli.reference.completions import SHELLS

TWELVE = [{"id": n} for n in range(12)]


def leaves(value):
    if isinstance(value, dict | list):
        return [
            leaf for one in (value.values() if isinstance(value, dict) else value) for leaf in leaves(one)
        ]
    return [] if value is None else [value if isinstance(value, str) else json.dumps(value)]


@pytest.mark.parametrize(
    "regex", ["a", "^a", "b$", "ö", 'a"', "a.b", r"\b1\b", "null", "k", "true", "^$", "[^a]b"]
)
@pytest.mark.parametrize("escaped", [True, False])
def test_grep_searches_values_and_no_names(regex, escaped):
    rng = random.Random(1)
    values = ["a", "ab", "ba", "ö", 'a"b', "a\nb", "", 1, 12, 1.5, None, True, ["a", {"k": "b"}]]
    given = [{name: rng.choice(values) for name in rng.sample("akz", rng.randint(0, 3))} for _ in range(200)]
    text = "".join(json.dumps(row, ensure_ascii=escaped) + "\n" for row in given)
    wanted = [row for row in given if any(re.search(regex, leaf) for leaf in leaves(row))]
    assert in_batches(rng, ["filter", "--grep", regex], text) == wanted


@pytest.mark.parametrize("words", [["öl"], ["ÖL|iz", "-i"], ["12"], ["1e", "-i"], ["null"], ["zz"]])
def test_grep_finds_the_same_in_arrow(words, monkeypatch):
    from gratum_cli.engine.batches.arrow import searching

    rng, asked, having = random.Random(0), [], searching.having
    monkeypatch.setattr(searching, "having", lambda *given: asked.append(1) or having(*given))
    texts = ["Köln", "KÖLN", "İzmir", "a12", "1E", None]
    given = [{"n": n, "m": rng.choice([1.25, None]), "t": rng.choice(texts)} for n in range(3000)]
    gratum("save", "rows.parquet", stdin=given)
    found = rows("run", "parquet rows.parquet | " + shlex.join(["filter", "--grep", *words]))
    assert asked and found == rows("filter", "--grep", *words, stdin=given)


def test_grep_with_other_options():
    given = [{"a": "Jörg", "n": 1}, {"a": "JÖRG", "n": 2}, {"a": "x", "n": 3}]
    assert rows("filter", "--grep", "jör", "-i", stdin=given) == given[:2]
    assert rows("filter", "--match", "a=jör", "-i", "-v", stdin=given) == given[2:]
    assert rows("filter", "--grep", "J", "--grep", "2", "n > 0", stdin=given) == given[1:2]
    assert gratum("filter", "n > 0", "-i").status == 2


def test_explode_loses_no_row():
    given = '{"t":"a;;007","n":1}\n{"t":[1.50,{"k":2}]}\n{"t":[]}\n{"t":null}\n{"t":7.0}\n{"n":6}\n'
    assert gratum("explode", "t", "-d", ";", stdin=given).stdout.split() == [
        *('{"t":"a","n":1}', '{"t":"","n":1}', '{"t":"007","n":1}', '{"t":1.50}', '{"t":{"k":2}}'),
        *('{"t":null}', '{"t":null}', '{"t":7.0}', '{"n":6}'),
    ]
    assert rows("explode", "u.t", stdin=[{"u": {"t": [1, 2]}}]) == [{"u": {"t": 1}}, {"u": {"t": 2}}]
    assert "-d splits it" in gratum("explode", "t", stdin=given).stderr


@pytest.mark.parametrize("seed", range(40))
def test_explode_gives_each_element_in_the_place_of_its_list(seed):
    rng = random.Random(seed)
    elements = [1.5, "t", '"t":', None, [], [[2]], {"k": "é"}, *[{"t": [3]}] * (seed % 2)]
    given = [{"a": n, "t": rng.choices(elements, k=rng.randrange(4)), "z": "%s"} for n in range(30)]
    for row in rng.sample(given, 3):
        row["t"] = rng.choice([None, 7] if seed % 3 == 0 else [None])
    del given[5]["t"]

    def exploded(row):
        if not isinstance(row.get("t"), list):
            return [row]
        return [row | {"t": element} for element in row["t"] or [None]]

    found = in_batches(rng, ["explode", "t"], given)
    assert json.dumps(found) == json.dumps([part for row in given for part in exploded(row)])


def test_headers_lists_late_fields_too():
    found = in_batches(random.Random(0), ["headers"], [*TWELVE, {"z": {"a": 1}, "id": 0}])
    assert found == [{"field": "id"}, {"field": "z"}]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("keys", [[], ["k"]])
def test_unique_keeps_the_last_row_in_its_place(seed, keys):
    rng = random.Random(seed)
    given = [{"k": rng.randint(0, 9), "v": rng.randint(0, 2)} for _ in range(60)]
    wanted = in_batches(rng, ["unique", *keys], given[::-1])[::-1]
    assert in_batches(rng, ["unique", *keys, "--keep", "last"], given) == wanted


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        ("head", range(10)),
        ("head -n 2", range(2)),
        ("head -n2 --skip 1", range(1, 3)),
        ("limit --skip 0", range(12)),
        ("limit --skip 9", range(9, 12)),
        ("tail", range(2, 12)),
        ("tail -n 1", [11]),
    ],
)
def test_counts(words, ids):
    assert [row["id"] for row in rows(*words.split(), stdin=TWELVE)] == list(ids)


def test_the_names_that_people_type():
    steps = (
        "where 'id > 3' | put 'b=id * 2' c=1 d=2 | drop c | rename b=e | uniq d | cut e,d | select e | head"
    )
    assert rows("run", steps, stdin=TWELVE) == [{"e": 8}]
    overview, scripts = gratum("--help").stdout, [script() for script in SHELLS.values()]
    for alias, name in ALIASES.items():
        assert gratum(alias, "--help").stdout == gratum(name, "--help").stdout
        assert re.search(rf"^  {name} .*\(.*{alias}", overview, re.M)
        assert all(re.search(rf"(\||-a |'){alias}\b", script) for script in scripts)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["sort", "-n", "v"], "Numbers sort as numbers"),
        (["head", "-5"], "-n 5"),
        (["tail", "-n", "+2"], "limit --skip"),
        (["cut", "-f", "id"], "gratum clip id,city"),
        (["filter", "-id > 3"], "Put -- before"),
        (["filter", "$id > 5"], "Write id, with no $."),
        (["filter", ".id > 5"], "Write id, with no dot"),
        (["filter", "id > 1 && id < 3"], "Write and, or and not."),
        (["filter", "id = 5"], "write ==."),
        (["filter", "items.0.a > 5"], 'row["items.0.a"]'),
        (["filter", "$1 > 5"], "by name, not by number"),
        (["put", "x=toupper(id)"], "x.upper()"),
        (["put", "x=sqrt(id)"], "math.sqrt()"),
        (["put", 'x="a" + "-" + id'], "f-string"),
    ],
)
def test_a_habit_from_another_tool_gets_advice(words, advice):
    result = gratum(*words, stdin=TWELVE)
    assert result.status and advice in result.stderr
