"""Separators, titles, headers, quotes and ragged rows."""

import json
from pathlib import Path

import pytest
from support import gratum, rows, saved

from gratum_cli.formats.tables.header import find_header
from gratum_cli.formats.tables.names import field_names

TABLE = [{"sku": "A", "qty": 2}, {"sku": "B", "qty": 3}]


@pytest.mark.parametrize(
    "text",
    [
        "sku,qty\nA,2\nB,3",
        "sku;qty\r\nA;2\r\nB;3\r\n",
        "sku\tqty\rA\t2\rB\t3\r",
        "sku|qty\nA|2\nB|3\n",
        '\ufeff"sku","qty"\n"A","2"\n"B","3"\n',
        "sep=:\nsku:qty\nA:2\nB:3\n",
        '"sep=;"\r\nsku;qty\nA;2\nB;3\n',
        "\n\n sku , qty \n\nA,2\n  \nB,3\n\n\x1a",
        "sku,qty\r\r\nA,2\r\r\nB,3\r\r\n",
        "sku,qty\nA,2,\nB,3,, \n",
        "```csv\nsku,qty\nA,2\nB,3\n```\n",
        "Stock\nsku,qty\nA,2\nB,3\n",
        "Stock,\nMarch 2024,\n,\nsku,qty\nA,2\nB,3\n",
        "Stock, March 2024\nsku;qty\nA;2\nB;3\n",
        '"Q1" report\n\nsku,qty\nA,2\nB,3\n',
        "title\n" * 20 + "sku,qty\nA,2\nB,3\n",
        '"sku", "qty"\n"A", 2\n"B", "3"\n',
    ],
)
def test_one_table_saved_many_ways(text):
    assert rows("csv", stdin=text) == TABLE


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("id,tags\n1,a;b;c\n2,d;e;f\n", {"id": 1, "tags": "a;b;c"}),
        ("name, first;sum\nA, B;8,25\n", {"name, first": "A, B", "sum": 8.25}),
        ('"a";"b,c,d"\n"x";"y,z,w"\n', {"a": "x", "b,c,d": "y,z,w"}),
        ("Name\nLee, A\nKim, B\n", {"Name": "Lee, A"}),
        ("tags\na;b\nc;d\n", {"tags": "a;b"}),
        ("Price\n8,25\n9,50\n", {"Price": "8,25"}),
        (",v\nx,a\ny,b\n", {"col1": "x", "v": "a"}),
        (",\n1,2\n3,4\n", {"col1": 1, "col2": 2}),
        ("a,b\n\nx,y\nz,w\n", {"a": "x", "b": "y"}),
        ("name,,\nA,,check\nB,,\nC,,\n", {"name": "A", "col2": "", "col3": "check"}),
        ("Account:;12\nPeriod:;2024\n\nday;text;sum\nx;y;3\n", {"day": "x", "text": "y", "sum": 3}),
        ('"a\nb",c\n1,2\n', {"a\nb": 1, "c": 2}),
        ("a,b\nthe 'blue' one,5\" pipe\n", {"a": "the 'blue' one", "b": '5" pipe'}),
    ],
)
def test_the_first_row(text, first):
    assert rows("csv", stdin=text)[0] == first


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        (["-d", "::"], 'a::b\n1::"x::y"\n', [{"a": 1, "b": "x::y"}]),
        (["-d", r"\t"], "a,b\tc\n1,2\t3\n", [{"a,b": "1,2", "c": 3}]),
        (["--skip", "2"], 'x,"y\n\na,b\n1,2\n', [{"a": 1, "b": 2}]),
        (["--skip", "0"], "T,\na,b\n1,2\n", [{"T": "a", "col2": "b"}, {"T": "1", "col2": "2"}]),
        (["--no-header"], "1;x\n2;y\n", [{"col1": 1, "col2": "x"}, {"col1": 2, "col2": "y"}]),
        (["--columns", "a,a,b"], "1|2|3\n", [{"a": 1, "a_2": 2, "b": 3}]),
        (["--columns", "a,b"], "1\n2;3\n", [{"a": 1, "b": None}, {"a": 2, "b": 3}]),
        (["--no-quotes"], 'a|b\n"x|La"Q\n', [{"a": '"x', "b": 'La"Q'}]),
        (["--unescape"], "a\nx\\ny\n", [{"a": "x\ny"}]),
        ([], "a\nC:\\new\n", [{"a": "C:\\new"}]),
        (["--keep-empty"], "a,b\n,\n1,x\n", [{"a": None, "b": ""}, {"a": 1, "b": "x"}]),
        (["--null", "-", "--null", "0"], "a,b\n0,-\n1,x\n", [{"a": None, "b": None}, {"a": 1, "b": "x"}]),
    ],
)
def test_options(options, text, expected):
    assert rows("csv", *options, stdin=text) == expected


