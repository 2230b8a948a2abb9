"""What Tab offers. test_reference.py presses it in the shells."""

import gzip
import json
import os
from pathlib import Path

import pytest
from support import gratum, jsonl

ROWS = [{"id": n, "city": "Köln\nOst", "unit price": 2} for n in range(3)]


def offered(line, shell="fish"):
    result = gratum("--complete", shell, env={"GRATUM_LINE": line})
    assert (result.status, result.stderr) == (0, "")
    return result.stdout.splitlines()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gratum to js", ["choices", "json", "jsonl"]),
        ("gratum to xm", ["choices"]),
        ("gratum read --format=xm", ["choices", "xml"]),
        ("gratum load -q a.db t --mode u", ["choices", "upsert"]),
        ("gratum save a.parquet --type x=u", ["choices", "x=uuid"]),
        ("gratum as-date d --to-zone Europe/Berl", ["choices", "Europe/Berlin"]),
        ("gratum --completions z", ["choices", "zsh"]),
        ("gratum to csv > ", ["files"]),
        ("gratum join ", ["files"]),
        ("gratum csv a.csv | gratum clip id,", ["fields", "id,city", "id,unit price"]),
        ("g csv a.csv 2>&1 |\n g cut c", ["fields", "city"]),
        ("cat *.csv | X=1 gratum plot id 'u", ["fields", "unit price"]),
        ("gratum csv < a.csv | gratum sort c", ["fields", "city"]),
        ("gratum csv a.csv | gratum group-by id 'n=max(c", ["fields", "n=max(city"]),
        ("gratum csv a.csv | gratum filter --eq city=", ["choices"]),
        ("gratum run 'csv a.csv | uniq c", ["fields", "csv a.csv | uniq city"]),
        (
            "gratum run 'csv a.csv | uniq --ke",
            ["choices", "csv a.csv | uniq --keep", "csv a.csv | uniq --keep-partial"],
        ),
        ("gratum csv a.csv; gratum clip ", ["fields"]),
        ("gratum csv b.log -d '|' --skip 1 | gratum clip ", ["fields", "x", "y"]),
        ("gratum csv none.csv | gratum clip ", ["fields"]),
    ],
)
def test_offers(line, expected):
    gratum("save", "a.csv", stdin=ROWS)
    Path("b.log").write_text("title\nx|y\n1|2\n")
    assert offered(line) == expected


@pytest.mark.parametrize("extension", ["csv", "tsv", "csv.gz", "json", "jsonl", "parquet", "xlsx", "yaml"])
def test_fields_of_each_format(extension):
    gratum("save", f"a.{extension}", stdin=ROWS)
    assert offered(f"gratum read a.{extension} | gratum clip ") == ["fields", *ROWS[0]]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", ("id,city\n" + '1,"Köln\nOst"\n' * 10**5).encode()),
        ("a.csv", ("id,city\n" + "1,Köln\n" * 10**5).encode("utf-16")),
        ("a.json", json.dumps({"data": [{"id": 1, "city": "x"}] * 10**5}).encode()),
        ("a.jsonl.gz", gzip.compress(jsonl([{"id": n, "city": "x"} for n in range(10**5)]).encode())),
    ],
    ids=["csv", "utf-16", "json", "gzip"],
)
def test_only_the_head_is_read(name, data):
    Path(name).write_bytes(data[:-999] + b'\xff"' * 9)
    assert offered(f"gratum read {name} | gratum clip ") == ["fields", "id", "city"]


def test_nothing_on_the_line_is_run_and_no_pipe_is_opened():
    Path("a.csv").write_text("id\n1\n2,3\n")
    Path("mine.py").write_text("open('imported', 'w')")
    os.mkfifo("fifo.csv")
    line = (
        "gratum csv a.csv fifo.csv '$(touch ran)' --rejects bad.jsonl --stats s --on-reject 'save r.csv' "
        "| gratum filter --import mine id | gratum clip "
    )
    assert offered(line) == ["fields", "id"]
    assert sorted(os.listdir()) == ["a.csv", "fifo.csv", "mine.py"]


def test_names_stay_text():
    Path("a.jsonl").write_text(jsonl([{"$(x) y": 1, "it's": 2, "\x1b[2J": 3}]))
    line = "gratum jsonl a.jsonl | gratum clip "
    assert offered(line, "bash")[1:] == [r"+\$\(x\)\ y", r"+it\'s"]
    assert offered(line, "powershell")[1:] == ["+`$`(x`)` y", "+it`'s"]
    assert offered(line + "a,", "powershell")[1:] == ["+it`'s"]
    assert offered(line + "'", "zsh")[1:] == ["+$(x) y"]
    assert offered(line + '"', "zsh")[1:] == ["+it's"]
