"""Each classic one-liner in the docs is run with the real tool, and gratum's line must do the same."""

import json
import re
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, need, shell

PAGE = (ROOT / "docs" / "coming-from.md").read_text(encoding="utf-8")
PAIRS = re.findall(r"^# (.*)\n(.*)\n(.*gratum .*)\n", PAGE, re.M)


def outcome(line, folder):
    """What it prints, and the files that it leaves in a copy of the examples."""
    shutil.copytree(EXAMPLES, folder)
    result = shell(f"cd {folder} && {line}")
    assert result.status == 0, result.stderr
    printed = result.stdout
    if printed.startswith('{"'):  # Miller puts spaces in its JSON
        printed = [json.loads(row, parse_float=Decimal) for row in printed.splitlines()]
    return printed, files_in(Path(folder))


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_there_are_thirty():
    assert len(PAIRS) >= 30


@pytest.mark.parametrize(("job", "classic", "ours"), PAIRS, ids=[job for job, _, _ in PAIRS])
def test_gratum_does_what_the_classic_line_does(job, classic, ours):
    tool = re.search(r"\b(awk|sed|jq|mlr) ", classic)[1]
    need(shutil.which(tool), tool)
    expected = outcome(classic, "theirs")
    assert expected != ("", files_in(EXAMPLES))
    assert outcome(ours, "ours") == expected


def test_a_dollar_before_the_name_of_a_new_field_is_explained():
    result = shell("echo '{}' | gratum put '$z = 2'")
    assert result.status == 2 and "write z, with no $" in result.stderr
