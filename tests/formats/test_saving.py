import os
import random
import stat
import sys
import unicodedata
from pathlib import Path

import pytest
from support import gratum, rows, saved, shell

FORMATS = ["csv", "tsv", "json", "jsonl", "xlsx", "parquet", "md"]
SOME = [{"id": 1, "name": "Zoë"}, {"id": 2, "name": "a,b"}]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def save(*words, stdin=SOME):
    return gratum("save", *words, stdin=stdin)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("format", FORMATS[:-1])
def test_written_rows_are_read_back(format, seed):
    chance = random.Random(seed)
    bits = [
        "a",
        "é",
        "東",
        "😀",
        " ",
        ",",
        ";",
        '"',
        "'",
        "\n",
        "\r",
        "\t",
        "\\n",
        "=",
        "<",
        "&",
        "_x0041_",
        "\x1b",
    ]
    table = [
        {
            "id": chance.randrange(-(10**14), 10**14),
            "the text": "".join(chance.choices(bits, k=chance.randrange(1, 6))),
            "amount": chance.choice([None, chance.uniform(-5, 5), chance.randrange(999) / 100]),
            "day": f"20{chance.randrange(10, 99)}-0{chance.randrange(1, 9)}-1{chance.randrange(9)}",
            "code": f"0{chance.randrange(999)}",
        }
        for _ in range(30)
    ]
    file = f"out.{format}{['', '.gz', '.bz2', '.xz', '.ZST', '', '', ''][seed]}"
    assert save(file, stdin=table).status == 0
    assert rows("read", file) == table


@pytest.mark.parametrize("format", FORMATS)
def test_no_rows_replace_a_file_only_when_allowed(format):
    file = Path(f"out.{format}")
    save(file)
    before = file.read_bytes()
    result = save(file, stdin=[])
    assert result.status == 1 and "--allow-empty" in result.stderr
    assert file.read_bytes() == before
    assert save(file, "--allow-empty", stdin=[]).status == 0
    assert file.read_bytes() != before and os.listdir() == [file.name]


@pytest.mark.parametrize("format", FORMATS[:-1])
def test_a_clean_run_empties_the_rejects_file(format):
    file = f"bad.{format}"
    gratum("filter", "id > 1", "--rejects", file, stdin=SOME)
    assert [row["name"] for row in rows("read", file)] == ["Zoë"]
    assert gratum("filter", "id > 0", "--rejects", file, stdin=SOME).status == 0
    assert rows("read", file) == []


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["out.doc"], "--format"),
        (["out.xls"], "--format"),
        (["out", "--format", "avro"], "parquet"),
        (["out.json", "--crlf"], "for csv, tsv and text"),
        (["out.csv", "--sheet", "a"], "for xlsx"),
        (["out.xlsx", "--sheet", "a/b"], "no sheet"),
        (["out.csv", "-d", '"'], "separator"),
        (["out.csv", "--encoding", "klingon"], "no encoding"),
        (["-", "--emit"], "needs a file"),
        (["a.zip::b.csv"], "cannot write"),
        (["out.csv", "--by", "nme"], '"name"'),
    ],
)
def test_usage_errors(words, hint):
    result = save(*words)
    assert result.status == 2 and hint in result.stderr
    assert os.listdir() == []


def test_the_format_may_be_named_and_is_json_lines_by_default():
    assert save("-").rows == SOME
    assert save("-", "--format", "tsv").stdout == "id\tname\n1\tZoë\n2\ta,b\n"
    save("plain")
    assert saved("plain") == SOME


def test_emit_tells_of_a_file_that_is_in_place():
    (row,) = save("new/folder/out.csv", "--emit").rows
    assert row == {"path": "new/folder/out.csv", "rows": 2, "bytes": os.path.getsize(row["path"])}
    assert rows("run", "save b.csv --emit | exchange 'csv {path}'", stdin=SOME) == SOME


def test_a_faulty_run_emits_nothing_and_leaves_no_folder():
    result = save("new/out.csv", "--emit", stdin='{"a":1}\nnot json\n')
    assert (result.status, result.stdout, os.listdir()) == (1, "", [])


@pytest.mark.parametrize("options", [[], ["--by", "i"]])
def test_the_target_is_tried_before_any_row_is_read(options):
    Path("file").touch()
    result = gratum("run", " ".join(["range | save file/out.csv", *options]))
    assert result.status == 1 and "cannot write file/out" in result.stderr


