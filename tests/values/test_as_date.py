import random
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from support import GRATUM, gratum, jsonl, rows, saved, shell

from gratum_cli.values.spellings import Unconvertible
from gratum_cli.values.spellings.dates import read_dates


def dates(values, *options):
    """What each value becomes, or None where it is rejected."""
    data = [{"d": value, "at": at} for at, value in enumerate(values)]
    found = {
        row["at"]: row["d"] for row in rows("as-date", "d", *options, "--max-rejects", "all", stdin=data)
    }
    return [found.get(at) for at in range(len(values))]


def moments(seed, count=300):
    rng = random.Random(seed)
    return [datetime(1970, 1, 1) + timedelta(seconds=rng.randrange(2 * 10**9)) for _ in range(count)]


def test_days_with_one_reading():
    values = ["2024-03-01", " 2024/3/1 ", "2024.03.01", "1 Mar 2024", "01-MAR-2024", "01Mar2024", 20240301]
    values += ["March 1, 2024", "Mar. 1st 2024", "Friday, 1st of March 2024", "2024-Mar-01", "2024年3月1日"]
    assert dates(values) == ["2024-03-01"] * len(values)


def test_times_and_offsets_are_kept():
    expected = {
        "2024-03-01 08:07": "2024-03-01T08:07:00",
        "2024-03-01T00:00:00": "2024-03-01T00:00:00",
        "2024-03-01T08:07:09.123456789Z": "2024-03-01T08:07:09.123456789+00:00",
        "2024-03-01 08:07:09,5-0330": "2024-03-01T08:07:09.5-03:30",
        "2024-03-01 08:07:09+01": "2024-03-01T08:07:09+01:00",
        "20240301T080709Z": "2024-03-01T08:07:09+00:00",
        "Fri, 01 Mar 2024 08:07:09 GMT": "2024-03-01T08:07:09+00:00",
        "01/Mar/2024:08:07:09 +0100": "2024-03-01T08:07:09+01:00",
        "Fri Mar  1 08:07:09 UTC 2024": "2024-03-01T08:07:09+00:00",
        "March 1, 2024 at 12:05\u202fAM": "2024-03-01T00:05:00",
        "1 Mar 2024 12 p.m.": "2024-03-01T12:00:00",
    }
    assert dates(list(expected)) == list(expected.values())


def test_nothing_rolls_over_or_is_guessed():
    values = [
        "2024-13-01",
        "2023-02-29",
        "31/02/2021",
        "2024-03-01 junk",
        "2024-03",
        "March 2024",
        "13/05/21",
    ]
    values += ["2024-03-01 25:00", "1 Mar 2024 13:00 AM", "2024-03-01 08:07 EST", "04/05/2021", "0000-00-00"]
    values += [45352, 1709280420, True, ["2024-03-01"], "2024-03-01\n2024-03-02", "unknown"]
    assert rows("as-date", "d", "--max-rejects", "all", stdin=[{"d": value} for value in values]) == []


def test_blanks_become_null():
    assert rows("as-date", "d", stdin=[{"d": ""}, {"d": " "}, {"d": None}, {}]) == [{"d": None}] * 4


def test_each_column_has_its_own_order():
    data = [{"a": "04/05/2021", "b": "04/05/2021"}, {"a": "23/05/2021", "b": "5/23/2021"}]
    result = gratum("as-date", "a,b", stdin=data)
    assert result.rows[0] == {"a": "2021-05-04", "b": "2021-04-05"}
    assert 'a has the day first, as row 2 shows: "23/05/2021"' in result.stderr


def test_the_order_is_never_decided_per_value():
    assert dates(["13.05.2021", "05.13.2021", "04.05.2021"]) == ["2021-05-13", None, "2021-05-04"]
    assert dates(["13.05.2021", "04.05.2021"], "--month-first") == [None, "2021-04-05"]
    assert dates(["04/05/2021", "05/05/2021", "31/02/2021"]) == [None, "2021-05-05", None]


