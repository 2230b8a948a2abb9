"""The recipes of the architecture page, followed to the letter in a copy of the source."""

import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, shell


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    shutil.copytree(ROOT / "src", folder / "src")
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    for name, after, code in re.findall(
        r"```python\n# (src/[\w/.]+)(?:, after: (.*?))?\n(.*?)```", page, re.S
    ):
        path = folder / name
        if after:
            code = path.read_text(encoding="utf-8").replace(f"{after}\n", f"{after}\n{code}")
        path.write_text(code, encoding="utf-8")
    return lambda script: shell(script, env={"PYTHONPATH": str(folder / "src"), "BOX": "."})


def test_the_operator_remembers_rows_and_is_never_spread(extended):
    rows = "gratum range 40000 | gratum add-field g=i%2"
    assert extended(f"{rows} | gratum number g | gratum tail 1").rows == [{"i": 40000, "g": 0, "n": 20000}]
    assert extended(f"{rows} | gratum apply 'number g' -j 2").status == 2
    assert extended(f"{rows} | gratum number h").status == 2


def test_the_format_is_read_and_written_everywhere(extended):
    assert (
        extended("""gratum from '{"a":1,"b":"x y","c":0}' | gratum save f.form --columns b,a""").status == 0
    )
    assert Path("f.form").read_text() == "b=x+y&a=1\n"
    joined = extended(
        """gratum read f.form | gratum save f.form.gz; gratum from '{"a":1}' | gratum join f.form.gz -k a"""
    )
    assert joined.rows == [{"a": 1, "b": "x y"}]


def test_the_location_commits_only_a_sound_run(extended):
    assert extended("gratum run 'range 2 | concat missing | save box:///r.csv.gz'").status == 1
    assert not Path("r.csv.gz").exists()
    result = extended("gratum range 2 | gratum save box:///r.csv.gz; gratum csv box:///r.csv.gz")
    assert result.rows == [{"i": 1}, {"i": 2}]
