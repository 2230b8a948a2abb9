"""A large file is parsed ahead in a second process, which must change nothing but the time."""

import random
from pathlib import Path

import pytest
from support import gratum

from gratum_cli.engine.batches import Lines

STEPS = "filter 'a.b or n' | add-field 'c=n' 'n=a.b' | remove-field s --rejects bad"


@pytest.mark.parametrize("saved_as", ["utf-8", "crlf", "utf-8-sig", "cp1252", "bad byte"])
def test_the_same_result_with_and_without_it(saved_as, monkeypatch):
    chance = random.Random(saved_as)
    shapes = [
        '{"n":1.50,"s":"été à Köln"}',
        '{"a":{"b":2.0},"n":null}',
        '{"s":"%s"}' % ("x" * 900),
        '{ "a.b": 7 } ',
    ]
    lines = chance.choices(shapes, k=48_000)
    lines[9_000], lines[15_000] = "{broken", ""
    text = ("\r\n" if saved_as == "crlf" else "\n").join(lines)
    data = text.encode(saved_as if "-" in saved_as or saved_as == "cp1252" else "utf-8")
    Path("in").write_bytes(data + b"\n\xff" * (saved_as == "bad byte"))

    def outcome():
        result = gratum("run", f"jsonl in | {STEPS}", "-q")
        return result, Path("bad").read_bytes()

    alone, parsed_elsewhere, real = outcome(), [], Lines.parsed_elsewhere
    monkeypatch.setattr("gratum_cli.formats.json.lines.SCOUT_BYTES", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(Lines, "parsed_elsewhere", lambda *found: parsed_elsewhere.append(1) or real(*found))
    assert outcome() == alone
    assert len(alone[0].rows) > 10_000
    assert ("line 48001" if saved_as == "bad byte" else "line 9001") in alone[0].stderr
    assert bool(parsed_elsewhere) == (saved_as not in ("utf-8-sig", "cp1252"))
