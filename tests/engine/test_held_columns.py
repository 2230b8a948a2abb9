"""Sort and join give the same bytes for columns in Arrow as for lines, however the two are mixed."""

import pickle
import random
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pytest
from support import gratum

from gratum_cli.cli.declare import declare
from gratum_cli.cli.streams import StandardStreams
from gratum_cli.engine.batches import Lines, Table, holding, key_index
from gratum_cli.engine.batches import column as column_module
from gratum_cli.engine.batches.arrow import packed
from gratum_cli.engine.batches.arrow.arrays import strings
from gratum_cli.engine.batches.arrow.columns import as_array, from_array
from gratum_cli.engine.joining import joiner
from gratum_cli.engine.joining.shapes import Merged
from gratum_cli.engine.pipeline import StepContext, execute
from gratum_cli.engine.scope import Scope
from gratum_cli.engine.sorting import sorter
from gratum_cli.engine.step import Source

NUMBERS = ["7", "7.0", "7.00", "-0.0", "0", "-0", "0.1", "0.10", "-1.5", "10", "9", "123456.789", "null"]
TEXTS = [
    '"a"',
    '"Z"',
    '"é"',
    '"😀"',
    '"\ufffd"',
    '"007"',
    '""',
    '"a\\nb"',
    '"a\\u0000"',
    '"{,["',
    '"null"',
    "null",
]
ODD = [
    '"7"',
    '"1e+1"',
    "1e1",
    "9007199254740993",
    "0.10000000000000000001",
    "true",
    "[7]",
    '"\\u00e9"',
    '{"a":1}',
]


@pytest.fixture(autouse=True)
def small_tables_in_arrow(monkeypatch):
    for module in column_module, holding:
        monkeypatch.setattr(module, "MIN_ARROW_ROWS", 1)


def random_lines(rng, names, plain=False):
    pools = [rng.sample(rng.choice([NUMBERS, TEXTS]), rng.choice([2, 5, 12])) for _ in names]
    odd, lines = 0 if plain else rng.choice([0, 0.01, 0.2]), []
    for n in range(rng.randrange(40 * plain, 150)):
        cells = [
            f'"{name}":{rng.choice(ODD if rng.random() < odd else pool)}' for name, pool in zip(names, pools)
        ]
        if rng.random() < odd / 2:
            cells = rng.choice([cells[1:], cells[::-1], [" " + cell for cell in cells]])
        lines.append(("{" + ",".join([*cells, f'"n":{n}']) + "}\n").encode())
    return lines


def mixed(rng, lines, share):
    """The lines in batches. About that share of those that a table can stand for are in Arrow."""
    most = rng.choice([5, 30, 200])
    while lines:
        size = rng.randint(0, most)
        batch, lines = Lines(lines[:size]), lines[size:]
        if batch and rng.random() < share:
            columns = {name: in_arrow(rng, column, share) for name, column in batch.columns().items()}
            if (table := Table(columns, batch.numbers)).json() == batch.json():
                batch = table
        yield batch


def in_arrow(rng, column, share):
    if rng.random() < share:
        return from_array(as_array(column))
    as_json = from_array(strings([bytes(cell).decode() for cell in column.cells]).view(pa.binary()))
    return rng.choice([column.filled(), as_json])


def given(step, batches):
    step.settings.missing_ok = True
    return list(execute([StepContext(step, StandardStreams().session)], batches))


def text(batches):
    return b"".join(batch.json() for batch in batches).decode()


def all_in_arrow(batches):
    return all(column.in_arrow for batch in batches if batch for column in batch.columns().values())


@pytest.mark.parametrize("seed", range(120))
def test_sort(seed, monkeypatch):
    rng, plain, calls = random.Random(seed), seed % 4 == 0, Counter()
    arrange = packed.arrange_packed
    monkeypatch.setattr(packed, "arrange_packed", lambda *given: calls.update(["arrow"]) or arrange(*given))
    lines = random_lines(rng, "abc", plain)
    flags = ["", ":desc"] if plain else ["", "", ":desc", ":desc", ":natural"]
    keys = ",".join(name + rng.choice(flags) for name in rng.sample("abc", rng.randint(1, 3)))

    def sort(*options):
        return declare(["sort", keys, *options], Scope(declare), False)

    expected = text(given(sort(), [Lines(lines)]))
    assert not calls
    monkeypatch.setattr(sorter, "MERGED_AT_ONCE", rng.choice([2, 3, 64]))
    monkeypatch.setattr(sorter, "BLOCK_BYTES", rng.choice([200, 900, 10**6]))
    monkeypatch.setattr(sorter, "PACKED_RUN_BYTES", rng.choice([1, 600, 10**6]))
    found = given(sort("--memory", rng.choice(["1", "9K", "9M"])), mixed(rng, lines, 1 if plain else 0.8))
    assert text(found) == expected
    if plain:
        assert all_in_arrow(found)
        assert calls


