"""Ways to run gratum in tests: in this process, or as real processes in a shell."""

import json
import os
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

from gratum_cli.cli.app import app

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
SCRIPTS = sysconfig.get_path("scripts")
GRATUM = os.path.join(SCRIPTS, "gratum")


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    def __post_init__(self):
        assert "Traceback" not in self.stderr, self.stderr

    @property
    def rows(self):
        return parse(self.stdout)


def parse(text):
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)


def saved(path):
    """The rows of a JSON Lines file."""
    return parse(Path(path).read_text(encoding="utf-8"))


def gratum(*words, stdin="", env=None):
    """One command, in this process. `stdin` is rows, text or bytes."""
    data = stdin if isinstance(stdin, str | bytes) else jsonl(stdin)
    result = CliRunner().invoke(app, list(map(str, words)), input=data, env=env, catch_exceptions=False)
    return Result(result.exit_code, result.stdout_bytes.decode(), result.stderr)


def rows(*words, stdin=""):
    """The rows of a command that must succeed."""
    result = gratum(*words, stdin=stdin)
    assert result.status == 0, result.stderr
    return result.rows


def shell(script, stdin=b"", timeout=120, env=None):
    """A bash script, without pipefail."""
    done = subprocess.run(
        ["bash", "-c", script],
        input=stdin,
        capture_output=True,
        timeout=timeout,
        env=os.environ | (env or {}),
    )
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))


def need(found, what):
    """Skip a test whose program is not installed. Under GRATUM_TEST_ALL, as in CI, fail instead."""
    import pytest

    if not found:
        (pytest.fail if os.environ.get("GRATUM_TEST_ALL") else pytest.skip)(f"{what} is not installed")
    return found
