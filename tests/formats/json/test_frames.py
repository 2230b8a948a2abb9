"""Arrow frames between gratum steps, which nobody must notice."""

import io
import os
import pickle
import random
import subprocess
from pathlib import Path

import pytest
from support import GRATUM, shell

from gratum_cli import ending
from gratum_cli.engine import Table
from gratum_cli.engine.batches.arrow.arrays import strings
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.errors import Failure
from gratum_cli.formats.json.frames import MixedInput, head_of

ROWS = 120_000
MARKER = b"\xffmarker:"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "large.csv"
    notes = ["", "Köln", '"a ""b""\nc"', "\\", "007"]
    lines = (f"{i},{i % 97}.50,{notes[i % 5]},{'x' * 30}\n" for i in range(ROWS))
    path.write_text("id,amount,note,pad\n" + "".join(lines), encoding="utf-8")
    return path


def table(size=100):
    texts, numbers = strings(["é\n", None] * (size // 2)), strings(["1.50", "null"] * (size // 2))
    return Table(
        {
            "t": TextColumn(lambda: texts, size),
            "n": JsonColumn(lambda: numbers, size),
            "o": [{"a": [1]}] * size,
        },
        range(size),
    )


def framed(batch):
    return head_of(batch.frame(), MARKER) + batch.frame()


@pytest.mark.parametrize(
    ("asks", "setting", "framed"), [(True, "1", True), (True, "0", False), (False, "1", False)]
)
def test_only_a_reader_that_asks_gets_frames(large, asks, setting, framed):
    reading, writing = os.pipe()
    ending.ask_for_frames(reading, on=asks)
    env = os.environ | {"GRATUM_FRAMES": setting}
    with subprocess.Popen([GRATUM, "csv", large], stdout=writing, env=env), open(reading, "rb") as pipe:
        os.close(writing)
        assert (b"gratum frame" in pipe.read()) == framed


@pytest.mark.parametrize(
    "script",
    [
        "gratum csv $f | gratum filter 'amount > 50' | gratum add-field 'x=amount * 2' | gratum to csv",
        "gratum csv $f | gratum run 'filter false | to csv'",
        "gratum csv $f | gratum add-field 'x=1 // (id - 110000)' --rejects r | gratum count; cat r",
        """{ echo '{"id":-1}'; gratum csv $f; echo bad; gratum csv $f; } | gratum filter 'id % 9000 == 0'""",
        "gratum csv $f | gratum remove-field nite | gratum save out",
    ],
)
def test_frames_change_nothing(large, script):
    without, with_frames = (
        shell(script, env={"f": str(large), "GRATUM_FRAMES": setting, "GRATUM_QUIET": "1"})
        for setting in "01"
    )
    assert with_frames == without
    assert not Path("out").exists()


def test_steps_that_write_at_once_tear_no_rows(large):
    result = shell(
        f"{{ gratum csv {large} & gratum csv {large} & gratum range 300000; wait; }} | gratum count"
    )
    assert (result.status, result.rows) == (0, [{"count": 2 * ROWS + 300_000}])


class Trickle(io.RawIOBase):
    def __init__(self, data, rng):
        self.data, self.rng = io.BytesIO(data), rng

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[: self.rng.choice([1, 3, 50, 5000])])


@pytest.mark.parametrize("seed", range(20))
def test_text_and_frames_are_told_apart_wherever_the_pipe_cuts_them(seed):
    rng = random.Random(seed)
    parts = rng.choices([table(), table(200), b"{}\n", b"\xff\n", b"\xffmarker\n", b"\xff\xff"], k=12)
    data = b"".join(part if isinstance(part, bytes) else framed(part) for part in parts)
    mixed, got = MixedInput(io.BufferedReader(Trickle(data, rng)), MARKER), b""
    while True:
        got += b"".join(iter(lambda: mixed.read1(4096), b""))
        if (batch := mixed.frame()) is None:
            break
        got += batch.json()
    assert got == b"".join(part if isinstance(part, bytes) else part.json() for part in parts)


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:500] + b"{}\n" + data[500:]])
def test_a_damaged_frame_is_a_failure(damage):
    mixed = MixedInput(io.BufferedReader(io.BytesIO(damage(framed(table())))), MARKER)
    assert mixed.read1(4096) == b""
    with pytest.raises(Failure):
        mixed.frame()


def test_columns_reach_a_worker_as_columns():
    batch = table().numbered(range(5, 105), "file")
    copy = pickle.loads(pickle.dumps(batch))
    assert (copy.json(), copy.numbers, copy.origin) == (batch.json(), batch.numbers, "file")
    assert copy.in_arrow(["t"])
