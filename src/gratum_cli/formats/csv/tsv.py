"""CSV whose separator is a tab."""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from gratum_cli.engine import Batch, Context
from gratum_cli.formats.csv import reader as csv


def read(stream: BinaryIO, name: str, ctx: Context, options: csv.Options | None = None) -> Iterator[Batch]:
    return csv.read(stream, name, ctx, replace(options or csv.Options(), delimiter="\t"))