@pytest.mark.parametrize("seed", range(120))
def test_join(seed, monkeypatch):
    rng, plain = random.Random(seed), seed % 4 == 0
    left, right = random_lines(rng, "abc", plain), random_lines(rng, ["a", "b", "d", "e.f"], plain)[:40]
    keys = rng.choice([["a"], ["a", "b"]])
    keeps_left, keeps_right, once = rng.random() < 0.5, rng.random() < 0.3 and not plain, rng.random() < 0.3

    def join(others):
        shape = Merged(keys, keys, "r.", pads_left=keeps_right)
        steps = [Source(lambda ctx: others)]
        return joiner.Joiner(keys, keys, steps, shape, keeps_left, keeps_right, once).step()

    expected = text(given(join([Lines(right)]), [Lines(left)]))
    monkeypatch.setattr(joiner, "_MOST_BYTES", rng.choice([500, 10**6]))
    monkeypatch.setattr(holding, "_CELLS_AT_ONCE", rng.choice([9, 10**6]))
    others = mixed(rng, right, rng.choice([0, 0.8, 1]))
    found = given(join(others), mixed(rng, left, 1 if plain else rng.choice([0.3, 0.8])))
    assert text(found) == expected
    if plain:
        assert all_in_arrow(found)


@pytest.mark.parametrize("seed", range(60))
def test_keys_are_looked_up_as_in_a_dict(seed, monkeypatch):
    rng = random.Random(seed)
    whole = ["7", "0", "-3", "10", "2", "-99999999", "null", *["12345678901234567890123"] * (seed % 3 == 0)]
    cells = rng.choices(pool := rng.choice([whole, TEXTS, NUMBERS, [*whole, "-0"], ODD]), k=50)
    lines = Lines([b'{"k":%b}\n' % cell.encode() for cell in cells])
    known = [
        "7",
        "0",
        "-0",
        "-3",
        "1",
        "2",
        "07",
        "7.0",
        "null",
        "a",
        "é",
        "12345678901234567890123",
        ("7",),
        "true",
    ]
    index = key_index.KeyIndex({key: at for at, key in enumerate(rng.sample(known, rng.randrange(15)))}, -1)
    expected = index.find(lines, ["k"])
    if pool in (whole, TEXTS):
        monkeypatch.delattr(key_index, "row_keys")
    assert index.find(Table({"k": from_array(as_array(lines.column("k")))}), ["k"]) == expected


def test_close_numbers_are_looked_up_in_arrow_however_many(monkeypatch):
    monkeypatch.delattr(key_index, "row_keys")
    index = key_index.KeyIndex({str(n): n + 10 for n in range(-4, 1000, 2)}, -1)
    column = from_array(strings(["-6", "-4", "5", "null", "998", "999"]).view(pa.binary()))
    assert index.find(Table({"k": column}), ["k"]) == [-1, 6, -1, -1, 1008, -1]


def test_a_spilled_block_takes_only_its_own_room():
    column = from_array(strings([f"text {n}" for n in range(10_000)]))
    for held in holding.held_rows(Table({"a": column})), holding.held_ranks(column):
        assert len(spilled := pickle.dumps(held[5:7])) < 1000
        assert list(pickle.loads(spilled)) == [held[5], held[6]]


def test_lines_before_the_first_frame_do_not_take_the_sort_out_of_arrow():
    lines = [b'{"k":%d,"text":"t%d"}\n' % (n * 7 % 10, n) for n in range(100)]
    batches = [Lines(lines[:10]), *mixed(random.Random(0), lines[10:], 1)]
    found = given(declare(["sort", "k"], Scope(declare), False), batches)
    assert all_in_arrow(found)
    assert text(found).encode() == b"".join(sorted(lines, key=lambda line: line[5]))


@pytest.mark.parametrize(
    "step", ["sort amount:desc", "sort city,amount --memory 300K", "join cities.csv -k city --full"]
)
def test_a_large_csv_file_gives_what_its_json_lines_give(step):
    rng = random.Random(1)
    cities = ["Köln", '"a,b"', '"two\nlines"', "", "=1+1", "Oslo"]
    amounts = ["", "7", "7.50", "-0.25", "1200"]
    rows = (f"{n},{rng.choice(cities)},{rng.choice(amounts)},{'x' * 80}\n" for n in range(40_000))
    Path("in.csv").write_text("id,city,amount,filler\n" + "".join(rows), encoding="utf-8")
    Path("cities.csv").write_text('city,size\nKöln,1.10\n"a,b",\nKöln,2\nRome,3\n', encoding="utf-8")
    expected = gratum("run", f"{step} | to csv", stdin=gratum("csv", "in.csv").stdout).stdout
    assert len(expected) > 3_000_000
    assert gratum("run", f"csv in.csv | {step} | to csv").stdout == expected
