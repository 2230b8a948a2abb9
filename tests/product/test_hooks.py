"""The hooks, run by pre-commit from a clone. It installs gratum, so this runs only under GRATUM_TEST_ALL."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, shell

COMMIT = "git add . && git -c user.name=test -c user.email=test@example.com commit -qm test"


@pytest.mark.skipif(not os.environ.get("GRATUM_TEST_ALL"), reason="set GRATUM_TEST_ALL=1 to try installing")
def test_bad_data_stops_a_commit(monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", os.path.abspath("cache"))
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # which pip reads as "compile: no"
    shutil.copytree(ROOT, "source", ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "data"))
    commit = shell(f"cd source && git init -q && {COMMIT} && git rev-parse HEAD").stdout.strip()
    hooks = [{"id": "gratum-check"}, {"id": "gratum-datapackage"}]
    config = {"repos": [{"repo": os.path.abspath("source"), "rev": commit, "hooks": hooks}]}
    shutil.copytree(EXAMPLES, "shop")
    monkeypatch.chdir("shop")
    Path(".pre-commit-config.yaml").write_text(json.dumps(config))
    Path("datapackage.json").write_text('{"resources": [{"name": "orders", "path": "orders.csv"}]}')
    draft = "gratum describe customers.csv orders.csv --checks > checks.toml"
    result = shell(f"{draft} && git init -q && pre-commit install && {COMMIT}", timeout=900)
    assert (result.status, result.stderr.count("Passed")) == (0, 2), result.stderr

    with open("orders.csv", "a") as orders:
        orders.write("201,2024-03-30,99,Oslo,paid,1,5.00,\n")
    result = shell(COMMIT)
    assert result.status == 1 and "orders.csv, line 202: customer_id is 99" in result.stderr
