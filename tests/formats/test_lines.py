import pytest
from support import gratum, rows, saved

REQUEST = r"(?P<verb>[A-Z]+) (\S+) (?P<code>\S+)(?: (?P<rest>.*))?"


def test_each_line_is_text():
    assert [row["line"] for row in rows("lines", stdin="\ufeff1\r\n\n a\x0cb\u2028\rlast")] == [
        "1",
        "",
        " a\x0cb\u2028",
        "last",
    ]


def test_groups_are_typed_one_by_one():
    assert gratum("lines", "--regex", REQUEST, stdin="> GET / 1.50\nPUT /b 007 x\n").stdout == (
        '{"verb":"GET","code":1.50,"rest":null}\n{"verb":"PUT","code":"007","rest":"x"}\n'
    )


@pytest.mark.parametrize("options", [["--text"], ["--text-fields", "code"]])
def test_text_on_request(options):
    assert rows("lines", "--regex", REQUEST, *options, stdin="GET / 200\n")[0]["code"] == "200"


def test_a_line_that_does_not_match_is_a_fault():
    text = "GET / 200\n\noops\n"
    assert gratum("lines", "--regex", REQUEST, stdin=text).status == 1
    assert len(rows("lines", "--regex", REQUEST, "--rejects", "bad.jsonl", stdin=text)) == 1
    assert [(row["raw"], row["rejectionCategory"], row["rejectionRow"]) for row in saved("bad.jsonl")] == [
        ("", "IGNORE_ROW", 2),
        ("oops", "INVALID_FORMAT", 3),
    ]


@pytest.mark.parametrize("options", [["--regex", "("], ["--regex", "(a)"], ["--text-fields", "nope"]])
def test_wrong_options(options):
    assert gratum("lines", *options, stdin="a\n").status == 2


def test_a_token_for_null():
    found = rows("lines", "--regex", REQUEST, "--null", "-", stdin="GET / - a-b\nPUT / 7 -\n")
    assert [(row["code"], row["rest"]) for row in found] == [(None, "a-b"), (7, None)]
