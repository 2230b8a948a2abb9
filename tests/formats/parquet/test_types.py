"""Types on their way to Parquet: declared, known and from the values."""

import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import gratum, rows

MOMENT = datetime(2024, 3, 1, 12, 0, 0, 250_000)
POINT = pa.struct([pa.field("x", pa.int8(), nullable=False), ("on", pa.date32())])
EVERY_TYPE = [
    (pa.int8(), -128),
    (pa.uint64(), 2**64 - 1),
    (pa.float16(), 0.1),
    (pa.float32(), 0.1),
    (pa.float64(), float("-inf")),
    (pa.bool_(), False),
    (pa.null(), None),
    (pa.decimal128(9, 3), Decimal(5)),
    (pa.decimal128(38, 20), Decimal("1e-20")),
    (pa.decimal256(60, 2), Decimal("9" * 58)),
    (pa.string(), "2024-03-01"),
    (pa.large_string(), ""),
    (pa.binary(), b""),
    (pa.large_binary(), b"\0\1"),
    (pa.binary(2), b"ab"),
    (pa.date32(), date(1, 1, 1)),
    (pa.date32(), 2**31 - 1),
    (pa.date32(), 5_000_000),
    (pa.date32(), -800_000),
    (pa.time32("ms"), time(1, 2, 3, 4000)),
    (pa.time64("ns"), 1),
    (pa.timestamp("ms"), MOMENT),
    (pa.timestamp("ns"), -1),
    (pa.timestamp("us", "Europe/Berlin"), MOMENT),
    (pa.duration("us"), -timedelta(days=2, microseconds=5)),
    (pa.dictionary(pa.int8(), pa.string()), "a"),
    (pa.uuid(), uuid.UUID(int=5).bytes),
    (pa.list_(pa.timestamp("us")), [MOMENT, None]),
    (pa.large_list(pa.list_(pa.binary())), [[b"a"], [], None]),
    (pa.list_(POINT), [{"x": 1, "on": date(2024, 3, 1)}]),
    (POINT, {"x": 1, "on": None}),
    (pa.map_(pa.int32(), pa.decimal128(5, 2)), [(1, Decimal("1.5"))]),
    (pa.map_(pa.string(), pa.string()), [("a", "1"), ("a", "2")]),
    (pa.map_(pa.string(), pa.string()), []),
]


def schema_after(pipeline, stdin=""):
    rows("run", f"{pipeline} | save o.parquet", stdin=stdin)
    schema = pq.read_schema("o.parquet")
    return dict(zip(schema.names, map(str, schema.types)))


@pytest.mark.parametrize("size", [0, 1, 2])
def test_parquet_to_parquet_gives_an_equal_table(size):
    columns = {f"c{at}": pa.array([value, None], kind) for at, (kind, value) in enumerate(EVERY_TYPE)}
    columns["pair"] = pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2))
    columns["rank"] = pa.DictionaryArray.from_arrays([1, 0], ["low", "high", "unused"], ordered=True)
    columns["json"] = pa.array(['{"a": 1}', None], pa.json_())
    table = pa.table(columns).append_column(
        pa.field("k", pa.int16(), nullable=False), pa.array([1, 2], pa.int16())
    )
    pq.write_table(table.slice(0, size), "i.parquet")
    rows("run", "parquet i.parquet | filter 'k > 0' | sort k | unique k | save o.parquet")
    before, after = pq.read_table("i.parquet"), pq.read_table("o.parquet")
    assert [
        name for name in before.column_names if not before.select([name]).equals(after.select([name]))
    ] == []
    assert before.equals(after)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("rename-fields n=m | clip m", {"m": "int16"}),
        ("rename-fields n=s s=n", {"s": "int16", "n": "string"}),
        ("add-field 'n=n + 1'", {"n": "int64", "s": "string"}),
        ("filter 'n > 9'", {"n": "int16", "s": "string"}),
        ("filter -j 2 'n > 0' | limit 1", {"n": "int16", "s": "string"}),
        ("apply -j 2 'rename-fields n=m'", {"m": "int16", "s": "string"}),
        ("apply 'set-field n=5' --when 'n > 1'", {"n": "int64", "s": "string"}),
        ("group-by n,s 'c=count()'", {"n": "int16", "s": "string", "c": "int64"}),
        ("join i.parquet -k n", {"n": "int16", "s": "string", "s_right": "string"}),
        ("concat i.parquet | branch go", {"n": "int16", "s": "string"}),
        ("""concat --from 'parquet i.parquet | set-field n=0.5'""", {"n": "double", "s": "string"}),
        ("as-double n | as-date s", {"n": "double", "s": "date32[day]"}),
        ("filter 'n > 9' | as-text n | as-date s", {"n": "string", "s": "date32[day]"}),
        (
            "query 'SELECT n, s, s::DATE AS d FROM stdin LIMIT 0'",
            {"n": "int16", "s": "string", "d": "date32[day]"},
        ),
    ],
)
def test_a_type_travels_with_a_column_that_is_only_moved(steps, expected):
    pq.write_table(pa.table({"n": pa.array([1, 2], pa.int16()), "s": ["2024-03-01"] * 2}), "i.parquet")
    assert schema_after(f"parquet i.parquet | {steps}") == expected


def test_a_required_column_may_gain_nulls():
    pq.write_table(
        pa.table([[1], [5]], pa.schema([("k", "int8"), pa.field("v", "int8", False)])), "i.parquet"
    )
    assert schema_after("join i.parquet -k k --left", [{"k": 1}, {"k": 2}]) == {"k": "int64", "v": "int8"}
    assert rows("parquet", "o.parquet") == [{"k": 1, "v": 5}, {"k": 2, "v": None}]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["2024-03-01", None, ""], "date32[day]"),
        (["2024-03-01T12:00:00.250"], "timestamp[ms]"),
        (["2024-03-01T12:00:00Z", "2024-03-01T12:00:00.123456+02:00"], "timestamp[us, tz=UTC]"),
        (["9999-03-01T12:00:00.123456789"], "string"),
        (["2024-02-30"], "string"),
        (["2024-03-01", "2024-03-01T12:00:00"], "string"),
        (["2024-03-01T12:00:00", "2024-03-01T12:00:00Z"], "string"),
        ([[1, None], [], None], "list<element: int64>"),
        ([["2024-03-01", ""]], "list<element: string>"),
        ([[{"a": 1}]], "list<element: struct<a: int64>>"),
        ([[1, "a"]], "string"),
    ],
)
def test_types_from_the_values(values, expected):
    assert schema_after("filter True", [{"v": value} for value in values]) == {"v": expected}


@pytest.mark.parametrize(
    ("declared", "misfit"),
    [
        ("int8", 128),
        ("integer", "007"),
        ("integer", 1.5),
        ("real", 0.123456789),
        ("decimal(4,2)", 100),
        ("date", "2024-03-01T00:00:01"),
        ("timestamp", "2024-03-01T00:00:00+02:00"),
        ("timestamp(0)", "2024-03-01T00:00:00.5"),
        ("varchar(2)", "abc"),
        ("uuid", "x"),
        ("boolean", 2),
        ("date[]", [1]),
    ],
)
def test_a_value_that_does_not_fit_a_declared_type_is_named(declared, misfit):
    result = gratum("save", "o.parquet", "--type", f"v={declared}", stdin=[{"v": None}, {"v": misfit}])
    assert result.status == 1 and "row 2: v is " in result.stderr
