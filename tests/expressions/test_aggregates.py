import json
import random
import statistics
from decimal import Decimal, localcontext
from fractions import Fraction

import pytest
from batching import in_batches, text_in_batches
from support import gratum, rows, saved

FUNCTIONS = ["count", "sum", "mean", "min", "max", "first", "last", "stddev", "median", "distinct", "list"]
ALL = [f"{name}={name}(v)" for name in FUNCTIONS]


def column(*texts):
    return "".join(f'{{"v":{text}}}\n' for text in texts)


def result(call, *texts):
    """As it is spelt."""
    done = gratum("reduce", f"r={call}", stdin=column(*texts))
    assert done.status == 0, done.stderr
    return done.stdout.removeprefix('{"r":').removesuffix("}\n")


def model(values):
    values = [value for value in values if value not in (None, "")]
    numbers = [Fraction(str(value)) for value in values]
    found = dict.fromkeys(FUNCTIONS) | {"count": len(values), "distinct": len(set(numbers)), "list": values}
    if values:
        found |= {
            "sum": float(sum(numbers)),
            "mean": float(statistics.mean(numbers)),
            "min": min(values, key=float),
            "max": max(values, key=float),
            "first": values[0],
            "last": values[-1],
            "stddev": pytest.approx(statistics.stdev(numbers)) if len(values) > 1 else None,
            "median": float(statistics.median(numbers)),
        }
    return found


@pytest.mark.parametrize("seed", range(40))
def test_groups_agree_with_a_model(seed):
    rng = random.Random(seed)
    makers = [
        lambda: rng.randint(-9, 9),
        lambda: rng.randint(-9999, 9999) / 100,
        lambda: f"{rng.randrange(9)}.{rng.randint(1, 9)}",
        lambda: rng.choice([None, ""]),
        lambda: "bad",
    ]
    makers = rng.sample(makers[:4], rng.randint(1, 3)) + makers[4:] * (seed % 4 == 0)
    keys = rng.sample([1, "1", 1.0, "x", None, "", *range(2, 30)], rng.choice([1, 6, 30]))
    given = [{"k": rng.choice(keys), "v": rng.choice(makers)()} for _ in range(rng.randrange(90))]
    groups = {}
    for row in given:
        if row["v"] != "bad":
            groups.setdefault({"1": 1, "": None}.get(row["k"], row["k"]), []).append(row)
    assert in_batches(rng, ["group-by", "k", "n=count()", *ALL], given) == [
        {"k": group[0]["k"], "n": len(group), **model([row["v"] for row in group])}
        for group in groups.values()
    ]


@pytest.mark.parametrize("seed", range(60))
def test_sums_of_decimals_are_exact(seed):
    rng = random.Random(seed)
    digits, places = rng.choice([3, 12, 15]), rng.sample(range(-2, 18), rng.randint(1, 3))
    terms = [
        Decimal(rng.randint(1 - 10**digits, 10**digits - 1)).scaleb(-rng.choice(places)) for _ in range(200)
    ]
    text = text_in_batches(rng, ["reduce", "s=sum(v)"], column(*(f"{term:f}" for term in terms)))
    with localcontext(prec=60):
        assert json.loads(text, parse_float=Decimal)["s"] == sum(terms)


def test_sums_do_not_depend_on_batches():
    rng = random.Random(0)
    given = [
        {"v": rng.choice([rng.random() * 1e9, rng.random(), 3, 0.1 * rng.randrange(9)])} for _ in range(500)
    ]
    found = {text_in_batches(rng, ["reduce", *ALL], given) for _ in range(8)}
    assert len(found) == 1


