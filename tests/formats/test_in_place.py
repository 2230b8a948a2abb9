"""`edit`: what no step changed keeps its bytes, and a failure changes no file."""

import bz2
import gzip
import json
import os
import random
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import gratum, rows, shell


def edited(name, data, steps, *options):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    result = gratum("edit", name, steps, *options)
    assert result.status == 0, result.stderr
    made = Path(name).read_bytes()
    return made.decode() if isinstance(data, str) else made


def refused(name, data, steps, *options):
    Path(name).write_bytes(data := data.encode() if isinstance(data, str) else data)
    result = gratum("edit", name, steps, *options)
    assert result.status and Path(name).read_bytes() == data and os.listdir() == [name]
    return result.stderr


CONFIG = """\
# top
base: &b
    x: 1   # one
svc:
    <<: *b
    # ports
    ports: [80,  443]  # web
    image: 'web:1'
    env:
    - name: A   # first
    # second
    - name: B
      value:
    run: |
        echo hi

role: !Ref old # end
"""
# The name of a file, its text, the steps with any options, and the pieces of the text that they replace.
CASES = [
    ("a.csv", "a;b\r\nx;2,50\r\ny;NA\r\nz;1.000,00", "filter -v --eq a=z", {"\r\nz;1.000,00": ""}),
    ("a.csv", "a;b\nx;2,50\ny;NA\n", "add-field c=b*2", {"b\n": "b;c\n", "50\n": "50;5,00\n", "NA": "NA;NA"}),
    ("a.csv", "a,b\nx,2\ny,NULL\n", "apply 'set-field b=null' --when b", {"2": "NULL"}),
    ("a.csv", '"a","b"\n"x",1\n', "set-field c=y d=2", {'"b"': '"b","c","d"', "1": '1,"y",2'}),
    ("a.csv", 'a,b\n"x",1\ny,2\n', "replace-all a x 'p\"q'", {"x": 'p""q'}),
    ("a.csv", 'a,b\n"x\ny", 1\n\n"z",2\n', "sort b:desc", {'"x\ny", 1\n\n"z",2': '"z",2\n\n"x\ny", 1'}),
    ("a.csv", 'a,b\n"x",1\ny,NA\n', "rename-fields b=c | clip c,a", {'a,b\n"x",1\ny,NA': 'c,a\n1,"x"\nNA,y'}),
    ("a.csv", 'a,b\n"x",1\ny,2\n', "window 'c=cumsum(b)' | sort c", {"b": "b,c", "1": "1,1", "2": "2,3"}),
    ("a.csv", "Sales\n\nid,city,n\n1,A,2\n2,B,3\n", "replace-values city B=C", {"B": "C"}),
    ("a.csv", "sep=|\na|b|\n1|x|\n", "set-field c=2", {"b|": "b|c|", "x|": "x|2|"}),
    ("a.csv", "a, b\n1, x\n2, y\n", "set-field c=z", {"b": "b, c", "x": "x, z", "y": "y, z"}),
    ("a.csv", "a,b,c\n1,2,3\n4,5\n", "set-field a=0", {"1": "0", "4": "0"}),
    ("a.csv", "a,b\n1,=A1\n", "set-field a==B1", {"1,": "'=B1,"}),
    ("a.csv", "a\nx\ny\n", "replace-values a 'x=p;q' y=", {"x": '"p;q"', "y": '""'}),
    ("a.csv", '"a\nb",c\n1,2', "set-field d=3", {",c": ",c,d", "2": "2,3"}),
    ("a.csv", "a,b\n1,2\n", ("filter a==0", "--allow-empty"), {"1,2\n": ""}),
    ("a.csv", "1,2\n# c\n3,4\n", ("set-field col2=0", "--no-header", "--comment", "#"), {"2": "0", "4": "0"}),
    ("a.csv", "a,b\n1,2,3\n4,5\n", ("set-field a=0", "--max-rejects", "1"), {"4": "0"}),
    ("a.csv", "Q1,\na,b\n7,8\n", ("set-field 'Q1 b=9'", "--header-rows", "2"), {"8": "9"}),
    ("a.csv", "a,b\n", "rename-fields a=c", {"a": "c"}),
    ("a.csv", 'a,b\n"x,1\ny",2\n', ("set-field 'b=p\"q'", "--no-quotes"), {"1": 'p"q', "2": 'p"q'}),
    ("a.csv", "a,b\n'x,y',1\nz,2\n", ('replace-values b "1=it\'s" \'2="\'', "--quote", "'"), {"1": "'it''s'", "2": '"'}),
    ("a.csv", 'a,b\n"x\\",y",1\np\\,q,2\n', ("replace-values b '1=\"' '2=c\\'", "--escape", "\\"), {"1": '"\\""', "2": "c\\\\"}),
    ("a.csv", "a,b\np\\,q,2\n", ("set-field b=r,s", "--escape", "\\", "--no-quotes"), {"2": "r\\,s"}),
    ("a.tsv", "a\tb\nx,y\t1\n", "set-field b=2", {"1": "2"}),
    ("a.json", '{\n\t"a": 1e3,\n\t"b": [1, 2]\n}', "set-field b.1=5", {"2": "5"}),
    ("a.json", '{\r\n    "a": 1\r\n}\r\n', "set-field b:=[2]", {"1": '1,\r\n    "b": [\r\n        2\r\n    ]'}),
    ("a.json", '{"a" : "\\u00e9", "b" : 1}', "rename-fields a=c | set-field b=ö", {'"a"': '"c"', "1": '"\\u00f6"'}),
    ("a.json", '[\n  {"a": 1},\n  { "a": 2 }\n]\n', "filter a==2", {'{"a": 1},\n  ': ""}),
    ("a.json", "[3, 1, 2]\n", "sort value", {"3, 1, 2": "1, 2, 3"}),
    ("a.json", '{"a":1}\n{"a":2}\n', "filter a==1", {'{"a":2}\n': ""}),
    ("a.json", '{"n": 2, "l": [{"a": 1}, {"a": 2}]}', ("filter a==1", "--path", "l"), {', {"a": 2}': ""}),
    ("a.jsonl", '{"a": 1.50, "b": "\\/"}\r\n\r\n{"a":2}', "replace-values a 2=3", {"2": "3"}),
    ("a.jsonl", '{"a": 1.50, "b": "\\/"}\n', "set-field c=1", {"}": ', "c": 1}'}),
    ("a.logfmt", 'a="x"  debug n=1\n', "set-field n=2 'm=p q'", {"n=1": 'n=2 m="p q"'}),
    ("a.conf", "port 1\r\n\nhost x", "replace-all line x y", {"x": "y"}),
    ("Makefile", "a,b\n", "explode line -d ,", {",": "\n"}),
    ("a.txt", "a\nb", "replace-all line b ''", {"b": "\n"}),
    ("a.xml", "<a>1</a>", ("replace-all line 1 2", "--format", "lines"), {"1": "2"}),
    ("a.yaml", CONFIG, "set-field svc.image=web:2 svc.ports.1=a,b", {"web:1": "web:2", "443": '"a,b"'}),
    ("a.yaml", CONFIG, "set-field svc.x=5 svc.env.1.value=NO", {"value:": 'value: "NO"', "*b\n": "*b\n    x: 5\n"}),
    ("a.yaml", CONFIG, "replace-all svc.run hi ho | set-field role.!Ref=new", {"hi": "ho", "old": "new"}),
    ("a.yaml", CONFIG, "remove-field svc.ports", {"    ports: [80,  443]  # web\n": ""}),
    ("a.yaml", CONFIG, "rename-fields role=part", {"role": "part"}),
    ("a.yaml", CONFIG, "set-field role:=[1]", {" !Ref old # end": " # end\n    - 1"}),
    ("a.yaml", CONFIG, ("filter --eq name=A", "--path", "svc.env"), {"    - name: B\n      value:\n": ""}),
    ("a.yml", "# a\nk: 1\n---\nk: 2 # b\n---\nk: 3\n", "filter k!=3 | set-field k=0", {"1": "0", "2": "0", "---\nk: 3\n": ""}),
    ("a.toml", '# c\n[a]\nv = "1" # x\nd = 2024-01-01\n', "set-field a.v=2.50 a.d=2025-01-01", {'"1"': "2.50", "2024": "2025"}),
    ("a.toml", "a = 1\nb = 2 # c\n", "rename-fields b=z", {"b": "z"}),
    ("a.toml", "[[t]]\nn=1\n[[t]]\nn=2 # two\n", ("filter n==2", "--path", "t"), {"[[t]]\nn=1\n": ""}),
]  # fmt: skip


