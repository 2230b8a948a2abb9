import json
import random
import subprocess
from decimal import Decimal

import pytest
from batching import text_in_batches
from support import gratum, jsonl, rows, saved, shell

VALUES = ["1", "2.50", "2.5", "-7.125", "40", "0.1", "null", '""', '"3"']


def column(code, *values, by=()):
    """As it is spelt."""
    done = gratum("window", f"r={code}", *by, stdin="".join(f'{{"v":{value}}}\n' for value in values))
    assert done.status == 0, done.stderr
    return " ".join(line.partition('"r":')[2][:-1] for line in done.stdout.splitlines())


def model(values, at):
    """What each call gives for one of a group's values."""

    def numbers(some):
        return [Decimal(value) for value in some if value not in (None, "")]

    def near(distance, default=None):
        return values[at + distance] if 0 <= at + distance < len(values) else default

    own, so_far, frame = numbers([values[at]]), numbers(values[: at + 1]), numbers(values[: at + 1][-3:])
    lower = [value for value in numbers(values) if own and value < own[0]]
    filled = [value for value in values[: at + 1] if value not in (None, "")]
    return {
        "row_number()": at + 1,
        "count()": len(values),
        "count(v)": len(numbers(values)),
        "sum(v)": sum(numbers(values)) if numbers(values) else None,
        "cumsum(v)": sum(so_far) if so_far else None,
        "cummin(v)": min(filled, key=Decimal, default=None),
        "cummax(v)": max(filled, key=Decimal, default=None),
        "lag(v)": near(-1),
        "lag(v, 3, 0)": near(-3, 0),
        "lead(v)": near(1),
        "lead(v, 2, 'end')": near(2, "end"),
        "lag(lead(v, 2))": near(1) if at else None,
        "rank(v)": len(lower) + 1 if own else None,
        "dense_rank(v)": len(set(lower)) + 1 if own else None,
        "moving_sum(v, 3)": sum(frame) if frame else None,
        "round(moving_mean(v, 3), 9)": f"{sum(frame) / len(frame):.9f}" if frame else None,
        "lead(cumsum(count()))": (at + 2) * len(values) if at + 1 < len(values) else None,
    }


@pytest.mark.parametrize("seed", range(15))
def test_every_function_against_a_model_in_any_batches(seed):
    chance = random.Random(seed)
    lines = [f'{{"k":{chance.randrange(4)},"v":{chance.choice(VALUES)}}}\n' for _ in range(50)]
    given = [json.loads(line, parse_float=Decimal) for line in lines]
    calls = chance.sample(list(model([1], 0)), 6)
    words = ["window", "--by", "k", *(f"r{at}={call}" for at, call in enumerate(calls))]
    output = text_in_batches(chance, words, "".join(lines)).splitlines()
    assert len(output) == len(lines)
    for index, (line, before, row) in enumerate(zip(output, lines, given)):
        assert line.startswith(before[:-2])
        group = [other["v"] for other in given if other["k"] == row["k"]]
        expected = model(group, sum(other["k"] == row["k"] for other in given[:index]))
        found = list(json.loads(line, parse_float=str).values())[2:]
        assert list(map(str, found)) == [str(expected[call]) for call in calls], calls


@pytest.mark.parametrize(
    ("code", "values", "expected"),
    [
        ("v / sum(v)", [1, 3], "0.25 0.75"),
        ("cumsum(v / sum(v))", [1, 3], "0.25 1.00"),
        ("sum(abs(v - mean(v)))", [1, 3], "2 2"),
        ("sum(v * mean(v))", [1, 3], "8 8"),
        ("sum(sum(v))", ["[1,2]", "[4]"], "7 7"),
        ("max(v, lag(v, 1, 0))", [5, 3, 4], "5 5 4"),
        ("rank(-v)", [5, 9, 5, 1], "2 1 2 4"),
        ("rank(v)", ['"b"', 10, '"9"', "null", '"a"', "true"], "4 2 1 null 3 5"),
        ("dense_rank(v)", ["1e999", "0.10000000000000000001", 0.1, "1e999"], "3 2 1 3"),
        ("rank(v)", ["null"], "null"),
        ("cummax(v)", [3, '"a"', 7], '3 "a" "a"'),
        ("cumsum(v != lag(v))", [4, 4, 5], "1 1 2"),
        ("lag(v)", ['{"a": [1.50]}', 1], 'null {"a": [1.50]}'),
        ("NR + len(row) + count()", [0, 0], "4 5"),
        (
            "(v - lag(v)).total_seconds()",
            ['"2024-03-01T10:00:00Z"', '"2024-03-01T12:00:00+01:00"'],
            "null 3600.0",
        ),
    ],
)
def test_results(code, values, expected):
    assert column(code, *values) == expected


