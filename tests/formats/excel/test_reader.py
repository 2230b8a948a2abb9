import gzip
import random
import shutil
import struct
import subprocess
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from support import gratum, need, rows, saved

CELLS = [
    (7.0, 7),
    (1.23456789, 1.23456789),
    (1e20, 1e20),
    ("007", "007"),
    (" Köln ", " Köln "),
    (None, None),
    ("#N/A", None),
    (date(1989, 1, 3), "1989-01-03"),
    (datetime(2024, 3, 1, 12, 30, 5), "2024-03-01T12:30:05"),
    (time(9, 5), "09:05:00"),
    (timedelta(hours=30, minutes=5), "PT30H05M00S"),
]


def book(*sheets, name="a.xlsx", edit=None, epoch=CALENDAR_WINDOWS_1900):
    """Each sheet is a list of rows, and is called S1, S2…"""
    workbook = Workbook()
    workbook.epoch = epoch
    workbook.remove(workbook.active)
    for number, table in enumerate(sheets, 1):
        sheet = workbook.create_sheet(f"S{number}")
        for row in table:
            sheet.append(row)
    if edit:
        edit(workbook.worksheets[0])
    workbook.save(name)
    return name


def typed_book(epoch, cells=CELLS, name="a.xlsx"):
    return book([["n", "v"], *([n, cell] for n, (cell, _) in enumerate(cells))], epoch=epoch, name=name)


def rewrite(name, old, new, part="xl/worksheets/sheet1.xml"):
    with zipfile.ZipFile(name) as package:
        parts = {member: package.read(member) for member in package.namelist()}
    assert old in parts[part]
    parts[part] = parts[part].replace(old, new)
    with zipfile.ZipFile(name, "w") as package:
        for member, data in parts.items():
            package.writestr(member, data)


def values(*words):
    return [(row["v"], type(row["v"])) for row in rows(*words)]


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_cells_keep_their_types(epoch):
    cells = [*CELLS, (True, True), (date(1850, 6, 1), "1850-06-01"), (date(1902, 6, 1), "1902-06-01")]
    assert values("xlsx", typed_book(epoch, cells)) == [(value, type(value)) for _, value in cells]


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_books_that_libreoffice_saved(kind, tmp_path):
    cells = [*CELLS, ("=1+2", 3), ('=""', None), ("=1/0", None)]
    cells += [(date(1850, 6, 1), "1850-06-01"), (datetime(1899, 6, 1, 12, 30), "1899-06-01T12:30:00")]
    names = [typed_book(CALENDAR_WINDOWS_1900, cells), typed_book(CALENDAR_MAC_1904, cells, "b.xlsx")]
    soffice, profile = need(shutil.which("soffice"), "LibreOffice"), (tmp_path / "profile").as_uri()
    subprocess.run([soffice, f"-env:UserInstallation={profile}", "--convert-to", kind, *names], check=True)
    assert values("read", f"*.{kind}") == [(value, type(value)) for _, value in cells] * 2
    assert gratum("xls", f"a.{kind}", "--formulas").status == 2


def binary_book(cells, from_1904):
    """An xlsb with a header and these cells in column B. Each is a number, and Excel's id for its format."""

    def record(kind, content=b""):
        return (
            bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(content)]) + content
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def row(number, kind, style, value):
        return record(0, struct.pack("<I13x", number)) + record(kind, struct.pack("<II", 1, style) + value)

    sheet = [record(148, struct.pack("<4I", 0, len(cells), 1, 1)), record(145), row(0, 6, 0, text("v"))]
    sheet += [row(at, 5, at, struct.pack("<d", number)) for at, (number, _) in enumerate(cells, 1)]
    styles = [record(47, struct.pack("<2H12x", 0, format)) for _, format in [(0, 0), *cells]]
    listed = record(143) + record(156, struct.pack("<II", 0, 1) + text("r") + text("S1")) + record(144)
    link = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'.format
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": link(f"{kinds}/officeDocument", "xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": link(f"{kinds}/worksheet", "worksheets/sheet1.bin"),
        "xl/workbook.bin": record(131) + record(153, struct.pack("<I8x", from_1904)) + listed + record(132),
        "xl/styles.bin": record(617, struct.pack("<I", len(styles))) + b"".join(styles),
        "xl/worksheets/sheet1.bin": b"".join(sheet) + record(146) + record(130),
    }
    with zipfile.ZipFile("a.xlsb", "w") as package:
        for name, data in parts.items():
            package.writestr(name, data)
    return "a.xlsb"


