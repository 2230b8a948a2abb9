"""YAML, TOML, XML, logfmt and JSON that is laid out."""

import json
import random
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from support import gratum, jsonl, rows

from gratum_cli.errors import Failure
from gratum_cli.formats.yaml import reader as yaml_reader
from gratum_cli.values import encode

PIECES = [*"a1 :#-?,[]{}&*!|>'\"%@`\\=\n\t\r\0\x85\xa0\u2028\ufeffé😀.+/", "NO", "null", "true", "1.10", "0x1F", "<<", "---", "2020-01-01", "ab"]  # fmt: skip


def read(format, text):
    return gratum("read", "--format", format, stdin=text)


def any_text(chance):
    return "".join(chance.choices(PIECES, k=chance.randrange(4)))


def any_value(chance, depth):
    kind = chance.randrange(6 if depth else 4)
    if kind == 4:
        return [any_value(chance, depth - 1) for _ in range(chance.randrange(3))]
    if kind == 5:
        return {any_text(chance): any_value(chance, depth - 1) for _ in range(chance.randrange(3))}
    return any_text(chance) if kind else chance.choice([None, True, False, -3, 2.5, 10**14])


def any_rows(depth):
    chance = random.Random(1)
    return [{any_text(chance): any_value(chance, depth) for _ in range(3)} for _ in range(500)]


@pytest.mark.parametrize(
    ("scalar", "value"),
    [
        ("NO", '"NO"'), ("on", '"on"'), ("True", "true"), ("~", "null"), ("", "null"), ("'1'", '"1"'),
        ("1.10", "1.10"), ("1e3", "1e3"), ("-0", "-0"), (".5", "0.5"), ("0x1F", "31"), ("0o17", "15"),
        ("12345678901234567890123", "12345678901234567890123"), ("01067", '"01067"'), ("+4930", '"+4930"'),
        ("1_000", '"1_000"'), ("22:22", '"22:22"'), (".inf", '".inf"'), ("2020-01-01", '"2020-01-01"'),
        ("!!str 1", '"1"'), ("!!int '1'", "1"), ("!Ref db", '{"!Ref":"db"}'), ("|\n  1\n", '"1\\n"'),
        ('"\\ud83d\\ude00"', '"😀"'), ("{1.0: a, ~: b}", '{"1.0":"a","~":"b"}'),
    ],
)  # fmt: skip
def test_yaml_scalars(scalar, value):
    assert read("yaml", f"v: {scalar}").stdout == f'{{"v":{value}}}\n'


