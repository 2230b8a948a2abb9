"""Every example in the README, the docs and the help is run, in a copy of examples/."""

import re
import shutil

import pytest
from support import EXAMPLES, ROOT, shell

from gratum_cli.cli.reference import pages

# Never run as written: test_docs_with_servers points these at servers of its own.
NAMES_A_SERVER = re.compile(r"://|example\.com|gratum ssh")
DOCS = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def sessions(path):
    """Each `$ command`, continued by `> ` lines, with the output that is shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", path.read_text(encoding="utf-8"), re.S | re.M):
        for command, output in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M):
            yield command.replace("\n> ", "\n"), output


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text(encoding="utf-8"), flags=re.S | re.M)


def anchors(path):
    """The names by which GitHub links to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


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
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path)):
        target = path.parent / file if file else path
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_tutorial_has_only_examples_that_are_run():
    fences = re.findall(r"^```(.*)", (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), re.M)
    assert set(fences[::2]) == {"console"}


@pytest.mark.parametrize(
    "page",
    [page for page in pages.all_pages() if not NAMES_A_SERVER.search(page.example)],
    ids=lambda page: page.name,
)
def test_the_example_in_help_works(page):
    result = shell(f"set -o pipefail; {page.example}")
    assert result.status == 0, result.stderr
