"""Numbers are decimals. Python's fractions and decimal say what is right."""

import json
import math
import random
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

import pytest
from support import gratum, saved


def lines_of(*words, stdin):
    result = gratum(*words, stdin=stdin)
    assert result.status == 0, result.stderr
    return result.stdout.splitlines()


def exact_rows(*words, stdin):
    return [json.loads(line, parse_float=Decimal) for line in lines_of(*words, stdin=stdin)]


def some_number(chance, longest):
    whole = chance.randrange(10 ** chance.randint(1, longest))
    places = "".join(chance.choices("0012345589", k=chance.randrange(longest)))
    return f"{chance.choice(['', '-'])}{whole + (not places)}{'.' * bool(places)}{places}"


def some_pairs(seed):
    """With a null in the last row for odd seeds, which makes the code take its careful form."""
    chance = random.Random(seed)
    longest = chance.choice([2, 6, 30])
    pairs = [(some_number(chance, longest), some_number(chance, longest)) for _ in range(150)]
    pairs = [(a, b) for a, b in [*pairs, (pairs[0][0],) * 2] if Fraction(b)]
    text = "".join(f'{{"a":{a},"b":{b}}}\n' for a, b in pairs) + '{"a":null,"b":null}\n' * (seed % 2)
    return pairs, text


EXACT = ["a + b", "a - b", "a * b", "a // b", "a % b", "-a * 3 + abs(b)", "a < b", "a >= b", "a == b"]
EXACT += ["a * b / b", "a / 64", "a * b < a + b < 7", "max(a, b) - min(a, 1)", "sum([a, b, a])", "int(a)"]
EXACT += ["math.floor(a)", "(a if a > b else b) * 2", "divmod(a, b)[1]"]


@pytest.mark.parametrize("seed", range(12))
def test_arithmetic_is_that_of_fractions(seed):
    pairs, text = some_pairs(seed)
    text = text.replace('{"a":null,"b":null}', '{"a":null,"b":null,"skip":true}')
    codes = [f"None if row.get('skip') else {code}" if "[" in code else code for code in EXACT]
    as_fields = exact_rows("add-field", *(f"r{at}={code}" for at, code in enumerate(codes)), stdin=text)
    statements = "\n".join(f"row['r{at}'] = {code}" for at, code in enumerate(codes))
    as_statements = exact_rows("add-step", statements, stdin=text)
    assert repr(as_fields) == repr(as_statements)
    for (a, b), row in zip(pairs, as_fields[: len(pairs)], strict=True):
        for at, code in enumerate(EXACT):
            expected = eval(code, {"a": Fraction(a), "b": Fraction(b), "math": math})
            assert Fraction(row[f"r{at}"]) == expected, (code, a, b)


@pytest.mark.parametrize("seed", range(6))
def test_quotients_rounding_and_places(seed):
    pairs, text = some_pairs(seed)
    made = exact_rows("add-field", "q=a / b", "r=round(a, 2)", "f=f'{a:.2f}'", "p=a * b", stdin=text)
    for (a, b), row in zip(pairs, made[: len(pairs)], strict=True):
        quotient = Fraction(a) / Fraction(b)
        assert abs(Fraction(row["q"]) - quotient) <= abs(quotient) * Fraction(3, 10**16), (a, b)
        with localcontext(prec=200, rounding=ROUND_HALF_UP):
            cents, product = Decimal(a).quantize(Decimal("0.01")), Decimal(a) * Decimal(b)
        assert (str(row["r"]), row["f"]) == (str(cents or abs(cents)), str(cents))
        assert Decimal(row["p"]).as_tuple()[1:] == product.as_tuple()[1:]


@pytest.mark.parametrize("seed", range(6))
def test_totals_are_exact(seed):
    pairs, text = some_pairs(seed)
    values = sorted(Fraction(a) for a, _ in pairs)
    [row] = exact_rows("reduce", "s=sum(a)", "p=sum(a * b)", "m=median(a)", stdin=text)
    assert Fraction(row["s"]) == sum(values)
    assert Fraction(row["p"]) == sum(Fraction(a) * Fraction(b) for a, b in pairs)
    assert Fraction(row["m"]) == (values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2
    code = "acc['s'] += coalesce(a, 0)"
    assert exact_rows("reduce", "--init", "{'s': 0}", "--step", code, stdin=text) == [{"s": row["s"]}]


ROW = '{"p":2.50,"v":3.10,"n":null,"t":"1.1","o":{"x":[0.1,0.2]},"e":1e3}'


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("12345678901234567.89 + 0.01", "12345678901234567.90"),
        ("100 / 0.1", "1000"),
        ("1 / 3", "0.3333333333333333"),
        ("abs(-1 / 3) * 100", "33.33333333333333"),
        ("10 / 3 // 1", "3"),
        ("1 / 3 + 12345678901234567.89", "12345678901234568.223333"),
        ("12345678901234567.89 / 7", "1763668414462081.127143"),
        ("1 / 2 ** 70 * 2 ** 70 == 1", "true"),
        ("0.0001 * 0.0001", "0.00000001"),
        ("-1 * 0.00", "0.00"),
        ("1.05 ** 2", "1.1025"),
        ("4 ** 0.5", "2.0"),
        ("2 ** -2", "0.25"),
        ("round(25, -1)", "30"),
        ("round(-2.5)", "-3"),
        ("round(math.sqrt(2), 3)", "1.414"),
        ("float(0.1) + 0.2", "0.30000000000000004"),
        ("float(v) == v", "true"),
        ("sum(o.x)", "0.3"),
        ("__import__('statistics').mean([p, p * 2])", "3.75"),
        ("t * 3", "3.3"),
        ("e if p > 1 else 0", "1e3"),
        ("max(e, 1)", "1e3"),
        ("[p * 2, {'a': p / 2}]", '[5.00,{"a":1.25}]'),
        ("json.dumps({'a': p * 3})", '"{\\"a\\": 7.5}"'),
        ("(timedelta(hours=p * 2) * (p - 1)).seconds", "27000"),
        ("isinstance(p * 3, float) and (p * 2).is_integer()", "true"),
        ("(Decimal(p) * 3).quantize(Decimal('0.1'))", "7.5"),
        ("t[4 / 4]", '"."'),
        ("f'{v} {v:>6} {v * 1000:,} {v:.1e} {1.10}'", '"3.10   3.10 3,100.00 3.1e+00 1.10"'),
        ("'%s ' % v + '{}'.format(v)", '"3.10 3.10"'),
        ("f'[{n:<4}|{n:*^3}|{n:03d}|{n:0>2}|{n:8.2f}|{n:%Y}]'", '"[    |***|   |  |        |]"'),
        ("[t == 1.10, t == 1.1, t in (1.10, 2), v == 3.1, v == '3.10']", "[false,true,false,true,true]"),
    ],
)
def test_results(code, result):
    assert lines_of("add-field", f"r={code}", stdin=ROW) == [f'{ROW[:-1]},"r":{result}}}']