@pytest.mark.parametrize(
    ("call", "texts", "expected"),
    [
        ("sum(v)", ["0.1", "0.2"], "0.3"),
        ("sum(v * 3)", ["0.1", "0.2"], "0.9"),
        ("sum(v / 3)", ["1", "1", "1"], "0.9999999999999999"),
        ("sum(v)", ["9007199254740993", "1"], "9007199254740994"),
        ("sum(v)", ["9007199254740993", "0.5"], "9007199254740993.5"),
        ("sum(v)", ["1e16", "1.0", "-1e16"], "1.0"),
        ("sum(v)", ["1e-200", "1e-200"], "2e-200"),
        ("sum(v)", ["999999999.99"] * 3, "2999999999.97"),
        ("sum(v)", ["0.0"], "0.0"),
        ("sum(v)", ["1", "-1"], "0"),
        ("sum(v)", ['"750"', "1", '""'], "751"),
        ("sum(v > 1)", ["1", "2", "3"], "2"),
        ("mean(v)", ["0.1", "0.2"], "0.15"),
        ("mean(v)", ["1e308", "1e308"], "1e+308"),
        ("median(v)", ["0.1", "0.2"], "0.15"),
        ("percentile(v, 90)", ["40", "10", "30", "20"], "37"),
        ("percentile(v, 0)", ["2", "1"], "1"),
        ("percentile(v, 100)", ["2", "1"], "2"),
        ("stddev(v)", ["9007199254740993", "9007199254740994", "9007199254740995"], "1.0"),
        ("min(v)", ["12.50", "12.5", '"a"'], "12.50"),
        ("max(v)", ['"9"', "10", '"a"', "null"], '"a"'),
        ("max(v)", ["0.1", "0.10000000000000000001"], "0.10000000000000000001"),
        ("first(v)", ['""', "1.10", "2"], "1.10"),
        ("last(v)", ["2", '{"a":1.10}', "null"], '{"a":1.10}'),
        ("list(v)", ["1.10", '"007"', "0", "false", '""'], '[1.10,"007",0,false]'),
        ("distinct(v)", ["7", "7.0", '"7"', '"007"', "null"], "2"),
        ("count(*)", ["null"], "1"),
    ],
)
def test_results(call, texts, expected):
    assert result(call, *texts) == expected


def test_no_values():
    assert rows("reduce", *ALL) == [model([])]


@pytest.mark.parametrize("bad", ['"n/a"', "[1]", "1e999"])
def test_a_row_that_raises_is_in_no_aggregate_and_makes_no_group(bad):
    given = f'{{"k":1,"v":2}}\n{{"k":1,"v":{bad}}}\n{{"k":2,"v":{bad}}}\n'
    found = rows("group-by", "k", "n=count()", "s=sum(v)", "--rejects", "bad.jsonl", stdin=given)
    assert found == [{"k": 1, "n": 1, "s": 2}]
    for row in saved("bad.jsonl"):
        assert (row["rejectionCategory"], row["rejectionReason"][:5]) == ("SCRIPT_ERROR", "v is ")


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["sum(v)"], "needs a name"),
        (["count(v == 1)"], "needs a name"),
        (["a=avg(v)"], "mean"),
        (["a=sum(v) / v"], "inside an aggregate"),
        (["a=sum(v - mean(v))"], "window 'NAME=mean(v)'"),
        (["a=sum()"], "sum(EXPR)"),
        (["a=percentile(v)"], "0..100"),
        (["a=percentile(v, 101)"], "0 to 100"),
        (["a=percentile(v, v)"], "0 to 100"),
        (["k=sum(v)"], "a key"),
        (["a=sum(v)", "a=count()"], "another aggregate"),
        (["a=sum(w)"], '"w"'),
    ],
)
def test_wrong_aggregates(texts, message):
    done = gratum("group-by", "k", *texts, stdin=[{"k": 1, "v": 1}])
    assert (done.status, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_extremes_of_a_long_decimal_beside_text(order):
    text = "".join(['{"a":12345678901234567.5}\n', '{"a":"n/a"}\n', '{"a":[1]}\n'][::order])
    assert (
        gratum("reduce", "l=min(a)", "h=max(a)", stdin=text).stdout == '{"l":12345678901234567.5,"h":[1]}\n'
    )
