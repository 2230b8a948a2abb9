import gzip
import io
import os
import random
import sys
import tarfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import py7zr
import pytest
from support import gratum, jsonl, rows

from gratum_cli.formats import FORMATS, format_of
from gratum_cli.locations.names import glob_matches, split_member
from gratum_cli.locations.reading import expand

MEMBERS = {
    "b.jsonl": b'{"n":1}\n',
    "dir/empty.jsonl": b"",
    "dir/größe [1].jsonl": b'{"n":2}\n',
    "dir/deep/c.jsonl.gz": gzip.compress(b'{"n":3}\n'),
    "dir/.hidden.jsonl": b'{"n":4}\n',
}
KINDS = ["a.zip", "a.tar", "a.tar.gz", "a.tar.xz", "a.7z"]


def write_files(files, folder="."):
    for name, data in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(data)


def pack(name, members=MEMBERS):
    write_files(members, "source")
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in Path("source").rglob("*"):
                archive.write(path, path.relative_to("source"))
    elif name.endswith(".7z"):
        with py7zr.SevenZipFile(name, "w") as archive:
            for path in Path("source").rglob("*"):
                archive.write(path, path.relative_to("source").as_posix())
    else:
        with tarfile.open(name, "w:" + name.removeprefix("a.tar").lstrip(".")) as archive:
            archive.add("source", ".")


def numbers(*words):
    return [row["n"] for row in rows(*words)]


@pytest.mark.parametrize("name", KINDS)
def test_members_are_listed_and_read(name):
    pack(name)
    listing = rows("archive", name)
    assert [(row["path"], row["size"]) for row in listing] == [
        (f"{name}::{member}", len(data)) for member, data in sorted(MEMBERS.items())
    ]
    assert list(listing[0]) == ["path", "name", "size", "modified"] and "T" in listing[0]["modified"]
    assert numbers("read", *(row["path"] for row in listing)) == [1, 4, 3, 2]
    assert numbers("read", f"{name}::dir/*") == [2]
    assert numbers("read", f"{name[:-1]}?::**/*.json*") == [1, 3, 2]
    assert [row["name"] for row in rows("archive", name, "--no-recursive")] == ["b.jsonl"]
    assert os.listdir(os.environ["TMPDIR"]) == []


@pytest.mark.parametrize("name", KINDS)
def test_a_cut_off_archive_breaks_the_step(name):
    rng = random.Random(3)
    pack(name, {f"{n}.jsonl": jsonl([{"n": rng.random()}] * 20).encode() for n in range(4)})
    data = Path(name).read_bytes()
    end = len(data.rstrip(b"\0"))
    for size in [end // 512 * 512 or 9, *rng.sample(range(1, end), 12)]:
        Path(name).write_bytes(data[:size])
        result = gratum("read", f"{name}::*")
        assert result.status == 1 and "--debug" not in result.stderr, size


def test_a_damaged_member_breaks_the_step():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.jsonl", '{"n":1234}\n')
    Path("a.zip").write_bytes(Path("a.zip").read_bytes().replace(b"1234", b"1235"))
    result = gratum("read", "a.zip::a.jsonl")
    assert result.status == 1 and "a.zip::a.jsonl is cut off or corrupt" in result.stderr


def test_an_encrypted_member_is_not_skipped():
    with py7zr.SevenZipFile("a.7z", "w", password="secret") as archive:
        archive.writestr("{}\n", "a.jsonl")
    result = gratum("read", "a.7z::*")
    assert result.status == 1 and "is encrypted" in result.stderr


def test_odd_members_are_only_names():
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as archive:
        archive.writestr("x.jsonl", '{"n":3}')
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("../up.jsonl", '{"n":1}')
        archive.writestr("win\\b.jsonl", '{"n":2}')
        archive.writestr("in.zip", inner.getvalue())
    assert numbers("read", "a.zip::../up.jsonl", "a.zip::win/*", "a.zip::in.zip::*") == [1, 2, 3]
    assert os.listdir() == ["a.zip"]


def test_links_and_macos_attributes_are_no_members():
    with zipfile.ZipFile("a.zip", "w") as archive:
        link = zipfile.ZipInfo("link.csv")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "a.csv")
    pack("a.tar", {"._a.csv": b"\0\5\x16\7\0\2", "._own": b"text", "a.csv": b"n"})
    assert [row["name"] for row in rows("archive", "a.zip", "a.tar")] == ["._own", "a.csv"]


