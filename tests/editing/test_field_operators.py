import json
import random
import re
from pathlib import Path

import pytest
from support import gratum, jsonl, rows, saved

VALUES = [None, "", "", " a ", "a", "b\u00a0", "7", 7, 0, False, 1.5, [1], {"x": " y"}, '"a":', "é"]


def text(*words, stdin):
    result = gratum(*words, stdin=stdin)
    assert result.status == 0, result.stderr
    return result.stdout.strip()


def blank(row, name):
    return row.get(name) in (None, "")


def fill_down(data, names=None, holds=lambda row, prev: True):
    for prev, row in zip(data, data[1:]):  # noqa: RUF007
        if holds(row, prev):
            row |= {name: prev[name] for name in names or prev if blank(row, name) and not blank(prev, name)}
    return data


def each(change):
    return lambda data: [change(row) for row in data]


def on(names, change):
    return each(lambda row: {name: change(value) if name in names else value for name, value in row.items()})


def strip(value):
    return value.strip() if type(value) is str else value


def both_or_neither(row, prev):
    return blank(row, "a") == blank(prev, "b")


MODELS = {
    "set-field a=007 z=1.50": each(lambda row: row | {"a": "007", "z": 1.5}),
    "remove-field a": each(lambda row: {name: row[name] for name in row if name != "a"}),
    "remove-field a,b --when 'blank(c)'": each(
        lambda row: {name: row[name] for name in row if name == "c" or not blank(row, "c")}
    ),
    "rename-fields a=b b=a": each(lambda row: {{"a": "b", "b": "a"}.get(n, n): v for n, v in row.items()}),
    "rename-fields --only c=z a=x a=y": each(
        lambda row: {new: row[old] for old in row for new in {"a": "xy", "c": "z"}.get(old, "")}
    ),
    "default-values a=9": each(lambda row: row | {"a": 9} if blank(row, "a") else row),
    "defaults-by a=b a=c": each(
        lambda row: row | {"a": next((row[name] for name in "ab" if not blank(row, name)), row.get("c"))}
    ),
    "fill-down-by": fill_down,
    "fill-down-by --fields b": lambda data: fill_down(data, "b"),
    "fill-down-by 'blank(a) == blank(prev.b)'": lambda data: fill_down(data, None, both_or_neither),
    "fill-down-by 'blank(a) == blank(prev.b)' --fields b,c": lambda data: fill_down(
        data, "bc", both_or_neither
    ),
    "fill-down-by 'len(prev) > 2'": lambda data: fill_down(data, None, lambda row, prev: len(prev) > 2),
    "trim": on("abc", strip),
    "trim a,c": on("ac", strip),
    "replace-values a,b 7=x a=null": on("ab", lambda v: "x" if v in (7, "7") else None if v == "a" else v),
}


@pytest.mark.parametrize("step", MODELS)
@pytest.mark.parametrize("share", [1, 0.7])
def test_an_operator_agrees_with_its_model_across_batches(step, share):
    rng = random.Random(step)
    parts = [
        [
            {name: rng.choice(VALUES) for name in rng.sample("abc", 3) if rng.random() < share}
            for _ in range(rng.choice([1, 2, 9]))
        ]
        for _ in range(25)
    ]
    for number, part in enumerate(parts):
        Path(f"{number:02}.jsonl").write_text(jsonl(part), encoding="utf-8")
    expected = MODELS[step]([row for part in parts for row in part])
    found = rows("run", f"jsonl *.jsonl | {step}")
    in_order = not step.startswith("fill-down-by")  # fields that it adds may come in any order
    assert json.dumps(found, sort_keys=not in_order) == json.dumps(expected, sort_keys=not in_order)


@pytest.mark.parametrize("step", [*MODELS, "flatten", "unflatten", "replace-all a 1 2"])
def test_a_table_gives_what_json_lines_give(step):
    Path("t.csv").write_text("a,b,c\n7, x ,1.50\n,,\u00a0\n1,a,\n")
    as_lines = gratum("csv", "t.csv").stdout
    assert text("run", f"csv t.csv | {step}", stdin="") == text("run", step, stdin=as_lines)


@pytest.mark.parametrize("step", [*MODELS, "flatten", "unflatten", "replace-all c x y"])
def test_other_values_keep_their_spelling(step):
    line = '{"a":" x","b":null,"c":"x","n":{"p":12.50},"k.id":9007199254740993,"e":1E+2}\n'
    found = text("run", step.replace("--only", ""), stdin=line * 2)
    assert [found.count(value) for value in ("12.50", "9007199254740993", "1E+2")] == [2, 2, 2]


