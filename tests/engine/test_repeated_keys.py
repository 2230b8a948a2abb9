from pathlib import Path

import pytest
from support import gratum

SOUND = '{"a":1,"at":"10:30","o":{"a":2,"k":3},"l":[{"k":1}],"pad":"%s"}\n' % ("x" * 200)
LONG = SOUND * 10_000  # past what the reader checks whole
TOP, NESTED, LISTED = '{"a":7,"a":8}', '{"a":1,"o":{"k":7,"k":8}}', '{"a":1,"l":[{"k":7,"k":8}]}'


@pytest.mark.parametrize("command", ["json", "jsonl", "count"])
@pytest.mark.parametrize("line", [TOP, NESTED, LISTED, '{"a" : 7, "\\u0061" : 8, "b": "\\u003a"}'])
def test_the_row_is_rejected(command, line):
    result = gratum(command, stdin=f'{{"a":1}}\n{line}\n')
    assert result.status == 1 and "twice, as 7 and as 8" in result.stderr
    assert gratum(command, "--rejects", "bad", stdin=f'{{"a":1}}\n{line}\n').status == 0
    assert '"rejectionRow":2' in Path("bad").read_text()


@pytest.mark.parametrize("large", [0, 2**30])
@pytest.mark.parametrize(
    ("line", "steps"),
    [
        *((TOP, steps) for steps in ["clip a", "to csv", "to csv --quote-all", "flatten", "filter 'a > 7'"]),
        (TOP, "filter 'not pad' | to md"),
        ('{"a":7,"\\u0061":8}', "clip a"),
        ('{"b":7,"b":8}', "add-field b=1"),
        *((NESTED, steps) for steps in ["clip o.k", "to csv", "flatten", "add-field 'b=str(o)'"]),
        (LISTED, "to csv"),
        (LISTED, "add-field 'b=str(l)'"),
    ],
)
def test_no_step_drops_a_value_far_down(line, steps, large, monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.dividing.LARGE_BYTES", large)
    Path("in").write_text(f"{LONG}{line}\n")
    result = gratum("run", f"jsonl in | {steps}")
    assert result.status == 1 and "twice, as 7 and as 8" in result.stderr


def test_a_line_that_is_only_passed_on_keeps_both_values():
    assert gratum("jsonl", stdin=f"{LONG}{TOP}\n").stdout.endswith(f"{TOP}\n")


def test_on_the_way_to_the_rows_and_in_typed_rows():
    for result in gratum("json", "--path", "a", stdin='{"a":[7],"a":[8]}'), gratum("from", TOP):
        assert result.status and 'the key "a" twice' in result.stderr and not result.stdout


def test_the_same_value_twice_loses_nothing():
    assert gratum("to", "csv", stdin='{"a":1.0,"b":"\\"a\\":","a":1.0}\n').stdout == 'a,b\n1.0,"""a"":"\n'


@pytest.mark.parametrize("text", ["\\ud83d", "x\\udc00y", "\\ud83d\\ude00 \\\\ud800 \\uD83D\\u0041"])
def test_half_a_character_is_named(text):
    row = f'{{"a":"{text}"}}'
    for result in gratum("json", stdin=row), gratum("jsonl", stdin=row), gratum("from", row):
        assert result.status and "half of a character" in result.stderr


@pytest.mark.parametrize("line", ['{"qty":7,"qty":8}', '{"qty":7,"\\u0071ty":8}'])
def test_a_key_with_a_letter_of_its_own(line):
    rows = '{"qty":1,"city":"York"}\n' * 100_000
    assert "twice, as 7 and as 8" in gratum("add-field", "b=qty", stdin=f"{rows}{line}\n").stderr
    assert gratum("filter", "qty > 1", stdin=rows + '{"qty":7,"city":"Iraq"}\n').stdout.count("\n") == 1
