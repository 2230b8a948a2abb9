"""How rows must be written to continue a CSV file."""

import codecs
import re
from itertools import chain

from gratum_cli.engine import Context
from gratum_cli.errors import Failure
from gratum_cli.formats.csv.layout import Layout, find_layout
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.tables.names import field_names
from gratum_cli.formats.text import read_blocks
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.locations import open_input

_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_has_decimal_comma = re.compile(r"-?[0-9]+,([0-9]{1,2}|[0-9]{4,})").fullmatch  # 1,234 may be a thousand
_has_decimal_point = re.compile(r"-?[0-9]+\.[0-9]+").fullmatch


def after_csv(location: str, options: WriteOptions, ctx: Context) -> tuple[WriteOptions, bytes]:
    """The file's own columns and dialect, and what must come before the first new row."""
    with open_input(location, ctx) as stream:
        head = stream.read(4)
    # A guess at the encoding is good enough to read by, but a wrong one would mix two in the file.
    encoding = next((name for bom, name in _BOMS.items() if head.startswith(bom)), options.encoding)
    encoding = encoding.removesuffix("-sig")
    with open_input(location, ctx) as stream:
        blocks = read_blocks(stream, location, ctx.note, encoding)
        first = last = next(blocks, b"")
        quotes = first.count(b'"')
        for last in blocks:
            quotes += last.count(b'"')
    is_open = bool(last) and not last.endswith((b"\n", b"\r"))
    if is_open and quotes % 2:
        raise Failure(f"the last line of {location} is cut off inside quotes. Mend it before you append.")
    line_end = found[0].decode() if (found := re.search(rb"\r\n|\r|\n", first)) else options.line_end
    options = options._replace(encoding=encoding, line_end=line_end, bom=False)
    if layout := _layout(first + b"\n" * is_open, location, options):
        options = _following(layout, options, location)
    return options, line_end.encode(encoding) * is_open


def like_csv(location: str, options: WriteOptions, ctx: Context) -> WriteOptions:
    """For another file with the same columns and dialect."""
    found, _ = after_csv(location, options, ctx)
    return found._replace(header=options.header, bom=True)


def _layout(start: bytes, location: str, options: WriteOptions) -> Layout | None:
    given = Options(None if options.delimiter == "," else options.delimiter, header=options.header)
    found = find_layout(iter([start]), location, given._replace(exact=options.exact), lambda note: None)
    return found[0] if found else None


def _following(layout: Layout, options: WriteOptions, location: str) -> WriteOptions:
    if not options.header and len(options.columns) != len(layout.names):
        raise Failure(
            f"no header tells the order of the {len(layout.names)} columns of {location}. Give --columns."
        )
    delimiter, cells = layout.dialect.separator or options.delimiter, list(chain(*layout.sample))
    has_commas = any(map(_has_decimal_comma, cells)) and not any(map(_has_decimal_point, cells))
    return options._replace(
        columns=field_names(layout.names) if options.header else options.columns,
        header=False,
        delimiter=delimiter,
        decimal_comma=options.decimal_comma or (has_commas and delimiter != ","),
    )
