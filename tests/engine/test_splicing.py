"""Whatever is done in the bytes must be what is done to decoded rows."""

import json
import random

import pytest

from gratum_cli.engine.batches import ABSENT, Column, Lines, splicing
from gratum_cli.values import fields as paths

FIELDS = ["a", "b", "é", "u", "u.a", "u.x", "u.v.y", "a/b"]
VALUES = [1, 12, "a", '"a":1', "é", None, True, [1, {"b": 2}], {"x": 1}, {}, "\\u0061", ", ", 1.5]


def random_batch(rng):
    """Mostly alike, as real rows are, so that the short way is often taken."""
    names, dense = rng.sample([*FIELDS[:5], "a/b", 'x"a'], rng.randint(1, 4)), rng.random() < 0.7
    values = rng.sample(VALUES, 2)
    styles = rng.sample([(",", ":")] * 6 + [(", ", ": ")] * 3 + [(" , ", " : "), (",\t", ":  ")], 2)
    lines = []
    for _ in range(rng.randint(1, 4)):
        row = {name: rng.choice(values) for name in names if dense or rng.random() < 0.6}
        if "u" in row and rng.random() < 0.9:
            row["u"] = rng.choice([{"x": 5, "v": {"y": 1}}, {"v": None, "x": "z"}, {"a": 1}, None])
        line = json.dumps(row, separators=styles[rng.random() < 0.2], ensure_ascii=rng.random() < 0.2)
        lines.append(line.replace('"a":', '"\\u0061":', rng.random() < 0.1).encode() + b"\n")
    return Lines(lines), rng.sample(FIELDS, rng.choice([1, 1, 2]))


def overwrite(batch, fields, rows, rng):
    columns, create = {field: rng.choices(VALUES, k=len(rows)) for field in fields}, rng.random() < 0.5
    for field, values in columns.items():
        for row, value in zip(rows, values):
            if create or paths.locate(row, field):
                paths.put(row, field, json.loads(json.dumps(value)))
    return splicing.overwritten(batch, {field: Column(values) for field, values in columns.items()}, create)


def remove(batch, fields, rows, rng):
    for row in rows:
        for field in fields:
            paths.delete([row], [field])
    return splicing.removed(batch, fields)


def rename(batch, fields, rows, rng):
    for row in rows:
        for holder, key in [found for field in fields if (found := paths.locate(row, field))]:
            content = {name + "2" * (name == key): value for name, value in holder.items()}
            holder.clear()
            holder.update(content)
    return splicing.renamed(batch, {field: field + "2" for field in fields})


@pytest.mark.parametrize("edit", [overwrite, remove, rename])
def test_spliced_lines_are_the_edited_rows(edit):
    rng, spliced = random.Random(1), 0
    for _ in range(1500):
        batch, fields = random_batch(rng)
        rows = list(map(json.loads, batch.lines()))
        if (lines := edit(batch, fields, rows, rng)) is not None:
            spliced += 1
            assert json.dumps(list(map(json.loads, lines.splitlines()))) == json.dumps(rows), (
                batch.lines(),
                fields,
            )
    assert spliced > 100


def test_a_found_column_is_the_field():
    rng = random.Random(2)
    for _ in range(500):
        batch, (field, *_) = random_batch(rng)
        if place := splicing.find(batch.named, field):
            assert place.column.values == [paths.get(row, field) for row in batch.rows()]
            absent = [paths.locate(row, field) is None for row in batch.rows()]
            assert [cell is ABSENT for cell in place.column.cells] == absent
