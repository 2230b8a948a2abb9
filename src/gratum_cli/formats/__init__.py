"""From bytes to batches (`reading`) and back (`saving`), in the formats that `registry` lists."""

from gratum_cli.formats.registry import (
    FORMATS,
    READABLE,
    WRITABLE,
    Format,
    extension_of,
    format_of,
    is_delimited,
    listed,
    load,
    readable,
    writable,
)

__all__ = [
    "FORMATS", "READABLE", "WRITABLE", "Format", "extension_of", "format_of", "is_delimited", "listed",
    "load", "readable", "writable",
    # Modules, which are loaded only where they are used:
    "charset", "csv", "excel", "grid", "json", "lines", "reading", "saving", "text",
    "writers", "xml",
]  # fmt: skip
