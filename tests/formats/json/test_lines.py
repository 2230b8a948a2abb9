"""JSON Lines on stdin, as people and other programs write them."""

import pytest
from support import gratum, saved

TEXT = '{"city":"Köln","n":1.50}\n{"city":"Évry €"}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n"])
def test_encodings_and_line_ends(encoding, line_end):
    assert gratum("filter", "city", stdin=TEXT.replace("\n", line_end).encode(encoding)).stdout == TEXT


def test_an_invalid_byte_is_reported_with_its_line():
    result = gratum("count", stdin=TEXT.encode() + b'{"a":"\xff"}\n')
    assert (result.status, result.stdout) == (1, "")
    assert "line 3" in result.stderr and "--encoding" in result.stderr


@pytest.mark.parametrize("document", ['[{"a":1}]', '[\n  {"a": 1}\n]\n', '{\n  "a": 1\n}\n', "[1, 2]\n"])
def test_a_document_points_to_the_json_command(document):
    result = gratum("count", stdin=document)
    assert result.status == 1
    assert "gratum json" in result.stderr


@pytest.mark.parametrize("line", ['{"a":1}{"a":2}', '{"a":', "7", '"a"', "null", '{"a":NaN}', "[]"])
def test_a_line_that_is_no_row_is_kept_raw(line):
    result = gratum("filter", "a", "--rejects", "bad.jsonl", stdin=f'{{"a":1}}\n{line}\n{{"a":3}}')
    assert (result.status, result.rows) == (0, [{"a": 1}, {"a": 3}])
    assert [(row["raw"], row["rejectionRow"]) for row in saved("bad.jsonl")] == [(line, 2)]


@pytest.mark.parametrize(("depth", "status"), [(499, 0), (500, 1), (100_000, 1)])
def test_nesting_has_a_limit(depth, status):
    result = gratum("add-field", "b=1", stdin='{"a":' + "[" * depth + "]" * depth + "}\n")
    assert result.status == status
    assert ("500 levels" in result.stderr) == bool(status)


def test_untouched_values_keep_their_spelling():
    line = '{"id":9007199254740993,"p":12.50,"e":1E400,"z":-0,"s":"\\u00e9","o":{"q":[1.10]}'
    assert (
        gratum("add-field", "c=p", "d=o.q[0]", "p=p", stdin=line + "}").stdout
        == line + ',"c":12.50,"d":1.10}\n'
    )


def test_ascii_output():
    assert gratum("from", '{"é":"😀"}', env={"GRATUM_ASCII": "1"}).stdout == '{"\\u00e9":"\\ud83d\\ude00"}\n'


def test_data_puts_no_control_codes_on_stderr():
    result = gratum("count", stdin='{"a":1}\n\x1b[31m\x9b red\n')
    assert "red" in result.stderr
    assert "\x1b" not in result.stderr and "\x9b" not in result.stderr


@pytest.mark.parametrize(
    "text", ['{"a":2}{"a":3}', '{"a":2} {"a":\n{"a":3}}', '{"a":[{}\n{}]}', '{"a":2}{"a":3}\n']
)
def test_a_line_that_is_not_just_one_object_is_rejected(text):
    result = gratum("filter", "a", "--max-rejects", "all", stdin=f'{{"a":1}}\n{text}\n{{"a":4}}\n')
    assert result.rows == [{"a": 1}, {"a": 4}]
