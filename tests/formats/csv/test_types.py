"""Which cells become numbers."""

from pathlib import Path

import pytest
from support import gratum, rows


def column(cells, *options, separator=",", beside="x"):
    """The JSON of each cell, as written."""
    text = f"k{separator}v\n" + "".join(f'{beside}{separator}"{cell}"\n' for cell in cells)
    result = gratum("csv", *options, stdin=text)
    assert result.status == 0, result.stderr
    return [line.partition('"v":')[2][:-1] for line in result.stdout.splitlines()]


def quoted(cells):
    return [f'"{cell}"' for cell in cells]


def test_numbers_keep_their_digits():
    assert column(["12.50", " 7 ", "-0", "1.0E3", "1e+5"]) == ["12.50", "7", "-0", "1.0E3", "1e+5"]


def test_empties_and_markers_are_null_among_numbers():
    assert column(["1", "", " ", "NA", "n/a", "Null", "nan", "#N/A", "\\N"]) == ["1"] + ["null"] * 8


@pytest.mark.parametrize("code", ["007", "+4420", "12E4", "4111111111111111", ".5", "1,234", "٣", "true"])
def test_one_code_keeps_the_column_as_text(code):
    cells = ["1", " 2", "NA", "", code]
    assert column(cells) == quoted(cells)


def test_markers_alone_are_text():
    assert column(["NA", ""]) == quoted(["NA", ""])


def test_a_note_names_the_cell_that_kept_text():
    assert '"02134" in stdin, line 4 keeps zip as text' in gratum("csv", stdin="zip\n1\n2\n02134\n").stderr


def test_later_cells_that_do_not_fit_stay_text():
    assert column(["1", " x ", "007", "2"], "--infer-rows", 1) == ["1", '" x "', '"007"', "2"]
    assert "2 later cells" in gratum("csv", "--infer-rows", 1, stdin="v\n1\nx\n007\n").stderr


@pytest.mark.parametrize(("before", "first"), [(9_999, "1"), (10_000, 1)])
def test_exactly_ten_thousand_rows_decide(before, first):
    assert rows("csv", stdin="v\n" + "1\n" * before + "x\n")[0] == {"v": first}


def test_a_column_still_empty_is_typed_cell_by_cell():
    assert column(["", "5", "NA", "007", ""], "--infer-rows", 1) == ['""', "5", '"NA"', '"007"', '""']


@pytest.mark.parametrize(
    ("cells", "beside", "expected"),
    [
        (["8,25", "1.234,50", "1.234", "7", ""], "x", ["8.25", "1234.50", "1234", "7", "null"]),
        (["0,125"], "x", ["0.125"]),
        (["1.234"], "x", ['"1.234"']),
        (["1,234"], "x", ['"1,234"']),
        (["1.234", "1,234"], "8,25", ["1234", "1.234"]),
        (["1.234", "2.5"], "x", ["1.234", "2.5"]),
        (["1.234"], "2.5", ["1.234"]),
        (["2.5"], "8,25", ['"2.5"']),
        (["01.02.2024", "1.234.567.890.123.456"], "8,25", ['"01.02.2024"', '"1.234.567.890.123.456"']),
    ],
)
def test_decimal_marks_after_semicolons(cells, beside, expected):
    assert column(cells, separator=";", beside=beside) == expected


def test_a_later_number_is_not_guessed_where_nothing_told():
    assert column(["1", "1.234", "2.5"], "--infer-rows", 1, separator=";") == ["1", '"1.234"', "2.5"]


def test_other_files_have_a_decimal_comma_on_request():
    assert column(["8,25"], separator="\t") == ['"8,25"']
    assert column(["8,25", "1.234"], "--decimal-comma") == ["8.25", "1234"]


@pytest.mark.parametrize("options", [["--text"], ["--text-fields", "v"]])
def test_text_on_request(options):
    assert column(["1", "NA", ""], *options) == quoted(["1", "NA", ""])


def test_types_are_decided_once_for_all_files():
    Path("a.csv").write_text("zip,sum\n90210,1.5\n")
    Path("b.csv").write_text("sum;zip\n8,25;02134\n")
    assert rows("csv", "*.csv", "--source-field", "file") == [
        {"zip": "90210", "sum": 1.5, "file": "a.csv"},
        {"sum": 8.25, "zip": "02134", "file": "b.csv"},
    ]


def test_a_column_of_a_later_file_gets_a_type_too():
    Path("a.csv").write_text("a\n1\n2\n")
    Path("b.csv").write_text("a,b,c\nx,3,4\n5,6,07\n")
    assert rows("csv", "a.csv", "b.csv", "--infer-rows", 2)[2:] == [
        {"a": "x", "b": 3, "c": "4"},
        {"a": 5, "b": 6, "c": "07"},
    ]


def test_read_types_several_files_as_csv_does():
    Path("a.csv").write_text("zip\n90210\n")
    Path("b.jsonl").write_text('{"zip":1}\n')
    Path("c.tsv").write_text("zip\n02134\n")
    assert rows("read", "a.csv", "b.jsonl", "c.tsv") == [{"zip": "90210"}, {"zip": 1}, {"zip": "02134"}]


@pytest.mark.parametrize("cells", [["1.1", "1.10", "2"], ["1.100", "1.10"], ["1,1", "1,10"]])
def test_two_spellings_of_a_fraction_are_labels(cells):
    assert column(cells, separator=";") == quoted(cells)


@pytest.mark.parametrize("cells", [["1", "1.0", "1.00"], ["1.10", "1.10", "1.2"], ["1.5e1", "1.5e10"]])
def test_other_zeros_are_no_sign_of_labels(cells):
    assert column(cells) == cells


def test_each_file_may_spell_a_fraction_in_its_own_way():
    Path("a.csv").write_text("v\n1.5\n")
    Path("b.csv").write_text("v\n1.50\n")
    assert rows("csv", "a.csv", "b.csv") == [{"v": 1.5}] * 2


def test_a_comma_in_one_column_does_not_multiply_another():
    text = "lat;tags\n48.137;1,2\n52;3\n"
    result = gratum("csv", stdin=text)
    assert (result.status, result.rows) == (1, [])
    assert "--decimal-comma" in result.stderr and "--decimal-point" in result.stderr
    assert rows("csv", "--decimal-comma", stdin=text)[0] == {"lat": 48137, "tags": 1.2}
    assert rows("csv", "--decimal-point", stdin=text)[0] == {"lat": 48.137, "tags": "1,2"}
    assert column(["1", "48.137"], "--infer-rows", 1, separator=";", beside="1,2") == ["1", '"48.137"']


def test_whole_numbers_beside_a_column_of_decimal_commas_have_thousands():
    assert column(["3", "1.200"], separator=";", beside="8,25") == ["3", "1200"]


def test_fewer_rows_decide_where_they_are_large(monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.csv.reader.BLOCK_BYTES", 1000)
    monkeypatch.setattr("gratum_cli.formats.csv.types.MAX_HELD_BYTES", 5000)
    cells = column(["1"] * 300 + ["x"], beside="long " * 20)
    assert (cells[0], cells[-1]) == ("1", '"x"')