def test_yaml_documents_and_merges():
    text = "---\n- &a {x: 1, y: 2}\n- {y: 3, <<: *a}\n---\n# nothing\n---\nx: 4\nx: 4\n"
    assert read("yaml", text).rows == [{"x": 1, "y": 2}, {"y": 3, "x": 1}, {"x": 4}]


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
ENTITY_BOMB = '<!DOCTYPE a [<!ENTITY b "x"><!ENTITY c "&b;&b;&b;">]><a>&c;</a>'


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("yaml", "a: 1\nb: 2\na: 3\n", 'line 3: the key "a" is there twice'),
        ("yaml", "1: a\n'1': b\n", "twice"),
        ("yaml", ALIAS_BOMB, "aliases"),
        ("yaml", "&a [*a]", "*a has no complete"),
        ("yaml", "a: !!python/object/apply:os.mkdir [made]", "!!python"),
        ("yaml", "a: {{ name }}", "quote it"),
        ("yaml", "a: 1\n\tb: 2\n", "line 2"),
        ("yaml", "a: \x01", "not YAML"),
        ("yaml", "- " * 2000 + "a", "nested"),
        ("toml", "a = 1\na = 2\n", "line 2"),
        ("toml", "a = " + "[" * 2000, "nested"),
        ("xml", ENTITY_BOMB, "entities"),
        ("xml", '<a x="1" x="2"/>', "duplicate"),
        ("logfmt", "a=1 a=2", "twice"),
        ("logfmt", 'a="cut off', "not logfmt"),
        ("logfmt", "panic: no memory", "no key=value"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_refused(format, text, message):
    result = read(format, text)
    assert (result.status, result.stdout, list(Path().iterdir())) == (1, "", [])
    assert message in result.stderr


def test_yaml_that_is_written_reads_the_same_in_both_versions():
    data = [*any_rows(3), {"k" * 2000: {"a": 1}, "j" * 2000: 2}, {}]
    text = gratum("to", "yaml", stdin=data).stdout
    assert read("yaml", text).stdout == jsonl(data)
    for version in ("1.1", "1.2"):
        assert YAML(typ="safe", pure=True).load(f"%YAML {version}\n---\n{text}") == data


def test_toml():
    text = "v = 1.10\nn = +1_000.0\nday = 2020-01-02\n[[s]]\nx = inf\n"
    assert read("toml", text).stdout == '{"v":1.10,"n":1000.0,"day":"2020-01-02","s":[{"x":"inf"}]}\n'


def test_logfmt():
    line = r'a=1.50 b="1" c=007 d= ok url=/?x=1 e="\"\xc3\xa9\x1b" f="C:\dir" "g h"=null'
    assert read("logfmt", line).stdout == (
        r'{"a":1.50,"b":"1","c":"007","d":"","ok":true,"url":"/?x=1","e":"\"é\u001b","f":"C:\\dir","g h":null}' + "\n"
    )  # fmt: skip
    assert gratum("to", "logfmt", stdin='{"a":{"b":1.0},"c":["x"]}').stdout == 'a.b=1.0 c="[\\"x\\"]"\n'


def test_logfmt_that_is_written_reads_the_same():
    data = any_rows(0)
    assert read("logfmt", gratum("to", "logfmt", stdin=data).stdout).rows == data


def test_an_xml_element_that_repeats_is_a_list_in_every_row():
    text = "<s><i n='1'><t>a</t><t><u>1</u><u>2</u></t></i><i><t><u>3</u></t><p>4</p></i><i n='3'/></s>"
    assert rows("xml", "--path", "/s/i", "--list", "p", stdin=text) == [
        {"@n": "1", "t": ["a", {"u": ["1", "2"]}]},
        {"t": [{"u": ["3"]}], "p": ["4"]},
        {"@n": "3"},
    ]
    assert gratum("xml", "--path", "s.j", stdin=text).status == 2


@pytest.mark.parametrize("count", [0, 1, 30_000])
def test_pretty_json(count):
    data = [{"a": {"b": [n, "x,\ny" * 9]}, "c": {}} for n in range(count)]
    assert gratum("to", "json", "--pretty", stdin=data).stdout == json.dumps(data, indent=2) + "\n"


@pytest.mark.parametrize(("format", "text"), [("json", '{"a":1.50}\n'), ("yaml", "a: 1.50\n")])
def test_a_single_row_as_the_document(format, text):
    assert gratum("to", format, "--single", stdin='{"a":1.50}').stdout == text
    for data in ([], [{}, {}]):
        result = gratum("to", format, "--single", stdin=data)
        assert (result.status, result.stdout) == (1, "")


def test_libyaml_reads_what_the_parser_in_python_reads():
    def documents(text, in_python):
        try:
            return encode(yaml_reader._Builder(text, "f", in_python).documents())
        except (YAMLError, Failure):
            return None

    marks = [*"a1: \n-?[]{},\"'#!|>\r", ": ", "- ", "\n  ", "&x", "*x", "!!str ", "---"]
    chance, compared = random.Random(1), 0
    for _ in range(4000):
        text = chance.choice(["%s", "\n %s", "k: %s\nz: 1", "[%s]", "{%s}"]) % "".join(
            chance.choices(marks, k=chance.randint(1, 6))
        )
        if not yaml_reader._differs_in_libyaml(text) and (quick := documents(text, in_python=False)):
            assert documents(text, in_python=True) in (quick, None), text
            compared += 1
    assert compared > 500


def test_a_block_mark_that_touches_a_comment_is_refused():
    assert read("yaml", "k: |#text\nj: 1\n").status == 1


def test_yaml_with_a_tab_after_a_colon_is_read_and_edit_says_why_it_cannot_change_it():
    Path("t.yaml").write_text("a: 1\nb:\t2\n")
    assert rows("read", "t.yaml") == [{"a": 1, "b": 2}]
    result = gratum("edit", "t.yaml", "set-field a=3")
    assert (result.status, Path("t.yaml").read_text()) == (1, "a: 1\nb:\t2\n")
    assert "a tab or mark in line 2" in result.stderr
