import gzip
from pathlib import Path

import pytest
from support import gratum, rows, saved, shell

ROW = {"b": 4.5, "a": "é"}


def append(name, table, *words):
    return gratum("save", name, "--append", *words, stdin=table)


@pytest.mark.parametrize(
    ("old", "added", "encoding", "words"),
    [
        ("a,b\n1,2\n", "é,4.5\n", "utf-8", []),
        ("a,b\r\n1,2", "\r\né,4.5\r\n", "utf-8", []),
        ("a,b", "\né,4.5\n", "utf-8", []),
        ("", "b,a\n4.5,é\n", "utf-8", []),
        ('"a"; b ;c\nx;2,25;\n', "é;4,5;\n", "utf-8", []),
        ("sep=;\na;b\nx;1.5\n", "é;4.5\n", "utf-8", []),
        ("\ufeffa,b\n1,2\n", "é,4.5\n", "utf-8", ["--excel"]),
        ("\ufeffa\tb\r\n1\t2", "\r\né\t4.5\r\n", "utf-16-be", []),
        ("\ufeffa,b\n1,2\n", "é,4.5\n", "utf-16-le", ["--encoding", "utf-16"]),
        ("a,b\nü,2\n", "é,4.5\n", "cp1252", ["--encoding", "cp1252"]),
        ("x,2\n", "é,4.5\n", "utf-8", ["--no-header", "--columns", "a,b"]),
        ("a,b\n1,2\n", ",4.5\n", "utf-8", ["--columns", "b"]),
    ],
)
def test_it_continues_a_csv_file_as_it_is_written(old, added, encoding, words):
    Path("o.csv").write_bytes(old.encode(encoding))
    assert append("o.csv", [ROW], *words).status == 0
    assert Path("o.csv").read_bytes() == (old + added).encode(encoding)


@pytest.mark.parametrize(
    ("name", "old", "table", "words", "message"),
    [
        ("o.csv", b"a,b\n", [ROW, {"c": 1}], [], 'row 2: o.csv has no column "c"'),
        ("o.csv", b"u.x\n", [{"u": {"x": 1, "y": 2}}], [], '"u.y"'),
        ("o.csv", b"u.x\n", [{"u": 5}], [], '"u"'),
        ("o.csv", b"a,b\n\xfc,2\n", [ROW], [], "--encoding"),
        ("o.csv", b'a,b\n1,"x', [ROW], [], "cut off"),
        ("o.csv", b"1,2\n", [ROW], ["--no-header"], "--columns"),
        ("o.csv", b"a,b\n", '{"a":1}\nbroken\n', [], "INVALID_FORMAT"),
        ("o.csv.gz", gzip.compress(b"a,b\n" * 9)[:-5], [ROW], [], "cut off"),
        ("o.jsonl", b'{"a":1}\n{"a"', [ROW], [], "cut off"),
        ("o.jsonl", b"[\n1]\n", [ROW], [], "not JSON Lines"),
        ("o.json", b"[]\n", [ROW], [], "--append is for"),
    ],
)
def test_all_or_nothing(name, old, table, words, message):
    Path(name).write_bytes(old)
    result = append(name, table, *words)
    assert result.status and message in result.stderr
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {name: old}


@pytest.mark.parametrize("name", ["o.csv", "o.tsv.gz", "o.csv.zst", "o.jsonl", "o.jsonl.xz", "o.jsonl.bz2"])
def test_appends_add_up(name):
    table = [{"i": 1, "t": "a\nb"}, {"i": 2, "t": "=1"}, {"i": 3, "t": 'x,"'}]
    for part in (table[:1], [], table[1:]):
        assert append(name, part).status == 0
    assert rows("read", name) == table


def test_nested_fields_find_their_columns():
    Path("o.csv").write_text("u.x,tags\n")
    assert append("o.csv", [{"u": {"x": 1}, "tags": {"a": 1}}, {"u": None}]).status == 0
    assert Path("o.csv").read_text() == 'u.x,tags\n1,"{""a"":1}"\n,\n'


def test_each_file_of_by_keeps_its_own_header():
    Path("o_a.csv").write_text("v,k\n1,a\n")
    assert append("o.csv", [{"k": "a", "v": 2}, {"k": "b", "w": 3}], "--by", "k").status == 0
    assert (Path("o_a.csv").read_text(), Path("o_b.csv").read_text()) == ("v,k\n1,a\n2,a\n", "k,w\nb,3\n")


def test_rejections_are_appended_although_the_step_fails():
    Path("bad.jsonl").write_text('{"v":"old"}')
    assert shell("gratum range 30 | gratum add-field v=i/0 --on-reject 'save bad.jsonl --append'").status
    assert [row.get("i") for row in saved("bad.jsonl")] == [None, *range(1, 31)]
    assert not Path("bad.jsonl~").exists()


def test_appends_at_the_same_time_lose_no_row_in_silence():
    one = """gratum from '{"i":'$i'}' | gratum save o.csv --append && echo '{"i":'$i'}'"""
    result = shell(f"for i in 1 2 3 4 5 6; do ({one}) & done; wait")
    assert sorted(row["i"] for row in rows("csv", "o.csv")) == sorted(row["i"] for row in result.rows)


def test_on_a_server(sshd, tmp_path):
    Path("o.csv").write_text("a,b\n1,2\n")
    assert append(sshd.url(tmp_path / "o.csv"), [ROW]).status == 0
    assert Path("o.csv").read_text(encoding="utf-8") == "a,b\n1,2\né,4.5\n"
