import random
import shutil
from datetime import date
from decimal import Decimal
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from support import gratum, need, rows, shell

FORMATS = ["parquet", "csv", "jsonl"]
ODD = [None, "", "007", "a/b", "a=b", "..", "50% +é.", "%41", "NULL", "*", "[x]", "a\nb", "C:\\x", " a "]


@pytest.fixture
def pandas():
    need(find_spec("pandas"), "pandas")
    return import_module("pandas")


def save(table, *words, by="k", format="parquet", folder="lake"):
    return gratum("save", folder, "--format", format, "--partition-by", by, *words, stdin=table)


def read(format="parquet", folder="lake"):
    return sorted(rows(format, folder), key=lambda row: row["i"])


def files():
    return {path.as_posix(): path.read_bytes() for path in Path("lake").rglob("*") if path.is_file()}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "values",
    [
        ODD,
        ["7", "8"],
        [7, None, -1],
        [1.5, 2],
        [True, False],
        ["true"],
        ["2024-03-01", None],
        [None],
        [10**30],
    ],
)
def test_partition_values_come_back(format, values):
    table = [{"i": at, "k": value} for at, value in enumerate(values)]
    assert save(table, format=format).status == 0
    assert read(format) == read("read") == table


def test_duckdb_and_pyarrow_read_odd_values():
    table = [{"i": at, "k": value} for at, value in enumerate(ODD)]
    save(table)
    assert duckdb.sql("SELECT k FROM read_parquet('lake/**') ORDER BY i").fetchall() == [(v,) for v in ODD]
    assert sorted(pq.read_table("lake").to_pylist(), key=lambda row: row["i"]) == table


def test_other_programs_read_the_right_types(pandas):
    text = (
        '{"day":"2024-03-01","n":1,"amount":10,"price":1.50,"due":null}\n'
        '{"day":"2024-03-02","n":2,"amount":10.5,"price":2.25,"due":"2024-04-01","late":true}\n'
    )
    assert save(text, by="day,n").status == 0
    total = "SELECT sum(amount), sum(price), max(day), max(due), sum(n) FROM 'lake/*/*/*.parquet'"
    assert duckdb.sql(total).fetchall() == [(20.5, Decimal("3.75"), date(2024, 3, 2), date(2024, 4, 1), 3)]
    assert pq.read_table("lake")["late"].to_pylist() == [None, True]
    frame = pandas.read_parquet("lake")
    assert (frame["amount"].sum(), list(frame["n"]), frame["due"][1]) == (20.5, [1, 2], date(2024, 4, 1))


def test_pandas_needs_the_type_of_a_field_with_nulls_or_only_digits(pandas):
    assert "unless given its type" in save([{"i": 1, "k": "007"}, {"i": 2, "k": None}]).stderr
    hive = ds.partitioning(pa.schema([("k", pa.string())]), flavor="hive")
    assert list(pandas.read_parquet("lake", partitioning=hive)["k"].fillna("none")) == ["007", "none"]


@pytest.mark.parametrize("format", FORMATS)
def test_saves_replace_and_append_as_a_dict_would(format):
    rng, model, count = random.Random(1), {}, 0
    for _ in range(12):
        table = [
            {"i": (count := count + 1), "k": rng.choice(["a", "b/", None, "1"]), "n": rng.randrange(2)}
            for _ in range(rng.randrange(1, 6))
        ]
        append = rng.random() < 0.4
        assert save(table, *["--append"] * append, by="k,n", format=format).status == 0
        for row in () if append else table:
            model[row["k"], row["n"]] = []
        for row in table:
            model.setdefault((row["k"], row["n"]), []).append(row)
        assert read(format) == sorted((row for part in model.values() for row in part), key=lambda r: r["i"])


def test_it_follows_a_data_set_of_pyarrow():
    old = pa.table({"i": pa.array([1, 2], pa.int16()), "o": [{"x": 1}, {"x": 2}], "k": ["a b", "c"]})
    pq.write_to_dataset(old, "lake", ["k"])
    Path("lake/_SUCCESS").touch()
    Path("lake/README.md").write_text("Orders")
    assert save([{"k": "a b", "o": {"x": 3}, "i": 3}]).status == 0
    assert read() == [{"i": 2, "o": {"x": 2}, "k": "c"}, {"i": 3, "o": {"x": 3}, "k": "a b"}]
    assert [pq.read_schema(path).types for path in Path("lake").glob("*/*")] == [old.schema.types[:2]] * 2