@pytest.mark.parametrize(("place", "passed"), [(10_000, 10_000), (10_001, 1)])
def test_only_the_first_10000_rows_prove_an_order(place, passed):
    data = [{"d": "04/05/2021"}] * (place - 1) + [{"d": "23/05/2021"}]
    for name, part in (("1", data[:3]), ("2", data[3:9990]), ("3", data[9990:])):
        Path(f"{name}.jsonl").write_text(jsonl(part))
    assert len(rows("run", "jsonl *.jsonl | as-date d --max-rejects all")) == passed


def test_a_row_that_was_held_is_rejected_as_it_came():
    Path("1.jsonl").write_text(jsonl([{"a": "04/05/2021", "b": "x"}]))
    Path("2.jsonl").write_text(jsonl([{"a": "23/05/2021", "b": ""}]))
    assert len(rows("run", "jsonl 1.jsonl 2.jsonl | as-date a,b --rejects r.jsonl")) == 1
    assert [(row["a"], row["rejectionRow"]) for row in saved("r.jsonl")] == [("04/05/2021", 1)]


def test_under_apply_the_rows_keep_their_order():
    data = [{"d": "04/05/2021"}, {"d": "soon"}, {"d": "23/05/2021"}]
    found = rows("apply", "as-date d", "--when", 'd != "soon"', stdin=data)
    assert [row["d"] for row in found] == ["2021-05-04", "soon", "2021-05-23"]


