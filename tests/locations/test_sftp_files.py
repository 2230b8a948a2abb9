import gzip
import os
import pwd
import random
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from servers.sshd import ssh_server
from support import gratum, jsonl, rows, saved, shell

from gratum_cli.errors import Failure
from gratum_cli.locations.sftp import protocol
from gratum_cli.locations.sftp.address import Address
from gratum_cli.locations.sftp.download import file_chunks

ODD_NAMES = [
    "a b",
    "100%25",
    "x*",
    "[1]?",
    "q#r;s",
    "a.zip::b",
    "Zoë 東京",
    "line\nend",
    "back\\slash",
    "{a}",
]


@pytest.fixture
def remote(tmp_path):
    folder = tmp_path / "remote"
    (folder / "sub").mkdir(parents=True)
    for name in ("a.csv", "b.txt", "sub/c.csv", ".hidden.csv"):
        (folder / name).write_text(f"file\n{name}\n")
    return folder


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))


@contextmanager
def cutting(sshd, after, direction):
    """A port that leads to the server, and drops each connection after so many bytes one way."""

    def copy(source, target, limit):
        with suppress(OSError):
            while limit > 0 and (data := source.recv(2**16)):
                target.sendall(data)
                limit -= len(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def relay(near):
        with near, socket.create_connection(("127.0.0.1", sshd.port)) as far:
            up = threading.Thread(target=copy, args=(near, far, after if direction == "up" else 2**40))
            up.start()
            copy(far, near, after if direction == "down" else 2**40)
            up.join()

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        config = f"Host cut\n HostName 127.0.0.1\n Port {listener.getsockname()[1]}\n"
        Path("config").write_text(f"{config} HostKeyAlias [127.0.0.1]:{sshd.port}\n")
        yield {"GRATUM_SSH_CONFIG": "config"}
        listener.shutdown(socket.SHUT_RDWR)


def test_the_rows_are_those_of_files(sshd, remote):
    (remote / "link.csv").symlink_to("a.csv")
    (remote / "loop").symlink_to(".")
    (remote / "broken").symlink_to("nowhere")
    os.mkfifo(remote / "fifo")
    for options in ([], ["--glob", "*.csv"], ["--regex", "[ac].*"], ["--no-recursive"]):
        expected = [row | {"path": f"sftp://test{row['path']}"} for row in rows("files", remote, *options)]
        assert rows("ssh", f"test:{remote}", *options) == expected != []


@pytest.mark.parametrize("pattern", ["*.csv", "**/*.csv", "*/?.csv", "[ab].*", ".*", "**", "sub/c.csv"])
def test_globs_match_as_local_ones_do(sshd, remote, pattern):
    assert rows("csv", f"sftp://test{remote}/{pattern}") == rows("csv", f"{remote}/{pattern}") != []


def test_a_file_a_glob_and_a_path_from_home(sshd, remote):
    relative = os.path.relpath(remote, os.path.realpath(pwd.getpwuid(os.getuid()).pw_dir))
    for place in (
        f"test:{remote}/a.csv",
        f"test:{remote}/a.*",
        sshd.url(remote / "a*"),
        f"test:{relative}/a.csv",
    ):
        assert [row["name"] for row in rows("ssh", place)] == ["a.csv"]
    assert rows("csv", f"sftp://test/~/{relative}/a.csv") == [{"file": "a.csv"}]


@pytest.mark.parametrize(
    "words", [["ssh", "test:{}/no"], ["csv", "sftp://test{}/no"], ["csv", "sftp://test{}/no*"]]
)
def test_what_is_not_there(sshd, remote, words):
    result = gratum(words[0], words[1].format(remote))
    assert result.status == 1 and f"{remote}/no" in result.stderr


def test_a_folder_is_not_an_empty_file(sshd, remote):
    result = gratum("csv", sshd.url(remote))
    assert result.status == 1 and "folder" in result.stderr


def test_paths_open_again_with_the_same_options(bare_sshd, tmp_path):
    (folder := tmp_path / "odd [x]").mkdir()
    for name in ODD_NAMES:
        (folder / f"{name}.jsonl.gz").write_bytes(gzip.compress(jsonl([{"name": name}]).encode()))
    (folder / os.fsdecode(b"latin-\xe9.jsonl")).write_text('{"name": "latin"}')
    login = f"--port {bare_sshd.port} -i '{bare_sshd.identity}' --known-hosts '{bare_sshd.known_hosts}'"
    result = shell(f"gratum ssh '127.0.0.1:{folder}' {login} | (cd /; gratum exchange -j 12 'read {{path}}')")
    assert sorted(row["name"] for row in result.rows) == sorted([*ODD_NAMES, "latin"]), result.stderr


def test_a_filled_in_value_is_no_glob(sshd, remote):
    (remote / "*1.csv").write_text("file\nstar\n")
    (remote / "x1.csv").write_text("file\nx\n")
    for text in ("{name}1.csv", "{name}?.csv"):
        assert rows("exchange", f"csv {sshd.url(remote)}/{text}", stdin=[{"name": "*"}]) == [{"file": "star"}]


def test_one_connection_serves_many_files(sshd, remote):
    before = sshd.log.read_text().count("Accepted")
    assert len(rows("run", f"ssh test:{remote} | exchange 'csv {{path}}'")) == 4
    assert sshd.log.read_text().count("Accepted") == before + 1


@pytest.mark.parametrize("asked", [2**15, 255 * 2**10, 2**20], ids=["small", "large", "more than is sent"])
def test_download(sshd, remote, monkeypatch, asked):
    monkeypatch.setattr(protocol, "_OPENSSH_BYTES", asked)
    for size in (0, 1, asked, asked + 1, 5_000_000):
        (remote / "sub" / str(size)).write_bytes(random.Random(size).randbytes(size))
    found = rows("ssh", f"test:{remote}", "--download", "in/new")
    assert found == rows("files", "in/new") and tree("in/new") == tree(remote)
    for row in found:
        assert (
            Path(row["path"]).read_bytes() == (remote / os.path.relpath(row["path"], "in/new")).read_bytes()
        )


def test_download_does_not_follow_a_link_out_of_its_folder(sshd, remote):
    os.mkdir("in")
    os.mkdir("outside")
    os.symlink("../outside", "in/sub")
    assert gratum("ssh", f"test:{remote}", "--download", "in").status == 1
    assert tree("outside") == []


def test_a_dropped_connection_is_not_the_end(sshd, remote):
    (remote / "big.jsonl").write_text('{"id":"1234567"}\n' * 100_000)
    with cutting(sshd, 600_000, "down") as env:
        read = gratum("run", f"jsonl sftp://cut{remote}/big.jsonl | save out.csv", env=env)
        fetched = gratum("ssh", f"cut:{remote}/big.jsonl", "--download", "in", env=env)
    assert read.status == fetched.status == 1 and "big.jsonl" in read.stderr
    assert not os.path.exists("out.csv") and not os.path.exists("in")


def test_save_makes_folders_and_packs(sshd, remote):
    data = [{"id": number, "text": random.Random(number).randbytes(1000).hex()} for number in range(3000)]
    for name in ("x y.jsonl", "x.csv.gz", "x.parquet"):
        url = sshd.url(remote / "new/deep" / name)
        (emitted,) = rows("save", url, "--emit", stdin=data)
        assert rows("read", emitted["path"]) == data
        assert emitted["bytes"] == (remote / "new/deep" / name).stat().st_size
    assert len(tree(remote / "new")) == 4


def test_save_by(sshd, remote):
    rows("save", sshd.url(remote / "by/x.csv"), "--by", "k", stdin=[{"k": "a"}, {"k": "../b"}, {"k": "a"}])
    assert len(os.listdir(remote / "by")) == 2 and (remote / "by/x_a.csv").read_text() == "k\na\na\n"


@pytest.mark.parametrize("options", ["", "-P posix-rename"], ids=["one step", "plain rename"])
def test_a_replaced_file_keeps_its_mode_and_link(sshd, remote, tmp_path, options):
    (remote / "a.csv").chmod(0o660)
    (remote / "link.csv").symlink_to("a.csv")
    before = tree(remote)
    with ssh_server(tmp_path / "sshd", options) as server:
        url = server.url(remote / "link.csv")
        assert gratum("run", f"csv {url} | set-field n=1 | save {url}", env=server.env).status == 0
    assert (remote / "a.csv").read_text() == "file,n\na.csv,1\n" and tree(remote) == before
    assert (remote / "link.csv").is_symlink() and (remote / "a.csv").stat().st_mode & 0o777 == 0o660


@pytest.mark.parametrize("options", ["-R", "-P write", "-P rename,posix-rename"])
def test_an_upload_that_the_server_refuses(sshd, remote, tmp_path, options):
    before = tree(remote)
    with ssh_server(tmp_path / "sshd", options) as server:
        result = gratum("save", server.url(remote / "a.csv"), stdin=[{"id": 1}], env=server.env)
    assert result.status == 1 and "Permission denied" in result.stderr
    assert (remote / "a.csv").read_text() == "file\na.csv\n" and tree(remote) == before


@pytest.mark.parametrize("name", ["a.csv", "new/deep/x.csv"])
def test_a_failure_leaves_the_server_as_it_was(sshd, remote, name):
    before, url = tree(remote), sshd.url(remote / name)
    assert gratum("save", url, stdin='{"id": 1}\nbad\n').status == 1
    assert "another step" in gratum("run", f"range 1 | branch 'save {url}' | save {url}").stderr
    with cutting(sshd, 100_000, "up") as env:
        assert gratum("run", f"range 200000 | save sftp://cut{remote}/{name}", env=env).status == 1
    assert (remote / "a.csv").read_text() == "file\na.csv\n" and tree(remote) == before


def test_no_rows_do_not_replace_a_file(sshd, remote):
    result = gratum("save", sshd.url(remote / "a.csv"))
    assert result.status == 1 and "--allow-empty" in result.stderr


def test_rejects_go_to_a_server(sshd, remote):
    rows("filter", "id > 1", "--rejects", sshd.url(remote / "r.jsonl"), stdin=[{"id": 1}])
    assert saved(remote / "r.jsonl")[0]["id"] == 1


def test_save_by_many_values_with_few_descriptors(sshd, remote):
    save = f"gratum save {sshd.url(remote)}/new/p.csv --by i"
    assert shell(f"ulimit -n 64; gratum range 150 | {save}").status == 0
    assert len(os.listdir(remote / "new")) == 150


def test_a_failed_save_by_leaves_nothing(sshd, remote):
    before = sorted(os.listdir(remote))
    result = gratum("save", f"{sshd.url(remote)}/new/p.csv", "--by", "i", stdin='{"i":1}\n{"i":2}\nbad\n')
    assert result.status == 1 and sorted(os.listdir(remote)) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [("-P rename,posix-rename", "rename"), ("-P stat,lstat,fstat,rename,posix-rename,remove", "stat")],
)
def test_a_server_for_plain_uploads_only(sshd, remote, tmp_path, options, cause):
    with ssh_server(tmp_path / "sshd", options) as server:

        def save(name, *words, stdin='{"id": 1}\n'):
            return gratum("save", server.url(remote / name), *words, stdin=stdin, env=server.env)

        before, refused = tree(remote), save("a.csv")
        assert refused.status == 1 and cause in refused.stderr and "--direct" in refused.stderr
        for stdin in ('{"id": 1}\nbad\n', ""):
            assert save("a.csv", "--direct", stdin=stdin).status == 1
        assert (remote / "a.csv").read_text() == "file\na.csv\n" and tree(remote) == before
        for words in (["a.csv"], ["new.xlsx"], ["p.csv", "--by", "id"]):
            assert save(*words, "--direct").status == 0
        for name in ("a.csv", "new.xlsx", "p_1.csv"):
            assert gratum("read", server.url(remote / name), env=server.env).rows == [{"id": 1}]
    assert len(tree(remote)) == len(before) + 2


