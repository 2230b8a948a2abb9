import csv
import io
import json
import random
from functools import partial
from pathlib import Path

import pytest
from support import EXAMPLES, gratum, jsonl, shell

from gratum_cli.engine.batches import Lines, Table
from gratum_cli.engine.batches.arrow.arrays import strings
from gratum_cli.engine.batches.arrow.columns import JsonColumn, TextColumn
from gratum_cli.formats.csv.formulas import guard
from gratum_cli.formats.csv.writer import write
from gratum_cli.formats.json import lines as json_lines
from gratum_cli.formats.tables import flat
from gratum_cli.formats.text import read_blocks
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values.nesting import flatten

BITS = [
    "a",
    "b c",
    ",",
    ";",
    '"',
    "\n",
    "\r",
    "\t",
    "|",
    "\\",
    "\\n",
    "[",
    "]",
    "{",
    ",{",
    "null",
    "é",
    "東",
    " ",
    "%",
    "%b",
    "\0",
    *["=", "'", "@", "-", "a(", "\xa0"],
]


def printed(rows, *options, format="csv"):
    result = gratum("to", format, *options, stdin=rows)
    assert result.status == 0, result.stderr
    return result.stdout


def random_maker(chance):
    """Makes the values of one column."""

    def text():
        return "".join(chance.choices(BITS, k=chance.randrange(4)))

    makers = [
        text,
        lambda: chance.choice(["x", "yz", "", "é"]),
        lambda: chance.randrange(-99, 10**20),
        lambda: chance.randrange(1000) / 8,
        lambda: chance.random() < 0.5,
        lambda: None,
        lambda: [text(), 1][: chance.randrange(3)],
        lambda: {name: text() for name in chance.sample("pq", chance.randrange(3))},
        lambda: {"r": {"s": chance.randrange(9)}, "p": None},
    ]
    some = chance.sample(makers, chance.choice([1, 1, 2, 3]))
    return lambda: chance.choice(some)()


def model(rows, delimiter):
    def cell(value):
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return "" if value is None else guard(value) if isinstance(value, str) else text

    rows = list(map(flatten, rows))
    seen = dict.fromkeys(name for row in rows for name in row)
    names = {}
    for name in seen:
        inner = [other for other in seen if other.startswith(f"{name}.")]
        names |= dict.fromkeys(inner if inner and all(row.get(name) is None for row in rows) else [name])
    lines = []
    for cells in ([cell(row.get(name)) for name in names] for row in rows):
        csv.writer(line := io.StringIO(), delimiter=delimiter, lineterminator="\r\n").writerow(cells)
        record = line.getvalue()[:-2]
        misleads = record.isspace() or ('"' not in record and set(record) & set(",;\t|"))
        lines.append(f'"{record}"' if len(names) == 1 and misleads else record)
    titles = ['"{}"'.format(name.replace('"', '""')) if set(name) & set(',"') else name for name in names]
    return "\n".join([delimiter.join(titles), *lines]) + "\n"