def test_a_folder_is_no_file():
    result = save("folder/")
    assert result.status == 1 and "is a folder" in result.stderr and os.listdir() == []


def test_by_writes_a_file_for_each_key():
    table = [{"k": 7, "i": 1}, {"k": "x", "i": 2}, {"k": "7", "i": 3}, {"k": None, "i": 4}, {"i": 5}]
    files = save("out/p.v1.jsonl.gz", "--by", "k", "--emit", stdin=table).rows
    assert {file["path"]: [row["i"] for row in rows("read", file["path"])] for file in files} == {
        "out/p.v1_7.jsonl.gz": [1, 3],
        "out/p.v1_x.jsonl.gz": [2],
        "out/p.v1_.jsonl.gz": [4, 5],
    }


def test_by_makes_names_that_every_file_system_tells_apart():
    values = [
        "a",
        "A",
        "a~2",
        "../up",
        "a/b",
        "a%2Fb",
        "c:\\*?",
        "é",
        "e\u0301",
        "x.",
        "\0",
        "東" * 200,
        "東" * 201,
    ]
    files = save("out/p", "--by", "k", "--emit", stdin=[{"k": value} for value in values]).rows
    assert [saved(file["path"]) for file in files] == [[{"k": value}] for value in values]
    names = {unicodedata.normalize("NFC", name).casefold() for name in os.listdir("out")}
    assert len(names) == len(values) and os.listdir() == ["out"]
    assert not any(set(name) & set('\\:*?"<>|') or name.endswith(".") for name in names)


def test_by_keeps_the_order_of_rows_that_went_to_disk(monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.saving.splitting._HELD_BYTES", 1000)
    assert gratum("run", "range 30000 | add-field 'k=i % 3' | save p.jsonl --by k").status == 0
    assert [row["i"] for row in saved("p_1.jsonl")] == list(range(1, 30001, 3))


def test_by_commits_all_files_or_none():
    result = save("out/p.csv", "--by", "k", "--encoding", "ascii", stdin=[{"k": "a"}, {"k": "b", "t": "é"}])
    assert result.status == 1 and "row 2" in result.stderr and os.listdir() == []


@posix
def test_by_needs_few_file_descriptors():
    result = shell("ulimit -n 40; gratum run 'range 300 | save out/p.csv --by i'")
    assert result.status == 0 and len(os.listdir("out")) == 300


@posix
@pytest.mark.parametrize("format", FORMATS)
def test_a_full_disk_leaves_the_old_file(format):
    Path(f"out.{format}").write_text("old")
    result = shell(f"ulimit -f 8; gratum run 'range 9000 | save out.{format}'")
    assert result.status == 1 and "cannot write" in result.stderr and "Exception" not in result.stderr
    assert Path(f"out.{format}").read_text() == "old"
    assert len(os.listdir()) == 1 and os.listdir(os.environ["TMPDIR"]) == []


@posix
def test_a_replaced_file_keeps_its_permissions_and_its_link():
    Path("real.jsonl").write_text("old")
    os.chmod("real.jsonl", 0o640)
    os.symlink("real.jsonl", "link.jsonl")
    save("link.jsonl")
    assert os.path.islink("link.jsonl") and saved("real.jsonl") == SOME
    assert stat.S_IMODE(os.stat("real.jsonl").st_mode) == 0o640


@posix
def test_a_fifo_is_written_directly():
    result = shell("mkfifo out.csv; cat out.csv & gratum run 'range 2 | save out.csv'; wait")
    assert result.stdout == "i\n1\n2\n" and stat.S_ISFIFO(os.stat("out.csv").st_mode)


def test_two_steps_cannot_write_one_file():
    result = gratum("run", "range 2 | branch 'save a.csv' | save a.csv")
    assert result.status == 1 and "another step is writing" in result.stderr and os.listdir() == []


def test_a_file_for_each_row_needs_few_descriptors():
    result = shell("ulimit -n 64; gratum range 100 | gratum exchange 'range 1 | save m/{i}.csv'")
    assert result.status == 0 and len(os.listdir("m")) == 100


def test_a_file_that_two_rows_write_is_an_error():
    result = shell("gratum range 2 | gratum exchange 'range {i} | save m.csv'")
    assert result.status == 1 and os.listdir() == []