def test_members_with_colons_in_their_names():
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as archive:
        archive.writestr("x::y.jsonl", '{"n":9}')
    with zipfile.ZipFile("a.zip", "w") as archive:
        for n, name in enumerate([":x", "A", "A::B", "C::D::e.jsonl", "C::f/g.jsonl", "h:::i"]):
            archive.writestr(name, jsonl([{"n": n}]))
        archive.writestr("in::side.zip", inner.getvalue())
    assert sorted(numbers("run", "archive a.zip | filter 'size < 9' | exchange 'read {path}'")) == [*range(6)]
    assert numbers("read", "a.zip::C::D::*", "a.zip::C::f/*", "a.zip::in::side.zip::*") == [3, 4, 9]
    assert "a.zip has no member C::x" in gratum("read", "a.zip::C::x").stderr


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("a.zip::empty.jsonl", "Did you mean dir/empty.jsonl?"),
        ("a.zip::*.csv", "no file matches a.zip::*.csv"),
        ("a.zip", "a.zip::*.csv"),
        ("*.nothing", "no file matches"),
        ("source", "is a folder"),
        ("source/b.jsonl::x", "is not a zip, tar or 7z"),
    ],
)
def test_a_wrong_location_names_the_fix(location, message):
    pack("a.zip")
    result = gratum("read", location)
    assert result.status and message in result.stderr


def test_a_filled_value_is_no_glob_and_no_dash():
    write_files({"-": b'{"n":1}', "[a].jsonl": b'{"n":2}', "a.jsonl": b'{"n":3}', "d[1]/x.jsonl": b'{"n":4}'})
    pack("a.zip")
    assert numbers("run", "read {f}", "--var", "f=-") == [1]
    assert numbers("run", "read {f}", "--var", "f=[a].jsonl") == [2]
    assert numbers("run", "read {f}/*", "--var", "f=d[1]") == [4]
    assert numbers("run", "read {f}::b*", "--var", "f=a.zip") == [1]
    assert numbers("read", "?") == [1]
    assert numbers("run", "files {f} | exchange 'read {path}'", "--var", "f=d[1]") == [4]
    for text, value in [
        ("read {f}", "*.jsonl"),
        ("read a.zip::{f}", "*"),
        ("read *.zip::{f}", "*"),
        ("files {f}", "*"),
    ]:
        assert gratum("run", text, "--var", f"f={value}").status == 1


def test_a_url_is_neither_glob_nor_archive():
    for url in ["http://[::1]:8/a.csv?x=[1]", "https://example.com/a?at=x::y", "sftp://me@[::1]/a.csv"]:
        assert split_member(url) is None
        assert expand([url], None) == [url]
    assert split_member("http://[::1]/a.zip?v=1::b.csv") == ("http://[::1]/a.zip?v=1", "b.csv")


@pytest.mark.parametrize(
    ("location", "format"),
    [
        ("A.CSV.GZ", "csv"),
        ("v1.2/data", "jsonl"),
        ("a.zip::b.ods", "xlsx"),
        ("http://[::1]/a.json?as=x.csv", "json"),
        ("https://example.com", "jsonl"),
        ("a.txt", None),
    ],
)
def test_the_name_tells_the_format(location, format):
    assert format_of(location) == FORMATS.get(format)


def test_read_takes_a_format():
    write_files({"a.dat": b'[{"n":1}]'})
    result = gratum("read", "a.dat")
    assert result.status == 2 and "--format" in result.stderr
    assert rows("read", "a.dat", "--format", "JSON", "--source-field", "f") == [{"n": 1, "f": "a.dat"}]
    assert gratum("read", "a.dat", "--format", "md").status == 2