def test_rows_in_no_doubt_are_not_held_back():
    with subprocess.Popen(
        [GRATUM, "as-date", "d", "-q"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as step:
        for values in (["1 Mar 2024"], ["01/03/2024", "23/05/2021"], ["01/03/2024"]):
            step.stdin.write(jsonl({"d": value} for value in values).encode())
            step.stdin.flush()
            assert [step.stdout.readline() for _ in values][0] == b'{"d":"2024-03-01"}\n'  # noqa: RUF015


FORMATS = [
    *("%d/%m/%Y", "%Y%m%d%H%M%S", "%y-%d-%m %H.%M", "%Y-%d-%m", "%a, %d %B %Y %I:%M %p", "%b %Y", "%Y-%j"),
    *("%m/%d/%y (%H%%)", "%d.%m.%Y %H:%M:%S", "%A %d %b %Y, %H:%M"),
]


@pytest.mark.parametrize("form", FORMATS)
def test_formats_agree_with_strptime_and_strftime(form):
    texts = [moment.strftime(form) for moment in moments(form)]
    length = 19 if "%H" in form or "%I" in form else 10
    assert dates(texts, "--format", form) == [
        datetime.strptime(text, form).isoformat()[:length] for text in texts
    ]
    assert dates([moment.isoformat() for moment in moments(form)], "--to", form) == texts


def test_formats_are_tried_in_order_and_iso_stays():
    values = ["04/05/2021", "05/23/2021", "2021-01-02", 0, "1 Mar 2024", "31/31/2021"]
    found = dates(values, "--format", "%d/%m/%Y", "--format", "%m/%d/%Y", "--format", "epoch")
    assert found == ["2021-05-04", "2021-05-23", "2021-01-02", "1970-01-01T00:00:00+00:00", None, None]
    assert dates(["2024-01-13"], "--format", "%Y-%d-%m") == [None]


@pytest.mark.parametrize(
    ("form", "value", "iso"),
    [
        ("epoch", 1709280429, "2024-03-01T08:07:09+00:00"),
        ("epoch", -0.25, "1969-12-31T23:59:59.75+00:00"),
        ("epoch-ms", 1709280429012, "2024-03-01T08:07:09.012+00:00"),
        ("excel", 45352, "2024-03-01"),
        ("excel", 45352.75, "2024-03-01T18:00:00"),
        ("excel", 59, "1900-02-28"),
        ("excel", 61, "1900-03-01"),
    ],
)
def test_counts_both_ways(form, value, iso):
    assert dates([value, str(value), 10**19, "x"], "--format", form) == [iso, iso, None, None]
    assert dates([value], "--format", form) == [iso]
    assert dates([iso], "--to", form) == [value]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"])
def test_zones_agree_with_zoneinfo(zone):
    local = [moment.replace(tzinfo=ZoneInfo(zone)) for moment in moments(zone, 2000)]
    local = [moment for moment in local if moment.utcoffset() == moment.replace(fold=1).utcoffset()]
    texts = [moment.isoformat()[:19] for moment in local]
    assert dates(texts, "--timezone", zone) == [moment.isoformat() for moment in local]
    assert dates(texts, "--timezone", zone, "--utc") == [
        moment.astimezone(UTC).isoformat() for moment in local
    ]


def test_a_zone_is_only_for_times_that_name_none():
    values = ["2024-03-01", "2024-03-01T08:00:00-05:00", "2024-03-31 02:30", "2024-10-27 02:30"]
    assert dates(values, "--timezone", "europe/berlin") == [*values[:2], None, None]
    assert dates(values[3:], "--timezone", "+01:00") == ["2024-10-27T02:30:00+01:00"]


def test_in_utc_text_order_is_time_order():
    values = [
        "2024-03-02T01:00:00+14:00",
        "2024-03-01T11:00:00.5Z",
        "2024-03-01 06:00:01-0500",
        "2024-03-01 12:00",
    ]
    found = dates(values, "--utc")
    assert found == sorted(found) and found[0] == "2024-03-01T11:00:00+00:00"


def test_the_machine_has_no_say():
    script = (
        "gratum as-date d --utc | gratum as-date d --to epoch | gratum as-date d --format epoch --to '%b %H'"
    )
    result = shell(script, b'{"d":"1 Mar 2024 08:00"}', env={"TZ": "Asia/Tokyo", "LC_ALL": "de_DE.UTF-8"})
    assert result.rows == [{"d": "Mar 08"}] and "taken as UTC" in result.stderr


@pytest.mark.parametrize(
    "options",
    [
        *(
            "--day-first --month-first",
            "--format yyyy-MM-dd",
            "--format %Y-%Q",
            "--format %Y%Y",
            "--format %Y%",
        ),
        *("--to iso", "--to %Y%s", "--timezone Europe/Berln", "--timezone localtime", "--timezone ../x"),
    ],
)
def test_wrong_options_are_refused_at_once(options):
    assert gratum("as-date", "d", *options.split()).status == 2


def test_any_text_is_a_real_date_or_unfit():
    rng, read = random.Random(1), 0
    seeds = ["2024-03-01T08:07:09.5+01:00", "Fri, 1 Mar 2024 8:07 PM", "13/05/2021 08:07", "20240301T0807Z"]
    for _ in range(5000):
        letters = list(rng.choice(seeds))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(letters))
            letters[at : at + rng.randint(0, 2)] = rng.choice(["", *"0129 -:/.TZ%é٣\n"])
        [iso] = read_dates(["".join(letters).strip()])
        if isinstance(iso, Unconvertible):
            continue
        read += 1
        normal = datetime.fromisoformat(iso).isoformat()
        assert normal.startswith(iso[:19]) and (iso.count(":") < 3 or normal.endswith(iso[-6:])), letters
    assert read > 200


@pytest.mark.parametrize("last", ["23/05/2021", "1 Mar 2024"])
def test_under_apply_other_rows_wait_for_those_in_doubt(last):
    for n, day in enumerate(["05/05/2021", "04/05/2021", "soon", last, "soon"]):
        Path(f"{n}.jsonl").write_text(jsonl([{"n": n, "d": day}]))
    found = rows("run", """jsonl *.jsonl | apply 'as-date d' --when 'd != "soon"' --max-rejects 1""")
    assert [row["n"] for row in found] == ([0, 1, 2, 3, 4] if last[0] == "2" else [0, 2, 3, 4])
