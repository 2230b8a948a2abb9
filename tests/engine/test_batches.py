"""Both backings of a batch against plain dicts."""

import json
import pickle
import random

import pytest

from gratum_cli.engine.batches import Lines, Table
from gratum_cli.engine.batches.decoding import Demand

NAMES = ["a", "b", "ü", 'q"uote', "back\\slash", "x y"]
VALUES = [None, True, 0, -7, 2**70, 1.5, "", "text", "}\n{", 'é"\\', [], [1, {"k": "}"}], {}, {"k": None}]


def read(batch):
    return [list(json.loads(line).items()) for line in batch.json().splitlines()]


def random_batch(chance, dense):
    names = chance.sample(NAMES, chance.randint(1, 4))
    rows = [
        {name: chance.choice(VALUES) for name in names if dense or chance.random() < 0.7}
        for _ in range(chance.randint(1, 8))
    ]
    if dense:
        return rows, Table({name: [row[name] for row in rows] for name in names})
    spacing = chance.choice(["", "", " "])
    return rows, Lines([f"{spacing}{json.dumps(row)}{spacing}\n".encode() for row in rows])


@pytest.mark.parametrize("dense", [True, False], ids=["table", "lines"])
def test_any_series_of_edits_matches_dicts(dense):
    for seed in range(400):
        chance = random.Random(seed)
        rows, batch = random_batch(chance, dense)
        for _ in range(5):
            name, edit = chance.choice(NAMES), chance.randrange(7)
            values = [chance.choice(VALUES) for _ in rows]
            if edit == 0:
                mask = [chance.random() < 0.8 for _ in rows]
                rows, batch = [row for row, keep in zip(rows, mask) if keep], batch.keep(mask)
            elif edit == 1:
                order = [chance.randrange(len(rows)) for _ in rows]
                rows, batch = [rows[at] for at in order], batch.take(order)
            elif edit == 2:
                rows, batch = [row | {name: v} for row, v in zip(rows, values)], batch.set({name: values})
            elif edit == 3:
                rows = [row | {name: v} if name in row else row for row, v in zip(rows, values)]
                batch = batch.set({name: values}, create=False)
            elif edit == 4:
                rows, batch = (
                    [{k: v for k, v in row.items() if k != name} for row in rows],
                    batch.remove([name]),
                )
            elif edit == 5:
                names = chance.sample(NAMES, 4)
                rows = [{k: row[k] for k in names if k in row} for row in rows]
                batch = batch.clip({k: k for k in names})
            else:
                rows, batch = (
                    [row | {"b": row.get(name)} for row in rows],
                    batch.set({"b": batch.column(name)}),
                )
            assert read(batch) == [list(row.items()) for row in rows], seed
            for name in NAMES:
                assert batch.column(name).values == [row.get(name) for row in rows], seed
                assert list(batch.column(name).present) == [name in row for row in rows], seed
        assert batch.rows() == rows == pickle.loads(pickle.dumps(batch)).rows()
        if rows:
            assert list(batch.columns()) == list(dict.fromkeys(name for row in rows for name in row))


def test_a_name_is_literal_first_and_then_a_path():
    batch = Lines.of([{"a.b": 1, "a": {"b": 2}}, {"a": {"b": 3}}, {"a": 4}, {}])
    assert batch.column("a.b").values == [1, 3, None, None]
    assert batch.set({"a.c": [5, 6, 7, 8]}).rows() == [
        {"a.b": 1, "a": {"b": 2, "c": 5}},
        {"a": {"b": 3, "c": 6}},
        {"a": 4, "a.c": 7},
        {"a.c": 8},
    ]
    assert batch.remove(["a.b"]).rows() == [{"a": {}}, {"a": {}}, {"a": 4}, {}]


def test_a_field_that_was_decoded_to_values_still_has_its_spelling():
    demand = Demand(names={"a", "b", "none"})
    batch = Lines.parse(b'{"a":12.50,"b":1}\n{"a":null}\r\n{"b":"\\u00e9"}', demand)
    assert batch.named("a").values == [12.5, None, None]
    assert [list(batch.named(name).present) for name in ("a", "b", "none")] == [[1, 1, 0], [1, 0, 1], [0] * 3]
    assert not demand.spelt
    assert batch.keep([1, 0, 1]).clip({"a": "a", "b": "b"}).json() == b'{"a":12.50,"b":1}\n{"b":"\\u00e9"}\n'
    assert demand.spelt == {"a", "b"}


@pytest.mark.parametrize("first", ["1", "-0", "2.50", "null"])
@pytest.mark.parametrize("second", ["7", "-1.5", "1e3", "[1,2]", '"1"', "true", "9" * 30, "9" * 400 + ".5"])
def test_the_kinds_of_a_column_are_those_of_its_values(first, second):
    column = Lines(f'{{"a":{first}}}\n{{"a": {second} }}\n'.encode()).named("a")
    assert column.kinds == set(map(type, column.values))