def test_member_globs_match_as_those_of_files_do():
    write_files(MEMBERS)
    for pattern in ["*", "**", "*/*", "**/*.gz", "dir/**", "dir/.*", "**/[bc].*", "d?r/**/*l", "**/deep/*"]:
        members = sorted(name for name in MEMBERS if glob_matches(name, pattern))
        assert members == [Path(path).as_posix() for path in expand([pattern], None)]


@pytest.mark.parametrize(
    ("words", "paths"),
    [
        (["in"], ["in/a.csv", "in/a.csv.bak", "in/sub/b.csv"]),
        (["in", "in/a.csv", "--glob", "*.csv"], ["in/a.csv", "in/sub/b.csv"]),
        (["in", "--glob", "sub/*"], ["in/sub/b.csv"]),
        (["in", "--regex", r"a\.csv"], ["in/a.csv"]),
        (["in", "--regex", "bak$"], ["in/a.csv.bak"]),
        (["in", "--no-recursive"], ["in/a.csv", "in/a.csv.bak"]),
        (["in/s*"], ["in/sub/b.csv"]),
        (["in", "--glob", "none"], []),
    ],
)
def test_files_are_chosen_and_sorted(words, paths):
    write_files(dict.fromkeys(["in/sub/b.csv", "in/a.csv.bak", "in/a.csv"], b""))
    assert [Path(row["path"]).as_posix() for row in rows("files", *words)] == paths


def test_a_file_is_described_in_utc():
    write_files({"a": b"abc"})
    os.utime("a", (0, 86400.5))
    assert rows("files", ".") == [
        {"path": "a", "name": "a", "size": 3, "modified": "1970-01-02T00:00:00+00:00"}
    ]
    assert gratum("files", "nowhere").status == 1
    assert gratum("files", ".", "--regex", "(").status == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names of any bytes")
def test_links_and_undecodable_names():
    write_files({"a": b"", os.fsdecode(b"caf\xe9"): b""})
    for name, target in {"loop": ".", "link": "a", "dangling": "gone"}.items():
        os.symlink(target, name)
    result = gratum("files", ".")
    assert [row["name"] for row in result.rows] == ["a", "link"]
    assert result.status == 1 and r"caf\xe9" in result.stderr


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_other_ways_to_pack_a_zip(method):
    with zipfile.ZipFile("a.zip", "w", method) as archive:
        archive.writestr("a", jsonl({"n": n} for n in range(5000)))
        archive.writestr("b", "")
    assert numbers("read", "a.zip::*") == list(range(5000))


@pytest.mark.parametrize("name", ["a.tar.gz", "a.7z"])
def test_an_archive_may_not_fill_the_disk(name, monkeypatch):
    Path("a.jsonl").write_text("{}\n" * 100_000)
    with tarfile.open("a.tar.gz", "w:gz") as tar, py7zr.SevenZipFile("a.7z", "w") as seven:
        tar.add("a.jsonl")
        seven.write("a.jsonl")
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=500_000))
    result = gratum("read", f"{name}::a.jsonl")
    assert result.status == 1 and "half the free space" in result.stderr


@pytest.mark.parametrize(
    ("command", "text", "lines"),
    [
        ("csv", 'a\n"x\ny"\n\n2\n', [2, 5]),
        ("jsonl", '{}\n\n{"a":1}\n', [1, 3]),
        ("json", "[1,\n\n2]", [1, 2]),
    ],
)
def test_line_field(command, text, lines):
    assert [row["at"] for row in rows(command, "--line-field", "at", stdin=text)] == lines


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert gratum("run", "range 1 | save ~/a.csv").status == 0
    assert (tmp_path / "home/a.csv").exists() and not Path("~").exists()
    assert rows("read", "~/a.csv", "~/*.csv") == [{"i": 1}] * 2


def test_the_attributes_that_macos_adds_to_a_zip_are_no_members():
    with zipfile.ZipFile("a.zip", "w") as package:
        package.writestr("a.csv", "a\n1\n")
        package.writestr("__MACOSX/._a.csv", b"\0\5\x16\7")
    assert [row["name"] for row in rows("archive", "a.zip", "--glob", "*.csv")] == ["a.csv"]
