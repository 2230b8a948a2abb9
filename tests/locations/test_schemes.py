"""A scheme is a module and a line in the table."""

import io
import os
from fnmatch import filter as matching

import pytest
from support import gratum, rows

from gratum_cli.locations import Output
from gratum_cli.locations.listing import Entry
from gratum_cli.locations.schemes import SCHEMES, Scheme

FILES = {}  # this module is the scheme memo://


def open_input(location, ctx):
    return io.BufferedReader(io.BytesIO(FILES[location]))


def matches(pattern):
    return sorted(matching(FILES, pattern))


def entries(location, listing):
    names = {path: path.removeprefix(location) for path in FILES}
    return [Entry(path, name, len(FILES[path]), None) for path, name in names.items() if listing.wants(name)]


class Memo(Output):
    def __init__(self, location):
        self.location, self.stream, self.replaces_data = location, io.BytesIO(), location in FILES

    def finish(self):
        return self.stream.tell()

    def commit(self):
        FILES[self.location] = self.stream.getvalue()

    def discard(self):
        pass


open_output = Memo


@pytest.fixture(autouse=True)
def memo(monkeypatch):
    FILES.clear()
    monkeypatch.setitem(SCHEMES, "memo", Scheme(__name__, globs=True, lists=True, writes=True))


def test_a_new_scheme_saves_globs_lists_and_reads():
    data = [{"k": "a"}, {"k": "b"}]
    rows("save", "memo://top/x.csv.gz", "--by", "k", stdin=data)
    assert rows("read", "memo://top/*.gz") == data
    assert [row["path"] for row in rows("files", "memo://top/", "--glob", "*_b.*")] == [
        "memo://top/x_b.csv.gz"
    ]


def test_a_failed_pipeline_commits_only_its_report():
    job = "check --min-rows 2 --junit memo://top/r.xml | save memo://top/x.csv"
    assert "fewer than 2" in gratum("run", job, stdin=[{"k": "a"}]).stderr
    assert list(FILES) == ["memo://top/r.xml"]


def test_what_needs_a_local_file_refuses_another_scheme(monkeypatch):
    monkeypatch.setenv("SECRET", "swordfish")
    FILES["memo://top/a.txt"] = b"a"
    words = "encrypt-pgp", "--password-env", "SECRET", "--output-dir", "memo://top"
    assert "no regular file on this machine" in gratum(*words, stdin=[{"path": "memo://top/a.txt"}]).stderr
    assert os.listdir() == []
