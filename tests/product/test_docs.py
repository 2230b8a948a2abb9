"""Every example in the README, the docs and the help is run, in a copy of examples/."""

import re
import shutil
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, shell

from gratum_cli.cli.reference import pages

# Never run as written: test_docs_with_servers points these at servers of its own.
NAMES_A_SERVER = re.compile(r"://|example\.com|gratum ssh")
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def sessions(path):
    """Each `$ command`, continued by `> ` lines, with the output that is shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", path.read_text(encoding="utf-8"), re.S | re.M):
        for command, output in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M):
            yield command.replace("\n> ", "\n"), output


def steady(text):
    return [re.sub(r"took .*", "", line).rstrip() for line in text.rstrip().splitlines()]


@pytest.fixture(autouse=True)
def examples():
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("path", [path for path in DOCS if list(sessions(path))], ids=lambda path: path.name)
def test_a_page_shows_what_its_commands_print(path):
    for command, shown in sessions(path):
        assert not NAMES_A_SERVER.search(command.replace("sqlite://", ""))
        result = shell(command, env={"COLUMNS": "80"})
        shows_stderr = re.search(r"^(==> |gratum[ :])", shown, re.M)
        assert steady(result.stdout + (result.stderr if shows_stderr else "")) == steady(shown), command
        assert result.status == 0 or shows_stderr, result.stderr


@pytest.mark.parametrize("path", DOCS, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


@pytest.mark.parametrize(
    "page",
    [page for page in pages.all_pages() if not NAMES_A_SERVER.search(page.example)],
    ids=lambda page: page.name,
)
def test_the_example_in_help_works(page):
    result = shell(f"set -o pipefail; {page.example}")
    assert result.status == 0, result.stderr


def test_the_operator_in_the_architecture_page_works():
    shutil.copytree(ROOT / "src", "src")
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    Path("src/gratum_cli/commands/fields/shout.py").write_text(
        re.findall(r"```python\n(.*?)```", page, re.S)[0]
    )
    assert shell("""gratum from '{"a":"é"}' | gratum shout a""", env={"PYTHONPATH": "src"}).rows == [
        {"a": "É"}
    ]