def test_a_typed_number_finds_only_text_that_is_spelt_so():
    found, others = ['{"v":"1.10"}', '{"v":1.1}', '{"v":1.100}'], ['{"v":"1.1"}']
    text = "\n".join(found + others)
    for words in (["--eq", "v=1.10"], ["--in", "v=1.10,2"], ["--var", "v=1.10", "v == var.v"], ["v == 1.10"]):
        assert lines_of("filter", *words, stdin=text) == found
    assert lines_of("replace-values", "v", "1.10=x", stdin=text) == ['{"v":"x"}'] * 3 + others


def test_a_file_of_python_has_floats(tmp_path):
    (tmp_path / "s.py").write_text("def step(row):\n    row['s'] = row['a'] + 0.2\n")
    made = lines_of("add-step", "-f", str(tmp_path / "s.py"), stdin='{"a":0.1}')
    assert made == ['{"a":0.1,"s":0.30000000000000004}']


@pytest.mark.parametrize("huge", ["1e999999999", "1e" + "9" * 30])
@pytest.mark.parametrize(
    "code", ["a + 1", "a * 2", "a / 3", "1 / a", "a % 7", "round(a, 2)", "int(a)", "2 ** a", "9 ** 9 ** 9"]
)
def test_a_huge_result_is_refused(huge, code):
    gratum("add-field", f"r={code}", "--rejects", "bad.jsonl", stdin=f'{{"a":{huge}}}')
    [row] = saved("bad.jsonl")
    assert "4,000 digits" in row["rejectionReason"]


def test_huge_exponents_are_sorted_and_told_apart():
    far = "9" * 30
    texts = [
        f"-1e1{far}",
        f"-2e{far}",
        f"-1e{far}",
        "-1",
        f"-1e-{far}",
        f"0e{far}",
        f"1e-1{far}",
        f"1e-{far}",
    ]
    texts += ["0.5", "1e999", f"1e{far}", f"2e{far}", f"1e1{far}"]
    lines = [f'{{"a":{text}}}' for text in texts]
    assert lines_of("sort", "a", stdin="\n".join(random.Random(1).sample(lines, len(lines)))) == lines
    again = ['{"a":10e998}', '{"a":0}', f'{{"a":2.0E{far}}}']
    assert lines_of("unique", "a", stdin="\n".join(lines + again)) == lines


@pytest.mark.parametrize(
    "words",
    [["trim"], ["add-step", "row.update(s='x')"], ["set-field", "o.new=1"], ["flatten"], ["trim", "a"]],
)
def test_minus_zero_keeps_its_sign(words):
    text = '{"a":-0,"s":" x","t":"-0,","e":1e-0,"o":{"b":-0}}\n{"a":" y"}'
    line = lines_of(*words, stdin=text)[0]
    assert '"a":-0,' in line and 'b":-0' in line and '"t":"-0,","e":1e-0' in line


def test_fields_are_read_after_the_row_is_dropped():
    code = "if a == 1: row = None\ntotal += a + o.b"
    words = ["add-step", "--begin", "total = 0", code, "--end", "emit({'total': total})"]
    text = '{"a":1,"o":{"b":10}}\n{"a":2,"o":{"b":20}}'
    assert lines_of(*words, stdin=text) == ['{"a":2,"o":{"b":20}}', '{"total":33}']


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ('"%.2f" % a', "2.68"),
        ('"%.1f%%" % (a * 10)', "26.8%"),
        ('"%s|%+08.2f|%-7.2f|%d|%.f|%f" % (a, a, -a, a, 2.5, a)', "2.675|+0002.68|-2.68  |2|3|2.675000"),
        ('"%(x).2f %(x)s" % {"x": a}', "2.68 2.675"),
        ('"%.2f" % (a + 12345678901234567)', "12345678901234569.68"),
        ('"%.2f" % float(a)', "2.67"),
        ('"%*d" % (3, 7)', "  7"),
    ],
)
def test_percent_formats_round_as_f_strings_do(code, text):
    assert exact_rows("add-field", f"t={code}", stdin='{"a":2.675}\n')[0]["t"] == text


@pytest.mark.parametrize("source", ["csv", "jsonl"])
def test_minus_zero_among_whole_numbers_is_copied_as_it_is(source):
    text = "k,a\n1,-0\n2,5\n" if source == "csv" else '{"k":1,"a":-0}\n{"k":2,"a":5}\n'
    assert lines_of("run", f"{source} | group-by k 'f=first(a)'", stdin=text)[0] == '{"k":1,"f":-0}'
