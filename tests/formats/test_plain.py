import random
from pathlib import Path

import pytest
from support import gratum, saved, shell


def test_lines_go_out_as_they_came_in():
    data = 'a "b"\n\n007\n1.50\nnull\n=1+1 \\n\tKöln \n'.encode()
    Path("in").write_bytes(data)
    assert (
        shell("gratum lines in | gratum save out.txt && gratum run 'lines in | to text'").stdout
        == data.decode()
    )
    assert Path("out.txt").read_bytes() == data


def test_each_row_prints_its_own_values():
    data = '{"a":1.50,"b":null,"c":[1,"x"]}\n{"b":true,"a":"t"}\n{}\n'
    assert gratum("to", "text", "-d", "|", stdin=data).stdout == '1.50||[1,"x"]\ntrue|t\n\n'
    assert gratum("to", "text", "-d", r"\t", "--columns", "b,a", stdin=data).stdout == "\t1.50\ntrue\tt\n\t\n"
    assert gratum("to", "text", "-d", "", "--crlf", stdin=[{"a": 1, "b": 2}]).stdout == "12\r\n"


def test_another_encoding():
    assert gratum("save", "a.txt", "--encoding", "latin-1", stdin=[{"a": "ö"}]).status == 0
    result = gratum("save", "a.txt", "--encoding", "latin-1", stdin=[{"a": "数"}])
    assert (result.status, Path("a.txt").read_bytes()) == (1, b"\xf6\n")
    assert "数" in result.stderr


@pytest.mark.parametrize("words", [["to", "text"], ["format", "{f}"]])
def test_a_value_cannot_forge_a_line(words):
    data = [{"f": "a"}, {"f": "b\nc"}, {"f": "d\re"}, {"f": "f\0g"}]
    result = gratum(*words, stdin=data)
    assert (result.status, result.stdout, "-0" in result.stderr) == (1, "a\nf\0g\n", True)
    assert gratum(*words, "-0", "--rejects", "bad", stdin=data).stdout == "a\0b\nc\0d\re\0"
    assert [row["f"] for row in saved("bad")] == ["f\0g"]


@pytest.mark.parametrize(
    ("template", "line"),
    [
        ("{id:03}: {n.upper()} ({p}) {none}.", "007: ZOË (1.50) ."),
        ("{n:<5}|{n:2.2}|{p:>7.1f}|{none:3}|{id:.2f}", "Zoë  |Zo|    1.5|   |7.00"),
        (r"{ok}\t{tags}\n{o.a} {{x}}", 'true\t["a"]\n1 {x}'),
        ("""'{row["a b"]}' "{row['a b']}\"""", "'x' \"x\""),
        ("{id * 0.1} {id != 7} {id=} {n:>{id}}", "0.7 false id=7     Zoë"),
        ("C:\\data\\", "C:\\data\\"),
        ("", ""),
    ],
)
def test_templates(template, line):
    row = '{"id":7,"n":"Zoë","p":1.50,"none":null,"ok":true,"tags":["a"],"o":{"a":1},"a b":"x"}'
    assert gratum("format", template, stdin=row).stdout == line + "\n"


@pytest.mark.parametrize("template", ["{", "{}", "{a b}", "{nosuch}"])
def test_a_wrong_template(template):
    assert gratum("format", template, stdin=[{"a": 1}]).status == 2


def test_a_row_that_cannot_be_computed_is_rejected():
    result = gratum("format", "{1 / n}", stdin=[{"n": 2}, {"n": 0}, {"n": 4}])
    assert (result.status, result.stdout) == (1, "0.5\n0.25\n")


def test_a_column_of_one_kind_is_formatted_as_a_mixed_one_is():
    chance = random.Random(1)
    lines = [
        f'{{"i":{chance.randrange(-999, 9999)},"d":{chance.uniform(-9, 9999):.3f},"t":"12"}}\n'
        for _ in range(300)
    ]
    lines += ['{"i":0,"d":2.675,"t":""}\n', '{"i":1,"d":-0.001,"t":"x"}\n', '{"i":2,"d":5,"t":"x"}\n']
    template = "{i:05} {i:,} {i:8.1f} {d:.2f} {d:*>+12,.0f} {d:09.4f} {t:^6}"
    alone = gratum("format", template, stdin="".join(lines)).stdout
    mixed = gratum("format", template, stdin="".join(lines) + '{"i":null,"d":null,"t":null}').stdout
    assert " 2.68 " in alone
    assert alone.splitlines() == mixed.splitlines()[:-1]


@pytest.mark.parametrize("others", [[], [3]], ids=["all text", "mixed"])
def test_zeros_go_in_front_of_text_too(others):
    result = gratum("format", "{id:04}", stdin=[{"id": id} for id in ["2", "007", "-5", "A1", "", *others]])
    assert result.stdout.splitlines() == ["0002", "0007", "-005", "00A1", "    ", *["0003"] * len(others)]
