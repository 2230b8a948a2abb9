"""The names of a file's columns, from its footer alone."""

from typing import BinaryIO

from pyarrow import parquet


def names(file: BinaryIO) -> list[str]:
    return list(parquet.read_schema(file).names)