def test_a_local_file_is_never_written_directly():
    assert gratum("save", "a.csv", "--direct").status == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.truncate(6_000_000), "shrank"),
        (lambda file: file.write(b"b" * 8_000_000), "rewritten"),
        (lambda file: file.write(b"b" * 9_000_000), "rewritten"),
        (lambda file: (file.seek(0, os.SEEK_END), file.write(b"a" * 100)), None),
        (lambda file: os.utime(file.name, (1, 1)), None),
    ],
    ids=["shorter", "same size", "longer", "appended", "touched"],
)
def test_a_file_that_changes_while_it_is_read(sshd, remote, change, cause):
    (path := remote / "big").write_bytes(b"a" * 8_000_000)
    chunks = file_chunks(Address.of_url(sshd.url(path)))
    first = next(chunks)
    with open(path, "r+b") as file:
        change(file)
    if cause:
        with pytest.raises(Failure, match=cause):
            list(chunks)
    else:
        assert first + b"".join(chunks) == path.read_bytes()


def test_download_to_a_disk_that_takes_two_names_for_one(sshd, remote):
    (remote / "A.csv").write_text("capital\n")
    os.mkdir("in")
    os.symlink("A.csv", "in/a.csv")
    result = gratum("ssh", f"test:{remote}", "--download", "in")
    assert result.status == 1 and "A.csv and a.csv" in result.stderr
    assert Path("in/A.csv").read_text() == "capital\n"
    for _ in range(2):
        assert len(rows("ssh", f"test:{remote}", "--download", "other")) == 5
