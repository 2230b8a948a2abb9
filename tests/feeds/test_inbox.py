"""--older-than, exchange --isolate and move."""

import errno
import os
import sys
from pathlib import Path

import pytest
from servers.sshd import ssh_server
from support import gratum, rows, saved, shell

from gratum_cli.locations.moving import remove

LOAD = "exchange --isolate 'csv {path} | as-int i | load d.db t'"


@pytest.fixture(autouse=True)
def inbox():
    Path("in").mkdir()
    for name, text in {"a.csv": "i\n1\n", "b.csv": "i\n2\nx\n", "c [1] ü%41.csv": "i\n3\n"}.items():
        Path("in", name).write_text(text)
        os.utime(Path("in", name), (0, 1e9))


@pytest.fixture(params=["local", "sftp"])
def here(request, tmp_path):
    """How a pipeline names this folder."""
    if request.param == "local":
        return "."
    request.getfixturevalue("home")
    return request.getfixturevalue("sshd").url(tmp_path)


def names(folder):
    return "".join(sorted(path.name[0] for path in Path(folder).glob("*.csv")))


def loaded():
    return [row["i"] for row in rows("sql", "d.db", "SELECT i FROM t ORDER BY i")]


def test_each_file_is_loaded_once_and_a_bad_one_is_set_aside(here, tmp_path):
    Path("in/new.csv").write_text("i\n4\n")
    job = (
        f"files {here}/in --older-than '5 minutes' | {LOAD} --on-reject 'move {tmp_path}/in/failed | go' "
        f"| move {here}/in/done | go"
    )
    for _ in range(2):
        rows("run", job)
        assert (names("in"), names("in/done"), names("in/failed"), loaded()) == ("n", "ac", "b", [1, 3])
    assert Path("in/done/c [1] ü%41.csv").exists()


def test_ssh_fetches_only_old_files(home, sshd, tmp_path):
    Path("in/new.csv").touch()
    assert len(rows("ssh", sshd.url(tmp_path / "in"), "--older-than", "1 hour", "--download", "got")) == 3
    assert names("got") == "abc"


@pytest.mark.parametrize("text", ["5", "soon", "1 month", "-1 day"])
def test_older_than_takes_a_duration(text):
    result = gratum("files", "in", f"--older-than={text}")
    assert result.status == 2 and "'5 minutes'" in result.stderr


@pytest.mark.parametrize("jobs", [1, 3])
def test_committed_files_are_moved_although_the_run_fails(jobs):
    result = gratum("run", f"files in | {LOAD} -j {jobs} | move done | save log.csv")
    assert (result.status, names("in"), names("done"), loaded()) == (1, "b", "ac", [1, 3])
    assert "as-int: " in result.stderr


@pytest.mark.parametrize(
    "text", ["j\n2\n", 'i\n2\n"x\n', "i\n2\n2,3\n"], ids=["columns", "open-quote", "ragged"]
)
def test_any_failure_costs_only_its_own_row_also_in_a_shell_pipe(text):
    Path("in/b.csv").write_text(text)
    result = shell(f"set -o pipefail; gratum files in | gratum {LOAD} --rejects r.jsonl | gratum move done")
    assert (result.status, len(result.rows), names("done"), loaded()) == (0, 2, "ac", [1, 3]), result.stderr
    assert [(row["name"], row["rejectionCategory"]) for row in saved("r.jsonl")] == [
        ("b.csv", "RUNTIME_ERROR")
    ]


def test_a_commit_that_the_database_refuses_rejects_the_row():
    Path("d.db").touch()
    rows("sql", "d.db", "CREATE TABLE t (i INTEGER CHECK (i > 1))")
    assert [row["name"][0] for row in rows("run", f"files in | {LOAD} --max-rejects 2")] == ["c"]
    assert loaded() == [3]


def test_an_isolated_pipeline_gives_all_of_its_rows_or_none():
    text = "files in | exchange --isolate 'csv {path} | as-int i | filter i!=3' --rejects r.jsonl"
    assert rows("run", text) == [{"i": 1}]
    assert [row["rejectionCategory"] for row in saved("r.jsonl")] == ["RUNTIME_ERROR", "IGNORE_ROW"]


def test_an_isolated_pipeline_may_keep_its_own_faults():
    rows("run", "files in | exchange --isolate 'csv {path} | as-int i --rejects bad/{name} | load d.db t'")
    assert loaded() == [1, 2, 3] and "x" in Path("bad/b.csv").read_text()


@pytest.mark.parametrize("options", [[], ["--keep-partial"]])
def test_nothing_moves_unless_the_rows_are_committed(options):
    text = "files in | move done | exchange 'csv {path}' | as-int i | save o.csv"
    assert (gratum("run", text, *options).status, names("in")) == (1, "abc")
    rows("run", text, "--max-rejects", 1)
    assert names("done") == "abc"