def test_it_follows_files_that_hold_the_partition_field():
    duckdb.sql("COPY (SELECT 1 i, 'a' k) TO 'lake' (FORMAT parquet, PARTITION_BY k, WRITE_PARTITION_COLUMNS)")
    save([{"i": 2, "k": "b"}])
    assert pq.ParquetFile("lake/k=b/part-0.parquet").read().to_pylist() == [{"i": 2, "k": "b"}]
    assert read() == [{"i": 1, "k": "a"}, {"i": 2, "k": "b"}]


def test_a_number_is_one_partition_however_it_is_spelt():
    save('{"i":1,"k":1.50}\n')
    save('{"i":2,"k":1.5}\n')
    assert read() == [{"i": 2, "k": 1.5}]


def test_csv_files_share_the_header_that_is_there():
    save([{"k": 1, "a": 1}, {"k": 2, "b": 2}], "-d", ";", format="csv", folder="lake")
    save([{"k": 3, "b": 3, "a": 4}], format="csv")
    assert sorted(files().values()) == [b"a;b\n1;\n", b"a;b\n4;3\n", b"a;b\n;2\n"]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"k": 1, "i": 1.5}, {}, "row 2: i is 1.5"),
        ({"k": 1, "i": 1, "j": 1}, {}, 'row 2: lake has no column "j"'),
        ({"k": "x", "i": 1}, {}, 'row 2: k is "x"'),
        ({"k": 1, "i": 1}, {"by": "i"}, "is partitioned by k"),
        ({"k": 1, "i": 1}, {"format": "csv"}, "is not csv"),
    ],
)
def test_a_save_that_does_not_follow_changes_nothing(row, options, message):
    save([{"k": 1, "i": 1}])
    save([{"k": 1, "i": 2}], "--append")
    before = files()
    result = save([{"k": 2, "i": 0}, row], **options)
    assert (result.status, files()) == (1, before)
    assert message in result.stderr
    assert [path.name for path in Path("lake").iterdir()] == ["k=1"]


def test_a_faulty_run_removes_nothing():
    save([{"k": 1, "i": 1}])
    save([{"k": 1, "i": 2}], "--append")
    before = files()
    assert (save('{"k":1,"i":3}\nbroken\n').status, files()) == (1, before)


def test_declared_types_must_agree_with_those_there():
    types = ["--type", "i=decimal(9,2)", "--type", "k=text"]
    assert [save([{"k": n, "i": n}], *types).status for n in (1, 2)] == [0, 0]
    assert read() == [{"i": 1, "k": "1"}, {"i": 2, "k": "2"}]
    assert "cannot be int64" in save([{"k": 1, "i": 1}], "--type", "i=integer").stderr


def test_types_travel_through_a_data_set():
    table = pa.table(
        {"i": pa.array([1, 2], pa.int8()), "s": ["2024-03-01"] * 2, "k": [date(2024, 3, 1), None]}
    )
    pq.write_table(table, "in.parquet")
    text = "parquet in.parquet | save lake --format parquet --partition-by k\nparquet lake | save out.parquet"
    assert gratum("run", text).status == 0
    assert pq.read_table("out.parquet").equals(table)


@pytest.mark.parametrize(
    ("table", "words", "message"),
    [
        ([{"k": 1}], {}, "no columns"),
        ([{"k": [1], "i": 1}], {}, "no list"),
        ([{"k": "x" * 300, "i": 1}], {}, "too long"),
        ([{"_k": 1, "i": 1}], {"by": "_k"}, "Rename"),
        ([{"k": 1, "i": 1}], {"format": "xlsx"}, "not for xlsx"),
        ([{"key": 1, "i": 1}], {}, "key"),
    ],
)
def test_refusals_leave_no_folder(table, words, message):
    result = save(table, **words)
    assert result.status and message in result.stderr
    assert not Path("lake").exists()


def test_the_folder_names_the_format_and_compression():
    assert gratum(
        "save", "l.csv.gz", "--partition-by", "k", "--columns", "i", stdin=[{"k": 1, "i": 2, "x": 3}]
    )
    assert rows("csv", "l.csv.gz/k=1/part-0.csv.gz") == [{"i": 2}]
    assert rows("csv", "l.csv.gz") == [{"i": 2, "k": 1}]


