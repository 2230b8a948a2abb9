import pickle
import random

import pytest
from support import gratum, rows

from gratum_cli.engine import Lines, Rejected, Scope, Table
from gratum_cli.errors import UsageError
from gratum_cli.expressions.aggregates import Grouping, Summary, parse_aggregates
from gratum_cli.expressions.aggregates.aggregate import FUNCTIONS

SCOPE = Scope(None)
SALES = '{"k":"a","v":1.50,"t":[1,2]}\n{"k":"b","v":0,"t":[7]}\n{"k":"a","v":2,"t":[3]}\n'


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("round(mean(v), 1)", "1.2"),
        ('100 * mean(k == "b")', "33.33333333333333"),
        ("mean(v if v > 9 else null) * 2", "null"),
        ("max(v) - min(v)", "2"),
        ("sum(v) * 1.10", "3.8500"),
        ("sum(v * 1.10)", "3.8500"),
        ("count(*) + count()", "6"),
        ("max(sum(v), count(), 1)", "3.50"),
        ("sum(sum(t))", "13"),
        ("[max(each) for each in list(t)]", "[2,7,3]"),
        ("sum(len(each) for each in list(t))", "4"),
        ("sum(sum(n for n in t))", "13"),
        ('f"{count()} in {first(k)}"', '"3 in a"'),
        ('"count(*)" + str(count(k == "a"))', '"count(*)3"'),
        ("last(t)[0]", "3"),
    ],
)
def test_aggregates_combine(code, expected):
    assert gratum("reduce", f"r={code}", stdin=SALES).stdout == f'{{"r":{expected}}}\n'


def test_a_formula_sees_the_keys_and_the_names_before_it():
    found = rows("group-by", "k", "s=sum(v)", "m=s / count()", "big=k.upper()", stdin=SALES)
    assert found == [{"k": "a", "s": 3.5, "m": 1.75, "big": "A"}, {"k": "b", "s": 0, "m": 0, "big": "B"}]


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        (["group-by", "k", "r=7 / sum(v)"], '{"k":"a","r":2}\n'),
        (["group-by", "k", "r=7 / sum(v)", "--tree"], '{"a":{"r":2}}\n'),
        (
            ["pivot", "v", "6 / (count() - 1 + (k == 'a'))", "--by", "k"],
            '{"k":"a","1.50":6,"0":null,"2":6}\n',
        ),
    ],
)
def test_a_group_whose_formula_raises_is_rejected(words, kept):
    done = gratum(*words, stdin=SALES)
    assert (done.status, done.stdout) == (1, kept)
    assert "division by zero" in done.stderr


def test_a_summary_shows_its_aggregates_and_takes_hooks():
    summary = Summary("count() / before(count()) > mean(v)", SCOPE, hooks=["before"])
    assert list(summary.add(Table({"v": [1, "x", 2, None]}))) == [1]
    assert (summary.needs, summary.values()) == (["v"], {"count()": 4, "mean(v)": 1.5})
    assert summary.hooked["before(count())"].result() == 4
    assert [summary.result({"before(count())": old}) for old in (2, 4)] == [True, False]
    with pytest.raises(Rejected):
        summary.result({"before(count())": 0})
    with pytest.raises(UsageError, match="inside an aggregate"):
        Summary("v > 1", SCOPE)


@pytest.mark.parametrize("keys", [[], ["k"], ["k", "j"]])
@pytest.mark.parametrize("seed", range(10))
def test_merged_parts_are_as_one_pass(seed, keys):
    chance = random.Random(seed)
    values = ["1", "1.0", "1.00", '"1"', "0.1", "-7.25", "1e3", "null", '""', "12345678901234567890.5"]
    lines = ['{{"k":{},"j":{},"v":{}}}\n'.format(*chance.choices(values, k=3)).encode() for _ in range(60)]
    texts = [f"{name}={name}(v)" for name in FUNCTIONS if name != "percentile"]
    whole, merged, worker = (Grouping(keys, parse_aggregates(texts, SCOPE)) for _ in range(3))
    whole.add(Lines(lines, range(60)), None)
    cuts = sorted(chance.choices(range(60), k=5))
    for start, stop in zip([0, *cuts], [*cuts, 60]):
        if start < stop:
            worker.add(Lines(lines[start:stop], range(start, stop)), None)
        merged.merge(pickle.loads(pickle.dumps(worker.release())))

    def written(grouping):
        return Table(grouping.keys | grouping.results(range(len(grouping)), grouping.keys)[0]).json()

    assert written(merged) == written(whole)
