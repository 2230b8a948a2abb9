"""What is done to all values of a column at once gives what it gives for each."""

import random
from copy import deepcopy

import pytest

from gratum_cli.values.fields import get, get_all, put, put_all
from gratum_cli.values.spellings.zones import all_to_zone, find_zone, to_zone

PATHS = ["a", "*", "*.a", "*.*", "*.a.*.b", "a.*.b", "a.*.0", "a.*.*", "a.*", "0.a", "a.b"]


def some_value(pick, depth):
    kind = pick.choice(["list", "list", "dict", "dict", "bare"]) if depth else "bare"
    if kind == "bare":
        return pick.choice([None, 0, "x"])
    values = [some_value(pick, depth - 1) for _ in range(pick.randrange(4))]
    return values if kind == "list" else dict(zip(pick.sample([*"aaabbb*", "a.*", "a.*.b"], 3), values))


@pytest.mark.parametrize("path", PATHS)
def test_all_at_once_is_as_one_by_one(path):
    pick = random.Random(path)
    for _ in range(500):
        holders = [some_value(pick, 4) for _ in range(pick.randrange(3))]
        assert get_all(holders, path, "none") == [get(holder, path, "none") for holder in holders]
        rows = [holder for holder in holders if type(holder) is dict]
        put_all(made := deepcopy(rows), path, range(len(rows)))
        for at, row in enumerate(rows):
            put(row, path, at)
        assert made == rows


@pytest.mark.parametrize("name", ["Europe/Berlin", "Asia/Kolkata", "Australia/Lord_Howe"])
def test_times_go_to_a_zone_at_once_as_one_by_one(name):
    pick, zone, quick = random.Random(name), find_zone(name), 0
    tails = ["", ".12345", "+00:00", "+05:30", ".5-01:00", ".1234567"]
    for _ in range(500):
        dates = [
            f"2024-10-27T0{pick.randrange(4)}:{pick.randrange(60):02}:07{pick.choice(tails)}" for _ in "ab"
        ]
        if made := all_to_zone(zone, dates):
            quick += 1
            assert made == [to_zone(zone, iso) for iso in dates]
    assert quick
