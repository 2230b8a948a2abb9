"""The rules that every command shares, tried on each one. A new command must be entered here."""

import os
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from itertools import accumulate
from pathlib import Path

import pytest
from support import gratum, jsonl, saved, shell

from gratum_cli.cli import catalog
from gratum_cli.cli.declare import Command
from gratum_cli.commands import Role, command
from gratum_cli.engine import Scan

TEXT = "Köln 数据 😀"
ROWS = [{"id": n, "s": TEXT, "d": "2024-03-01", "b": "yes", "v": n * 1.5} for n in (1, 2, 3)]

# Arguments that suit ROWS. A field in <> is also tried misspelt.
STEPS = {
    "add-field": "'x=<id> * 2'",
    "add-step": """'row["x"] = <id>'""",
    "apply": "'clip s,<id>'",
    "as-boolean": "<b>",
    "as-date": "<d>",
    "as-double": "<v>",
    "as-int": "<id>",
    "as-text": "<id>",
    "branch": "go --when <id>",
    "check": "--rule '<id> > 0'",
    "clip": "s,<id>",
    "concat": "empty.jsonl",
    "count": "",
    "default-values": "x=1",
    "defaults-by": "x=<id>",
    "describe": "",
    "diff": "empty.jsonl -k s,<id>",
    "exchange": "'range {<id>}' --keep s",
    "explode": "<s> -d ,",
    "fill-down-by": "--fields <id>",
    "filter": "'<id> > 0'",
    "flatten": "",
    "flatten-window": "<id> rows",
    "format": "'{s} {<id>}'",
    "go": "",
    "group-by": "s,<id> 'n=count()'",
    "headers": "",
    "inject": "'[s, <id>]'",
    "intersect": "rows.jsonl -k <id>=id",
    "join": "rows.jsonl -k <id>=id",
    "limit": "9 --by <id>",
    "load": "out.db t --mode upsert -k <id>",
    "pivot": "s 'sum(v)' --by <id>",
    "plot": "s <id>",
    "print-row": "<id>",
    "query": "'SELECT * FROM stdin'",
    "reduce": "'t=sum(<id>)' 'f=first(s)'",
    "remove-field": "<id>",
    "rename-fields": "<id>=x",
    "replace-all": "<d> 2024 x",
    "replace-values": "<id> 1=one",
    "run": "'clip s,<id>'",
    "sample": "2 --seed 1",
    "save": "out.csv --columns s,<id>",
    "set-field": "x=1",
    "sort": "<id>:desc",
    "table": "",
    "tail": "2",
    "to": "jsonl --columns s,<id>",
    "trim": "<s>",
    "unflatten": "",
    "unique": "<id>",
    "unpivot": "<id>",
    "window": "'c=cumsum(v)' 'n=lead(v)' --by <id>",
}
SOURCES = {
    "archive": "rows.zip",
    "columns": "rows.csv",
    "csv": "rows.csv",
    "files": "rows.csv",
    "from": shlex.quote(jsonl(ROWS[:1])),
    "json": "rows.json",
    "jsonl": "rows.jsonl",
    "lines": "rows.csv",
    "parquet": "rows.parquet",
    "range": "3",
    "read": "rows.csv",
    "sql": "rows.db 'SELECT * FROM t'",
    "xls": "rows.xlsx",
    "xlsx": "rows.xlsx",
    "xml": "rows.xml",
}
# These need keys or a server, which their own tests have.
ELSEWHERE = {"decrypt-pgp", "encrypt-pgp", "etl", "http", "mongo", "post", "ssh"}
# These leave something behind, and most are steps of run --state. What they leave has "out" in its name.
LASTING = {
    "edit": "edit rows.jsonl 'add-field out=<id>'",
    "move": "jsonl rows.jsonl | set-field path=empty.jsonl | move out --field <path>",
    "remember": "jsonl rows.jsonl | remember 'last=max(<id>)'",
    "unseen": "jsonl rows.jsonl | unseen s,<id>",
}
NO_ROWS_OUT = {"format", "go", "load", "plot", "save", "table"}
ONE_ROW_OF_NOTHING = {"count", "reduce"}
FIELDLESS_OUTPUT = {"headers", "archive", "count", "files", "range"}

steps = pytest.mark.parametrize("name", STEPS)


def text(name, field=r"\1"):
    return (
        f"{name} {re.sub(r'<([a-z]+)>', field, STEPS[name])}" if name in STEPS else f"{name} {SOURCES[name]}"
    )


def words(name, **how):
    return shlex.split(text(name, **how))


