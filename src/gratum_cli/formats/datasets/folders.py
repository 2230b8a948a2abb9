"""Hive's names for the folders of partitions."""

import re
from urllib.parse import unquote

from gratum_cli.errors import Failure
from gratum_cli.formats.saving.splitting import NAME_BYTES, escaped
from gratum_cli.values import show

Partition = dict[str, str | None]

_NULL = "__HIVE_DEFAULT_PARTITION__"
# Hive's own list, what Windows refuses, and the + that some readers take for a space.
_UNSAFE = re.compile(r"""[\x00-\x1f\x7f-\x9f"#%'*/:=?\\{}\[\]^<>|+\u202a-\u202e\u2066-\u2069]|[. ]\Z""")
_FIRST = re.compile("^.")


def folder_of(partition: Partition) -> str:
    return "/".join(map(_level, partition, partition.values()))


def _level(field: str, value: str | None) -> str:
    name, text = escaped(field, _UNSAFE), _NULL if value is None else escaped(value, _UNSAFE)
    if value is not None and (value == _NULL or value.upper() == "NULL"):
        text = escaped(text, _FIRST)
    if len(f"{name}={text}".encode()) > NAME_BYTES:
        raise Failure(f"{field} is {show(value)}, which is too long for the name of a folder.")
    return f"{name}={text}"


def partition_of(folder: str) -> Partition:
    """The fields that a path names. DuckDB may write null as NULL."""
    levels = (level.partition("=") for level in folder.split("/"))
    return {
        unquote(name): None if text in (_NULL, "NULL") else unquote(text)
        for name, is_level, text in levels
        if is_level and name
    }
