from pathlib import Path
from select import select
from subprocess import PIPE, Popen

import pytest
from support import GRATUM, gratum, jsonl, rows, saved

THREE = [{"i": 1}, {"i": 2}, {"i": 3}]


def test_names_last_from_begin_to_end():
    made = rows(
        "add-step",
        "total += i; last = i; row = None",
        "--begin",
        "total = 0",
        "--end",
        "emit({'t': total, 'l': last})",
        stdin=THREE,
    )
    assert made == [{"t": 6, "l": 3}]


def test_a_field_is_read_as_the_code_left_it():
    made = gratum(
        "add-step",
        "row['p'] += 1; row['q'] = p; tags.append(1); del row['x']",
        stdin='{"p":1,"k":1.50,"tags":[2.50],"x":0}',
    )
    assert made.stdout == '{"p":2,"k":1.50,"tags":[2.50,1],"q":2}\n'


def test_emit_copies_the_row_as_it_is_then():
    made = rows("add-step", "emit(row); row['i'] = -i", stdin=THREE[:1])
    assert made == [{"i": 1}, {"i": -1}]


def test_a_faulty_row_is_kept_as_it_came_and_emits_nothing():
    made = rows("add-step", "emit({'x': i}); row['i'] = 0; 1 / (NR - 1)", "--rejects", "bad", stdin=THREE[:2])
    assert made == [{"x": 2}, {"i": 0}]
    assert saved("bad")[0]["i"] == 1


def test_a_null_does_not_wipe_a_running_total():
    result = gratum(
        "add-step", "--begin", "t = 0", "t += v; row['t'] = t", stdin=[{"v": 1}, {"v": None}, {"v": 2}]
    )
    assert (result.status, [row["t"] for row in result.rows]) == (1, [1, 3])


@pytest.mark.parametrize("code", ["i = 5", "i = i + 1", "i += 1", "if true: i = 0"])
def test_assigning_to_a_field_suggests_row(code):
    result = gratum("add-step", code, stdin=THREE)
    assert result.status == 2 and 'row["i"]' in result.stderr


def test_reject_takes_a_category():
    result = gratum("add-step", "if i > 1: reject('big', 'MISSING_DATA')", stdin=THREE)
    assert result.status == 1 and "MISSING_DATA: 2" in result.stderr


def test_code_cannot_end_the_step_as_if_it_were_done():
    result = gratum("run", "add-step --import sys 'if i == 2: sys.exit(0)' | save out", stdin=THREE)
    assert result.status == 1 and not Path("out").exists()


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("def step(row):\n    row['i'] *= 2", [2, 4, 6]),
        ("def step(row):\n    if row['i'] > 1:\n        return {'i': -row['i']}", [-2, -3]),
        ("def transform(rows):\n    yield from reversed(list(rows))", [3, 2, 1]),
    ],
)
def test_code_from_a_file(source, values):
    Path("code.py").write_text(source)
    assert [row["i"] for row in rows("add-step", "-f", "code.py", stdin=THREE)] == values


def test_a_transform_cannot_swallow_a_failure_upstream():
    Path("code.py").write_text(
        "def transform(rows):\n  try:\n    yield from rows\n  except Exception:\n    pass"
    )
    assert gratum("run", "concat missing | add-step -f code.py | count", stdin=THREE).status == 1


def test_a_transform_rejects_rows_as_they_came():
    Path("code.py").write_text(
        "def transform(rows):\n  *older, last = rows\n  for row in older:\n    row['i'] = 0\n"
        "    rows.reject(row, 'older', 'DUPLICATE')\n  yield last"
    )
    result = gratum("add-step", "-f", "code.py", "--rejects", "r.jsonl", stdin=THREE)
    assert result.rows == THREE[2:] and "DUPLICATE: 2" in result.stderr and "fewer" not in result.stderr
    assert [(row["i"], row["rejectionRow"]) for row in saved("r.jsonl")] == [(1, 1), (2, 2)]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("yield from (row for row in rows if row['i'] == 2)", "gave 2 rows fewer than it took"),
        ("yield next(rows)", "read 1  loaded 1  rejected 0"),
        ("yield from (1 / 0 for row in rows)", "code.py: transform failed at row 1: ZeroDivisionError"),
        ("yield rows.reject({**next(rows)})", "not a copy"),
        ("yield exit(0)", "rows may be missing"),
    ],
)
def test_what_is_said_of_a_transform(body, said):
    Path("code.py").write_text(f"def transform(rows):\n  {body}")
    assert said in gratum("add-step", "-f", "code.py", stdin=THREE).stderr