@pytest.fixture(autouse=True)
def inputs(request):
    Path("rows.jsonl").write_text(jsonl(ROWS), encoding="utf-8")
    Path("empty.jsonl").touch()
    if getattr(request.node, "callspec", None) and request.node.callspec.params["name"] in SOURCES:
        for extension in ("csv", "json", "parquet", "xlsx"):
            gratum("save", f"rows.{extension}", stdin=ROWS)
        Path("rows.xml").write_text(f"<s>{TEXT}</s>", encoding="utf-8")
        gratum("load", "rows.db", "t", stdin=ROWS)
        shutil.make_archive("rows", "zip", base_dir="rows.csv")


def committed():
    return [name for name in os.listdir() if "out" in name]


def test_every_command_is_entered():
    assert sorted([*STEPS, *SOURCES, *LASTING, *ELSEWHERE]) == sorted(catalog.modules())


ROLES = {
    **dict.fromkeys(("EXPR", "CODE", "SQL", "REGEX"), frozenset({Role.CODE})),
    "PIPELINE": {Role.PIPELINE},
    "FIELDS": {Role.FIELDS, Role.NAMES},
    "FILE": {Role.INPUT, Role.NAMED_INPUT, Role.OUTPUT},
}


def test_each_parameter_has_the_role_that_its_metavar_shows():
    labelled = [
        (name, parameter.name, word, declared.roles[parameter.name])
        for name in catalog.modules()
        for declared in [Command(name)]
        for parameter in declared.typer.params
        for word in ROLES.keys() & re.findall("[A-Z]+", parameter.metavar or "")
    ]
    assert {word for _, _, word, _ in labelled} == set(ROLES)
    assert [found for found in labelled if found[3] not in ROLES[found[2]]] == []


def test_a_running_total_is_not_spread_over_workers(monkeypatch):
    @command(example="")
    def running_total():
        """Add up the ids."""
        totals = [0]

        def each(batch, ctx):
            totals[:] = accumulate(batch.column("id").values, initial=totals[-1])
            return batch.set({"total": totals[1:]})

        return Scan(each, needs=["id"])

    real = catalog.declaration
    monkeypatch.setattr(catalog, "declaration", lambda name: running_total if name == "total" else real(name))
    assert [row["total"] for row in gratum("apply", "total", stdin=ROWS).rows] == [1, 3, 6]
    refused = gratum("apply", "-j", 2, "total", stdin=ROWS)
    assert (refused.status, refused.stdout) == (2, "")
    assert "total carries state from row to row" in refused.stderr


def test_flatten_window_keeps_a_minus_zero():
    line = '{"id":1,"v":-0}\n'
    assert gratum("flatten-window", "id", "rows", stdin=line).stdout == line


@steps
def test_empty_input(name):
    result = gratum(*words(name))
    assert result.status == 0, result.stderr
    assert len(result.rows) == (name in ONE_ROW_OF_NOTHING)


@steps
@pytest.mark.parametrize("line", ['{"id": 4, "s', "[4]"], ids=["broken", "no-object"])
def test_a_bad_line_is_a_fault_that_costs_no_other_row(name, line):
    stdin = jsonl(ROWS[:2]) + line + "\n" + jsonl(ROWS[2:])
    failed = gratum(*words(name), stdin=stdin)
    assert (failed.status, committed()) == (1, [])
    assert "INVALID_FORMAT: 1" in failed.stderr
    allowed = gratum(*words(name), "--rejects", "bad.jsonl", "--max-rejects", 1, stdin=stdin)
    assert allowed.status == 0, allowed.stderr
    assert [row["raw"] for row in saved("bad.jsonl") if "raw" in row] == [line]
    assert failed.stdout == allowed.stdout == gratum(*words(name), stdin=ROWS).stdout


@pytest.mark.parametrize("name", [*STEPS, *SOURCES])
def test_stdout_has_only_rows_and_text_is_unharmed(name):
    result = gratum(*words(name), "--stats", "stats.jsonl", stdin=ROWS)
    assert result.status == 0, result.stderr
    assert "==> " in result.stderr and "==>" not in result.stdout
    if name not in NO_ROWS_OUT:
        assert all(isinstance(row, dict) for row in result.rows)
        assert saved("stats.jsonl")[-1]["loaded"] == len(result.rows) > 0
    if name == "load":
        with closing(sqlite3.connect("out.db")) as database:
            assert database.execute("SELECT s FROM t").fetchone() == (TEXT,)
    elif name not in {"go", *FIELDLESS_OUTPUT}:
        assert "数据" in (Path("out.csv").read_text(encoding="utf-8") if name == "save" else result.stdout)