@pytest.mark.parametrize(("name", "text", "words", "changes"), CASES)
def test_only_what_changed_is_written_anew(name, text, words, changes):
    expected = text
    for old, new in changes.items():
        assert expected.count(old) == 1
        expected = expected.replace(old, new)
    assert edited(name, text, *([words] if isinstance(words, str) else words)) == expected


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2)])
def test_compression_stays(suffix, module):
    made = edited(f"a.csv.{suffix}", module.compress(b"a;b\r\n1;2\r\n"), "set-field b=3")
    assert module.decompress(made) == b"a;b\r\n1;3\r\n"


@pytest.mark.parametrize(
    ("name", "data", "steps", "cause"),
    [
        ("a.xlsx", "PK", "trim", "formulas, styles and other sheets"),
        ("a.parquet", "PAR1", "trim", "metadata"),
        ("a.xml", "<a/>", "trim", "--format lines"),
        ("a.csv", "a,b\n1,2\n", "filter a==0", "--allow-empty"),
        ("a.csv", "a,b\n1,2\n3,4,5\n", "set-field a=0", "3 cells"),
        ("a.csv", b"a,b\nK\xf6ln,2\n", "set-field b=数", "cp1252, which has no"),
        ("a.csv", gzip.compress(b"a,b\n1,2\n"), "set-field a=0", "compressed"),
        ("a.csv", "a,b\n1,2\n", "save b.csv", "cannot end in save"),
        ("a.txt", "x\n", "set-field n=1", "only the field line"),
        ("a.txt", "x\n", "add-field line=line+chr(10)", "line end"),
        ("a.json", '{"a":[1,2]}', "explode a", "--path"),
        ("a.json", '{"a":', "trim", "cut off"),
        ("a.yaml", CONFIG, "set-field base.x=2", "alias"),
        ("a.yaml", "[1, # one\n 2]\n", "filter value==2", "comments"),
        ("a.json", '[[{"a":1}]]', "set-field a=2", "lists within a list"),
        ("a.toml", "a = 1\n", "set-field a=null", "no null"),
    ],
)
def test_what_cannot_be_kept_is_refused(name, data, steps, cause):
    assert cause in refused(name, data, steps)


