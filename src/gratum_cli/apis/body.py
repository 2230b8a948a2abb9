"""From a response to rows."""

import codecs
import io
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from gratum_cli.apis.remarks import Remarks
from gratum_cli.engine import Batch, Context, Lines
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats import FORMATS, READABLE, Format, extension_of, load, readable
from gratum_cli.formats.json.lines import decode_document
from gratum_cli.formats.text import from_charset, read_blocks
from gratum_cli.locations.chunks import chunks_of, limited, spooled, stream_of
from gratum_cli.locations.compression import decompressed
from gratum_cli.values import to_json_value

if TYPE_CHECKING:
    from gratum_cli.locations.http.transfer import Transfer

_HELD_BYTES = 2**24
_SHORT_BYTES = 2**16


@dataclass
class Reading:
    format: str | None = None
    path: str | None = None
    envelope: bool = False

    def rows(self, transfer: "Transfer", ctx: Context, first_page_only: bool) -> Iterator[Batch]:
        """Those of an answer that is not followed to further pages."""
        if self.envelope:
            yield self.enveloped(transfer, self.whole(transfer), ctx)
            return
        transfer.check_status(paged=first_page_only)
        if transfer.next_link() and not first_page_only:
            ctx.note("the Link header names a next page; --paginate follows it")
        format = self._told_format(transfer)
        live = not (format and (format.binary or format.document))
        stream = decompressed(stream_of(transfer.body(0 if live else _HELD_BYTES)), transfer.name)
        if not self._may_remark(transfer):
            yield from self.parse(transfer, stream, ctx)
            return
        with spooled(limited(chunks_of(stream), transfer.name)) as file:
            is_list = re.match(rb"\s*\[", file.read(100))
            file.seek(0)
            remarks = Remarks(transfer, b"" if is_list else self.text(transfer, file.read(), ctx), self.path)
            remarks.check()
            more, onward = remarks.more(), remarks.next_field()
            del remarks  # it holds the whole body
            file.seek(0)
            yield from self.parse(transfer, file, ctx)
        if self.path and more and more[1] and not first_page_only:
            raise transfer.failure(
                f"{more[0]} says that there are more rows. Fetch them with --paginate, --next, --page-param "
                "or --offset-param, or take this page alone with --max-pages 1"
            )
        if self.path and onward and not more and not first_page_only:
            ctx.note(f"read only the first page, though it has {onward}; --next {onward} fetches the others")

    def _may_remark(self, transfer: "Transfer") -> bool:
        """Whether the body may be one JSON object. A stream of lines is not waited for."""
        if format := self._told_format(transfer):
            return format.json and format.document
        return (
            bool(self.path)
            or int(transfer.response.headers.get("content-length", _SHORT_BYTES)) < _SHORT_BYTES
        )

    def text(self, transfer: "Transfer", body: bytes, ctx: Context) -> bytes:
        """As UTF-8, if the server names another charset."""
        return from_charset(io.BytesIO(body), transfer.charset, transfer.name, ctx.note).read()

    def whole(self, transfer: "Transfer") -> bytes:
        stream = decompressed(stream_of(transfer.body(_HELD_BYTES)), transfer.name)
        return b"".join(limited(chunks_of(stream), transfer.name))

    def parse(self, transfer: "Transfer", stream: BinaryIO, ctx: Context) -> Iterator[Batch]:
        chunks = chunks_of(stream)
        if not (start := next(chunks, b"")):
            return
        format, options = self.format_of(transfer, start), None
        if self.path:
            if not (format.document or format.json):
                raise UsageError(f"--path walks into JSON or XML, and {transfer.name} is {format.name}.")
            from gratum_cli.formats.json.reader import Options

            options = Options(path=self.path)
        stream = stream_of(chain([start], chunks))
        if format.takes_charset:
            stream = from_charset(stream, transfer.charset, transfer.name, ctx.note)
        yield from load(format.reader)(stream, transfer.name, ctx, options)

    def format_of(self, transfer: "Transfer", start: bytes) -> Format:
        if format := self._told_format(transfer):
            return format
        if "html" in _media_type(transfer):
            raise Failure(
                f"{transfer.name} is a web page ({_media_type(transfer)}), perhaps one to log in. "
                "If it is data, name its --format; --envelope shows it."
            )
        start = start.removeprefix(codecs.BOM_UTF8)
        return next((f for f in READABLE if f.start and re.match(f.start, start)), FORMATS["jsonl"])

    def document(self, transfer: "Transfer", body: bytes, ctx: Context) -> Any:
        """The value of a JSON or XML body."""
        if loader := self.format_of(transfer, body).loader:
            return load(loader)(io.BytesIO(body), transfer.name)
        try:
            text = io.BytesIO(self.text(transfer, body, ctx))
            return decode_document(b"".join(read_blocks(text, transfer.name, ctx.note)))
        except (msgspec.DecodeError, RecursionError) as error:
            raise Failure(f"{transfer.name} is not one JSON or XML document: {error}.") from error

    def enveloped(self, transfer: "Transfer", body: bytes, ctx: Context) -> Batch:
        request, response = transfer.request, transfer.response
        headers = {name: request.masked(value) for name, value in response.headers.items()}
        content = self._content(transfer, body, ctx) if body else None
        return Lines.of(
            [{"url": request.name, "status": response.status_code, "headers": headers, "body": content}]
        )

    def _content(self, transfer: "Transfer", body: bytes, ctx: Context) -> Any:
        """Parsed if it can be, else text, else base64: an error page is often not what it says it is."""
        format = self._told_format(transfer)
        if format and format.document:
            with suppress(Failure, ValueError):
                return to_json_value(self.document(transfer, body, ctx), depth=1)
        if not (format and format.binary):
            with suppress(UnicodeError, LookupError):
                return body.decode(transfer.response.charset_encoding or "utf-8")
        return b64encode(body).decode()

    def _told_format(self, transfer: "Transfer") -> Format | None:
        """By --format, the content type, or the name of the file."""
        media_type = _media_type(transfer)
        if self.format or "html" in media_type:
            return readable(self.format or "")
        typed = next((f for f in READABLE if media_type and re.fullmatch(f.media_types, media_type)), None)
        attached = re.findall(
            r'filename="?([^";]+)', transfer.response.headers.get("content-disposition", "")
        )
        names = [*attached, transfer.request.url.path, transfer.request.given_url.path]
        named = next(filter(None, map(readable, map(extension_of, names))), None)
        # Servers call CSV an Excel file, and JSON Lines JSON.
        if typed and named and (typed.name, named.name) in (("xlsx", "csv"), ("json", "jsonl")):
            return named
        return typed or named


def _media_type(transfer: "Transfer") -> str:
    return str(transfer.response.headers.get("content-type", "")).partition(";")[0].strip().lower()