@pytest.mark.parametrize(
    "step",
    [
        *("remove-field pasword", "rename-fields pasword=x", "defaults-by a=pasword", "trim pasword"),
        *("replace-all pasword . x", "replace-values pasword a=b", "fill-down-by --fields pasword"),
        "fill-down-by 'password == prev.pasword'",
    ],
)
def test_a_misspelt_field_is_an_error(step):
    result = gratum("run", step, stdin=[{"password": "x"}] * 2)
    assert result.status == 2 and 'Did you mean "password"' in result.stderr


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("set-field u.z=1 m:={} m.k=2", '{"id":1,"u":{"x":" a","y":null,"z":1},"m":{"k":2}}'),
        ("remove-field u.x", '{"id":1,"u":{"y":null}}'),
        ("trim u.x", '{"id":1,"u":{"x":"a","y":null}}'),
        ("default-values u.y=0", '{"id":1,"u":{"x":" a","y":0}}'),
        ("defaults-by u.y=id", '{"id":1,"u":{"x":" a","y":1}}'),
        ("rename-fields u.x=u.y u.y=u.x", '{"id":1,"u":{"y":" a","x":null}}'),
        ("rename-fields u.x=top id=u.id", '{"u":{"y":null,"id":1},"top":" a"}'),
        ("rename-fields u=v u.x=u.z", '{"id":1,"v":{"z":" a","y":null}}'),
        ("rename-fields u=u.all", '{"id":1,"u.all":{"x":" a","y":null}}'),
        ("rename-fields --only u.x=x id=n", '{"n":1,"x":" a"}'),
    ],
)
def test_dotted_paths(step, expected):
    assert text("run", step, stdin='{"id":1,"u":{"x":" a","y":null}}') == expected


def test_a_header_follows_the_operators_when_no_row_is_left():
    Path("t.csv").write_text("a,b\n1,2\n")
    steps = "filter false | rename-fields a=x | default-values c=1 | set-field d=1 | remove-field b | trim"
    assert text("run", f"csv t.csv | {steps} | fill-down-by | flatten | to csv", stdin="") == "x,c,d"


@pytest.mark.parametrize("words", [["a=b"], ["a=x", "b=x"], ["--case", "snake"], ["a=u.x"], ["u.x=b"]])
def test_a_rename_never_loses_a_field(words):
    result = gratum("rename-fields", *words, stdin=[{"a": 1, "b": 2, "B": 3, "u": {"x": 4}}])
    assert (result.status, result.stdout) == (2, "") and "one name" in result.stderr


def test_a_rename_merges_fields_that_no_row_has_together():
    assert rows("rename-fields", "a=b", stdin=[{"a": 1}, {"b": 2}, {}]) == [{"b": 1}, {"b": 2}, {}]


def test_snake_case():
    names = {
        "Unit Price ($)": "unit_price",
        "HTTPStatus": "http_status",
        "userIDs": "user_ids",
        "_id": "_id",
        "address2Line": "address2_line",
        "Größe cm": "größe_cm",
        "%": "%",
        "Buyer's e-Mail": "buyers_e_mail",
        "पूरा नाम": "पूरा_नाम",
        "Q1 2024": "q1_2024",
        "IsAsleep": "is_asleep",
        "USAState": "usa_state",
    }
    assert list(rows("rename-fields", "--case", "snake", stdin=[names])[0]) == list(names.values())


def test_a_row_whose_condition_raises_is_rejected_and_fills_nothing():
    data = [{"n": 1, "v": "a"}, {"n": "x", "v": "b"}, {"n": 2, "v": ""}]
    assert rows("fill-down-by", "n > prev.n", "--rejects", "r.jsonl", stdin=data)[1] == {"n": 2, "v": "a"}
    assert [(row["v"], row["rejectionCategory"]) for row in saved("r.jsonl")] == [("b", "SCRIPT_ERROR")]


def test_replace_all_sees_digits_and_leaves_null_and_missing():
    data = '{"v":12.50}\n{"v":3.10}\n{"v":null}\n{}\n{"v":"5-5"}\n{"v":["5"]}\n'
    result = gratum("replace-all", "v", "(5)", r"<\1>", stdin=data)
    assert result.stdout.split() == ['{"v":"12.<5>0"}', '{"v":3.10}', '{"v":null}', "{}", '{"v":"<5>-<5>"}']
    assert result.status == 1 and 'v is ["5"], which is not text' in result.stderr


@pytest.mark.parametrize("words", [["(", "x"], ["a", r"\1"], ["a", r"\g<name>"], ["a", r"C:\data"]])
def test_a_wrong_regex_or_replacement_is_refused_at_once(words):
    assert gratum("replace-all", "v", *words).status == 2


