import shutil
import subprocess
from datetime import datetime, time
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import gratum, need, rows, shell

TWO = "range 3 | branch 'save m.xlsx --sheet Detail' | count | save ./m.xlsx --sheet Summary"


def sheets():
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook("m.xlsx")}


@pytest.mark.parametrize(
    "text",
    [
        "range 2 | branch 'save m.xlsx --sheet C' | branch 'save m.xlsx --sheet A' | save m.xlsx --sheet B",
        "range 2 | branch 'save m.xlsx --sheet C' | branch 'save m.xlsx --sheet A'"
        " | branch 'save m.xlsx --sheet B' | limit 1",
        "range 2 | save m.xlsx --sheet C\nxlsx m.xlsx | save m.xlsx --sheet A\nrange 2 | save m.xlsx --sheet B",
    ],
)
def test_the_saves_of_a_run_make_one_workbook_again_and_again(text):
    for _ in range(2):
        assert gratum("run", text).status == 0
        assert [(name, len(values)) for name, values in sheets().items()] == [("C", 3), ("A", 3), ("B", 3)]


@pytest.mark.parametrize(
    ("first", "last"), [("--columns i*", ""), ("", "--columns c*"), ("--columns i*", "--columns c*")]
)
def test_patterns_in_columns_keep_a_step_in_its_workbook(first, last):
    assert gratum("run", f"{TWO.replace('Detail', f'Detail {first}')} {last}").status == 0
    assert list(sheets().items()) == [("Detail", [("i",), (1,), (2,), (3,)]), ("Summary", [("count",), (3,)])]


def test_a_sheet_that_the_run_does_not_write_is_spared():
    gratum("run", TWO)
    result = gratum("run", TWO.replace("Detail", "Rows"))
    assert (result.status, list(sheets())) == (1, ["Detail", "Summary"])
    assert 'other sheets ("Detail")' in result.stderr
    assert gratum("run", TWO.replace("Detail", "Rows") + " --force").status == 0


def test_a_name_twice_in_a_pipeline_fails():
    assert gratum("run", TWO.replace("Detail", "summary")).status == 1
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "range 3 | branch 'save m.xlsx --sheet A' | add-field x=1/(i-1) | save m.xlsx --sheet B",
        "range 30 | branch 'save m.xlsx --sheet A' | add-field x=i/0 --on-reject 'save m.xlsx --sheet B'",
    ],
)
def test_a_fault_commits_no_sheet(text):
    assert gratum("run", text).status == 1
    assert not list(Path().iterdir())


def test_rejections_and_an_empty_sheet_beside_the_rows():
    text = "range 3 | filter 'i < {n}' --on-reject 'save m.xlsx --sheet Rest' | save m.xlsx --sheet Kept"
    for limit, rest in ((-1, 4), (9, 0)):
        assert gratum("run", text.replace("{n}", str(limit))).status == 0
        assert (list(sheets()), len(sheets()["Rest"])) == (["Rest", "Kept"], rest)


def test_a_workbook_for_each_row_of_an_exchange():
    inner = TWO.replace("m.xlsx", "m{i}.xlsx")
    assert gratum("exchange", inner, stdin=[{"i": 1}, {"i": 2}]).status == 0
    assert [openpyxl.load_workbook(f"m{i}.xlsx").sheetnames for i in (1, 2)] == [["Detail", "Summary"]] * 2


def test_values_become_names_that_excel_takes():
    names = {"a": "a", "A": "A~2", None: "(blank)", "'x/y?'": "_x_y__", "History": "History~2", 7: "7"}
    names |= {"z" * 40: "z" * 31, "z" * 41: "z" * 29 + "~2", "😀" * 20: "😀" * 15}
    for _ in range(2):
        assert (
            gratum("save", "m.xlsx", "--sheet-by", "k", stdin=[{"k": k} for k in [*names, "a"]]).status == 0
        )
    assert list(sheets()) == list(names.values())
    assert rows("xlsx", "m.xlsx", "--sheet", "a") == [{"k": "a"}] * 2
    assert "other sheets" in gratum("save", "m.xlsx", "--sheet-by", "k", stdin=[{"k": "a"}]).stderr


def test_sheet_by_beside_a_named_sheet_and_within_by():
    text = (
        "branch 'save m.xlsx --sheet-by k' | branch 'save o.xlsx --by k --sheet-by v' | save m.xlsx --sheet b"
    )
    assert gratum("run", text, stdin=[{"k": "a", "v": 1}, {"k": "b", "v": 1}, {"k": "b", "v": 2}]).status == 0
    assert (list(sheets()), openpyxl.load_workbook("o_b.xlsx").sheetnames) == (["a", "b~2", "b"], ["1", "2"])


def test_many_sheets_need_few_open_files():
    assert shell("ulimit -n 40; gratum run 'range 100 | save m.xlsx --sheet-by i'").status == 0
    assert len(sheets()) == 100


def test_types_decide_the_cells():
    pq.write_table(pa.table({"s": ["2024-03-01"], "n": ["12"], "id": [7]}), "i.parquet")
    types = "--type n=decimal(9,2) --type id=text"
    assert gratum("run", f"parquet i.parquet | add-field d=s | save m.xlsx {types}").status == 0
    assert sheets()["Sheet1"][1] == ("2024-03-01", 12, "7", datetime(2024, 3, 1))
    assert openpyxl.load_workbook("m.xlsx").active["B2"].number_format == "0.00"


@pytest.mark.parametrize("format", ["v", "v=", "=0", 'v=0 "x', "v=[Red0", "w=0"])
def test_a_wrong_number_format_is_refused(format):
    assert gratum("save", "m.xlsx", "--number-format", format, stdin=[{"v": 1}]).status == 2


def test_what_libreoffice_shows(tmp_path):
    soffice, profile = need(shutil.which("soffice"), "LibreOffice"), (tmp_path / "profile").as_uri()
    table = (
        '{"k":"a/b","pay":1234.5,"share":0.256,"day":"2024-03-01","plain":2.0}\n'
        '{"k":"c","pay":7,"share":"n/a","day":null,"plain":0.123456789010}\n'
    )
    formats = "--number-format pay=#,##0.00 --number-format share=0.0% --number-format day=dd.mm.yyyy"
    text = f'branch "save m.xlsx --sheet-by k {formats}" | count | save m.xlsx --sheet All'
    assert gratum("run", text, stdin=table).status == 0
    as_shown = "csv:Text - txt - csv (StarCalc):59,34,76,1,,1033,false,true,true,false,false,-1"
    subprocess.run(
        [soffice, f"-env:UserInstallation={profile}", "--convert-to", as_shown, "m.xlsx"], check=True
    )
    assert {path.name: path.read_text().splitlines()[1] for path in Path().glob("*.csv")} == {
        "m-a_b.csv": "a/b;1,234.50;25.6%;01.03.2024;2.0",
        "m-c.csv": "c;7.00;n/a;;0.123456789010",
        "m-All.csv": "2",
    }


def test_a_column_of_times_has_cells_of_that_type():
    table = [{"at": at, "score": "10:30"} for at in ("00:00:00", "23:59:59.999", "01:02:03.000004")]
    assert gratum("save", "m.xlsx", "--type", "at=time", stdin=table).status == 0
    assert sheets()["Sheet1"][1:] == [
        (time(0), "10:30"),
        (time(23, 59, 59, 999_000), "10:30"),
        ("01:02:03.000004", "10:30"),  # finer than Excel's clock
    ]
    assert rows("xlsx", "m.xlsx") == table
