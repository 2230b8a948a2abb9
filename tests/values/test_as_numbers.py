import random
from decimal import Decimal

import pytest
from support import gratum, rows, saved


def converted(*words, value):
    """The JSON that one value becomes, or None if it is rejected."""
    result = gratum(*words, "v", stdin=value if isinstance(value, bytes) else [{"v": value}])
    assert result.status == 0 or "INVALID_FORMAT: 1" in result.stderr
    return result.stdout.strip()[5:-1] or None


NUMBERS = {
    " 1,234.50 ": "1234.50",
    "1 234": "1234",
    "1\u202f234.5": "1234.5",
    "1'234'567": "1234567",
    "$5": "5",
    "5 €": "5",
    "US$ 5": "5",
    "-£5": "-5",
    "$-5": "-5",
    "($1,200.00)": "-1200.00",
    "(12)": "-12",
    "12-": "-12",
    "\u221212": "-12",
    "+4": "4",
    "007": "7",
    ".5": "0.5",
    "5.": "5",
    "12,34,567": "1234567",
    "1.5e3": "1.5e3",
    "12E4": "12E4",
    "": "null",
    "  ": "null",
    "0.12345678901234567890123": "0.12345678901234567890123",
}
NO_NUMBERS = [
    *("8,25", "1,23", "1,2345", "0,123", "1234,567", "1.234,50", "1 234,567", "1 2", "1.2.3", "1_000"),
    *(
        "(-5)",
        "-5-",
        "(5",
        "$",
        "-",
        ".",
        "5%",
        "50¢",
        "5kg",
        "5d",
        "NaN",
        "inf",
        "1e999",
        "0x1F",
        "²",
        "1-2",
    ),
    *(True, [1], {"a": 1}),
]


@pytest.mark.parametrize("value", NUMBERS)
def test_as_double_takes_what_people_write(value):
    assert converted("as-double", value=value) == NUMBERS[value]


@pytest.mark.parametrize("command", ["as-double", "as-int"])
def test_what_is_no_number_is_rejected(command):
    assert rows(command, "v", "--max-rejects", "all", stdin=[{"v": value} for value in NO_NUMBERS]) == []


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("1.234,50", "1234.50"),
        ("8,25", "8.25"),
        ("1.234", "1234"),
        ("8.25", None),
        ("1,234.5", None),
        (1.234, "1.234"),
    ],
)
def test_decimal_comma(value, expected):
    assert converted("as-double", "--decimal-comma", value=value) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *[("7.0", "7"), (7.0, "7"), ("1,200.00", "1200"), ("1.5e3", "1500"), ("-0", "0"), ("007", "7")],
        *[
            ("34.5", None),
            (34.5, None),
            ("1e-3", None),
            ("1e-99999999999999999999", None),
            ("9" * 5000, None),
        ],
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        (b'{"v":9007199254740993.0}', "9007199254740993"),
        (b'{"v":1.0000000000000000001}', None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_as_int(value, expected):
    assert converted("as-int", value=value) == expected


@pytest.mark.parametrize("decimal_comma", [False, True])
@pytest.mark.parametrize("styles", [1, 6])
def test_written_numbers_come_back(decimal_comma, styles):
    rng = random.Random(styles)
    numbers = [Decimal(rng.randrange(-(10**12), 10**12)).scaleb(-rng.randrange(5)) for _ in range(500)]

    def written(number):
        signed, grouped = f"{number:f}", f"{abs(number):,f}"
        minus = ["({})", "{}-", "-${}", "\u2212{} €"] if number < 0 else ["{}", " {} ", "${}", "+{}"]
        text = rng.choice([signed, *(form.format(grouped) for form in minus), signed][:styles])
        return text.translate(str.maketrans(".,", ",.")) if decimal_comma else text

    data = [{"v": written(number)} for number in numbers]
    found = gratum("as-double", "v", *["--decimal-comma"] * decimal_comma, stdin=data).stdout
    assert found.split() == [f'{{"v":{number:f}}}' for number in numbers]


def test_a_rejected_row_is_kept_as_it_came_and_names_the_value():
    data = [{"a": "1", "age": "34.5"}, {"a": "2"}, {"a": "x", "age": "y"}, {"a": "", "age": None}]
    assert rows("as-int", "a,age", "--rejects", "r.jsonl", stdin=data) == [
        {"a": 2, "age": None},
        {"a": None, "age": None},
    ]
    first, second = saved("r.jsonl")
    assert (first["a"], first["age"], second["rejectionRow"]) == ("1", "34.5", 3)
    assert first["rejectionReason"] == 'age is "34.5", which is not a whole number. Use as-double'


def test_as_boolean():
    true, false = (
        ["TRUE", "yEs", "Y", "t", " on ", "1", 1, 1.0, True],
        ["False", "NO", "n", "F", "off", "0", 0],
    )
    data = [{"v": value} for value in (*true, *false, "", None, "maybe", "null", 2, [], "01")]
    found = gratum("as-boolean", "v", stdin=data)
    expected = ["true"] * len(true) + ["false"] * len(false) + ["null"] * 2
    assert found.stdout.split() == [f'{{"v":{value}}}' for value in expected]
    assert "INVALID_FORMAT: 5" in found.stderr


@pytest.mark.parametrize(
    ("value", "expected"),
    [(b'{"v":12.50}', '"12.50"'), (2**70, f'"{2**70}"'), (True, '"true"'), ("", "null"), ([1, 2], '"[1,2]"')],
)
def test_as_text(value, expected):
    assert converted("as-text", value=value) == expected


@pytest.mark.parametrize("command", ["as-int", "as-double", "as-boolean", "as-date", "as-text"])
def test_a_missing_field_is_blank_and_becomes_null(command):
    assert rows(command, "v", stdin=[{"v": ""}, {"n": 1}]) == [{"v": None}, {"n": 1, "v": None}]
    assert rows(command, "v", stdin=[{"v": None}, {}]) == [{"v": None}] * 2
    nested = rows(command, "u.v", stdin=[{"u": {"v": ""}}, {"u": {}}, {"u": None}, {}])
    assert nested == [{"u": {"v": None}}, {"u": {"v": None}}, {"u": None}, {}]