def test_many_partitions_need_few_open_files():
    steps = "range 300 | add-field v=i | save lake --format parquet --partition-by i"
    result = shell(f"ulimit -n 40; gratum run '{steps}' && gratum run 'parquet lake | filter v==i | count'")
    assert result.rows == [{"count": 300}]


def test_a_data_set_on_a_server(sshd, tmp_path):
    url = sshd.url(tmp_path / "my lake")
    table = [{"i": at, "k": value} for at, value in enumerate(["7", "a/b", "50% *", None])]
    assert save(table[:1], folder=url).status == save(table, "--append", folder=url).status == 0
    assert save(table[:1], folder=url).status == 0
    assert read(folder=url) == read(folder="my lake") == table


def test_the_files_of_by_have_one_schema():
    table = [{"d": "a", "v": 10, "u": {"x": None}}, {"d": "b", "v": 10.5, "u": {"x": "2024-03-01"}, "w": 1}]
    for format in ("parquet", "csv"):
        assert gratum("save", f"o.{format}", "--by", "d", stdin=table).status == 0
    assert pq.read_schema("o_a.parquet").equals(pq.read_schema("o_b.parquet"))
    assert duckdb.sql("SELECT sum(v) FROM 'o_*.parquet'").fetchall() == [(20.5,)]
    assert Path("o_a.csv").read_text() == "d,v,u.x,w\na,10,,\n"


@pytest.mark.parametrize("format", [*FORMATS, "xlsx"])
@pytest.mark.parametrize("by", [[], ["--by", "k"]])
def test_a_value_that_does_not_fit_its_type_fails_the_save(format, by):
    table = [{"k": 1, "d": "2024-02-29"}, {"k": 1, "d": None}, {"k": 2, "d": "2023-02-29"}]
    result = gratum("save", f"out/o.{format}", "--type", "d=date", *by, stdin=table)
    assert (result.status, Path("out").exists()) == (1, False)
    assert "row 3: d" in result.stderr
    assert gratum("save", f"out/o.{format}", "--type", "d=date", *by, stdin=table[:2]).status == 0


def test_empty_bytes_are_not_null():
    table = [{"i": 1, "k": ""}, {"i": 2, "k": None}, {"i": 3, "k": "/w=="}]
    assert save(table, "--type", "k=bytes").status == 0
    assert read() == table


@pytest.mark.parametrize(
    ("kind", "first", "again"),
    [
        ("date", "2024-01-01", "2024-01-01T00:00:00"),
        ("boolean", True, 1),
        ("boolean", False, "FALSE"),
        ("timestamptz", "2024-01-01T10:00:00+00:00", "2024-01-01T10:00:00.000Z"),
        ("timestamp", "2024-01-01T10:00:00.5", "2024-01-01 10:00:00.500"),
        ("uuid", "035c6e45-5b82-4f16-93fe-642a9c4077f1", "035C6E45-5B82-4F16-93FE-642A9C4077F1"),
    ],
)
def test_another_spelling_replaces_the_same_partition(kind, first, again):
    assert save([{"i": 1, "k": first}], "--type", f"k={kind}").status == 0
    assert save([{"i": 2, "k": again}]).status == 0
    assert read() == [{"i": 2, "k": first}]


@pytest.mark.parametrize("groups", [3, 700])
@pytest.mark.parametrize("sink", ["out/a.csv --by g", "out --format jsonl --partition-by g"])
def test_a_large_table_is_split_as_its_lines_are(sink, groups, monkeypatch):
    def files(source):
        Path("out").mkdir()
        assert gratum("run", f"{source} | save {sink}").status == 0
        made = {path: path.read_bytes() for path in Path("out").rglob("*.*") if path.name[0] != "."}
        shutil.rmtree("out")
        return made

    cells = ['"a,""b"""', "é", "", "NA"]
    Path("in.csv").write_text(
        "g,n,t\n" + "".join(f"{n % groups},{n}.50,{cells[n % 4]}\n" for n in range(20_000))
    )
    Path("in.jsonl").write_text(gratum("csv", "in.csv").stdout)
    monkeypatch.setattr("gratum_cli.formats.csv.reader.BULK_BYTES", 0)
    monkeypatch.setattr("gratum_cli.formats.csv.reader.BLOCK_BYTES", 2**16)
    monkeypatch.setattr("gratum_cli.formats.saving.splitting._HELD_BYTES", 2**19)
    assert len(made := files("csv in.csv")) == groups
    assert made == files("jsonl in.jsonl")
