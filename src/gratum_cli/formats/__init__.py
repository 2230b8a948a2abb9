"""The table of formats: all that is known of each. `reading` and `saving` put them to work."""

import re
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple

from gratum_cli.locations import path_of


class Format(NamedTuple):
    """Its functions are named as `module:function` within this package, and imported when first used."""

    name: str  # also its extension
    reader: str = ""  # (stream, name, ctx, options) -> batches; `options` are its own, or None
    writer: str = ""  # (batches, stream, options, note); the stream may not seek, and stays open
    aliases: tuple[str, ...] = ()  # other names and extensions
    also_reads: tuple[str, ...] = ()  # extensions that are read, but not written
    media_types: str = ""  # a regex
    start: bytes = b""  # a regex for the first bytes, where a server tells nothing
    tabular: bool = False  # all rows of a file have the same fields
    binary: bool = False
    json: bool = False
    document: bool = False  # one nested value, which is read whole
    loader: str = ""  # (stream, name) -> that value, for a document that is not JSON
    states_encoding: bool = False  # so a server's charset does not count
    delimited: bool = False  # one CSV reader takes all such files of a command, so that their types agree
    delimiter: str | None = None  # else the reader finds it, and the writer takes a comma
    shares_fields: bool = False  # the reader also takes `fields`, which compares the headers of all files
    writer_options: tuple[str, ...] = ()  # those of `save` that the writer applies itself
    saver: str = "saving.saver:Saving"  # the class that puts its files in place
    surveyor: str = ""  # (batches, options, note) -> the type of each column, where the format stores types
    follower: str = ""  # (location, options, ctx) -> the options for more files like that one in a data set
    appender: str = ""  # (location, options, ctx) -> the options to continue a file, and bytes that go first
    before_writing: str = ""  # (batch, options, ctx) -> the batch for the writer; it may reject rows
    editor: str = ""  # (text, editing) -> the text after `edit`, in which all that did not change is kept
    edit_loses: str = "its layout"  # why it has no editor

    @property
    def takes_charset(self) -> bool:
        return not (self.binary or self.states_encoding)


