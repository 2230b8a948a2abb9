import itertools
import operator
import random
import re

import pytest
from support import gratum, rows, saved

ROW = {
    "n": 3, "f": 1.5, "t": "3", "u": "4", "w": "ask", "e": "", "z": None, "b": True, "id": 7, "sum": [1, 2],
    "date": "2024-03-01", "type": "x", "o": {"items": [{"q": 2}], "k": None}, "Unit Price": 2, "a.b": 5,
}  # fmt: skip


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("id + sum(sum)", 10),
        ("date(date) + timedelta(days=1)", "2024-03-02"),
        ('date(date) > "2024-01-01" and date.startswith("2024")', True),
        ("timestamp('2024-03-01T10:00:00Z').hour", 10),
        ('datetime.strptime(date, "%Y-%m-%d").year + datetime.date(2000, 1, 1).year', 4024),
        ("date.today() == today()", True),
        ("type.upper()", "X"),
        ("type(n) == int and isinstance(t, (int, str))", True),
        ("sorted(map(str, sum), key=len)", ["1", "2"]),
        ("[n for n in sum] + [n]", [1, 2, 3]),
        ("(lambda n: n * f)(2)", 3),
        ("(k := n + 1) * k", 16),
        ("o.items[0].q + len(o.items())", 4),
        ('row["Unit Price"] * a.b + NR', 11),
        ('[row.get("no"), row.get("no", 1), blank(no), coalesce(no, e, 0, 1)]', [None, 1, True, 0]),
        ('"n" in row', True),
        ("[true, false, null]", [True, False, None]),
        ("[z == null, e == null, z != 0, z < 1, z >= 1, 1 in z, z in [null]]", [True, False, True, False, False, False, True]),
        ("[z + 1, -z, z.a.b, z[0], len(z), z.upper(), w.split(z), e * 2, round(e), o.k.x]", [None] * 10),
        ("[bool(z), o.get(z, 1), sum.count(z), w.split(None, 1)]", [False, 1, 0, ["ask"]]),
        ('f"{z}|{t:.1f}|{e:.1f}|{w:>4}|{w!r}"', "|3.0|| ask|'ask'"),
        ('[t * 2, t + 1, u - t, t < "10", t > 2.5, e > 1, 2 < t * 1 < 4, abs(t)]', [6, 4, 1, True, True, False, True, 3]),
        ('[w + t, t + "0", "-" * n, "%02d" % n]', ["ask3", "30", "---", "03"]),
        ('[n == "3", n == "3.0", n == 3.0, "007" == id, b == 1, t in [3], n in ["3"], t in sum + [3]]', [True, False, True, False, False, True, True, True]),
        ("[n in {'3': 1}, n in {3.0}, '3.0' in {3, n}, b in [1]]", [True, True, False, False]),
        ("Decimal(f) * Decimal('0.1') + f", 1.65),
        ("{2, 1}", [1, 2]),
        ("math.floor(f) + len(re.findall('s', w)) + json.loads(t)", 5),
        ("digest(n, 'secret') == digest(t, key='secret') != digest(t, 'other')", True),
        ("b'ab'", "YWI="),
    ],
)  # fmt: skip
def test_values(code, value):
    assert rows("add-field", f"result={code}", stdin=[ROW])[0]["result"] == value
    assert rows("add-step", f"row['result'] = {code}", stdin=[ROW])[0]["result"] == value


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("w * 2", 'w is "ask", which is not a number'),
        ("w > 2", 'w is "ask"'),
        ("t + u", "both text"),
        ("n / 0", "ZeroDivisionError"),
        ("float(f) * 1e308 * 10", "inf"),
        ("[float('nan')]", "nan"),
        ("re.match('a', w)", "no JSON value"),
        ("(-n) ** 0.5", "complex"),
    ],
)
def test_script_errors(code, reason):
    for words in (["add-field", f"x={code}"], ["add-step", f"row['x'] = {code}"]):
        result = gratum(*words, stdin=[ROW])
        assert (result.status, result.rows) == (1, [])
        assert reason in result.stderr and "SCRIPT_ERROR" in result.stderr


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("n = 3", "=="),
        ("n && f", "and"),
        ("nosuch(n)", "--import"),
        ("var.x", "--var"),
        ("Date", '"date"'),
        ("o.itms", "o.items"),
    ],
)
def test_mistakes_name_the_fix(code, hint):
    result = gratum("filter", code, stdin=[ROW])
    assert result.status == 2 and hint in result.stderr