def test_a_transform_holds_no_row_back_while_it_waits():
    Path("code.py").write_text("def transform(rows):\n  yield from (row for row in rows if row['i'] == 1)")
    with Popen([GRATUM, "add-step", "-f", "code.py"], stdin=PIPE, stdout=PIPE, bufsize=0) as step:
        step.stdin.write(jsonl(THREE).encode())
        assert select([step.stdout], [], [], 30)[0] and step.stdout.readline() == b'{"i":1}\n'


def test_a_transform_cleans_up_when_its_reader_stops():
    Path("code.py").write_text(
        "def transform(rows):\n  try:\n    yield from rows\n  finally:\n    open('done', 'w').close()"
    )
    assert rows("run", "range | add-step -f code.py | limit 3") == THREE and Path("done").exists()


def test_inject():
    parents = [{"id": 1, "xs": [{"id": 9, "a": 1.5}, 2]}, {"id": 2, "xs": []}, {"id": 3, "xs": None}]
    result = gratum("inject", "xs", "--keep", "id", stdin=parents)
    assert result.rows == [{"id": 1, "id_right": 9, "a": 1.5}, {"id": 1, "value": 2}]
    assert "IGNORE_ROW: 2" in result.stderr


def test_filter_conditions_guard_its_expression():
    table = [{"k": "a", "v": 1}, {"k": "b", "v": "x"}, {"k": "a", "v": 9}, {"k": None, "v": 12.5}]
    assert rows("filter", "--eq", "k=a", "v > 5", stdin=table) == [table[2]]
    assert rows("filter", "--in", "k=a,b", "-v", stdin=table) == [table[3]]
    assert rows("filter", "--match", r"v=^\d+\.5", "--eq", "k=", "--eq", "v=12.50", stdin=table) == [table[3]]


def test_limit():
    table = [{"g": n % 2, "n": n} for n in range(6)]
    assert rows("limit", 2, "--skip", 1, stdin=table) == table[1:3]
    assert rows("limit", 1, "--by", "g", "--skip", 1, stdin=table) == table[2:4]
    assert "read 6  loaded 2  rejected 4" in gratum("limit", 2, "--no-halt", stdin=table).stderr
    assert "read 2  loaded 2  rejected 0" in gratum("limit", 2, stdin=table).stderr


def test_a_helper_function_does_not_make_step_give_rows():
    Path("code.py").write_text("def step(row):\n def k(x): return -x\n row['i'] = k(row['i'])\n return None")
    assert rows("add-step", "-f", "code.py", stdin=THREE[:1]) == [{"i": -1}]


def test_a_file_that_keeps_state_refuses_workers():
    Path("code.py").write_text("seen = set()\ndef step(row):\n seen.add(row['i'])")
    assert gratum("add-step", "-f", "code.py", "-j", 2, stdin=THREE).status == 2


@pytest.mark.parametrize(
    ("code", "status"), [("emit({**row, 'y': nope})", 2), ("row.update(nope=1); row['y'] = nope", 0)]
)
def test_a_field_is_needed_unless_the_code_may_have_made_it(code, status):
    assert gratum("add-step", code, stdin=THREE).status == status


def test_dotted_writes_go_into_the_nested_object():
    code = "row['u.id'] += 1; row['u.new'] = u.id; del row['u.old']"
    assert rows("add-step", code, stdin=[{"u": {"id": 1, "old": 0}}]) == [{"u": {"id": 2, "new": 2}}]


def test_a_row_gets_a_lasting_list_as_it_is_then():
    made = rows("add-step", "--begin", "seen = []", "seen.append(i); row['s'] = seen", stdin=THREE)
    assert [row["s"] for row in made] == [[1], [1, 2], [1, 2, 3]]


def test_only_the_rows_that_the_code_writes_to_change():
    lines = '{"i":1, "s":"\\u00e9"}\n{"i":2,"x":1.50}\n{"i":3}\n{"i":4,"x":0}\n'
    result = gratum("add-step", "if i > 2: row['x'] = i / 2", stdin=lines)
    assert result.stdout == lines.replace('{"i":3}', '{"i":3,"x":1.5}').replace('"x":0', '"x":2')
