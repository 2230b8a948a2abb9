"""What holds for every line of the table of formats."""

import re

import pytest
from support import gratum

from gratum_cli.formats import FORMATS, READABLE, WRITABLE, load

ALL = {*READABLE, *WRITABLE}
ROWS = [{"id": 1, "name": "Zoë", "city": "Oslo"}, {"id": 2, "name": "Al", "city": "Rome"}]


def test_no_extension_is_claimed_twice():
    assert len(FORMATS) == sum(1 + len(format.aliases) + len(format.also_reads) for format in ALL)


def test_every_function_that_the_table_names_exists():
    names = [trait for format in ALL for trait in format if re.fullmatch(r"[\w.]+:\w+", str(trait))]
    assert {format.reader or format.writer for format in ALL} < set(names)
    assert all(callable(load(name)) for name in names)


@pytest.mark.parametrize("name", [format.name for format in WRITABLE if format.reader])
def test_chosen_columns_come_back_from_any_format(name):
    assert gratum("save", f"out.{name}", "--columns", "name,id", stdin=ROWS).status == 0
    assert gratum("read", f"out.{name}").stdout == '{"name":"Zoë","id":1}\n{"name":"Al","id":2}\n'


@pytest.mark.parametrize("extension", sorted([name for format in ALL for name in format.also_reads]))
def test_an_extension_that_is_only_read_is_not_written(extension):
    result = gratum("save", f"out.{extension}", stdin=ROWS)
    assert result.status == 2
    assert f"writes no .{extension} files" in result.stderr
