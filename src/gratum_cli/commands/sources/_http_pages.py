"""The ways in which `http` gets from one page to the next."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gratum_cli.commands.sources._http_body import DOCUMENTS, Reading
from gratum_cli.commands.sources._http_request import json_in
from gratum_cli.engine import fields
from gratum_cli.engine.batches import Batch
from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import Failure, UsageError
from gratum_cli.engine.values import encode, is_blank, show, to_text

if TYPE_CHECKING:
    from gratum_cli.locations.http.request import Request
    from gratum_cli.locations.http.transfer import Transfer

_LINK = re.compile(r'<([^>]*)>((?:[^,"]|"[^"]*")*)')
_RELATION = re.compile(r';\s*rel\s*=\s*("[^"]*"|[^\s;]*)', re.I)


@dataclass
class Paging:
    paginate: Annotated[bool, Option("--paginate", help="Follow the Link header to the next page.")] = False
    next_path: Annotated[
        str | None, Option("--next", metavar="FIELD", help="Where the body has the next URL, or a cursor.")
    ] = None
    cursor_param: Annotated[
        str | None, Option(metavar="NAME", help="Send the cursor at --next as this parameter.")
    ] = None
    page_param: Annotated[
        str | None, Option(metavar="NAME", help="Count pages in this parameter, from its value or 1.")
    ] = None
    offset_param: Annotated[
        str | None, Option(metavar="NAME", help="Count rows in this parameter, from its value or 0.")
    ] = None
    max_pages: Annotated[int | None, Option(metavar="N", min=1, help="Stop after this many pages.")] = None

    def __post_init__(self) -> None:
        self._counter = self.page_param or self.offset_param
        styles = sum(map(bool, (self.next_path, self.page_param, self.offset_param)))
        self.is_on = self.paginate or bool(styles)
        if styles + self.paginate > 1:
            raise UsageError("give only one of --paginate, --next, --page-param and --offset-param.")
        if self.cursor_param and not self.next_path:
            raise UsageError("--cursor-param needs --next, the place of the cursor in the body.")
        if self.max_pages and not self.is_on:
            raise UsageError("--max-pages needs --paginate, --next, --page-param or --offset-param.")

    def rows(
        self, request: "Request", send: Callable[["Request"], "Transfer"], reading: Reading, ctx: Context
    ) -> Iterator[Batch]:
        if self._counter:
            request = _with_parameter(request, self._counter, self._position(request))
        seen: set[bytes] = set()

        def is_new(*parts: bytes) -> bool:
            before = len(seen)
            seen.add(hashlib.sha256(b"\0".join(parts)).digest())
            return len(seen) > before

        is_new(b"request", str(request.url).encode(), request.body or b"")
        for number in count(1):
            with closing(send(request)) as transfer:
                if not reading.envelope:
                    transfer.check_status()
                page = _Page(transfer, reading, ctx, number)
            if not transfer.response.is_success:
                yield reading.enveloped(transfer, page.body, ctx)
                return
            # By its bytes first, so that its faults are not counted twice; then by its rows alone.
            if not is_new(b"body", page.body) or not is_new(b"rows", *page.parse()):
                self._end_at_repeat(page, number, ctx)
                return
            if self._counter and number == 1 and not self.max_pages:
                page.check_countable()
            if page.size or number == 1:
                yield from [reading.enveloped(transfer, page.body, ctx)] if reading.envelope else page.batches
            if not (following := self._following(request, page, ctx)):
                return
            request = following
            if not page.size:
                ctx.note(f"stopped at page {number}, which is empty but points to another")
                return
            if not is_new(b"request", str(request.url).encode(), request.body or b""):
                ctx.note(f"stopped after page {number}, which points to one that was read")
                return
            if number == self.max_pages:
                ctx.note(f"stopped after page {number}, as --max-pages asks; there may be more")
                return

    def _end_at_repeat(self, page: "_Page", number: int, ctx: Context) -> None:
        """A server that does not know the parameter gives its first page again."""
        parameter = self.cursor_param or self._counter
        doubt = f"; does the API take the parameter {parameter}?" if parameter and number == 2 else ""
        if doubt and self.cursor_param and _leads_on(page.value_at(self.next_path or "")):
            raise Failure(f"page 2 repeats page 1 and still names a cursor, so rows are missing{doubt}")
        ctx.note(f"stopped at page {number}, which repeats an earlier one{doubt}")

    def _following(self, request: "Request", page: "_Page", ctx: Context) -> "Request | None":
        if self._counter:
            position = self._position(request) + (1 if self.page_param else page.size)
            return _with_parameter(request, self._counter, position) if page.size else None
        pointer = page.value_at(self.next_path) if self.next_path else page.next_link()
        if not _leads_on(pointer):
            return None
        if self.cursor_param:
            return _with_parameter(request, self.cursor_param, pointer)
        if not isinstance(pointer, str):
            raise UsageError(
                f"--next {self.next_path} is no URL. If it is a cursor, add --cursor-param NAME."
            )
        if self.next_path and not re.search("[/?]", pointer):
            ctx.note(f"took --next {self.next_path} for a URL; if it is a cursor, add --cursor-param NAME")
        # A link is relative to where a redirect led.
        return replace(request, url=page.transfer.request.url).following(pointer)

    def _position(self, request: "Request") -> int:
        name = self._counter or ""
        given = fields.get(json_in(request.body), name, request.url.params.get(name))
        try:
            return int(to_text(given) or bool(self.page_param))
        except ValueError:
            raise UsageError(f"the parameter {name} counts, so it cannot start at {show(given)}.") from None


class _Page:
    def __init__(self, transfer: "Transfer", reading: Reading, ctx: Context, number: int) -> None:
        self.transfer, self._reading, self._ctx, self._is_first = transfer, reading, ctx, number == 1
        self.body = reading.whole(transfer)
        self.batches: list[Batch] = []
        self.size = 0  # rejected rows too, since an offset counts them

    def parse(self) -> list[bytes]:
        """Read its rows, and return them as text."""
        before = self._ctx.tally.received
        try:
            self.batches = list(self._reading.parse(self.transfer, io.BytesIO(self.body), self._ctx))
        except UsageError:  # nothing at --path, which for these two is how an empty list is written
            if self._is_first or not (self.body.strip() == b"{}" or self._format() == "xml"):
                raise
        rejected = self._ctx.tally.received - before
        self.size = sum(map(len, self.batches)) + rejected
        return [self.body] if rejected else [batch.json() for batch in self.batches]

    def next_link(self) -> str | None:
        links = _LINK.findall(self.transfer.response.headers.get("link", ""))
        if self._is_first and not links:
            self._ctx.note(
                "the first page has no Link header, so it was the last; "
                "see --next, --page-param and --offset-param"
            )
        for target, parameters in links:
            relation = _RELATION.search(parameters)
            if relation and "next" in relation[1].strip('"').lower().split():
                return str(target)
        return None

    def value_at(self, path: str) -> Any:
        document = self._document()
        if self._is_first and not fields.locate(document, path):
            if not self._ctx.missing_ok and (meant := _meant_by(path, document)):
                raise UsageError(
                    f"the first page has nothing at --next {path}. "
                    f"Did you mean {meant}? (--missing-ok allows this.)"
                )
            self._ctx.note(f"the first page has nothing at --next {path}, so it was the last")
        return fields.get(document, path)

    def check_countable(self) -> None:
        """A page that is taken for one row is never empty, so the counting would not end."""
        if self.size != 1 or self._reading.path or self._format() not in DOCUMENTS:
            return
        if isinstance(document := self._document(), dict):
            lists = [name for name in fields.paths(document) if type(fields.get(document, name)) is list]
            if lists:
                raise UsageError(
                    f"each page is one object, so none would be empty. Name its rows: --path {lists[0]}."
                )

    def _format(self) -> str:
        return self._reading.format_of(self.transfer, self.body)

    def _document(self) -> Any:
        return self._reading.document(self.transfer, self.body, self._ctx) if self.body else None


def _leads_on(pointer: Any) -> bool:
    return not is_blank(pointer) and pointer is not False


def _meant_by(path: str, document: Any) -> str | None:
    """The field that a misspelt --next stands for. An only page may lack it, so links.self is none."""
    wanted, likely = path.rpartition(".")[2].lower(), []
    for name in fields.paths(document) if isinstance(document, dict) else ():
        value, leaf = fields.get(document, name), name.rpartition(".")[2].lower()
        is_alike = "next" in name.lower() or SequenceMatcher(None, wanted, leaf).ratio() >= 0.8
        if is_alike and value and not isinstance(value, dict | list):
            likely.append(name)
    return fields.nearest(path, likely) or next(iter(likely), None)


def _with_parameter(request: "Request", name: str, value: Any) -> "Request":
    """In the JSON body if that has such a field, else in the query."""
    if not fields.locate(body := json_in(request.body), name):
        return request.with_parameter(name, to_text(value))
    fields.put(body, name, value)
    return replace(request, body=encode(body))
