"""Which line is the header, and what the fields of several files are called."""

import re
import shlex
from pathlib import Path

import openpyxl
import pytest
from support import gratum, rows

STATEMENT = "\nday,text,sum\n" + "2024-01-01,tea,3\n" * 4
PAYMENT = {"day": "2024-01-01", "text": "tea", "sum": 3}


def as_workbook(text, name="a.xlsx"):
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in line.split(",")])
    book.save(name)
    return name


@pytest.fixture(params=["csv", "xlsx"])
def read(request):
    def run(text, *options):
        Path("a.csv").write_text(text)
        file = as_workbook(text) if request.param == "xlsx" else "a.csv"
        return gratum(request.param, file, "--max-rejects", "all", *options)

    return run


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Id,Name,Tags,Note\n1,tea,hot;green\n2,urn,big;steel\n", {"Id": 1, "Name": "tea"}),
        ('id,note\n1,"steps:\nmix;bake\ncool;eat"\n', {"id": 1, "note": "steps:\nmix;bake\ncool;eat"}),
        ("Tags\nred\nblue;green\npink;grey\n", {"Tags": "red"}),
        ("Tags\nred\n\nblue;green\npink;grey\n", {"Tags": "red"}),
        ("Last, First;City\nLee, A;Oslo\n", {"Last, First": "Lee, A"}),
        ("Name\nAl\nBo\nLee,A\n", {"Name": "Al"}),
        ("Stock,March\nsku;price\nA;2,5\nB;3,5\n", {"sku": "A", "price": 2.5}),
        ("# made by tool, version 2\na,b\nx,y\n", {"a": "x", "b": "y"}),
        ("#made by tool,v2\na,b\n1,2\n", {"a": 1, "b": 2}),
        ('# a\n# b,"c\n#\nname\nAl\n', {"name": "Al"}),
        ("# note\n" * 100 + "a;b\n1;2\n", {"a": 1, "b": 2}),
        ("##format=x,y\n#CHROM\tPOS\nchr1\t5\n", {"#CHROM": "chr1", "POS": 5}),
        ("# note\n# x,y\n1,2\n", {"# x": 1, "y": 2}),
        ("#,name\n#1,Al\n#2,Bo\n3,Cy\n", {"#": "#1", "name": "Al"}),
        ("#name,zip\nAl,none\nBo,123\n", {"#name": "Al", "zip": "none"}),
        ("# of items\n1\n2\n", {"# of items": 1}),
    ],
)
def test_the_header_of_a_csv_file(text, first):
    assert first.items() <= rows("csv", stdin=text)[0].items()


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("sku,qty\nA,1\nB,2\n\nchecked by,on,at\nLee,Monday,noon\n", {"sku": "A", "qty": 1}),
        ("name,city\nAl,Oslo\n\nchecked by,on,at\nLee,Monday,noon\n", {"name": "Al", "city": "Oslo"}),
        ("Account,Main\nNumber,12345\nCurrency,EUR\n" + STATEMENT, PAYMENT),
        ("Opening:,100\nClosing:,88\n" + STATEMENT, PAYMENT),
        ("Source,Census\n\ncountry,2020,2021\nPeru,1,2\n", {"country": "Peru", "2020": 1, "2021": 2}),
    ],
)
def test_a_table_is_no_title_but_an_account_block_is(read, text, first):
    assert first.items() <= read(text).rows[0].items()


@pytest.mark.parametrize("text", ["Price list,,\n\nsku,name,price\n", "Price list\nsku,name\n"])
def test_a_title_and_a_header_are_no_rows(read, text):
    result = read(text)
    assert (result.status, result.rows) == (0, [])


@pytest.mark.parametrize(
    "text",
    [
        "sku,qty\nA,1\nB,2\n" + STATEMENT,
        "qty\n1\n2\n" + STATEMENT,
        "Report,March,\nday,text,sum\n2024-01-01,tea,3\n",
    ],
)
def test_two_likely_headers_stop_the_step(read, text):
    result = read(text)
    assert (result.status, result.rows) == (1, [])
    first, second = re.findall(r"--skip (\d+)", result.stderr)
    assert first == "0" and read(text, "--skip", second).rows[0] == PAYMENT


@pytest.mark.parametrize(
    ("text", "firsts"),
    [
        ("a;b,c\nx;y,z\n", [{"a": "x", "b,c": "y,z"}, {"a;b": "x;y", "c": "z"}]),
        ("Tags\nblue;green\npink;grey\n", [{"Tags": "blue;green"}, {"blue": "pink", "green": "grey"}]),
    ],
)
def test_two_likely_separators_stop_the_step(text, firsts):
    result = gratum("csv", stdin=text)
    assert (result.status, result.rows) == (1, [])
    ways = re.findall(r"(-d .*?) if the header", result.stderr)
    assert [rows("csv", *shlex.split(way), stdin=text)[0] for way in ways] == firsts


@pytest.mark.parametrize("title", ["", "Sales\n", "Sales\n\n"])
@pytest.mark.parametrize(
    "header", ["id,Q1,,Q2,\n,plan,real,plan,real\n", ",Q1,,Q2,\nid,plan,real,plan,real\n"]
)
def test_a_header_of_two_rows(read, title, header):
    text = title + header + "7,1,2,3,4\n"
    assert "--header-rows 2" in read(text).stderr
    expected = {"id": 7, "Q1 plan": 1, "Q1 real": 2, "Q2 plan": 3, "Q2 real": 4}
    assert read(text, "--header-rows", 2).rows == [expected]


def test_an_upper_row_with_one_name_is_no_title(read):
    result = read(",Q1,\nid,plan,real\n7,1,2\n", "--header-rows", 2)
    assert result.rows == [{"id": 7, "Q1 plan": 1, "Q1 real": 2}]


@pytest.mark.parametrize(("command", "extension"), [("csv", "csv"), ("read", "csv"), ("xlsx", "xlsx")])
def test_the_fields_of_several_files(command, extension):
    texts = {"a": "id,unit price\n1,6\n", "b": "Unit  Price,ID\n8,2\n", "c": "id,cost\n3,9\n"}
    for name, text in texts.items():
        Path(f"{name}.csv").write_text(text)
        as_workbook(text, f"{name}.xlsx")
    assert rows(command, f"[ab].{extension}", "--strict") == [
        {"id": 1, "unit price": 6},
        {"id": 2, "unit price": 8},
    ]
    result = gratum(command, f"*.{extension}")
    assert result.status == 0 and 'adds "cost" and lacks "unit price"' in result.stderr
    assert gratum(command, f"*.{extension}", "--strict").status == 1


def test_names_that_one_file_tells_apart_stay_apart():
    Path("a.csv").write_text("t\n1\n")
    Path("b.csv").write_text("T,t\n2,3\n")
    assert rows("csv", "a.csv", "b.csv") == [{"t": 1}, {"T": 2, "t": 3}]


def test_check_refuses_a_repeated_name():
    Path("a.csv").write_text(text := "id,id\n1,\n")
    for file in "a.csv", as_workbook(text):
        result = gratum("check", file, "--required", "id")
        assert result.status == 1 and 'repeats "id"' in result.stderr
