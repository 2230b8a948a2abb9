import bz2
import gzip
import io
import json
import lzma
import random
import subprocess
import zlib
from pathlib import Path

import pytest
from support import GRATUM, gratum, jsonl, rows, shell

from gratum_cli.errors import Failure
from gratum_cli.locations.chunks import stream_of
from gratum_cli.locations.compression import compressing, decompressed

SUFFIXES = ["gz", "bz2", "xz", "zst"]
ROWS = [{"n": n, "city": "Köln"} for n in range(300)]
TEXT = jsonl(ROWS).encode()


def packed(data, suffix):
    target = io.BytesIO()
    with compressing(target, f"x.{suffix}") as stream:
        stream.write(data)
    return target.getvalue()


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_agrees_with_the_standard_library(suffix, module):
    assert module.decompress(packed(TEXT, suffix)) == TEXT
    Path(f"a.jsonl.{suffix}").write_bytes(module.compress(TEXT))
    assert rows("read", f"a.jsonl.{suffix}") == ROWS


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_parts_and_padding_are_read_however_they_arrive(suffix):
    rng = random.Random(1)
    for _ in range(15):
        sizes = rng.choices([0, 1, 999, 600_000], [3, 3, 3, 1], k=rng.randint(1, 3))
        parts = [(rng.randbytes(300) * 2000)[:size] for size in sizes]
        data = b"".join(packed(part, suffix) + bytes(rng.choice([0, 4])) for part in parts)
        cuts = sorted([0, *rng.choices(range(len(data)), k=9), rng.randint(1, 9), len(data)])
        stream = stream_of(data[start:end] for start, end in zip(cuts, cuts[1:]))  # noqa: RUF007
        assert decompressed(stream, "x").read() == b"".join(parts)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damage_never_passes_for_the_end(suffix):
    rng, part = random.Random(2), packed(TEXT, suffix)
    for at in [0, 1, len(part) + 1, 2 * len(part) - 1, *rng.sample(range(1, len(part)), 30)]:
        with pytest.raises(Failure, match=r"cut off|corrupt"):
            decompressed(io.BytesIO((part * 2)[:at]), f"x.{suffix}", trust_name=True).read()
    for at in [len(part), *rng.sample(range(2 * len(part)), 60)]:
        data = bytearray(part * 2)
        data[at] ^= 0x10
        try:
            assert decompressed(io.BytesIO(data), f"x.{suffix}", trust_name=True).read() == TEXT * 2
        except Failure as error:
            assert "cut off" in str(error) or "corrupt" in str(error)


def test_a_cut_off_file_commits_nothing():
    Path("a.gz").write_bytes(gzip.compress(TEXT)[:-4])
    result = shell("gratum jsonl a.gz | gratum save out.jsonl")
    assert result.status == 1 and "a.gz is cut off" in result.stderr and not Path("out.jsonl").exists()


def test_stdin_and_pipes_are_unpacked():
    Path("data").write_bytes(packed(TEXT, "zst"))
    assert gratum("jsonl", stdin=packed(TEXT, "xz")).rows == ROWS
    assert shell("cat data | gratum jsonl - <(cat data)").rows == ROWS * 2


@pytest.mark.parametrize("compress", [True, False])
def test_a_live_stream_is_not_held_back(compress):
    packer = zlib.compressobj(wbits=31)
    with subprocess.Popen([GRATUM, "jsonl", "-q"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in (b"{}\n", b'{"n":2}\n'):
            process.stdin.write(packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH) if compress else line)
            process.stdin.flush()
            assert json.loads(process.stdout.readline()) == json.loads(line)
        process.stdin.write(packer.flush() if compress else b"")
    assert process.returncode == 0


def test_failed_output_gets_no_ending_and_the_stream_stays_open():
    target = io.BytesIO()
    with pytest.raises(KeyError), compressing(target, "a.gz") as stream:
        stream.write(TEXT)
        raise KeyError
    with pytest.raises(EOFError):
        gzip.decompress(target.getvalue())
    with compressing(target, "gz") as stream:
        assert stream is target
