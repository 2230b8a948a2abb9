import os
import signal
import sys
import uuid
from types import SimpleNamespace

import pytest
from servers import databases, s3
from servers.sshd import SSHD, ssh_server
from servers.web import web_server
from support import SCRIPTS, need

pytest_plugins = ["servers.empty_databases"]
# A shell starts a background job with Ctrl-C ignored, and the steps that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def away_from_aws():
    """Dummy credentials, and an endpoint on loopback where nothing listens, so that no test calls AWS."""
    with pytest.MonkeyPatch.context() as patch, s3.closed_port() as port:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in s3.environment(f"http://{s3.HOST}:{port}").items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True)
def clean_place(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, with its own TMPDIR and none of the developer's settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.setattr("gratum_cli.engine.secrets._masks", {})
    if connection := sys.modules.get("gratum_cli.locations.s3.client"):
        connection._client_of.cache_clear()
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


@pytest.fixture(scope="session")
def s3_server():
    need(databases.find("weed"), "SeaweedFS")
    with s3.seaweedfs() as endpoint:
        yield endpoint


@pytest.fixture
def bucket(s3_server, home, monkeypatch):
    """An empty one, with the variables set that lead s3:// to its server."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server)
    return s3.Bucket(s3_server, f"test-{uuid.uuid4().hex[:12]}")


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