@pytest.mark.parametrize("name", [name for name, arguments in STEPS.items() if "<" in arguments])
def test_an_unknown_field(name):
    result = gratum(*words(name, field=r"\1_zz"), stdin=ROWS)
    assert (result.status, committed()) == (2, []), result.stderr
    assert "_zz" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("name", [*STEPS, *SOURCES])
def test_the_same_rows_alone_and_in_run(name):
    alone = gratum(*words(name), stdin=ROWS)
    head = "jsonl rows.jsonl | " if name in STEPS else ""
    assert gratum("run", head + text(name)).stdout == alone.stdout
    if name in STEPS:
        gratum("save", "rows.csv", stdin=ROWS)
        assert gratum("run", f"csv rows.csv | {text(name)}").stdout == alone.stdout


@pytest.mark.parametrize("name", [*STEPS, *SOURCES])
def test_a_closed_pipe_is_quiet_and_fine(name):
    result = shell(f"exec 3> >(:); wait $!; gratum {text(name)} -q < rows.jsonl >&3")
    assert result.status == 0, result.stderr
    assert result.stderr == "" or name == "print-row"


@steps
def test_a_failure_upstream(name):
    result = shell(f"gratum jsonl -q rows.jsonl missing.jsonl | gratum {text(name)}")
    assert (result.status, committed(), os.listdir(os.environ["TMPDIR"])) == (1, [], [])
    assert "above it failed" in result.stderr.splitlines()[-1]
    if name in {
        *ONE_ROW_OF_NOTHING,
        "sort",
        "group-by",
        "pivot",
        "describe",
        "tail",
        "sample",
        "query",
        "table",
    }:
        assert result.stdout == ""


lasting = pytest.mark.parametrize("name", LASTING)


def lasting_words(name, field=r"\1"):
    line = re.sub(r"<([a-z]+)>", field, LASTING[name])
    state = [] if name == "move" else ["--state", "out.json"]
    return shlex.split(line) if name == "edit" else ["run", *state, line]


def has_left_something():
    return bool(committed()) or '"out"' in Path("rows.jsonl").read_text(encoding="utf-8")


@lasting
def test_a_lasting_step_with_empty_input(name):
    Path("rows.jsonl").write_text("")
    result = gratum(*lasting_words(name))
    assert (result.status, result.stdout) == (0, ""), result.stderr


@lasting
def test_a_lasting_step_gives_only_rows_and_text_is_unharmed(name):
    result = gratum(*lasting_words(name))
    assert result.status == 0 and has_left_something(), result.stderr
    assert "==> " in result.stderr and "==>" not in result.stdout
    assert [row["s"] for row in (saved("rows.jsonl") if name == "edit" else result.rows)] == [TEXT] * 3


@lasting
@pytest.mark.parametrize("line", ['{"id": 4, "s', "[4]"], ids=["broken", "no-object"])
def test_a_bad_line_leaves_nothing_behind_unless_it_is_allowed(name, line):
    Path("rows.jsonl").write_text(jsonl(ROWS[:2]) + line + "\n" + jsonl(ROWS[2:]), encoding="utf-8")
    failed = gratum(*lasting_words(name))
    assert (failed.status, has_left_something()) == (1, False)
    assert "INVALID_FORMAT: 1" in failed.stderr
    allowed = gratum(*lasting_words(name), "--rejects", "bad.jsonl", "--max-rejects", 1)
    assert (allowed.status, has_left_something()) == (0, True), allowed.stderr
    assert [row["raw"] for row in saved("bad.jsonl") if "raw" in row] == [line]


@lasting
def test_a_lasting_step_with_an_unknown_field(name):
    result = gratum(*lasting_words(name, field=r"\1_zz"))
    assert (result.status, has_left_something()) == (2, False), result.stderr
    assert "_zz" in result.stderr.splitlines()[-1]


@lasting
def test_a_lasting_step_is_quiet_at_a_closed_pipe(name):
    result = shell(f"exec 3> >(:); wait $!; gratum {shlex.join(lasting_words(name))} -q >&3")
    assert (result.status, result.stderr) == (0, "")


@pytest.mark.parametrize("name", [name for name in LASTING if name != "edit"])
def test_a_failure_upstream_leaves_nothing_behind(name):
    *head, line = lasting_words(name)
    result = gratum(*head, line.replace("rows.jsonl", "rows.jsonl missing.jsonl"))
    assert (result.status, has_left_something()) == (1, False)