def test_a_tsv_name_means_tab():
    Path("a.TSV").write_text("a,b\n1,2\n")
    assert rows("read", "a.TSV") == rows("csv", "a.TSV") == [{"a,b": "1,2"}]


def test_header_names_are_distinct():
    assert field_names([" v", "v", "v_2", None, "col4", 7]) == ["v", "v_3", "v_2", "col4_2", "col4", "7"]


def test_a_header_of_typed_cells_has_no_numbers():
    assert find_header([["Sales", None], [None, None], ["region", "sum"], ["N", 1]]).at == 2
    assert find_header([["Sales", None], ["region", 2024], ["N", 1]]).at == 0


def test_the_summary_says_what_was_assumed():
    said = gratum("csv", stdin="Stock\n\na;b\né;NA\ny;8,25\nz\n".encode("cp1252")).stderr
    for words in ("cp1252", '";"', "1 title line", "1 short row", "1 missing marker", "decimal comma"):
        assert words in said


def test_bad_rows_are_kept_with_their_lines():
    text = 'a,b\n"x\ny",1\n\n1,2,3\n"5" pipe,2\n,\nshort\n'
    result = gratum("csv", "--strict", "--rejects", "bad.jsonl", stdin=text)
    assert (result.status, result.rows) == (0, [{"a": "x\ny", "b": 1}])
    assert [
        (row.get("raw"), row["rejectionCategory"], row["rejectionRow"]) for row in saved("bad.jsonl")
    ] == [
        ("1,2,3", "INVALID_FORMAT", 5),
        ('"5" pipe,2', "INVALID_FORMAT", 6),
        (None, "IGNORE_ROW", 7),
        ("short", "INVALID_FORMAT", 8),
    ]


def test_every_row_is_counted():
    assert gratum("csv", "--stats", "stats.jsonl", stdin="a,b\n1,2,3\n,\n\n4\n").status == 1
    stats = json.loads(Path("stats.jsonl").read_text())
    assert (stats["read"], stats["loaded"], stats["rejected"]) == (3, 1, 2)


@pytest.mark.parametrize("rest", ['1,"open\n2,x\n', '1,"open\n2,"x"\n3,y\n'])
def test_a_lost_quote_breaks_the_step(rest):
    result = gratum("csv", "--max-rejects", "all", stdin="a,b\n0,ok\n" + rest)
    assert (result.status, result.rows) == (1, [{"a": 0, "b": "ok"}])
    assert "line 3: a quote" in result.stderr


def test_a_lost_quote_is_not_hidden_by_a_limit():
    Path("a.csv").write_text('a\n1\n2\n"open\n')
    assert gratum("run", "csv a.csv | limit 1 | save out.csv").status == 1
    assert not Path("out.csv").exists()


