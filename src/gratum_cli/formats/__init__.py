"""From bytes to batches (`readers`) and back (`writers`)."""

import re

from gratum_cli.locations import path_of

_BY_EXTENSION = {
    **{name: name for name in ("csv", "tsv", "json", "jsonl", "parquet", "md", "xlsx", "xml")},
    **dict.fromkeys(("xls", "xlsm", "xlsb", "ods"), "xlsx"),
    **dict.fromkeys(("ndjson", "jsonlines"), "jsonl"),
    "tab": "tsv",
    "geojson": "json",
    "pq": "parquet",
}


def extension_of(location: str) -> str:
    """In lower case, and under any compression: `csv` for `A.CSV.gz`. Empty if there is none."""
    name = re.split(r"[/\\]", path_of(location))[-1].lower()
    _, dot, extension = re.sub(r"\.(gz|bz2|xz|zst)$", "", name).lstrip(".").rpartition(".")
    return extension if dot else ""


def format_of(location: str) -> str | None:
    """The format that a name tells: JSON Lines if it has no extension, None for an unknown one."""
    extension = extension_of(location)
    return _BY_EXTENSION.get(extension) if extension else "jsonl"


__all__ = [
    "extension_of", "format_of",
    # Modules, which are loaded only where they are used:
    "charset", "csv", "excel", "grid", "json", "lines", "names", "readers", "saving", "splitting", "text",
    "writers", "xml",
]  # fmt: skip