def test_a_later_field_sees_the_earlier_ones_and_may_overwrite():
    given = [{"v": 1, "p": {"a": 1}}, {"v": 3, "p": {"a": 2}}, {}]
    found = rows("window", "s=sum(v)", "v=v * 2", "t=sum(v)", "q=lag(p)", "p.b=q.a", stdin=given)
    assert found[1] == {"v": 6, "p": {"a": 2, "b": 1}, "s": 4, "t": 8, "q": {"a": 1}}
    assert (found[2]["v"], found[2]["t"]) == (None, 8)


def test_a_row_with_a_bad_argument_counts_for_nothing():
    given = [{"v": 1}, {"v": "x"}, {"v": 2}]
    found = rows(
        "window", "n=row_number()", "next=lead(v)", "s=sum(v)", "--rejects", "bad.jsonl", stdin=given
    )
    assert found == [{"v": 1, "n": 1, "next": 2, "s": 3}, {"v": 2, "n": 2, "next": None, "s": 3}]
    assert [row["v"] for row in saved("bad.jsonl")] == ["x"]


def test_a_row_that_fails_in_a_later_pass_leaves_the_others_aligned():
    done = gratum(
        "window", "a=6 / (v - min(v))", "b=lead(a)", "c=lead(v)", stdin=[{"v": v} for v in (2, 1, 3)]
    )
    assert done.stdout == jsonl([{"v": 2, "a": 6, "b": 3, "c": 1}, {"v": 3, "a": 3, "b": None, "c": None}])
    assert done.status == 1
    assert "row 2: ZeroDivisionError" in done.stderr


def test_backward_functions_stream():
    command = ["gratum", "window", "s=cumsum(v)", "d=v - lag(v)"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for value, total in [(1, 1), (2, 3)]:
            process.stdin.write(b'{"v":%d}\n' % value)
            assert json.loads(process.stdout.readline())["s"] == total


def test_rows_that_wait_on_disk_in_a_pipe_and_in_run():
    steps = ["range 300000", "window 'n=lead(i)' 'r=rank(-i)' 'left=sum(i) - cumsum(i)'", "tail 2"]
    for script in (" | ".join(f"gratum {step}" for step in steps), f'gratum run "{" | ".join(steps)}"'):
        assert shell(script).stdout == jsonl(
            [{"i": 299999, "n": 300000, "r": 2, "left": 300000}, {"i": 300000, "n": None, "r": 1, "left": 0}]
        )


@pytest.mark.parametrize("code", ["cumsum(v)", "sum(v)"])
def test_a_header_with_no_rows_gets_the_new_field(code):
    assert (
        shell(f"echo k,v > a.csv; gratum run \"csv a.csv | window 'r={code}' | to csv\"").stdout == "k,v,r\n"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cumsum(v)", "needs a name"),
        ("a=cumulative(v)", "cumsum"),
        ("a=lag()", "lag(EXPR[, ROWS][, DEFAULT])"),
        ("a=lag(v, 0)", "from 1 up"),
        ("a=lag(v, v)", "a fixed value"),
        ("a=lag(v, n=2)", "Leave out n="),
        ("a=moving_mean(v)", "moving_mean(EXPR, ROWS)"),
        ("a=rank()", "rank(-score)"),
        ("a=lead(w)", '"w"'),
    ],
)
def test_wrong_calls(text, message):
    done = gratum("window", text, stdin=[{"v": 1}])
    assert (done.status, done.stdout) == (2, "")
    assert message in done.stderr


def test_count_gives_the_commonest_first():
    given = '{"k":"b"}\n{"k":7}\n{"k":null}\n{"k":"7"}\n{"k":"a"}\n{}\n'
    assert gratum("count", "k", stdin=given).stdout.splitlines() == [
        '{"k":7,"count":2,"percent":33.33}',
        '{"k":null,"count":2,"percent":33.33}',
        '{"k":"b","count":1,"percent":16.67}',
        '{"k":"a","count":1,"percent":16.67}',
    ]
    assert rows("count", "k") == []
    assert "rename-fields" in gratum("count", "k,percent").stderr


def test_a_total_of_many_rows_in_add_field_leads_to_window():
    assert "use window" in gratum("add-field", "share=v / sum(v)", stdin=[{"v": 1.5}]).stderr