@pytest.mark.parametrize("epoch", [datetime(1899, 12, 30), datetime(1904, 1, 1)])
def test_xlsb(epoch):
    moments = ["2024-03-01", "1850-06-01", "1899-06-01T12:30:00"]
    cells = [((datetime.fromisoformat(moment) - epoch) / timedelta(days=1), 22) for moment in moments]
    name = binary_book([*cells, (0.25, 21), (-7, 0), (1.5, 0)], from_1904=epoch.year == 1904)
    assert [row["v"] for row in rows("read", name)] == [*moments, "06:00:00", -7, 1.5]


def test_a_number_that_no_date_has_stays_a_number():
    for number in (20240301, -20240301):
        book([["v"], [number]], edit=lambda sheet: setattr(sheet["A2"], "number_format", "yyyy-mm-dd"))
        assert values("xlsx", "a.xlsx") == [(number, int)]


def test_midnight_among_timestamps_is_one():
    book([["v"], *([datetime(2024, 3, 1, hour)] for hour in range(3))])
    assert rows("xlsx", "a.xlsx")[0] == {"v": "2024-03-01T00:00:00"}
    assert rows("xlsx", "a.xlsx", "--date-format", "%d/%m/%Y %H")[1] == {"v": "01/03/2024 01"}
    assert gratum("xlsx", "a.xlsx", "--date-format", "MM/dd/yyyy").status == 2


def test_headers_gaps_and_cells_past_them():
    book([[], [None, " a ", None, "a", 2024, date(2024, 1, 1)], [None, 1, 2, 3, 4, 5, 6]])
    assert rows("xlsx", "a.xlsx") == [{"a": 1, "col2": 2, "a_2": 3, "2024": 4, "2024-01-01": 5, "col6": 6}]


def test_title_rows():
    table = [["Stock report"], [], [None, "sku", "qty"], [None, "A", 2], [None, "B", 3]]
    book(table, edit=lambda sheet: sheet.merge_cells("A1:C1"))
    for options in [[], ["--skip", 2], ["--fill-merged"]]:
        assert rows("xlsx", "a.xlsx", *options) == [{"sku": "A", "qty": 2}, {"sku": "B", "qty": 3}]
    assert "the header is row 3" in gratum("xlsx", "a.xlsx").stderr
    assert rows("xlsx", "a.xlsx", "--skip", 4, "--no-header") == [{"col1": "B", "col2": 3}]
    assert rows("xlsx", "a.xlsx", "--skip", 4, "--columns", "x,y,z") == [{"x": "B", "y": 3, "z": None}]
    assert rows("xlsx", "a.xlsx", "--skip", 9) == []


def test_empty_rows_are_counted_by_their_row():
    book([["a", "b"], [0, False], [], [" "], [1]])
    assert rows("xlsx", "a.xlsx", "--rejects", "r.jsonl") == [{"a": 0, "b": False}, {"a": 1, "b": None}]
    assert [row["rejectionRow"] for row in saved("r.jsonl")] == [3, 4]
    assert len(rows("xlsx", "a.xlsx", "--keep-empty")) == 4


def test_a_header_alone_and_an_empty_sheet():
    assert gratum("run", f"xlsx {book([['a', 'b']])} | to csv").stdout == "a,b\n"
    assert rows("xlsx", book([])) == []


def test_sheets():
    book(*([["n"], [n]] for n in (1, 2, 3)), edit=lambda sheet: setattr(sheet, "sheet_state", "hidden"))
    result = gratum("xlsx", "a.xlsx")
    assert result.rows == [{"n": 2}] and 'not "S1", "S3"' in result.stderr
    assert rows("xlsx", "a.xlsx", "--sheet", "s3") == [{"n": 3}]
    assert rows("xlsx", "a.xlsx", "--all-sheets", "--sheet-field", "s") == [
        {"n": n, "s": f"S{n}"} for n in (1, 2, 3)
    ]
    assert rows("xlsx", "a.xlsx", "--list-sheets")[0] == {"sheet": "S1", "visible": False}
    result = gratum("xlsx", "a.xlsx", "--sheet", "S4")
    assert result.status == 2 and '"S1", "S2", "S3"' in result.stderr
    assert gratum("xlsx", "a.xlsx", "--sheet", "S1", "--all-sheets").status == 2