def test_an_open_quote_is_refused_at_the_limit_for_a_row(monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.csv.reader.BLOCK_BYTES", 1000)
    monkeypatch.setattr("gratum_cli.formats.csv.rows.MAX_ROW_BYTES", 5000)
    result = gratum("csv", stdin='a,b\n1,"' + '2,""\n' * 5000)
    assert result.status == 1
    assert "the limit for a row" in result.stderr


def test_a_header_alone_is_still_a_header():
    Path("a.csv").write_text("a,b\n")
    assert gratum("run", "csv a.csv | to csv").stdout == "a,b\n"
    assert rows("csv", stdin="") == []


def test_a_workbook_is_named_as_one():
    rows("save", "a.xlsx", stdin=TABLE)
    assert "gratum xlsx" in gratum("csv", "a.xlsx").stderr


@pytest.mark.parametrize("options", [["-d", ""], ["-d", '"'], ["--encoding", "nope"], ["--text-fields", "c"]])
def test_wrong_options(options):
    assert gratum("csv", *options, stdin="a,b\n1,2\n").status == 2


def test_a_web_page_is_no_table():
    result = gratum("csv", stdin="\n<!DOCTYPE html>\n<p>Log in</p>\n")
    assert (result.status, result.rows) == (1, []) and "web page" in result.stderr


def test_tsv_as_a_format_means_tab():
    Path("a.tab").write_text(text := "a, b\n1, 2\n")
    assert rows("csv", "a.tab") == rows("read", "--format", "tsv", stdin=text) == [{"a, b": "1, 2"}]


@pytest.mark.parametrize(
    "text",
    [
        "sku, qty\nA, 2\nB,  3\n",
        "sku,qty,\nA,2,\nB,3,\n",
        "sku;qty;;\nA;2\nB;3\n",
        '"sku" ; "qty" \n"A" ; 2\nB; "3" \n',
    ],
)
def test_idle_spaces_and_separators(text):
    assert rows("csv", stdin=text) == TABLE


def test_a_last_column_with_no_name_stays_if_it_has_a_value():
    assert rows("csv", stdin="a,\n" + "1,\n" * 100 + "2,x\n")[-1] == {"a": 2, "col2": "x"}


@pytest.mark.parametrize(
    ("options", "text", "cell"),
    [
        (["--comment", "#"], 'a,b\n# note\n1,"x\n# y"\n#,"\n', "x\n# y"),
        (["--quote", "'"], "a,b\n1,'it''s, \"so\"'\n", 'it\'s, "so"'),
        (["--escape", "\\"], 'a,b\n1,"say \\"hi\\", C:\\new\\\\"\n', 'say "hi", C:\\new\\'),
        (["--escape", "\\"], "a,b\n1,x\\,y\n", "x,y"),
    ],
)
def test_a_message_names_the_option_that_reads_the_file(options, text, cell):
    assert rows("csv", *options, stdin=text) == [{"a": 1, "b": cell}]
    result = gratum("csv", stdin=text.replace('#,"\n', "").replace("it''s", "its"))
    assert result.status == 1 and options[0] in result.stderr


@pytest.mark.parametrize(
    "broken",
    [
        ['1,"a "b"\nc"'],
        ['1,"a\nb "c" d"'],
        ['"5" pipe,"two\nlines"'],
        ['1,"5" pipe"', '1,"6" pipe"'],
        ['1,"5" pipe"'],
    ],
)
def test_a_broken_cell_is_rejected_whole(broken):
    text = "\n".join(["k,t", *broken, "2,ok", '3,"ok"'])
    assert rows("csv", "--rejects", "bad.jsonl", stdin=text) == [{"k": 2, "t": "ok"}, {"k": 3, "t": "ok"}]
    assert [row["raw"] for row in saved("bad.jsonl")] == broken


def test_the_empty_cells_of_a_single_column():
    assert rows("csv", "--keep-empty", stdin="n\n1\n\n4\n") == [{"n": 1}, {"n": None}, {"n": 4}]


def test_footnotes_may_outnumber_the_rows_under_a_title():
    text = "Table 12411\nPeople, by sex;;\n;m;f\n2021;41;42\n2022;43;44\n_____\nSource: office\nAs of May\n"
    assert rows("csv", stdin=text)[:2] == [
        {"col1": "2021", "m": 41, "f": 42},
        {"col1": "2022", "m": 43, "f": 44},
    ]


def test_a_header_under_a_title_may_be_a_scale():
    text = "Spectrum export\n\nnm,400,410,420\ns1,0.2,0.3,0.5\n"
    assert rows("csv", stdin=text) == [{"nm": "s1", "400": 0.2, "410": 0.3, "420": 0.5}]


@pytest.mark.parametrize(
    ("header", "is_doubted"),
    [
        ("01/02/2024,-12.50,7,9", True),
        ("day,2021,2022,2024", False),
        ("day,1,2,3", False),
        ("day,sum,7,5", False),
    ],
)
def test_a_header_that_looks_like_data_gets_a_note(header, is_doubted):
    result = gratum("csv", stdin=f"{header}\n01/03/2024,100.00,5,1\n")
    assert len(result.rows) == 1 and ("--no-header" in result.stderr) == is_doubted
