import gzip
import json
import random
from pathlib import Path

import pytest
from support import gratum, jsonl, rows, saved

PAGES = '{"page": 1.0, "data": [{"id": 1, "items": [{"a": 1}, {}]}, {"id": 2}, {"id": 3, "items": {"a": 3}}]}'


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (
            '[\r\n {\r\n\t"b": 12.50, "a": [9007199254740993, -0, 1E400]}]',
            ['{"b":12.50,"a":[9007199254740993,-0,1E400]}'],
        ),
        ('{"a": "x  y\\n"}', ['{"a":"x  y\\n"}']),
        ('[1.0, "x", null, [1, 2], []]', [f'{{"value":{x}}}' for x in ("1.0", '"x"', "null", "[1,2]", "[]")]),
        ('[[{"a": 1}], [], {"a": 2}]', ['{"a":1}', '{"a":2}']),
        ('{\n"a": 1\n}{"a": 2}\n[{"a": 3}] 4', ['{"a":1}', '{"a":2}', '{"a":3}', '{"value":4}']),
        ("[]", []),
        (" \n", []),
    ],
)
def test_documents_become_compact_rows(text, lines):
    result = gratum("json", stdin=text)
    assert (result.status, result.stdout.splitlines()) == (0, lines)


def test_any_layout_gives_the_same_rows():
    rng = random.Random(4)

    def value(depth):
        kind = rng.randrange(4 if depth else 2)
        if kind == 2:
            return [value(depth - 1) for _ in range(rng.randrange(3))]
        if kind == 3:
            return {rng.choice(["a", "b.c", "", '"']): value(depth - 1) for _ in range(rng.randrange(3))}
        return "".join(rng.choices('é"\\ ,]}\n😀', k=3)) if kind else rng.choice([None, True, 7, 2**70, 1e-9])

    for _ in range(60):
        table = [{"v": value(3)} for _ in range(rng.randrange(5))]
        text = json.dumps({"x": {"y": table}}, indent=rng.choice([None, 2]), ensure_ascii=rng.random() < 0.5)
        data = text.replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode(
            rng.choice(["utf-8", "utf-8-sig", "utf-16"])
        )
        assert rows("json", "--path", "x.y", stdin=data) == table


@pytest.mark.parametrize("command", ["json", "jsonl"])
def test_path_and_root(command):
    assert rows(command, "--path", "data.items", stdin=PAGES) == [{"a": 1}, {}, {"a": 3}]
    root = '"_root":{"page":1.0,"data":[{"id":1},{"id":2},{"id":3}]}'
    lines = gratum(command, "--path", "data.items", "--include-root", stdin=PAGES).stdout.splitlines()
    assert lines == [f'{{"a":1,{root}}}', f"{{{root}}}", f'{{"a":3,{root}}}']
    assert rows(command, "--path", "a.b", stdin='{"a.b": [1], "a": {"b": [2]}}') == [{"value": 1}]
    assert gratum(command, "--path", "a", "--include-root", stdin='{"a": {"_root": 1}}').status == 1


def test_the_root_of_a_row_is_its_own_element_of_a_list():
    text = '[{"id": 1, "x": [5]}, {"id": 2, "x": [6]}]'
    assert rows("json", "--path", "x", "--include-root", stdin=text) == [
        {"value": 5, "_root": {"id": 1}},
        {"value": 6, "_root": {"id": 2}},
    ]


@pytest.mark.parametrize("command", ["json", "jsonl"])
def test_a_misspelt_path_is_an_error(command):
    result = gratum(command, "--path", "data.itms", stdin=PAGES)
    assert result.status == 2 and 'Did you mean "items"' in result.stderr
    assert rows(command, "--path", "data.itms", "--missing-ok", stdin=PAGES) == []
    for empty in ['{"data": []}', '{"data": null}', '{"data": {"items": null}}', ""]:
        assert rows(command, "--path", "data.items", stdin=empty) == []


def test_lines_that_give_no_rows_are_accounted_for():
    text = '{"x": [1]}\n\n{"x": []}\nnonsense\n{"x": [2]}\n'
    assert rows("jsonl", "--path", "x", "--rejects", "r.jsonl", stdin=text) == [{"value": 1}, {"value": 2}]
    kept = [(row["rejectionRow"], row["rejectionCategory"]) for row in saved("r.jsonl")]
    assert sorted(kept) == [(3, "IGNORE_ROW"), (4, "INVALID_FORMAT")]


@pytest.mark.parametrize("command", ["json", "jsonl"])
def test_encodings(command):
    assert rows(command, "--encoding", "cp1251", stdin='{"a":"Привет"}'.encode("cp1251")) == [{"a": "Привет"}]
    result = gratum(command, stdin='{"a":"é"}\n'.encode() + b'{"a":"\xff"}\n')
    assert result.status == 1 and "line 2" in result.stderr and "--encoding" in result.stderr
    assert gratum(command, "--encoding", "klingon").status == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},\n{"a": NaN}]', "line 2"),
        ('[{"a": 1},\n]', "line 2"),
        ('[{"a": 1}, {"a"', "cut off"),
        ('{"a": 1} [', "cut off"),
        ("[" * 100_000, "500 levels"),
        ('{"a":' * 600 + "1" + "}" * 600, "500 levels"),
    ],
    ids=range(6),
)
def test_a_malformed_document_gives_no_rows(text, message):
    result = gratum("json", stdin=text)
    assert (result.status, result.stdout) == (1, "") and message in result.stderr


def test_limits(monkeypatch):
    Path("a.json.gz").write_bytes(gzip.compress(jsonl([{"a": "x" * 2**20}]).encode()))
    monkeypatch.setattr("gratum_cli.formats.json.rows.MAX_ROW_BYTES", 2**19)
    assert "has a row of more than" in gratum("read", "a.json.gz").stderr
    monkeypatch.setattr("gratum_cli.locations.chunks.MAX_HELD_BYTES", 2**19)
    assert "once unpacked" in gratum("read", "a.json.gz").stderr


def test_a_long_array_is_read_alike_wherever_a_batch_ends(monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.json.rows.BLOCK_BYTES", 40)
    table = [{"n": n} for n in range(50)]
    assert rows("json", stdin=json.dumps([*table, table, 1, [{}]])) == [
        *table,
        *({"value": value} for value in (table, 1, [{}])),
    ]
    assert rows("json", stdin=json.dumps([*table, table, *table])) == table * 3


def test_missing_ok_of_a_whole_run_covers_the_path():
    assert rows("run", "json --path b", "--missing-ok", stdin='{"a": [1]}') == []
