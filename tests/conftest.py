import os

import pytest
from support import SCRIPTS


@pytest.fixture(autouse=True)
def clean_place(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, with its own TMPDIR and none of the developer's settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.setattr("gratum_cli.engine.secrets._masks", {})
    monkeypatch.setenv("PATH", SCRIPTS + os.pathsep + os.environ["PATH"])
    for name in list(os.environ):
        if name in ("GITHUB_ACTIONS", "PSModulePath") or (
            name.startswith("GRATUM_") and "_TEST_" not in name
        ):
            monkeypatch.delenv(name)