@pytest.mark.parametrize("bad", ["n,m\nx,1\n", "m,k\n1,2\n", 'n,m\n"1,2\n'])
@pytest.mark.parametrize(
    "line",
    ["edit *.csv 'as-int n | set-field n=9'", "run --keep-partial \"edit *.csv 'as-int n | set-field n=9'\""],
)
def test_one_bad_file_leaves_all_as_they_were(bad, line):
    files = {"a.csv": "n,m\n1,2\n", "b.csv": bad, "c.csv": "n,m\n3,4\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    result = shell(f"gratum {line}")
    assert result.status and "b.csv" in result.stderr
    assert {name: Path(name).read_text() for name in os.listdir()} == files


def test_each_file_is_edited_once_and_on_its_own():
    Path("a.csv").write_text("n,m\n1,2\n1,2\n")
    Path("b.jsonl").write_text('{"n":1}\n')
    Path("a.csv").chmod(0o640)
    Path("link.csv").symlink_to("a.csv")
    assert gratum("edit", "a.csv", "b.jsonl", "link.csv", "unique n | add-field n=n+1").status == 0
    assert (Path("a.csv").read_text(), Path("b.jsonl").read_text()) == ("n,m\n2,2\n", '{"n":2}\n')
    assert Path("link.csv").is_symlink() and Path("a.csv").stat().st_mode & 0o777 == 0o640


def test_a_file_that_another_program_wrote_meanwhile_is_left_to_it():
    Path("a.log").write_text("one\n")
    step = """add-step 'with open("a.log", "a") as log: log.write("two" + chr(10))' | set-field line=x"""
    result = gratum("edit", "a.log", step)
    assert "meanwhile" in result.stderr and Path("a.log").read_text() == "one\ntwo\n"


# Files of random forms. Each maker gives a text with a row for each mark, which is its field `mark`.

WORDS = ["Köln", "a b", "x,y", "p;q", 'say "hi"', "two\nlines", "", "007", "#1", "it's", "k: v", "true"]


def csv_text(pick, marks, end):
    separator, all_quoted = pick.choice(",;\t|"), pick.random() < 0.3

    def line(cells):
        return separator.join(
            '"' + cell.replace('"', '""') + '"'
            if all_quoted or pick.random() < 0.2 or any(sign in cell for sign in (separator, '"', "\n"))
            else cell
            for cell in cells
        )

    numbers = ["2,50", "1.000,25", "3"] if separator == ";" else ["2.50", "1e+3", "3"]
    lines = [line([pick.choice(WORDS), mark, pick.choice([*numbers, "NA", ""])]) for mark in marks]
    gaps = (text + end * (pick.random() < 0.1) for text in lines)
    return end.join([*pick.choice([[], ["Report", ""]]), line(["word", "mark", "n"]), *gaps])


def some_value(pick, depth=2):
    kind = pick.randrange(5 if depth else 3)
    if kind < 3:
        return pick.choice(
            [pick.choice(WORDS), pick.choice([0, 7, 2.5]), pick.choice([None, True])][kind:][:1]
        )
    values = [some_value(pick, depth - 1) for _ in range(pick.randrange(4))]
    return values if kind == 3 else dict(zip("abc", values))


def some_rows(pick, marks):
    return [{"word": some_value(pick), "mark": mark, "n": some_value(pick)} for mark in marks]


def json_style(pick):
    return {"ensure_ascii": pick.random() < 0.5, "separators": pick.choice([(",", ":"), (", ", " : ")])}


def json_text(pick, marks, end):
    indent = pick.choice([None, 2, 4, "\t"])
    return json.dumps(some_rows(pick, marks), indent=indent, **json_style(pick)).replace("\n", end)


def jsonl_text(pick, marks, end):
    return end.join(json.dumps(row, **json_style(pick)) for row in some_rows(pick, marks))


def yaml_text(pick, marks, end):
    yaml, data = YAML(typ="safe", pure=True), some_rows(pick, marks)
    yaml.default_flow_style, yaml.allow_unicode = pick.choice([False, None]), True
    yaml.indent(**pick.choice([{}, {"mapping": 4, "sequence": 4, "offset": 2}]))
    yaml.dump_all(pick.choice([[data], data]), Path("made"))
    lines = Path("made").read_text(encoding="utf-8").splitlines()
    return end.join(
        ["# top", *(line + "  # why" * ("mark" in line and line.endswith("z")) for line in lines)]
    )


def logfmt_text(pick, marks, end):
    return end.join(
        f"word={json.dumps(pick.choice(WORDS))}{' ' * pick.randint(1, 3)}mark={mark} n" for mark in marks
    )


MAKERS = {"csv": csv_text, "json": json_text, "jsonl": jsonl_text, "yaml": yaml_text, "logfmt": logfmt_text}
IDLE = ["filter True", "sort mark", "add-field mark=mark", "add-step pass", "set-field z=1 | remove-field z",
        "sort mark:desc | rename-fields n=m | rename-fields m=n | sort mark"]  # fmt: skip
BUSY = ["sort mark:desc", "filter 'NR % 2'", "remove-field word", "clip n,mark", "rename-fields word=w",
        "add-field word=n", "add-field n=word", "add-field 'z=[word, n]'", "tail 5 | set-field 'word=a, \"b'",
        "add-field 'z=[1, 2]' | explode z"]  # fmt: skip


def random_file(format, seed):
    """Its name and text, and how that becomes bytes."""
    pick = random.Random(seed)
    end = pick.choice(["\n", "\r\n"])
    text = MAKERS[format](pick, [f"m{at}z" for at in range(6)], end) + end * pick.randrange(2)
    bom, encoding = pick.choice([("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("", "cp1252")])
    return f"a.{format}", text, lambda text: (bom + text).encode(encoding)


@pytest.mark.parametrize("format", MAKERS)
@pytest.mark.parametrize("seed", range(12))
def test_what_no_step_changed_keeps_its_bytes(format, seed):
    name, text, encoded = random_file(format, seed)
    idle, mark = IDLE[seed % len(IDLE)], f"m{seed % 5}z"
    assert edited(name, encoded(text), idle) == encoded(text)
    made = edited(name, encoded(text), f"{idle} | replace-values mark {mark}=other")
    assert made == encoded(text.replace(mark, "other"))


@pytest.mark.parametrize("format", ["json", "jsonl", "yaml", "csv"])
@pytest.mark.parametrize("seed", range(20))
def test_the_file_then_holds_what_the_steps_give(format, seed):
    name, text, encoded = random_file(format, seed)
    steps = BUSY[seed % len(BUSY)]
    Path(name).write_bytes(encoded(text))
    if format == "csv":  # which has no types
        steps = steps.replace("word=n", "word=mark").replace("n=word", "n=mark").replace("[word, n]", "word")
    expected = rows("run", f"read {name} | {steps}")
    edited(name, encoded(text), steps)
    assert rows("read", name) == expected


@pytest.mark.parametrize(
    "steps", ["set-field t.b.c=1 z=x", "remove-field t", "set-field t.l:=[3,1]", "set-field u.0.n=5"]
)
def test_toml_then_holds_what_the_steps_give(steps):
    Path("a.toml").write_text(text := "# c\nk = 1\n[t]\nl = [1, 2, 3] # d\nb = {c = 2}\n[[u]]\nn = 1\n")
    expected = rows("run", f"read a.toml | {steps}")
    made = edited("a.toml", text, steps)
    assert [tomllib.loads(made)] == expected and made.startswith("# c\n")


def test_a_file_of_many_batches():
    text = "a;b\n" + "".join(f'"x{at}";{at},50\n' for at in range(5000))
    made = edited("a.csv", text, "rename-fields a=c | apply 'set-field d=0.5' --when 'b > 4999'")
    assert made == text.replace("\n", ";\n").replace("a;b;", "c;b;d")[:-1] + "0,5\n"


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.in_place.files.MAX_BYTES", 3)
    assert "read and save" in refused("a.txt", "long\n", "trim")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@pytest.mark.parametrize("steps", [*BUSY, "apply 'remove-field word' --when 'NR == 1'", "clip mark"])
def test_a_file_with_no_form_of_its_own_is_edited_as_any_other(format, steps, monkeypatch):
    table = [{"word": word, "mark": f"m{at}", "n": at / 4 or None} for at, word in enumerate(WORDS)]
    text = gratum("to", format, stdin=table).stdout
    made = edited(f"a.{format}", text, steps)
    monkeypatch.setattr("gratum_cli.formats.csv.plain_edits.form_of", lambda *given: None)
    monkeypatch.setattr("gratum_cli.formats.json.editor.written_anew", lambda *given: None)
    assert made == edited(f"a.{format}", text, steps)


def test_a_large_plain_file():
    text = "a,b\r\n" + "".join(f'"x,{at}",{at}.50\r\n' for at in range(150_000))
    made = edited("a.csv", text, "filter 'b > 1' | set-field c=z")
    assert made == text.replace('b\r\n"x,0",0.50', "b,c").replace(".50\r", ".50,z\r")


@pytest.mark.parametrize(("text", "steps"), [("a,b\n1,2\n", "set-field a=x,y"), ("a\nx\n", "set-field a=")])
def test_a_cell_that_needs_quotes_in_a_file_that_has_none(text, steps):
    assert "needs quotes" in refused("a.csv", text, steps, "--no-quotes")


@pytest.mark.parametrize("options", [["--quote", "'"], ["--escape", "\\"], ["--quote", "'", "--escape", "^"]])
def test_any_text_comes_back_under_other_quotes(options):
    pick = random.Random(1)
    words = ["x" + "".join(pick.choices("'\"\\^,\n a", k=pick.randrange(6))) for _ in range(300)]
    text = "a,b\n" + "".join(f"{at},{at}\n" for at in range(300))
    Path("b.jsonl").write_text(
        "".join(json.dumps({"a": at, "c": word}) + "\n" for at, word in enumerate(words))
    )
    edited("a.csv", text, "join b.jsonl -k a | clip c,b", *options)
    assert gratum("edit", "a.csv", "clip b,c | set-field b=0", *options).status == 0
    assert rows("csv", "a.csv", *options) == [{"b": 0, "c": word} for word in words]
