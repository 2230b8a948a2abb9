import pytest
from support import rows

pytest.importorskip("duckdb")
DATA = [
    {"day": "2024-03-01", "at": "2024-03-01T01:00:00.250+02:00"},
    {"day": None, "at": "2024-02-29T23:30:00Z"},
]


def test_iso_text_is_a_date_or_time_and_comes_back_as_it_was():
    assert rows("query", 'SELECT * FROM stdin ORDER BY "at" DESC', stdin=DATA) == DATA[::-1]
    assert rows("query", "SELECT day + 1 AS d FROM stdin LIMIT 1", stdin=DATA) == [{"d": "2024-03-02"}]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT substr(day, 1, 7) AS v FROM stdin WHERE day LIKE '2024%'", ["2024-03"]),
        ("SELECT day AS v FROM stdin WHERE day >= '2024-03'", ["2024-03-01"]),
        ("SELECT coalesce(day, 'none') AS v FROM stdin", ["2024-03-01", "none"]),
    ],
)
def test_a_query_may_treat_dates_as_text(sql, expected):
    assert [row["v"] for row in rows("query", sql, stdin=DATA)] == expected


def test_one_instant_in_two_spellings_stays_text():
    data = [{"t": "2024-03-01T12:00:00Z"}, {"t": "2024-03-01T13:00:00+01:00"}]
    assert rows("query", "SELECT * FROM stdin", stdin=data) == data