@pytest.mark.parametrize("seed", range(150))
def test_it_agrees_with_the_csv_module_wherever_a_block_ends(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(flat, "_SLICE_ROWS", chance.choice([1, 2, 5, 100]))
    makers = {
        name: random_maker(chance) for name in chance.sample(["a", "b,c", "d", 'e"', "f"], seed % 5 + 1)
    }
    share = chance.choice([1, 1, 0.6])
    rows = [{name: make() for name, make in makers.items() if chance.random() < share} for _ in range(25)]
    delimiter = chance.choice(",;\t|:")
    assert printed(rows, "-d", delimiter) == model(rows, delimiter)


@pytest.mark.parametrize("seed", range(24))
def test_rows_that_are_rendered_as_they_are_parsed(seed, monkeypatch):
    """Every third time, some of them in the second process."""
    chance = random.Random(seed)
    monkeypatch.setattr(json_lines, "read_blocks", partial(read_blocks, size=300))
    monkeypatch.setattr("gratum_cli.formats.dividing.LARGE_BYTES", 2**30 if seed % 3 else 0)
    monkeypatch.setattr(flat, "_PREVIEW_BYTES", 4000)
    makers = {name: random_maker(chance) for name in ["a", "b,c", "d"][: seed % 4 + 1]}
    rows = [{name: make() for name, make in makers.items() if chance.random() < 0.9} for _ in range(600)]
    rows[400]["late"] = "x,y"
    Path("in").write_text(jsonl(rows[:500]) + '{"a":1}{"a":2}\n' + jsonl(rows[500:]), encoding="utf-8")
    result = gratum("run", "jsonl in --rejects bad | to csv")
    assert (result.status, result.stdout) == (0, model(rows, ","))
    assert json.loads(Path("bad").read_text())["rejectionRow"] == 501


@pytest.mark.parametrize("seed", range(30))
def test_columns_in_arrow_give_the_same_text(seed):
    chance = random.Random(seed)
    names = chance.sample(["text", "number", "json", "list"], chance.randrange(1, 5))
    makers = {
        "text": lambda: chance.choice([None, "".join(chance.choices(BITS, k=chance.randrange(3)))]),
        "number": lambda: chance.choice([None, True, -1.5, 7]),
        "json": random_maker(chance),
        "list": random_maker(chance),
    }
    rows = [{name: makers[name]() for name in names} for _ in range(20)]

    def column(name):
        values = [row[name] for row in rows]
        if name == "text":
            return TextColumn(lambda: strings(values), len(rows))
        return (
            values
            if name == "list"
            else JsonColumn(lambda: strings(list(map(json.dumps, values))), len(rows))
        )

    late = [{"late": 1}] * (seed % 2)
    batches = [Table({name: column(name) for name in names}), Lines.of(late)]
    delimiter = chance.choice(",;\t")
    write(batches, stream := io.BytesIO(), WriteOptions(delimiter=delimiter), print)
    assert stream.getvalue().decode() == model(rows + late, delimiter)


def test_a_long_input_with_late_columns_and_a_late_fault():
    rows = [{"i": i, "pad": "x" * 900, "t": f'a,"{i}'} for i in range(7000)]
    for at in (2500, 3100, 3700, 6000):
        rows[at][f"late{at}"] = {"n": at}
    assert printed(rows) == model(rows, ",")
    rows[4400] |= {"o": {"p": 1}, "o.p": 2}
    result = gratum("to", "csv", stdin=rows)
    assert (result.status, result.stdout) == (1, "")
    assert 'row 4401: two fields collide as "o.p"' in result.stderr


def test_a_csv_comes_back_byte_for_byte():
    orders = EXAMPLES / "orders.csv"
    assert shell(f"gratum csv '{orders}' | gratum to csv").stdout == orders.read_text(encoding="utf-8")
    assert gratum("run", f"csv '{orders}' | save out.csv").status == 0
    assert Path("out.csv").read_bytes() == orders.read_bytes()


def test_numbers_keep_their_spelling():
    line = '{"a":12.50,"b":9007199254740993,"c":1e999,"d":{"e":1.10},"f":[ 1.0, 2 ],"g":"\\u00e9"}\n'
    assert printed(line) == 'a,b,c,d.e,f,g\n12.50,9007199254740993,1e999,1.10,"[1.0,2]",é\n'


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--crlf"], "n,t,late\r\n1.5,a.b,\r\n-2,'=1,x\r\n"),
        (["--quote-all"], '"n","t","late"\n"1.5","a.b",""\n"-2","\'=1","x"\n'),
        (["--no-header", "-d", "\\t"], "1.5\ta.b\t\n-2\t'=1\tx\n"),
        (["--decimal-comma", "-d", ";"], "n;t;late\n1,5;a.b;\n-2;'=1;x\n"),
        (["--decimal-comma"], 'n,t,late\n"1,5",a.b,\n-2,\'=1,x\n'),
        (["--exact"], "n,t,late\n1.5,a.b,\n-2,=1,x\n"),
        (["--excel", "--exact"], "\ufeffn,t,late\n1.5,a.b,\n-2,=1,x\n"),
        (["--excel"], "\ufeffn,t,late\n1.5,a.b,\n-2,'=1,x\n"),
        (["--columns", "late,n"], "late,n\n,1.5\nx,-2\n"),
    ],
)
def test_dialects(options, expected, monkeypatch):
    monkeypatch.setattr(flat, "_SLICE_ROWS", 1)
    assert printed([{"n": 1.5, "t": "a.b"}, {"n": -2, "t": "=1", "late": "x"}], *options) == expected


def test_excel_guards_formulas_in_the_header_too_but_no_number():
    row = {"=h": "@x", "b": "-5", "c": "+1+1", "d": "\t=1"}
    assert printed([row], "--excel") == "\ufeff'=h,b,c,d\n'@x,-5,'+1+1,'\t=1\n"