_CSV_OPTIONS = (
    "columns", "delimiter", "encoding", "crlf", "quote_all", "no_header", "decimal_comma", "excel", "exact",
)  # fmt: skip
_TABLE = [
    Format("csv", "csv.reader:read", "csv.writer:write", media_types=r".*[/-](csv|comma-separated-values)",
           tabular=True, delimited=True, writer_options=_CSV_OPTIONS,
           appender="csv.appending:after_csv", follower="csv.appending:like_csv",
           editor="csv.editor:edit"),
    Format("tsv", "csv.reader:read_tsv", "csv.writer:write", aliases=("tab",),
           media_types=r"text/(tsv|tab-separated-values)",
           tabular=True, delimited=True, delimiter="\t", writer_options=_CSV_OPTIONS,
           appender="csv.appending:after_csv", follower="csv.appending:like_csv",
           editor="csv.editor:edit_tsv"),
    Format("json", "json.reader:read", "json.writer:write", also_reads=("geojson",),
           media_types=r"(?!.*stream\+).*[/+-]json", start=rb"\s*(\[|\{\s*\n)", json=True, document=True,
           writer_options=("pretty", "single"), editor="json.editor:edit"),
    Format("jsonl", "json.lines_reader:read", "json.writer:write_lines", aliases=("ndjson", "jsonlines"),
           media_types=r".*(ndjson|jsonl|json-?lines|ldjson|stream\+json)", json=True,
           appender="saving.appending:after_json_lines", follower="saving.appending:like_json_lines",
           editor="json.editor:edit_lines"),
    Format("xlsx", "excel.reader:read", "excel.writer:write", also_reads=("xls", "xlsm", "xlsb", "ods"),
           media_types=r".*(spreadsheet|ms-excel).*", start=rb"PK\x03\x04|\xd0\xcf\x11\xe0",
           tabular=True, binary=True, shares_fields=True, saver="excel.saving:WorkbookSaving",
           writer_options=("columns", "sheet", "sheet_by", "number_format"),
           edit_loses="the workbook's formulas, styles and other sheets"),
    Format("parquet", "parquet.reader:read", "parquet.writer:write", aliases=("pq",),
           media_types=r".*parquet", start=rb"PAR1", tabular=True, binary=True, writer_options=("columns",),
           surveyor="parquet.survey:settled_types", follower="parquet.following:like",
           edit_loses="its metadata, encodings and row groups"),
    Format("md", writer="markdown:write", aliases=("markdown",), writer_options=("columns",),
           editor="in_place.lines:edit"),
    Format("xml", "xml:read", media_types=r"(?!.*xhtml).*[/+]xml", start=rb"\s*<\?xml",
           document=True, loader="xml:load", states_encoding=True,
           edit_loses="its comments, and the order of its text and elements"),
    Format("yaml", "yaml.reader:read", "yaml.writer:write", aliases=("yml",), media_types=r".*[/+-]ya?ml",
           document=True, loader="yaml.reader:load", writer_options=("single",), editor="yaml.editor:edit"),
    Format("toml", "toml:read", media_types=r".*[/+-]toml", document=True, loader="toml:load",
           editor="in_place.toml:edit"),
    Format("logfmt", "logfmt:read", "logfmt:write", editor="logfmt:edit"),
    Format("text", writer="plain:write", aliases=("txt",), before_writing="plain:to_lines", delimiter=" ",
           writer_options=("columns", "delimiter", "encoding", "crlf", "print0"),
           editor="in_place.lines:edit"),
    Format("columns", "columns.reader:read", tabular=True),
    Format("lines", "lines:read", tabular=True, editor="in_place.lines:edit"),
]  # fmt: skip

FORMATS = {name: format for format in _TABLE for name in (format.name, *format.aliases, *format.also_reads)}
READABLE = [format for format in _TABLE if format.reader]
EDITABLE = [format for format in _TABLE if format.editor]
WRITABLE = [format for format in _TABLE if format.writer]


def load(function: str) -> Callable[..., Any]:
    module, _, name = function.partition(":")
    found: Callable[..., Any] = getattr(import_module(f"{__package__}.{module}"), name)
    return found


def listed(formats: Iterable[Format], last: str = " or ") -> str:
    return last.join(", ".join(format.name for format in formats).rsplit(", ", 1))


def readable(name: str) -> Format | None:
    format = FORMATS.get(name.lower())
    return format if format and format.reader else None


def writable(name: str) -> Format | None:
    format = FORMATS.get(name.lower())
    return format if format and format.writer and name.lower() not in format.also_reads else None


def extension_of(location: str) -> str:
    """In lower case, and under any compression: `csv` for `A.CSV.gz`. Empty if there is none."""
    name = re.split(r"[/\\]", path_of(location))[-1].lower()
    _, dot, extension = re.sub(r"\.(gz|bz2|xz|zst)$", "", name).lstrip(".").rpartition(".")
    return extension if dot else ""


def format_of(location: str) -> Format | None:
    """How to read a file, by its name: as JSON Lines if it has no extension, None for an unknown one."""
    return readable(extension_of(location) or "jsonl")


def is_delimited(location: str) -> bool:
    return bool((format := format_of(location)) and format.delimited)


__all__ = [
    "FORMATS", "READABLE", "WRITABLE", "Format", "extension_of", "format_of", "is_delimited", "listed",
    "EDITABLE", "load", "readable", "writable",
    # Modules, which are loaded only where they are used:
    "columns", "csv", "datasets", "display", "excel", "in_place", "json", "lines", "parquet", "plain",
    "reading", "saving", "tables", "text", "writers", "xml", "yaml",
]  # fmt: skip
