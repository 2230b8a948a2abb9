"""The one profiler of columns, against a plain reading of each value."""

import random
from decimal import Decimal

import pytest

from gratum_cli.engine import Column
from gratum_cli.engine.profiling import Profiler
from gratum_cli.values import decode


def profiled(*batches, **options):
    profiler = Profiler(**options)
    for json in batches:
        profiler.see({"a": Column(decode(json))})
    return profiler.types["a"]


@pytest.mark.parametrize(
    ("batches", "plain", "read"),
    [
        (["[null]"], "null", "null"),
        (["[1]", "[null,2.5]"], "decimal", "decimal"),
        (['[1,""]'], "mixed", "integer"),
        (["[true]", "[1]"], "mixed", "mixed"),
        (['["2024-02-29",""]'], "text", "date"),
        (['["2023-02-29"]'], "text", "text"),
        (['["2024-02-29T10:00:00"]'], "text", "timestamp"),
        (["[[1]]", "[{}]"], "json", "json"),
    ],
)
def test_kinds(batches, plain, read):
    assert (profiled(*batches).kind, profiled(*batches, reads_text=True).kind) == (plain, read)


def test_parts_have_types_down_to_a_depth():
    rows = ['[{"id":1,"tags":[[1]]}]', '[null,{"id":2.5,"tags":[]}]']
    members = profiled(*rows, depth=2).members
    assert (members["id"].kind, members["tags"].element.kind) == ("decimal", "json")
    assert profiled(rows[0], '[{"id":1}]', rows[1], depth=2).members is None


def test_an_endless_exponent_fits_nothing():
    for number in ("1e99999999999999999999", "1e-99999999999999999999"):
        precision = profiled(f"[{number}]").precision
        assert not precision.fits_double and precision.digits > 1000


def test_precision_is_that_of_each_number_in_any_batches():
    chance = random.Random(14)

    def number():
        whole = str(chance.randrange(1, 10 ** chance.choice([1, 3, 16, 20])))
        fraction = chance.choice(["", "", ".5", ".50", ".25", ".10000000000000001"])
        return chance.choice(["", "-"]) + whole + fraction + chance.choice([""] * 8 + ["e+3", "E-20"])

    for _ in range(1000):
        batches = [[number() for _ in range(chance.randint(1, 2))] for _ in range(chance.randint(1, 2))]
        found = profiled(*(f"[{','.join(batch)},null]" for batch in batches))
        numbers = [Decimal(text) for batch in batches for text in batch]
        places = {max(0, -n.as_tuple().exponent) for n in numbers}
        precision = found.precision
        assert precision.whole_digits == max(1, *(n.adjusted() + 1 for n in numbers))
        assert (precision.places, precision.places_vary) == (max(places), len(places) > 1)
        wholes = [int(text) for batch in batches for text in batch if text.lstrip("-").isdigit()]
        come_back = all(Decimal(repr(float(n))) == n for n in numbers)
        assert precision.fits_double == (come_back and all(abs(n) <= 2**53 for n in wholes)), batches
        if found.kind == "integer":
            assert precision.fits_int64 == all(-(2**63) <= n < 2**63 for n in numbers)