def test_formulas():
    book([[None, "a", "b"], ["=B2", 1, "#REF!"], [None, "=B2*2", None, "=NOW()"]])
    assert "no stored result" in gratum("xlsx", "a.xlsx").stderr
    assert [list(row.values()) for row in rows("xlsx", "a.xlsx", "--formulas", "--skip", 0)] == [
        ["=B2", 1, "#REF!", None],
        [None, "=B2*2", None, "=NOW()"],
    ]


def test_random_tables_with_merged_cells():
    rng = random.Random(6)
    for _ in range(20):
        top, left, names = rng.randrange(3), rng.randrange(3), list("abcd")
        table = [[rng.choice([0, 1.5, "x", True, rng.randrange(99)]) for _ in names] for _ in range(6)]
        row, column, height, width = rng.randrange(3), rng.randrange(3), rng.randint(1, 3), rng.randint(1, 2)
        merge = (None, top + row + 2, left + column + 1, top + row + height + 1, left + column + width)
        cells = [[None] * left + line for line in [names, *table]]
        book([[]] * top + cells, edit=lambda sheet, merge=merge: sheet.merge_cells(*merge))
        for line in table[row : row + height]:
            line[column : column + width] = [table[row][column]] * width
        assert rows("xlsx", "a.xlsx", "--fill-merged") == [dict(zip(names, line)) for line in table]


def test_passwords():
    for password in ("VelvetSweatshop", "pässword"):
        with open(book([["a"], [1]]), "rb") as plain, open(f"{password}.xlsx", "wb") as locked:
            OOXMLFile(plain).encrypt(password, locked)
    assert rows("xlsx", "VelvetSweatshop.xlsx") == [{"a": 1}]
    data = gzip.compress(Path("pässword.xlsx").read_bytes())
    assert gratum("xlsx", "--password-env", "P", stdin=data, env={"P": "pässword"}).rows == [{"a": 1}]
    assert "is wrong" in gratum("xlsx", "--password-env", "P", stdin=data, env={"P": "guess"}).stderr
    assert "--password-env" in gratum("xlsx", stdin=data).stderr


def test_damage_breaks_the_step():
    book([["a"], [1234], [5]])
    rewrite("a.xlsx", b"1234", b"4321")
    whole = Path("a.xlsx").read_bytes()
    rewrite("a.xlsx", b"</sheetData>", b"")
    for data in [whole[:-30], whole.replace(b"4321", b"4320"), Path("a.xlsx").read_bytes()]:
        result = gratum("xlsx", stdin=data)
        assert (result.status, result.stdout) == (1, "") and "corrupt" in result.stderr


@pytest.mark.parametrize(("data", "hint"), [("", "empty"), ("<html>", "HTML"), ("a\tb\n", "gratum csv")])
def test_what_is_no_workbook(data, hint):
    result = gratum("xls", stdin=data)
    assert result.status == 1 and hint in result.stderr


def test_limits(monkeypatch):
    book([["a"]], edit=lambda sheet: sheet.cell(1048576, 16384, 1))
    assert "stray cell" in gratum("xlsx", "a.xlsx").stderr
    book([["a"], ["x" * 30_000]])
    monkeypatch.setattr("gratum_cli.locations.chunks.MAX_HELD_BYTES", 20_000)
    assert "once unpacked" in gratum("xlsx", "a.xlsx").stderr


def test_a_stray_cell_is_refused_before_it_takes_the_memory():
    book([["a"], [1]], [["b"], [2]], edit=lambda sheet: sheet.cell(5000, 16000, "x"))
    assert "stray cell" in gratum("xlsx", "a.xlsx").stderr
    assert rows("xlsx", "a.xlsx", "--sheet", "S2") == [{"b": 2}]
    book([["a"], [1]], edit=lambda sheet: setattr(sheet.cell(5000, 16000), "number_format", "0.0"))
    assert rows("xlsx", "a.xlsx") == [{"a": 1}]


def test_the_line_of_a_row_is_its_row_in_the_sheet():
    book([["Report"], [], ["a", "b"], [1, 2], [], [3, 4]])
    assert [row["at"] for row in rows("xlsx", "a.xlsx", "--line-field", "at")] == [4, 6]


def test_a_repeated_name_in_columns_shifts_nothing():
    assert rows("xlsx", book([[1, 2, 3]]), "--columns", "x,x,b") == [{"x": 1, "x_2": 2, "b": 3}]