def test_a_long_separator_is_never_ambiguous():
    assert printed([{"a": "x|", "b": "y|z", "c": "||"}], "-d", "||") == 'a||b||c\n"x|"||y|z||"||"\n'


def test_what_would_mislead_a_reader_is_quoted():
    assert printed([{"#": "#", "a;b": "c;d", " e": 1}]) == '"#","a;b"," e"\n#,c;d,1\n'
    assert printed([{"sep=": "a|b"}, {"sep=": "\x1a"}]) == '"sep="\n"a|b"\n"\x1a"\n'


def test_a_lone_empty_cell_is_no_blank_line():
    assert printed([{"a": ""}, {"a": None}, {}, {"a": 1}]) == 'a\n""\n""\n""\n1\n'


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings(encoding):
    rows = [{"é": "ü"}] * 1200
    assert gratum("save", "o.csv", "--encoding", encoding, stdin=rows).status == 0
    assert Path("o.csv").read_bytes() == ("é\n" + "ü\n" * 1200).encode(encoding)


def test_a_character_that_the_encoding_lacks_is_named():
    result = gratum("to", "csv", "--encoding", "cp1252", stdin=[{"city": "Köln"}, {"city": "Łódź"}])
    assert (result.status, result.stdout) == (1, "")
    assert 'row 2: "city" has the character "Ł", which cp1252 lacks' in result.stderr


def test_chosen_columns_reach_into_objects_and_must_exist():
    rows = [{"u": {"id": 1}, "x": 2}]
    assert printed(rows, "--columns", "u.id,u") == 'u.id,u\n1,"{""id"":1}"\n'
    assert gratum("to", "csv", "--columns", "y", stdin=rows).status == 2
    assert printed([], "--columns", "a,b") == "a,b\n"


def test_the_header_is_written_when_no_row_is_left():
    Path("in.csv").write_text("a,b\n1,2\n")
    assert gratum("run", "csv in.csv | filter 'a > 5' | to csv").stdout == "a,b\n"


def test_nothing_is_printed_after_a_step_above_broke():
    result = shell("(gratum range 5; gratum jsonl missing.jsonl) | gratum to csv")
    assert (result.status, result.stdout) == (1, "")


def test_chosen_columns_stream():
    script = "gratum range | gratum to csv --columns i | head -3"
    assert shell(script, timeout=60).stdout == "i\n1\n2\n"


def test_json_is_an_array_with_an_object_a_line():
    assert printed('{"a":1.0}\n{"b":{"c":2}}\n', format="json") == '[\n{"a":1.0},\n{"b":{"c":2}}\n]\n'
    assert printed([], format="json") == "[]\n"
    assert printed([{"a": 1, "b": 2}], "--columns", "b", format="jsonl") == jsonl([{"b": 2}])


def test_json_is_ascii_on_request_and_takes_no_inline_ending():
    assert (
        gratum("to", "json", stdin=[{"a": "é"}], env={"GRATUM_ASCII": "1"}).stdout
        == '[\n{"a":"\\u00e9"}\n]\n'
    )
    assert shell("echo x | gratum to json | cat", env={"GRATUM_ENDING": "inline"}).stdout == "[]\n"


def test_markdown_is_escaped():
    rows = [{"a|b": "<b>*x*</b>", "snake_case": "_y_ [l](u)\n`z`\\"}, {"late": 1.5}]
    assert printed(rows, format="md").splitlines() == [
        r"| a\|b | snake_case | late |",
        "| --- | --- | --- |",
        r"| &lt;b&gt;\*x\*&lt;/b&gt; | \_y\_ \[l\](u)<br>\`z\`\\ |  |",
        "|  |  | 1.5 |",
    ]


@pytest.mark.parametrize("nulls", [1, 3000])
def test_null_in_place_of_an_object_makes_no_column(nulls):
    absent = [{"id": 1, "user": None, "note": None}] * nulls
    users = [{"id": 2, "user": {"home": home, "age": 3}, "note": None} for home in (None, {"city": "Oslo"})]
    lines = gratum("to", "csv", stdin=[*absent, *users, *absent]).stdout.splitlines()
    assert lines[0] == "id,user.home.city,user.age,note"
    assert lines[nulls : nulls + 4] == ["1,,,", "2,,3,", "2,Oslo,3,", "1,,,"]


def test_a_null_column_stays_beside_names_that_only_look_nested():
    assert gratum("to", "csv", stdin=[{"a": None, "a.b": 1}]).stdout == "a,a.b\n,1\n"
