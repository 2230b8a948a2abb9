import os
from types import SimpleNamespace

import pytest
from servers.sshd import SSHD, ssh_server
from servers.web import web_server
from support import need

from gratum_cli.locations.sftp.connections import close_idle


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, no agent and no proxy."""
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