def test_code_runs_once_for_each_row_and_prints_to_stderr():
    result = gratum("add-field", "x=[print('saw', v), 1 / v]", "-q", stdin=[{"v": 1}, {"v": 0}, {"v": 2}])
    assert re.findall("saw (.)", result.stderr) == ["1", "0", "2"]
    assert len(result.rows) == 2


def test_variables_and_imports():
    made = rows(
        "add-field",
        "x=[var.a, var.b, os.path.basename(p)]",
        "--var",
        "a=5",
        "--var",
        "b:=[1]",
        "--import",
        "os.path",
        stdin=[{"p": "a/b"}],
    )
    assert made[0]["x"] == [5, [1], "b"]


POOLS = [
    [0, 3, -2],
    [1.5, 3.0, 2],
    ["3", "10", "1.5"],
    ["ask", "b", ""],
    [None, 3],
    [None, "", "3", "x", 2, 0.5],
]
SIGNS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod,
    "<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip


def model(sign, a, b):
    def numeric(text):
        return text in ("3", "10", "1.5")

    def number(value):
        return value if not isinstance(value, str) else float(value) if value else None

    texts, compares = isinstance(a, str) and isinstance(b, str), sign in ("<", ">=")
    if sign in ("==", "!="):
        return SIGNS[sign](*(f"{value:g}" if isinstance(value, int | float) else value for value in (a, b)))
    if texts and sign == "+":
        return "error" if numeric(a) and numeric(b) else a + b
    if texts and compares and not ((a or b) and all(numeric(text) or not text for text in (a, b))):
        return SIGNS[sign](a, b)
    try:
        if None in (a, b) or None in (number(a), number(b)):
            return False if compares else None
        return SIGNS[sign](number(a), number(b))
    except (ValueError, ZeroDivisionError):
        return "error"


@pytest.mark.parametrize("sign", SIGNS)
def test_plain_and_careful_forms_match_a_model(sign):
    chance = random.Random(sign)
    for left, right in itertools.product(POOLS, POOLS):
        table = [{"n": n, "a": chance.choice(left), "b": chance.choice(right)} for n in range(12)]
        made = rows("add-field", f"r=a {sign} b", "--rejects", "bad", stdin=table)
        results = {row["n"]: row["r"] for row in made} | {row["n"]: "error" for row in saved("bad")}
        assert results == {row["n"]: model(sign, row["a"], row["b"]) for row in table}, table


def test_equality_sees_digits_that_floats_lose():
    line = '{"a":0.12345678901234567890,"b":0.12345678901234567891,"c":9007199254740993.0}'
    assert rows("add-field", "r=[a == b, a == a, c == 9007199254740993]", stdin=line)[0]["r"] == [
        False,
        True,
        True,
    ]


def test_min_and_max_compare_as_less_than_does():
    made = rows(
        "add-field",
        "r=[max(a, b), min([b, a]), max(a, 3), max(w, 'b'), max(a, z)]",
        stdin=[{"a": "9", "b": "10", "w": "a", "z": None}],
    )
    assert made[0]["r"] == ["10", "9", "9", "b", None]


@pytest.mark.parametrize("code", ["coalesce(t, 0) + (u or 0)", "chr(0xd800)", "10 ** 5000"])
def test_a_doubtful_or_unwritable_result_costs_one_row(code):
    result = gratum("add-field", f"x={code} if NR == 1 else 1", stdin=[ROW, ROW])
    assert (result.status, len(result.rows)) == (1, 1)
