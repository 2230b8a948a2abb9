import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from batching import in_batches
from support import GRATUM, gratum, rows, saved

from gratum_cli.engine.batches import Lines
from gratum_cli.engine.batches.comparing import column_keys
from gratum_cli.engine.sorting import sorter
from gratum_cli.values.json_values import decode
from gratum_cli.values.keys import key

# In ascending order, as JSON; the values of one list are equal.
LADDER = [
    ["-1e999"],
    ["-1.5", '"-1.50"'],
    ["0", "-0.0", '"0"', "0.0"],
    ["1e-999"],
    ["0.00001", "1e-5"],
    ["0.1", "0.10"],
    ["0.10000000000000000001"],
    ["0.30000000000000004"],
    ["9", '"9"', "9.0"],
    ["10", '"10"', "1e1"],
    ["9007199254740992", "9007199254740992.0"],
    ["9007199254740992.5"],
    ["9007199254740993", "9007199254740993.0"],
    ["99999999999999995000000"],
    ["1e23", "100000000000000000000000"],
    ["1e999"],
    ['"007"'],
    ['"Z"'],
    ['"a"'],
    ['"é"'],
    ["false"],
    ["true"],
    ["[9]"],
    ["[10]"],
    ['[10,"a"]'],
    ['{"a":1,"b":2}', '{"b":2,"a":1.0}'],
    ["null", '""'],
]


@pytest.mark.parametrize("seed", range(120))
def test_sort_agrees_with_the_ladder(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(sorter, "MERGED_AT_ONCE", rng.choice([2, 3, 64]))
    monkeypatch.setattr(sorter, "BLOCK_BYTES", rng.choice([1, 400, 10**6]))
    descending = [rng.random() < 0.5 for _ in range(rng.randint(1, 3))]
    pools = [rng.sample(range(len(LADDER)), rng.choice([1, 2, 3, len(LADDER)])) for _ in descending]
    steps = [[rng.choice(pool) for pool in pools] for _ in range(rng.randrange(120))]
    text = "".join(
        "{" + "".join(f'"k{at}":{rng.choice(LADDER[step])},' for at, step in enumerate(row)) + f'"n":{n}}}\n'
        for n, row in enumerate(steps)
    )
    keys = ",".join(f"k{at}{':desc' * down}" for at, down in enumerate(descending))

    def place(n):
        return [
            -step if down and step < len(LADDER) - 1 else step for step, down in zip(steps[n], descending)
        ]

    found = in_batches(rng, ["sort", keys, "--memory", rng.choice(["1", "2K", "1M"])], text)
    assert [row["n"] for row in found] == sorted(range(len(steps)), key=place)


@pytest.mark.parametrize("seed", range(60))
def test_a_column_has_the_keys_of_its_values(seed):
    rng = random.Random(seed)
    texts = rng.sample([text for step in LADDER for text in step], rng.randint(1, 3))
    column = Lines([b'{"k":%b}\n' % text.encode() for text in texts]).column("k")
    assert column_keys(column) == [None if text == '""' else key(decode(text)) for text in texts]


def test_spilled_rows_come_back_as_they_were():
    lines = [f'{{"k":{n % 7},"z":12.50,"only{n}":null,"zip":"007"}}\n' for n in range(30_000)]
    result = gratum("sort", "k", "--memory", "100K", stdin="".join(lines))
    assert result.stdout == "".join(sorted(lines, key=lambda line: json.loads(line)["k"]))
    assert not os.listdir(os.environ["TMPDIR"])


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_an_interrupted_sort_leaves_no_file():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([GRATUM, "sort", "k", "--memory", "10K"], **pipes) as process:
        process.stdin.write(b'{"k":1,"text":"%b"}\n' % (b"x" * 200) * 20_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stdout.read()) == (130, b"")
    assert not os.listdir(os.environ["TMPDIR"])


def values(words, given):
    return [row["v"] for row in rows("sort", *words, stdin=[{"v": value} for value in given])]


def test_natural_order():
    expected = [-2, 1.5, "1.9", "1.10", "2a", "10", "a0", "a01", "a1", "file2", "file10", "file10b", None]
    assert values(["v:natural"], reversed(expected)) == expected
    assert values(["v:natural:desc"], expected) == [*expected[-2::-1], None]


def test_reverse_turns_each_key_and_stays_stable():
    given = [{"a": 1, "b": 1, "n": 0}, {"a": 1, "b": 1, "n": 1}, {"n": 2}, {"a": 1, "b": 2, "n": 3}]
    assert [row["n"] for row in rows("sort", "a,b:desc", "-r", stdin=given)] == [0, 1, 3, 2]


def test_by_an_expression():
    assert values(["--by", "(len(v), v)"], ["ccc", "b", "aa", "a"]) == ["a", "b", "aa", "ccc"]


def test_a_row_whose_expression_raises_is_rejected():
    assert values(["--by", "1 / v", "--rejects", "bad.jsonl"], [1, 0, 2]) == [2, 1]
    assert [(row["v"], row["rejectionCategory"]) for row in saved("bad.jsonl")] == [(0, "SCRIPT_ERROR")]


@pytest.mark.parametrize(("name", "keys"), [("a,b", '"a,b":desc'), ("x:y", "x:y:DESC")])
def test_names_with_commas_and_colons(name, keys):
    assert rows("sort", keys, stdin=[{name: 1}, {name: 2}]) == [{name: 2}, {name: 1}]


@pytest.mark.parametrize("words", [[], ["v:dsc"], ["v", "--memory", "lots"], ["v", "--memory", "0"]])
def test_wrong_arguments(words):
    result = gratum("sort", *words, stdin=[{"v": 1}])
    assert (result.status, result.stdout) == (2, "")


@pytest.mark.parametrize("step", ["sort a", "unique", "tail 2", "sample 2"])
def test_a_header_survives_with_no_rows(step):
    Path("in.csv").write_text("a,b\n1,2\n")
    assert gratum("run", f"csv in.csv | filter false | {step} | to csv").stdout == "a,b\n"


def test_natural_order_puts_numbers_among_the_texts():
    ordered = [-3, 0, 0.25, 0.5, "1a", 2, "9", 9.25, 9.5, 10, "10b", 1e3, "x", None]
    found = rows("sort", "a:natural", stdin=[{"a": value} for value in reversed(ordered)])
    assert [row["a"] for row in found] == ordered
