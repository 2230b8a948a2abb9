import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, Result, need


def powershell(script):
    Path("script.ps1").write_text(f"{script}\nexit $LASTEXITCODE", encoding="utf-8")
    command = [need(shutil.which("pwsh"), "PowerShell"), "-NoProfile", "-File", "script.ps1"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)
    return Result(done.returncode, done.stdout, done.stderr)


def test_a_pipe_carries_non_ascii_text():
    Path("in.csv").write_text("city,n\nKöln 数据,1\nOslo,2\n", encoding="utf-8")
    result = powershell(
        """gratum csv in.csv | gratum filter 'n < 2' | gratum run "add-field 'größe=len(city)'" """
    )
    assert (result.status, result.rows) == (0, [{"city": "Köln 数据", "n": 1, "größe": 7}])


@pytest.mark.parametrize("between", ["", "| ForEach-Object { $_ }"], ids=["bytes", "lines"])
@pytest.mark.parametrize("head", ["gratum csv missing.csv", "gratum range 2 | gratum add-field 'x=1/(i-1)'"])
def test_a_failure_upstream_commits_nothing(head, between):
    result = powershell(f"{head} {between} | gratum clip i | gratum save out.csv")
    assert result.status == 1 and not Path("out.csv").exists()


def test_objects_go_in_and_come_out():
    script = "1..2 | % { @{n = $_} | ConvertTo-Json -Compress } | gratum reduce 's=sum(n)' | ConvertFrom-Json | % s"
    assert powershell(script).stdout.strip() == "3"


def test_the_examples_in_the_docs():
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    page = (ROOT / "docs" / "powershell.md").read_text(encoding="utf-8")
    result = powershell("\n".join(re.findall(r"```powershell\n(.*?)```", page, re.S)))
    assert result.status == 0 and "gratum " not in result.stderr, result.stderr
    assert '{"count":' in result.stdout and Path("big.xlsx").exists()
