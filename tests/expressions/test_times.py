import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support import gratum, rows


def result(code, time):
    return rows("add-field", f"r={code}", stdin=[{"t": time}])[0]["r"]


@pytest.mark.parametrize(
    ("time", "arguments", "start"),
    [
        ("2027-01-31T23:37:10.5Z", "'15 minutes'", "2027-01-31T23:30:00+00:00"),
        ("2027-01-31 23:37:10", "'hour'", "2027-01-31T23:00:00"),
        ("1969-12-31T23:59:59", "'10s'", "1969-12-31T23:59:50"),
        ("2027-01-31T23:37:10", "timedelta(hours=6)", "2027-01-31T18:00:00"),
        ("2027-02-01T00:37:10+01:00", "'1 day'", "2027-01-31T00:00:00+00:00"),
        ("2027-01-31T23:37:10Z", "'1 day', 'Europe/Berlin'", "2027-02-01T00:00:00+01:00"),
        ("2024-03-31T12:00:00+02:00", "'month', 'Europe/Berlin'", "2024-03-01T00:00:00+01:00"),
        ("2024-10-27T00:40:00Z", "'30 min', 'Europe/Berlin'", "2024-10-27T02:30:00+02:00"),
        ("2024-10-27T01:40:00Z", "'30 min', 'Europe/Berlin'", "2024-10-27T02:30:00+01:00"),
        ("2027-01-31", "'1 week'", "2027-01-25"),
        ("2027-08-31", "'Quarter'", "2027-07-01"),
        ("2027-08-31", "'10 years'", "2020-01-01"),
        ("", "'day'", None),
        (None, "'day'", None),
    ],
)
def test_buckets(time, arguments, start):
    assert result(f"bucket(t, {arguments})", time) == start


@pytest.mark.parametrize(
    ("code", "time", "status", "message"),
    [
        ("bucket(t, '5m')", "2027-01-31", 2, "The units are"),
        ("bucket(t, '5 ms')", "2027-01-31", 2, "The units are"),
        ("bucket(t, '0 days')", "2027-01-31", 2, "The units are"),
        ("bucket(t, 'day', 'Berlin')", "2027-01-31", 2, "no time zone"),
        ("bucket(t, 'day')", 1701011230000, 1, "as-date"),
        ("t < now()", "2027-01-31T10:00:00", 1, "--timezone"),
    ],
)
def test_what_is_refused(code, time, status, message):
    done = gratum("add-field", f"r={code}", stdin=[{"t": time}])
    assert done.status == status
    assert message in done.stderr


def test_now_is_in_utc():
    before = datetime.now(UTC)
    assert before <= datetime.fromisoformat(result("now()", None)) <= datetime.now(UTC)
    assert result("t > now() - timedelta(hours=1)", before.isoformat()) is True


def test_times_as_text_can_be_subtracted():
    given = [{"t": "2024-03-01"}, {"t": "2024-02-01"}, {"t": ""}]
    assert rows("reduce", "d=(max(t) - min(t)).days", "s=max(t) - min(t)", stdin=given) == [
        {"d": 29, "s": "P29D"}
    ]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe", "UTC"])
def test_to_zone_agrees_with_python(zone):
    chance = random.Random(zone)
    start = datetime(2024, 1, 1, tzinfo=UTC)
    moments = [start + timedelta(seconds=chance.randrange(366 * 86400)) for _ in range(3000)]
    moments += [datetime(2024, 3, 31, 1, tzinfo=UTC) + timedelta(seconds=step) for step in (-1, 0)]
    sources = [UTC, ZoneInfo("Asia/Kolkata"), ZoneInfo("America/Denver")]
    given = [{"t": moment.astimezone(chance.choice(sources)).isoformat()} for moment in moments]
    found = rows("as-date", "t", "--to-zone", zone, stdin=given)
    assert found == [{"t": moment.astimezone(ZoneInfo(zone)).isoformat()} for moment in moments]


def test_to_zone_keeps_fractions_and_dates_and_says_what_it_assumes():
    given = [{"t": "2024-07-01T23:00:00.123456789"}, {"t": "2024-07-01"}]
    done = gratum("as-date", "t", "--to-zone", "+02:00", stdin=given)
    assert done.stdout == '{"t":"2024-07-02T01:00:00.123456789+02:00"}\n{"t":"2024-07-01"}\n'
    assert "taken as UTC" in done.stderr
    assert gratum("as-date", "t", "--to-zone", "UTC", "--utc").status == 2
