"""Encodings, pipes, live streams and signals."""

import io
import signal
import subprocess
from pathlib import Path

import pytest
from support import GRATUM, gratum, rows, saved, shell

from gratum_cli.formats.text import read_blocks

TEXT = "city,note\r\nKöln,it’s 5 €\r\nOslo,café"
LARGE = "id,text\n" + '12345,"some, text"\n' * 250_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings_are_found(encoding):
    assert rows("csv", stdin=TEXT.encode(encoding)) == [
        {"city": "Köln", "note": "it’s 5 €"},
        {"city": "Oslo", "note": "café"},
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf8_is_read_wherever_a_chunk_ends(encoding):
    text = "some\r\ntext\0\0\0\0\n" + TEXT + "😀"
    for size in range(1, 30):
        stream = io.BufferedReader(io.BytesIO(text.encode(encoding)))
        assert b"".join(read_blocks(stream, "f", print, size=size)).decode() == text


def test_the_only_accent_may_be_the_last_byte():
    assert rows("csv", stdin=b"id,item\n1,caf\xe9") == [{"id": 1, "item": "café"}]


def test_an_invalid_byte_far_down_is_reported_with_its_line():
    Path("a.csv").write_bytes(LARGE.replace("text", "tëxt", 1).encode() + b"1,\xff\n")
    result = gratum("run", "csv a.csv | count")
    assert (result.status, result.stdout) == (1, "")
    assert "line 250002" in result.stderr


def test_a_failure_upstream_is_no_end_of_data():
    result = shell("gratum csv missing.csv | gratum csv | gratum count")
    assert (result.status, result.stdout) == (1, "")


def started(*words):
    pipe = subprocess.PIPE
    return subprocess.Popen([GRATUM, *words], stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)


@pytest.mark.parametrize(
    ("words", "first"),
    [
        (["csv", "--infer-rows", "1"], b'{"a":1,"b":2}\n'),
        (["csv", "--text"], b'{"a":"1","b":"2"}\n'),
        (["lines"], b'{"line":"a,b"}\n'),
    ],
)
def test_a_live_stream(words, first):
    with started(*words) as process:
        process.stdin.write(b"a,b\n1,2\n")
        assert process.stdout.readline() == first
        process.communicate()


def test_it_says_when_it_waits():
    with started("csv") as process:
        process.stdin.write(b"zip\n90210\n")
        assert b"--infer-rows" in process.stderr.readline()
        assert process.communicate(b"02134\n")[0] == b'{"zip":"90210"}\n{"zip":"02134"}\n'


def test_a_large_stream_that_stalls_is_delivered_and_can_be_interrupted():
    Path("a.csv").write_text(LARGE)
    with started("run", "csv | filter 'NR == 250000'") as process:
        with open("a.csv", "rb") as file:
            subprocess.run(["cat"], stdin=file, stdout=process.stdin, check=True)
        assert process.stdout.readline() == b'{"id":12345,"text":"some, text"}\n'
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


def test_a_reader_that_stops_early():
    Path("a.csv").write_text(LARGE)
    result = shell("set -o pipefail; gratum csv -q a.csv | head -1")
    assert (result.status, result.stderr, len(result.rows)) == (0, "", 1)


def test_a_small_file_needs_no_heavy_library():
    result = shell("gratum csv", stdin=TEXT.encode(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert len(result.rows) == 2
    assert "pyarrow" not in result.stderr and "chardet" not in result.stderr


def test_keep_partial_gets_the_rows_that_wait_for_their_types():
    with subprocess.Popen(
        [GRATUM, "run", "csv | save out --keep-partial"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
    ) as step:
        step.stdin.write(b"a,b\n" + b"1,x\n" * 50)
        assert b"waiting for" in step.stderr.readline()
        step.terminate()
        assert step.wait() == 143
    assert saved("out") == [{"a": 1, "b": "x"}] * 50
