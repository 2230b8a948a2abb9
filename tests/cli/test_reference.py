"""Help, man pages and completions: up to date, and tried in the programs that read them."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, gratum, need

from gratum_cli.cli import catalog
from gratum_cli.cli.reference import pages
from gratum_cli.cli.reference.__main__ import generated

COMPLETIONS = "completions"
LINES = pytest.mark.parametrize(
    ("line", "word"),
    [
        ("gratum group-", "group-by"),
        ("gratum filter --inv", "--invert"),
        ("gratum csv --max-r", "--max-rejects"),
        ("gratum csv ord", "orders.csv"),
        ("gratum to par", "parquet"),
        ("gratum unique --keep l", "last"),
        ("gratum csv orders.csv | gratum clip cu", "customer"),
    ],
)


@pytest.fixture
def scripts():
    Path("orders.csv").write_text("id,customer\n1,2\n")
    Path(COMPLETIONS).mkdir()
    for name, shell in {
        "gratum.bash": "bash",
        "_gratum": "zsh",
        "gratum.fish": "fish",
        "gratum.ps1": "powershell",
    }.items():
        Path(COMPLETIONS, name).write_text(gratum("--completions", shell).stdout, encoding="utf-8")


def test_generated_files_have_not_drifted():
    files = generated()
    stale = [name for name, text in files.items() if (ROOT / name).read_text(encoding="utf-8") != text]
    stale += [path.name for path in (ROOT / "man").iterdir() if f"man/{path.name}" not in files]
    assert stale == [], "run: make reference"


def test_help_lists_every_command_within_two_screens():
    lines = gratum("--help", env={"COLUMNS": "80"}).stdout.splitlines()
    assert len(lines) <= 100 and max(map(len, lines)) <= 80
    assert {line.split()[0] for line in lines if line.strip()} >= set(catalog.modules())


@pytest.mark.parametrize("name", catalog.modules())
def test_each_command_explains_itself(name):
    page, text = pages.page(name), gratum(name, "--help").stdout
    assert (
        re.search(rf"(gratum|\|) {name}\b", page.example)
        and page.example in text
        and "Holds in memory" in text
    )
    assert all(parameter.help for parameter in (*page.arguments, *page.options))


@pytest.mark.parametrize(
    ("word", "meant"), [("hed", "limit"), ("pick", "clip"), ("dedup", "unique"), ("flter", "filter")]
)
def test_an_unknown_command_suggests_the_right_one(word, meant):
    result = gratum(word)
    assert result.status == 2 and f"Did you mean {meant}?" in result.stderr


def test_man_pages_are_clean():
    mandoc = need(shutil.which("mandoc"), "mandoc")
    result = subprocess.run([mandoc, "-Tlint", *(ROOT / "man").iterdir()], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def typed_with_tab(command, setup, line, word):
    """Whether an interactive shell completes the line with this word."""
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "vt100", "HOME": os.getcwd()}
    with subprocess.Popen(
        command, stdin=terminal, stdout=terminal, stderr=terminal, env=environment, start_new_session=True
    ) as process:
        try:
            for keys, awaited in ((f"{setup}; echo $((6 * 7))ready\n", "42ready"), (f"{line}\t", word)):
                os.write(screen, keys.encode())
                shown = ""
                while awaited not in re.sub(r"\x1b\[\d*\w|\a", "", shown):
                    if not select.select([screen], [], [], 30)[0]:
                        return False
                    shown += (more := os.read(screen, 4096).decode(errors="replace"))
                    if "\x1b[5n" in more:  # a terminal reports its status
                        os.write(screen, b"\x1b[0n")
            return True
        finally:
            process.kill()


@LINES
def test_bash(line, word, scripts):
    assert typed_with_tab(["bash", "--norc", "-i"], f". '{COMPLETIONS}/gratum.bash'", line, word)


@LINES
def test_zsh(line, word, scripts):
    setup = f"fpath=($PWD/{COMPLETIONS} $fpath); autoload compinit; compinit -u -D"
    assert typed_with_tab([need(shutil.which("zsh"), "zsh"), "-f", "-i"], setup, line, word)


@pytest.mark.parametrize("before", ["", "autoload compinit; compinit -u -D; "])
def test_zsh_can_source_the_script(before):
    setup = f"{before}source <(gratum --completions zsh)"
    command = [need(shutil.which("zsh"), "zsh"), "-f", "-i"]
    assert typed_with_tab(command, setup, "gratum add-step --statel", "stateless")


@pytest.mark.parametrize("shell", [["bash", "--norc", "-i"], ["zsh", "-f", "-i"]], ids=["bash", "zsh"])
def test_a_field_inside_quotes(shell, scripts):
    need(shutil.which(shell[0]), shell[0])
    setup = f"source <(gratum --completions {shell[0]})"
    assert typed_with_tab(shell, setup, "gratum csv orders.csv | gratum filter 'id > 1 and cu", "customer")


@LINES
def test_fish(line, word, scripts):
    command = [
        need(shutil.which("fish"), "fish"),
        "-N",
        "-c",
        f"source '{COMPLETIONS}/gratum.fish'; complete -C '{line}'",
    ]
    assert subprocess.run(command, capture_output=True, text=True).stdout.split()[0] == word


@LINES
def test_powershell(line, word, scripts):
    script = f". './{COMPLETIONS}/gratum.ps1'; (TabExpansion2 '{line}' {len(line)}).CompletionMatches.CompletionText"
    command = [need(shutil.which("pwsh"), "PowerShell"), "-NoProfile", "-Command", script]
    assert subprocess.run(command, capture_output=True, text=True).stdout.strip().removeprefix("./") == word