def test_replace_values_matches_by_key_and_maps_to_and_from_blanks():
    data = [{"v": value} for value in (7.0, "7", "007", True, "gone", "", None, 0, "1.10", 1.1)]
    found = rows("replace-values", "v", "7=x", "gone=", "=none", 'true:=["t"]', "1.10=y", stdin=data)
    assert [row["v"] for row in found] == ["x", "x", "007", ["t"], "", "none", "none", 0, "y", "y"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", "M,1\nF,2\n"),
        ("m.csv", "\ufeffcode;number\r\nM;1\r\nF;2\r\n"),
        ("m.txt", "M\t1\nF\t2\n"),
        ("m.jsonl", '{"old":"M","new":1}\n{"new":2,"old":"F"}\n'),
        ("m.json", '[{"old":"M","new":1},{"old":"F","new":2}]'),
        ("m.json", '{"M":1,"F":2}'),
    ],
)
def test_a_map_file_loses_no_pair(name, content):
    Path(name).write_bytes(content.encode())
    found = rows("replace-values", "v", "--map", name, stdin=[{"v": value} for value in "MFX"])
    assert found == [{"v": 1}, {"v": 2}, {"v": "X"}]


def test_a_map_in_a_workbook():
    rows("save", "m.xlsx", stdin=[{"M": "F", "male": "female"}])
    found = rows("replace-values", "v", "--map", "m.xlsx", stdin=[{"v": "M"}, {"v": "F"}])
    assert found == [{"v": "male"}, {"v": "female"}]


def test_codes_in_a_map_stay_text():
    Path("m.csv").write_text("old,zip\n1.10,90210\nx,02134\n")
    found = rows("replace-values", "v", "--map", "m.csv", stdin=[{"v": "1.10"}, {"v": "1.1"}])
    assert found == [{"v": "90210"}, {"v": "1.1"}]


@pytest.mark.parametrize(
    ("content", "problem"), [("a,b,c\n", "two columns"), ("a,b\na,c\n", "both"), ("", "no pairs")]
)
def test_a_wrong_map_is_an_error(content, problem):
    Path("m.csv").write_text(content)
    result = gratum("replace-values", "v", "--map", "m.csv", stdin=[{"v": "a"}])
    assert (result.status, result.stdout) == (1, "") and problem in result.stderr


def nested(rng, depth):
    names = rng.sample("abcé", rng.randint(0, 3))
    return {
        name: nested(rng, depth - 1) if depth and rng.random() < 0.5 else rng.choice(VALUES) for name in names
    }


def test_unflatten_undoes_flatten():
    rng = random.Random(1)
    data = [nested(rng, 3) for _ in range(300)]
    flat = rows("flatten", stdin=data)
    assert not any(value and type(value) is dict for row in flat for value in row.values())
    assert gratum("unflatten", stdin=flat).stdout == jsonl(data)


def test_unflatten_merges_and_leaves_names_that_are_no_paths():
    found = rows("unflatten", stdin=[{"a.b": 1, "No.": 2, "a": {"c": 3}, "a.d.e": 4}])
    assert found == [{"a": {"b": 1, "c": 3, "d": {"e": 4}}, "No.": 2}]


@pytest.mark.parametrize(
    ("command", "row"),
    [
        ("flatten", {"a.b": 1, "a": {"b": 2}}),
        ("unflatten", {"a.b": 1, "a": {"b": 2}}),
        ("unflatten", {"a": 1, "a.b": 2}),
        ("unflatten", {"a.b.c": 1, "a.b": 2}),
    ],
)
def test_a_collision_is_an_error(command, row):
    result = gratum(command, stdin=[{"z": 1}, row])
    assert result.status == 1 and re.search('row 2: .*"a', result.stderr)


def test_unflatten_keeps_to_the_limit_on_nesting():
    result = gratum("unflatten", stdin=[{".".join("a" * 501): 1}])
    assert result.status == 1 and "500 levels" in result.stderr


def test_an_empty_old_value_finds_missing_fields_too():
    data = [{"a": ""}, {}, {"a": 1}]
    assert rows("replace-values", "a", "=none", stdin=data) == [{"a": "none"}, {"a": "none"}, {"a": 1}]
    assert rows("replace-values", "a", "1=2", stdin=data) == [{"a": ""}, {}, {"a": 2}]


def test_a_group_spelt_with_a_dollar_is_noted():
    assert "write \\1" in gratum("replace-all", "a", "(O)slo", "$1x", stdin=[{"a": "Oslo"}]).stderr
    assert "write" not in gratum("replace-all", "a", "free", "$1", stdin=[{"a": "free"}]).stderr
