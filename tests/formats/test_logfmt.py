"""Lines that are translated all at once give what they give one by one."""

import random
from pathlib import Path

import pytest
from support import gratum

KEYS = ["a", "b", "c", "1", ":", "true", "ö", '"k k"', "{"]
VALUES = ["", "1", "-0", "007", "1.50", "1e5", "1e+5", "null", "true", ":", ",", "x=y", "C:\\d", "数", "\x7f"]
VALUES += ['""', '"1"', '"a b=c"', r'"\"\\\n"', r'"\u00e9"', r'"\d"', '"\t"', '"open', 'a"b']


@pytest.mark.parametrize("seed", range(6))
def test_both_ways_agree(seed, monkeypatch):
    pick = random.Random(seed)

    def line():
        keys = (pick.sample if seed else pick.choices)(KEYS, k=pick.randrange(4))
        pairs = (key + pick.choice(["=" + pick.choice(VALUES)] * 9 + [""]) for key in keys)
        return pick.choice([" "] * 9 + ["  ", "\t"]).join(pairs) + pick.choice(["\n"] * 9 + [" \n", "\r\n"])

    Path("a.logfmt").write_bytes("".join(line() for _ in range(1000)).encode())
    words = "read", "a.logfmt", "--line-field", "at"
    quick = gratum(*words).stdout
    monkeypatch.setattr("gratum_cli.formats.logfmt._is_usual", lambda line: None)
    assert quick == gratum(*words).stdout != ""
