from types import SimpleNamespace

import pytest
from servers.web import web_server


@pytest.fixture(autouse=True)
def away_from_home(home):
    """Every test here has an empty one."""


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
