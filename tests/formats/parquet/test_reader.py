import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import gratum, rows

MOMENT = datetime(2024, 3, 1, 12, 30)


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        (pa.uint64(), 2**64 - 1, "18446744073709551615"),
        (pa.bool_(), False, "false"),
        (pa.float32(), 0.1, "0.1"),
        (pa.float16(), 0.5, "0.5"),
        (pa.float64(), float("-inf"), '"-Infinity"'),
        (pa.float32(), float("nan"), "null"),
        (pa.decimal128(30, 2), Decimal("1234567890123456789012.50"), "1234567890123456789012.50"),
        (pa.decimal256(50, 10), Decimal("0.0000000010"), "0.0000000010"),
        (pa.date32(), date(1, 2, 3), '"0001-02-03"'),
        (pa.time32("ms"), time(1, 2, 10), '"01:02:10"'),
        (pa.timestamp("us"), MOMENT, '"2024-03-01T12:30:00"'),
        (pa.timestamp("ns"), 1, '"1970-01-01T00:00:00.000000001"'),
        (pa.timestamp("ms", "Asia/Tokyo"), MOMENT.replace(tzinfo=UTC), '"2024-03-01T12:30:00+00:00"'),
        (pa.duration("ms"), timedelta(hours=-30.5), '"-PT30H30M00S"'),
        (pa.duration("ns"), 1_000_000_001, '"PT00H00M01.000000001S"'),
        (pa.binary(), b"\xff\x00", '"/wA="'),
        (pa.binary(2), b"\xff\x00", '"/wA="'),
        (pa.large_string(), "é", '"é"'),
        (pa.uuid(), bytes(16), f'"{UUID(int=0)}"'),
        (pa.null(), None, "null"),
        (pa.dictionary(pa.int8(), pa.string()), "a", '"a"'),
        (
            pa.list_(pa.list_(pa.date32())),
            [[date(2024, 3, 1), None], None, []],
            '[["2024-03-01",null],null,[]]',
        ),
        (
            pa.struct({"b": pa.decimal128(4, 2), "a": pa.binary()}),
            {"b": Decimal("1.50")},
            '{"b":1.50,"a":null}',
        ),
        (pa.map_(pa.int8(), pa.string()), [(1, "a")], '{"1":"a"}'),
        (
            pa.map_(pa.string(), pa.int8()),
            [("a", 1), ("a", 2)],
            '[{"key":"a","value":1},{"key":"a","value":2}]',
        ),
    ],
    ids=str,
)
def test_types(kind, value, text):
    pq.write_table(pa.table({"v": pa.array([value, None, value] * 40, kind)}), "a.parquet")
    result = gratum("parquet", "a.parquet")
    assert result.stdout == f'{{"v":{text}}}\n{{"v":null}}\n{{"v":{text}}}\n' * 40, result.stderr
    assert ("NaN" in result.stderr) == (isinstance(value, float) and value not in (0.1, 0.5))


def test_nested_rows_come_back_across_row_groups():
    rng = random.Random(5)

    def maybe(value):
        return None if rng.random() < 0.2 else value

    table = [
        {
            "n": n,
            "s": maybe({"l": maybe([maybe({"x": maybe(rng.random())}) for _ in range(rng.randrange(3))])}),
        }
        for n in range(10_000)
    ]
    pq.write_table(pa.Table.from_pylist(table), "a.parquet", row_group_size=9000)
    assert rows("read", "a.parquet") == table
    assert rows("parquet", stdin=Path("a.parquet").read_bytes()) == table


def test_old_timestamps_reach_the_year_9999_and_repeated_names_stay():
    table = pa.table([[datetime(9999, 12, 31)], [1], [2]], names=["a", "a", "a_2"])
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True)
    assert rows("parquet", "a.parquet") == [{"a": "9999-12-31T00:00:00", "a_3": 1, "a_2": 2}]


def test_no_rows_still_give_the_header():
    pq.write_table(pa.table({"a": pa.array([], pa.float64()), "b": pa.array([], pa.date32())}), "a.parquet")
    assert gratum("run", "parquet a.parquet | to csv").stdout == "a,b\n"


def test_damage_breaks_the_step():
    pq.write_table(pa.table({"a": ["needle"]}), "a.parquet", compression="none", write_page_checksum=True)
    data = Path("a.parquet").read_bytes()
    for damaged in [b"", b"a,b\n1,2\n", data[:-3], data.replace(b"needle", b"noodle", 1)]:
        result = gratum("parquet", stdin=damaged)
        assert result.status == 1 and "cut off, corrupt or not Parquet" in result.stderr


def test_the_limit_on_a_row(monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.parquet.row_groups.MAX_ROW_BYTES", 2000)
    pq.write_table(pa.table({"a": ["x" * 3000, *[""] * 99]}), "a.parquet")
    assert "has a row of more than" in gratum("parquet", "a.parquet").stderr


def test_times_beyond_the_calendar():
    far_days = 146_097 * 250  # 100,000 years
    table = {
        "day": pa.array([2**31 - 1, -(2**31 - 1), far_days, None], pa.date32()),
        "at": pa.array([2**63 - 1, -(2**63), far_days * 86_400_000 + 1500, 0], pa.timestamp("ms", "UTC")),
        "time": pa.array([[86_400 * 10**6], [], None, [0]], pa.list_(pa.time64("us"))),
    }
    pq.write_table(pa.table(table), "a.parquet")
    assert [list(row.values()) for row in rows("parquet", "a.parquet")] == [
        ["Infinity", "Infinity", ["24:00:00"]],
        ["-Infinity", "-Infinity", []],
        ["101970-01-01", "101970-01-01T00:00:01.500+00:00", None],
        [None, "1970-01-01T00:00:00+00:00", ["00:00:00"]],
    ]
