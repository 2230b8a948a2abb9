import random
from pathlib import Path

import pytest
from batching import in_batches
from support import gratum, jsonl, rows, saved

from gratum_cli.cli.declare import declare
from gratum_cli.cli.streams import StandardStreams
from gratum_cli.engine.batches import Lines
from gratum_cli.engine.pipeline import StepContext, execute
from gratum_cli.engine.scope import Scope


def join(left, right, *options, key="id"):
    Path("right.jsonl").write_text(right if isinstance(right, str) else jsonl(right), encoding="utf-8")
    return gratum("join", "right.jsonl", "-k", key, *options, stdin=left)


def model(left, right, kind, once, prefix):
    def key(row):
        return None if row.get("id") in (None, "") else str(row["id"])

    fields = [name for name in dict.fromkeys(name for row in right for name in row) if name != "id"]
    had, used, result = dict.fromkeys(name for row in left for name in row), set(), []
    names = {}
    for field in fields:
        name = prefix + field
        while not prefix and field in had and (name in had or name in fields or name in names.values()):
            name += "_right"
        names[field] = name

    def merged(row, match):
        return row | {name: match.get(field) for field, name in names.items()}

    for row in left:
        matches = [at for at, other in enumerate(right) if key(row) and key(row) == key(other)]
        matches = [at for at in matches if at not in used][:1] if once else matches
        used.update(matches)
        result += [merged(row, right[at]) for at in matches]
        if not matches and kind in ("--left", "--full"):
            result.append(merged(row, {}))
    if kind in ("--right", "--full"):
        unmatched = [other for at, other in enumerate(right) if at not in used]
        result += [merged(had | {"id": other.get("id")}, other) for other in unmatched]
    return result


def random_rows(rng, count):
    def row():
        names = [name for name in ("id", "a", "b", "a_right", "é") if rng.random() < shares[name]]
        return {name: rng.choice([1, "1", 2, 3, "x", None, "", rng.randrange(9)]) for name in names}

    shares = {name: rng.choice([0, 0.05, 0.5, 1]) for name in ("a", "b", "a_right", "é")} | {"id": 0.9}
    return [row() for _ in range(count)]


@pytest.mark.parametrize("seed", range(80))
def test_join_agrees_with_nested_loops(seed):
    rng = random.Random(seed)
    left, right = random_rows(rng, rng.randrange(40)), random_rows(rng, rng.randrange(12))
    kind, once = rng.choice([None, "--left", "--right", "--full"]), rng.random() < 0.3
    Path("right.jsonl").write_text(jsonl([*right, {"id": None}]), encoding="utf-8")
    prefix = rng.choice(["", "r_"])
    if not prefix:  # the names must show before a row goes out
        left.insert(0, dict.fromkeys(name for row in left for name in row))
    options = [kind, once and "--once", prefix and f"--prefix={prefix}"]
    found = in_batches(rng, ["join", "right.jsonl", "-k", "id", *filter(None, options)], left)
    assert jsonl(found) == jsonl(model(left, [*right, {"id": None}], kind, once, prefix))


def test_a_name_has_one_meaning_in_all_rows():
    result = join([{"id": 1}, {"id": 1, "v": "left"}], [{"id": 1, "v": "right"}])
    assert result.rows == [{"id": 1, "v_right": "right"}, {"id": 1, "v": "left", "v_right": "right"}]


@pytest.mark.parametrize("others", [0, 20])
def test_a_clash_after_rows_have_gone_out_needs_a_prefix(others):
    Path("late.jsonl").write_text(jsonl([{"id": 1, "v": "left"}]))
    Path("r.jsonl").write_text(jsonl([{"id": 1, "v": "right"} | {f"f{n}": n for n in range(others)}]))
    text = """from '{"id":1}' | concat late.jsonl | join r.jsonl -k id"""
    result = gratum("run", f"{text} | save out.csv")
    assert result.status == 1 and not Path("out.csv").exists()
    assert 'row 2 has the field "v"' in result.stderr and "--prefix" in result.stderr
    assert rows("run", f"{text} --prefix r_ | clip v,r_v") == [
        {"r_v": "right"},
        {"v": "left", "r_v": "right"},
    ]


def test_a_prefix_that_clashes_is_refused():
    result = join([{"id": 1, "r_v": 1}], [{"id": 1, "v": 2}], "--prefix", "r_")
    assert (result.status, result.stdout) == (1, "") and "another --prefix" in result.stderr


def test_the_header_names_the_columns_when_no_left_row_is_left():
    Path("l.csv").write_text("id,v\n1,5\n")
    Path("r.csv").write_text("id,v\n2,9\n")
    text = "csv l.csv | filter v>100 | join r.csv -k id --full | to csv"
    assert gratum("run", text).stdout == "id,v,v_right\n2,,9\n"


@pytest.mark.parametrize("options", [[], ["--pair"], ["--right"]])
@pytest.mark.parametrize("wide_side", ["left", "right"])
def test_batches_are_bounded_by_bytes(wide_side, options):
    wide, many = [{"id": 1, "text": "x" * 50_000}], [{"id": 1, "n": n} for n in range(400)]
    left, right = (wide, many) if wide_side == "left" else (many, wide)
    Path("right.jsonl").write_text(jsonl(right))
    step = declare(["join", "right.jsonl", "-k", "id", *options], Scope(declare), False)
    batches = list(execute([StepContext(step, StandardStreams().session)], [Lines.of(left)]))
    assert sum(map(len, batches)) == 400
    assert max(len(batch.json()) for batch in batches) < 5 * 2**20


