import subprocess
import sys
from pathlib import Path

from support import EXAMPLES

# What Windows lacks is taken away before gratum is imported.
WITHOUT_POSIX = """
import os, select, signal, subprocess, shutil, tempfile, sys, typer
sys.platform = "win32"
sys.modules["fcntl"] = None
del os.fork, os.fchmod, os.fchown, signal.SIGPIPE, signal.SIGHUP, select.select
from gratum_cli.__main__ import main
main()
"""


def test_nothing_that_windows_lacks_is_needed():
    def start(*words, **streams):
        return subprocess.Popen([sys.executable, "-c", WITHOUT_POSIX, *words], **streams)

    for source, status in (("missing.csv", 1), (EXAMPLES / "orders.csv", 0), (EXAMPLES / "orders.csv", 0)):
        with start("csv", source, stdout=subprocess.PIPE) as head:
            steps = "add-field -j 2 x=qty | sort x --memory 1K | group-by city n=count() | save out.csv"
            assert start("run", steps, stdin=head.stdout).wait() == status
        assert Path("out.csv").exists() == (status == 0)
    assert "Köln" in Path("out.csv").read_text(encoding="utf-8")
