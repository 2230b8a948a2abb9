import random
from collections import Counter

import pytest
from batching import in_batches
from support import gratum, rows, saved


def numbered(count):
    return [{"n": n} for n in range(1, count + 1)]


@pytest.mark.parametrize("seed", range(30))
def test_unique_agrees_with_a_set(seed):
    rng = random.Random(seed)
    choices = [7, 7.0, "7", "007", 0, False, None, "", "a:b", {"x": 1, "y": 2}, {"y": 2, "x": 1}]
    same = [0, 0, 0, 1, 2, 3, None, None, 4, 5, 5]
    picks = [
        {name: rng.randrange(len(choices)) for name in rng.sample("abc", rng.randint(0, 3))}
        for _ in range(150)
    ]
    fields, firsts = rng.choice(["", "a", "ab"]), {}
    given = [{name: choices[at] for name, at in pick.items()} for pick in picks]
    for pick, row in zip(picks, given):
        firsts.setdefault(tuple(same[pick[name]] if name in pick else None for name in fields or "abc"), row)
    assert in_batches(rng, ["unique", *[",".join(fields)] * bool(fields)], given) == list(firsts.values())


def test_repeats_are_duplicates():
    result = gratum("unique", "a", "--rejects", "again.jsonl", stdin=[{"a": 1}, {"a": "1", "b": 2}])
    assert result.rows == [{"a": 1}]
    assert [(row["b"], row["rejectionCategory"]) for row in saved("again.jsonl")] == [(2, "DUPLICATE")]


@pytest.mark.parametrize("seed", range(20))
def test_tail_is_the_end_of_the_list(seed):
    rng = random.Random(seed)
    given, count = numbered(rng.randrange(60)), rng.choice([0, 1, 10, 100])
    assert in_batches(rng, ["tail", count], given) == given[max(0, len(given) - count) :]


@pytest.mark.parametrize("command", ["tail", "sample"])
@pytest.mark.parametrize("count", [0, 7])
def test_every_row_is_accounted_for(command, count):
    kept = in_batches(random.Random(1), [command, count, "--rejects", "rest.jsonl"], numbered(200))
    rest = saved("rest.jsonl")
    assert len(kept) == count
    assert sorted(row["n"] for row in kept + rest) == list(range(1, 201))
    assert all(row["rejectionRow"] == row["n"] for row in rest)


def test_a_seed_gives_the_same_rows_in_their_order():
    samples = [
        in_batches(random.Random(seed), ["sample", 9, "--seed", 3], numbered(300)) for seed in range(6)
    ]
    assert samples == [sorted(samples[0], key=lambda row: row["n"])] * 6
    assert samples[0] != rows("sample", 9, "--seed", 4, stdin=numbered(300))


def test_a_sample_is_even():
    rng = random.Random(0)
    picked = [
        row for seed in range(40) for row in in_batches(rng, ["sample", 20, "--seed", seed], numbered(200))
    ]
    quarters = Counter((row["n"] - 1) // 50 for row in picked)
    assert all(160 < quarters[quarter] < 240 for quarter in range(4))


def test_a_sample_larger_than_the_input_is_all_of_it():
    assert rows("sample", 5, stdin=numbered(3)) == numbered(3)


@pytest.mark.parametrize("seed", range(5))
def test_unique_finds_a_sparse_row_again_among_any_others(seed):
    rng = random.Random(seed)
    data = [{f"f{rng.randrange(30)}": rng.choice([7, "7", "", [1]]) for _ in range(2)} for _ in range(400)]
    firsts = {}
    for row in data:
        firsts.setdefault(frozenset((name, str(value)) for name, value in row.items() if value), row)
    assert in_batches(rng, ["unique"], data) == list(firsts.values())