def test_the_file_of_a_row_that_is_a_fault_below_stays():
    rows("run", f"files in | move done | {LOAD} --max-rejects 1")
    assert (names("in"), names("done")) == ("b", "ac")


def test_a_file_of_many_rows_moves_once():
    assert len(rows("run", "files in | exchange 'csv {path}' --keep path | move done")) == 4
    assert names("done") == "abc"


def test_move_never_overwrites(here):
    for text in "123":
        Path("in/x.2024.csv.gz").write_text(text)
        result = gratum("run", f"files {here}/in --glob 'x*' | move {here}/done")
    assert "x.2024-3.csv.gz" in result.stderr
    kept = {path.name: path.read_text() for path in Path("done").iterdir()}
    assert kept == {"x.2024.csv.gz": "1", "x.2024-2.csv.gz": "2", "x.2024-3.csv.gz": "3"}


def test_a_file_that_was_uploaded_anew_meanwhile_stays(here):
    upload = """add-step 'open("in/a.csv", "a").write("5")'"""
    result = gratum("run", f"files {here}/in | {upload} | move {here}/done")
    assert (result.status, names("in")) == (0, "a") and "has changed" in result.stderr


def test_a_disk_without_links(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EXDEV, "another disk")

    monkeypatch.setattr(os, "link", refuse)
    rows("run", "files in | move done")
    assert (names("in"), names("done")) == ("", "abc")


@pytest.mark.parametrize("path", ["missing.csv", "in", "", "a.zip::b.csv"])
def test_a_row_that_names_no_file_is_a_fault(path):
    result = gratum("move", "done", stdin=[{"path": "in/a.csv"}, {"path": path}])
    assert (result.status, names("in")) == (1, "abc")


def test_a_file_stays_on_its_server(home, sshd, tmp_path):
    remote = sshd.url(tmp_path)
    for text in (
        f"files in | move {remote}/done",
        f"files {remote}/in | move {remote.replace('//', '//x', 1)}/done",
    ):
        result = gratum("run", text)
        assert (result.status, names("in")) == (1, "abc") and "server" in result.stderr


def test_a_plain_folder_for_remote_files_starts_in_the_home_folder(home, sshd, tmp_path, monkeypatch):
    with ssh_server(home / "server", f"-d {tmp_path}") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(home)
        text = f"ssh --port {server.port} {server.user}@127.0.0.1:in | move in/old/done"
        assert (len(rows("run", text)), rows("run", text)) == (3, [])
    assert names(tmp_path / "in/old/done") == "abc"


def test_a_sink_that_commits_early_does_not_take_the_moves_along():
    text = "files in | move done | exchange 'csv {path}' | save o.csv --emit"
    result = gratum("run", f"{text} | as-int path")
    assert (result.status, names("."), names("in")) == (1, "o", "abc")
    rows("run", text)
    assert names("done") == "abc"


def test_the_first_cause_of_a_failure_is_the_reason():
    Path("in/b.csv").write_text("j\n2\n")
    rows("run", "files in | " + LOAD.replace("as-int i", "check --columns i") + " --rejects r.jsonl")
    assert saved("r.jsonl")[0]["rejectionReason"].startswith("check: ")


@pytest.mark.parametrize("files", ["in", "in/*", "in/**/*.csv"])
def test_the_folder_of_move_is_listed_only_if_it_is_named(here, files):
    text = f"files {here}/{files} | move {here}/in/done"
    assert (len(rows("run", text)), rows("run", text)) == (3, [])
    assert len(rows("run", f"files {here}/in/done/* | move {here}/in")) == 3
    assert names("in") == "abc"


def test_remove(here):
    for _ in range(2):
        remove(f"{here}/in/a.csv")
    assert names("in") == "bc"


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a pipe tell")
@pytest.mark.parametrize(
    "above", [f"files in | gratum {LOAD}", f"files in | gratum {LOAD} -j 2", f'run "files in | {LOAD}"']
)
def test_committed_files_are_moved_although_the_shell_pipe_fails(above):
    result = shell(f"gratum {above} | gratum move done")
    assert (result.status, names("in"), names("done"), loaded()) == (1, "b", "ac", [1, 3])
    assert result.stderr.count("Keep such rows") == 1 and "nothing was committed" not in result.stderr


def test_files_that_are_not_committed_stay_when_the_shell_pipe_fails():
    result = shell(f"gratum files in | gratum {LOAD.replace('--isolate', '')} | gratum move done")
    assert (result.status, names("in")) == (1, "abc")


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a pipe tell")
def test_files_stay_if_their_rows_go_to_a_later_process():
    result = shell("""gratum run "files in | move done | exchange 'csv {path}'" | gratum save o.csv""")
    assert (result.status, names("in"), names(".")) == (1, "abc", "")
    assert "into the pipeline of run" in result.stderr
