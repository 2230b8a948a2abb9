import os
from types import SimpleNamespace

import pytest
from servers import databases
from servers.sshd import SSHD, ssh_server
from servers.web import web_server
from support import SCRIPTS, need

pytest_plugins = ["servers.empty_databases"]


@pytest.fixture(autouse=True)
def clean_place(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, with its own TMPDIR and none of the developer's settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.setattr("gratum_cli.engine.secrets._masks", {})
    monkeypatch.setenv("PATH", SCRIPTS + os.pathsep + os.environ["PATH"])
    for name in list(os.environ):
        if name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "PSModulePath") or (
            name.startswith("GRATUM_") and "_TEST_" not in name
        ):
            monkeypatch.delenv(name)


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, no agent and no proxy."""
    from gratum_cli.locations.sftp.connections import close_idle

    folder = tmp_path_factory.mktemp("home")
    (folder / ".ssh").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    for name in list(os.environ):
        if name == "SSH_AUTH_SOCK" or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    yield folder
    close_idle()


@pytest.fixture
def web():
    with web_server() as server:
        yield server


@pytest.fixture(scope="session")
def bare_sshd(tmp_path_factory):
    need(SSHD, "OpenSSH's sshd")
    with ssh_server(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture
def sshd(bare_sshd, monkeypatch):
    """With the variables set that let a location log in."""
    for name, value in bare_sshd.env.items():
        monkeypatch.setenv(name, value)
    return bare_sshd


@pytest.fixture(scope="session")
def postgres_server():
    need(databases.find("initdb"), "PostgreSQL")
    with databases.postgres() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb_server():
    need(databases.find("mariadbd"), "MariaDB")
    with databases.mariadb() as url:
        yield url


@pytest.fixture(scope="session")
def mysql_server():
    need(databases.find_mysql(), "MySQL")
    with databases.mysql() as url:
        yield url


@pytest.fixture(scope="session")
def mongo_server():
    need(databases.find("mongod"), "MongoDB")
    with databases.mongodb() as url:
        yield url


@pytest.fixture
def other_web():
    with web_server() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The pauses before retries, which take no time."""
    seconds = []
    monkeypatch.setattr("gratum_cli.locations.http.transfer.time", SimpleNamespace(sleep=seconds.append))
    return seconds