def test_fields_of_a_key_are_compared_one_by_one():
    left = [{"a": "x:y", "b": "z"}, {"a": "x", "b": None}, {"a": "x", "b": "null"}]
    right = [{"a": "x", "b": "y:z"}, {"a": "x", "b": None}]
    result = join(left, right, key="a,b")
    assert (result.status, result.rows) == (0, [])
    assert "IGNORE_ROW: 3" in result.stderr


def test_a_repeated_key_option_adds_up():
    left, right = [{"a": 1, "b": 1}, {"a": 2, "b": 1}], [{"a": 1, "b": 1, "c": 3}]
    assert join(left, right, "-k", "b", key="a").rows == right


def test_values_keep_their_spelling():
    result = join('{"id":7.0, "a":12.50} \n', '{"id":"7","b":9007199254740993,"c":1.10}\n{"id":"007"}\n')
    assert result.stdout == '{"id":7.0, "a":12.50,"b":9007199254740993,"c":1.10}\n'


def test_the_key_appears_once_under_its_left_name():
    right = [{"ref": 1, "id": "r"}, {"ref": 2, "id": "s"}]
    assert join([{"id": 1}], right, "--right", key="id=ref").rows == [
        {"id": 1, "id_right": "r"},
        {"id": 2, "id_right": "s"},
    ]


def test_a_nested_key_of_an_unmatched_right_row_is_nested():
    result = join([{"n": 1, "user": {"at": {"id": 1}}}], [{"id": 2, "b": 3}], "--right", key="user.at.id=id")
    assert result.rows == [{"n": None, "user": {"at": {"id": 2}}, "b": 3}]


def test_an_escaped_left_name_is_not_overwritten():
    assert join('{"id":1,"\\u00e9":1}\n', [{"id": 1, "é": 2}]).rows == [{"id": 1, "é": 1, "é_right": 2}]


def test_pair_nests_both_rows():
    assert join([{"id": 1}, {"id": None}], [{"id": None}, {"id": 1, "b": 2}], "--pair", "--full").rows == [
        {"left": {"id": 1}, "right": {"id": 1, "b": 2}},
        {"left": {"id": None}, "right": None},
        {"left": None, "right": {"id": None}},
    ]


def test_rows_that_match_several_are_counted():
    result = join([{"id": 1}] * 150 + [{"id": 2}], [{"id": 1, "n": n} for n in range(150)] + [{"id": 2}])
    assert [row["n"] for row in result.rows] == [*range(150)] * 150 + [None]
    assert "150 rows matched several" in result.stderr


def test_unmatched_rows_can_be_kept():
    join([{"id": 1}, {"id": 2}], [{"id": 1, "b": 2}], "--rejects", "lost.jsonl")
    assert [(row["id"], row["rejectionRow"], "b" in row) for row in saved("lost.jsonl")] == [(2, 2, False)]


def test_join_keeps_order_inside_apply():
    Path("right.jsonl").write_text(jsonl([{"id": 1, "a": "r"}, {"id": 1, "a": "s"}]))
    left = [{"id": 1}, {"id": 2}, {"id": 1, "a": 0}]
    found = rows("apply", "join right.jsonl -k id", "--when", "id == 1", stdin=left)
    assert [row.get("a_right", row.get("a")) for row in found] == ["r", "s", None, "r", "s"]


def test_a_header_survives_when_no_row_matches():
    Path("a.csv").write_text("id,name\n1,x\n")
    Path("b.csv").write_text("id,name\n2,y\n")
    assert gratum("run", "csv a.csv | join b.csv -k id | to csv").stdout == "id,name,name_right\n"


@pytest.mark.parametrize("command", ["join", "intersect"])
def test_a_missing_file_is_an_error_even_with_no_rows(command):
    result = gratum(command, "nowhere.csv", "-k", "id")
    assert result.status == 1
    assert "nowhere.csv" in result.stderr


@pytest.mark.parametrize("key", ["di=id", "id=di", "=id", "id=", "id=a,id=b=c"])
def test_a_wrong_key_is_a_usage_error(key):
    assert join([{"id": 1}], [{"id": 1}], key=key).status == 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [{"id": "1"}]),
        (["-v"], [{"id": 2}, {"id": ""}]),
        (["--mark", "in"], [{"id": "1", "in": True}, {"id": 2, "in": False}, {"id": "", "in": False}]),
    ],
)
def test_intersect(options, expected):
    other = """from '[{"ref":1},{"ref":1.0},{"ref":""}]'"""
    left = [{"id": "1"}, {"id": 2}, {"id": ""}]
    assert rows("intersect", "--from", other, "-k", "id=ref", *options, stdin=left) == expected


def test_a_note_shows_a_key_of_each_side_when_no_row_matches():
    right = [{"id": "$1,250.00"}, {"id": 5}]
    assert 'like "1250", and those of the other rows like "$1,250.00"' in join([{"id": 1250}], right).stderr
    assert "no row matched" not in join([{"id": 1250}, {"id": 5}], right).stderr
