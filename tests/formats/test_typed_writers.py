from datetime import datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
from support import gratum, rows, shell

from gratum_cli.formats.tables import flat


def lines(*values):
    return "".join(f'{{"v":{value}}}\n' for value in values)


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (["null", "1", "9007199254740993"], "int64", [None, 1, 9007199254740993]),
        (["1", "2.5", "1e-7", "0.30000000000000004"], "double", [1, 2.5, 1e-7, 0.30000000000000004]),
        (["12.50", "-3.25", "null"], "decimal128(18, 2)", [Decimal("12.50"), Decimal("-3.25"), None]),
        (["1", str(2**63)], "decimal128(38, 0)", [1, 2**63]),
        (["9007199254740993", "0.5"], "decimal128(18, 1)", [9007199254740993, Decimal("0.5")]),
        (["0.12345678901234567891", "1e3"], "decimal128(38, 20)", [Decimal("0.12345678901234567891"), 1000]),
        (["1152921504606847000", "0.5"], "decimal128(38, 1)", [1152921504606847000, Decimal("0.5")]),
        (["0.10000000000000001"], "decimal128(18, 17)", [Decimal("0.10000000000000001")]),
        (["1", "1" * 40], "string", ["1", "1" * 40]),
        (["1.5", "1e999"], "string", ["1.5", "1e999"]),
        (["1.5", "1e-999"], "string", ["1.5", "1e-999"]),
        (["1.50", '"n/a"', "true", "[1]", "null"], "string", ["1.50", "n/a", "true", "[1]", None]),
        (["true", "1"], "string", ["true", "1"]),
        (["true", "null"], "bool", [True, None]),
        (['""', "null"], "string", ["", None]),
        (["null"], "string", [None]),
    ],
)
@pytest.mark.parametrize("block_rows", [1, 100])
def test_a_parquet_type_fits_all_rows(values, kind, expected, block_rows, monkeypatch):
    monkeypatch.setattr(flat, "_SLICE_ROWS", block_rows)
    assert gratum("save", "o.parquet", stdin=lines(*values)).status == 0
    column = pq.read_table("o.parquet")["v"]
    assert (str(column.type), column.to_pylist()) == (kind, expected)


def test_parquet_takes_late_columns_and_notes_mixed_ones():
    result = gratum("save", "o.parquet", stdin=[{"a": 1}] * 600 + [{"a": "x", "b": {"c": 2}}])
    table = pq.read_table("o.parquet").to_pylist()
    assert (table[0], table[-1]) == ({"a": "1", "b.c": None}, {"a": "x", "b.c": 2})
    assert 'wrote "a" as text' in result.stderr


@pytest.mark.parametrize("format", ["xlsx", "parquet"])
def test_binary_formats_go_down_a_pipe(format):
    assert shell(f"gratum run 'range 2 | to {format}' | cat > o.{format}").status == 0
    assert rows("read", f"o.{format}") == [{"i": 1}, {"i": 2}]


def test_cells_are_typed():
    cases = {
        "7": (7, "General"),
        "123456789012": (123456789012, "0"),
        "9007199254740993": ("9007199254740993", "General"),
        "12.50": (12.5, "0.00"),
        "0.30000000000000004": (0.30000000000000004, "General"),
        "0.12345678901234567891": ("0.12345678901234567891", "General"),
        "true": (True, "General"),
        '"007"': ("007", "General"),
        '"2024-03-01"': (datetime(2024, 3, 1), "yyyy-mm-dd"),
        '"2024-03-01T10:20:30"': (datetime(2024, 3, 1, 10, 20, 30), "yyyy-mm-dd hh:mm:ss"),
        '"2024-03-01T10:20:30+02:00"': ("2024-03-01T10:20:30+02:00", "General"),
        '"2024-02-30"': ("2024-02-30", "General"),
        '"1850-01-01"': ("1850-01-01", "General"),
        '"=2+3"': ("=2+3", "General"),
        '"#N/A"': ("#N/A", "General"),
    }
    gratum("save", "o.xlsx", "--sheet", "Data", stdin=lines(*cases))
    sheet = openpyxl.load_workbook("o.xlsx")["Data"]
    header, *cells = sheet["A"]
    assert [(cell.value, cell.number_format) for cell in cells] == list(cases.values())
    assert {cell.data_type for cell in cells if isinstance(cell.value, str)} == {"s"}
    assert (header.value, header.font.bold, sheet.freeze_panes) == ("v", True, "A2")
    assert sheet.column_dimensions["A"].width > len("2024-03-01T10:20:30+02:00")


def test_the_longest_cell_is_kept_whole_and_a_longer_one_refused():
    longest = [{"t": "a\r" * 16383 + "z"}]
    gratum("save", "o.xlsx", stdin=longest)
    assert rows("read", "o.xlsx") == longest
    result = gratum("save", "p.xlsx", stdin=[{"t": "a"}, {"t": "😀" * 16384}])
    assert result.status == 1 and 'row 2: "t" has 32,768 characters' in result.stderr


def test_too_many_rows_are_refused_as_they_come():
    result = gratum("run", "range | save o.xlsx")
    assert result.status == 1 and "1,048,575 rows" in result.stderr and not Path("o.xlsx").exists()


def test_other_sheets_are_replaced_only_by_force():
    book = openpyxl.Workbook()
    book.save("one.xlsx")
    book.create_sheet("Notes")
    book.save("two.xlsx")

    def save(*words):
        return gratum("save", *words, stdin=[{"a": 1}])

    refused = save("two.xlsx")
    assert refused.status == 1 and '"Notes"' in refused.stderr and "--force" in refused.stderr
    assert openpyxl.load_workbook("two.xlsx").sheetnames == ["Sheet", "Notes"]
    assert save("one.xlsx", "--sheet", "Other").status == 1
    assert save("one.xlsx").status == save("two.xlsx", "--force").status == 0
    assert openpyxl.load_workbook("two.xlsx").sheetnames == ["Sheet1"]
