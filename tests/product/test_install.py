"""The package as users get it. These download its dependencies, so they run only under GRATUM_TEST_ALL."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, shell

pytestmark = pytest.mark.skipif(
    not os.environ.get("GRATUM_TEST_ALL"), reason="set GRATUM_TEST_ALL=1 to try installing"
)
JOB = (
    f"gratum csv '{EXAMPLES}/orders.csv' | gratum filter 'amount > 500' | gratum add-field 'total=qty * amount' | "
    "gratum group-by city 'total=sum(total)' | gratum sort total:desc | gratum save cities.xlsx && gratum xlsx cities.xlsx"
)
OTHER_PYTHON = os.environ.get("GRATUM_TEST_PYTHON", sys.executable)


def main_job_in(folder):
    result = shell(f"PATH=$PWD/{folder}:$PATH; [ $(command -v gratum) = $PWD/{folder}/gratum ] && {JOB}")
    assert result.status == 0, result.stderr
    return result.rows


def test_a_wheel_with_pip():
    script = f"'{OTHER_PYTHON}' -m venv env && env/bin/pip wheel -q --no-deps '{ROOT}' && env/bin/pip install -q --no-compile *.whl"
    result = shell(script, timeout=900)
    assert result.status == 0, result.stderr
    assert main_job_in("env/bin") == shell(JOB).rows != []
    assert Path("env/share/man/man1/gratum-filter.1").exists()
    missing = shell("env/bin/gratum range 1 | env/bin/gratum query 'SELECT 1'")
    assert missing.status == 1 and "[query]" in missing.stderr


def test_a_git_url_with_uv():
    places = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin"}
    shutil.copytree(ROOT, "source", ignore=shutil.ignore_patterns(".*", "data"))
    script = (
        "git -C source init -q && git -C source add . && git -C source -c user.name=test -c user.email=test@example.com commit -qm test && "
        f"uv tool install -q --python '{sys.executable}' git+file://$PWD/source"
    )
    result = shell(script, timeout=900, env={name: os.path.abspath(path) for name, path in places.items()})
    assert result.status == 0, result.stderr
    assert main_job_in("bin") == shell(JOB).rows != []
