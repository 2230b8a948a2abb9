import os
import random
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from rich.cells import cell_len
from support import GRATUM, gratum, jsonl


def table(rows, *options, width=80):
    result = gratum("table", *options, stdin=rows, env={"COLUMNS": str(width)})
    assert result.status == 0, result.stderr
    return result.stdout.splitlines()


def test_numbers_align_right_and_wide_characters_count_double():
    assert table('{"city":"東京","n":12.50}\n{"city":"Oslo","n":7,"u":{"id":true}}\n') == [
        "city      n  u.id",
        "────  ─────  ────",
        "東京  12.50",
        "Oslo      7  true",
    ]
    assert table([]) == []


def test_long_text_gives_way_first():
    assert table([{"id": 1234567, "text": "x" * 99}], width=30)[2] == "1234567  " + "x" * 20 + "…"


def test_columns_that_do_not_fit_follow_under_the_first():
    assert table([{"id": 1, "a": 10**9, "b": 10**9}], width=20) == [
        *["id           a", "──  ──────────", " 1  1000000000", ""],
        *["id           b", "──  ──────────", " 1  1000000000"],
    ]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("options", [[], ["--vertical"]])
def test_it_fits_and_cuts_no_number(seed, options):
    chance = random.Random(seed)
    width = chance.randrange(30, 120)
    row = {
        f"{'名' * chance.randrange(20)}{at}": chance.choice(
            [chance.randrange(10**9), "é東 " * chance.randrange(30)]
        )
        for at in range(chance.randrange(1, 15))
    }
    shown = table([row], *options, width=width)
    assert max(map(cell_len, shown)) <= width
    assert all(str(value) in "\n".join(shown) for value in row.values() if isinstance(value, int))


def test_vertical_wraps():
    assert table([{"id": 1, "text": "abcdefghijklmnop"}], "--vertical", width=16) == [
        "── row 1 ───────",
        "id    1",
        "text  abcdefghij",
        "      klmnop",
    ]


@pytest.mark.parametrize("options", [[], ["--vertical"]])
def test_markup_and_control_codes_are_only_shown(options):
    shown = "\n".join(table([{"\x1b[2J": "[bold]x[/bold] :smile: \x1b]0;t\x07\x9b\u202e\n"}], *options))
    assert r"[bold]x[/bold] :smile: \x1b]0;t\x07\x9b\u202e\n" in shown and "\x1b" not in shown


def on_terminal(*words):
    pty = pytest.importorskip("pty")
    Path("in.jsonl").write_text(jsonl([{"a": "\x1b[2J"}]))
    screen, terminal = pty.openpty()
    with open("in.jsonl") as stdin:
        status = subprocess.run([GRATUM, *words], stdin=stdin, stdout=terminal).returncode
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        shown = os.read(screen, 9999)
    os.close(screen)
    return status, shown


def test_a_terminal_gets_no_control_code_and_no_binary_format():
    assert on_terminal("to", "csv") == (0, b"a\r\n\\x1b[2J\r\n")
    assert on_terminal("to", "xlsx") == (2, b"")


def test_print_row_shows_rows_and_passes_them_on():
    rows = [{"a": 1, "b": "\x9b"}, {"a": 2, "b": "y"}]
    result = gratum("print-row", "b", "-q", stdin=rows)
    assert (result.rows, result.stderr) == (rows, '{"b":"\\x9b"}\n{"b":"y"}\n')
    assert gratum("print-row", "c", stdin=rows).status == 2
