"""From bytes to batches (`readers`) and back (`writers`)."""

import re

_BY_EXTENSION = {
    **{name: name for name in ("csv", "tsv", "json", "jsonl", "parquet", "md", "xlsx")},
    **dict.fromkeys(("xls", "xlsm", "xlsb", "ods"), "xlsx"),
    "ndjson": "jsonl",
}


def extension_of(location: str) -> str:
    """In lower case, and under any compression: `csv` for `A.CSV.gz`. Empty if there is none."""
    path = (
        re.split("[?#]", location)[0]
        if re.match("https?://", location, re.I) and "::" not in location
        else location
    )
    name = re.split(r"[/\\]|::", path)[-1].lower()
    _, dot, extension = re.sub(r"\.(gz|bz2|xz|zst)$", "", name).lstrip(".").rpartition(".")
    return extension if dot else ""


def format_of(location: str) -> str | None:
    """The format that a name tells: JSON Lines if it has no extension, None for an unknown one."""
    extension = extension_of(location)
    return _BY_EXTENSION.get(extension) if extension else "jsonl"
