"""The ways in which `http` gets from one page to the next, and how it knows the last."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Any

from gratum_cli.apis.body import Reading
from gratum_cli.apis.page import Page, digest_of
from gratum_cli.apis.request import json_in
from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure, UsageError
from gratum_cli.values import encode, fields, show, to_text

if TYPE_CHECKING:
    from gratum_cli.locations.http.request import Request
    from gratum_cli.locations.http.transfer import Transfer

MAX_IDLE_PAGES = 1000  # in a row, with no new rows
_MAX_REPEATS = 3
_POSITION = re.compile(r"page(\[number\])?|offset|\$?skip|start(At)?|cursor|(starting_)?after|pageToken")


@dataclass
class Paging:
    paginate: bool
    next_path: str | None
    cursor_param: str | None
    page_param: str | None
    offset_param: str | None
    while_path: str | None
    max_pages: int | None
    ignore_total: bool

    def __post_init__(self) -> None:
        self.counter = self.page_param or self.offset_param
        styles = sum(map(bool, (self.paginate, self.next_path, self.page_param, self.offset_param)))
        self.is_on = bool(styles)
        if styles > 1:
            raise UsageError("give only one of --paginate, --next, --page-param and --offset-param.")
        if self.cursor_param and not self.next_path:
            raise UsageError("--cursor-param needs --next, the place of the cursor in the body.")
        if not self.is_on and (self.while_path or self.max_pages not in (None, 1)):
            option = "--while" if self.while_path else "--max-pages"
            raise UsageError(f"{option} needs --paginate, --next, --page-param or --offset-param.")


class Pager:
    """One walk through the pages. It ends well only where the server says that there are no more."""

    def __init__(
        self, paging: Paging, send: Callable[["Request"], "Transfer"], reading: Reading, ctx: Context
    ) -> None:
        self._paging, self._send, self._reading, self._ctx = paging, send, reading, ctx
        self._sizes: dict[bytes, int] = {}
        self._asked: set[bytes] = set()
        self._pages = self._rows = self._idle = self._full_size = 0
        self._was_short = False  # the latest page that was given
        self._checks_total = not paging.ignore_total
        self._total: int | None = None
        self._more: tuple[str, bool] | None = None  # of the latest page

    def rows(self, request: "Request") -> Iterator[Batch]:
        request = self._start(request)
        # A repeat may be real rows, or a server that is stuck. The pages after it tell which.
        repeats: list[Page] = []
        has_moved = False  # a repeated page came for another request than the page before it
        previous = request
        for number in count(1):
            page = self._fetch(request, number)
            if self._reading.envelope and (not page.transfer.response.is_success or page.remarks.error()):
                yield page.envelope()
                return
            self._read(page)
            following = self._following(request, page)
            if page.is_repeat and self._may_be_stuck(request, following):
                repeats.append(page)
                has_moved |= _identity(request) != _identity(previous)
                if len(repeats) == _MAX_REPEATS:
                    self._end_at_repeat(repeats[0], has_moved)
                    return
            else:
                for real in [*repeats, page]:
                    yield from self._given(real)
                    if self._pages == self._paging.max_pages:
                        self._ctx.note(f"stopped after page {self._pages}, as --max-pages asks")
                        return
                repeats, has_moved = [], False
            if not following:
                self._check_complete(page)
                return
            self._asked.add(_identity(request))
            previous, request = request, following

    def _start(self, request: "Request") -> "Request":
        paging = self._paging
        if paging.offset_param:
            self._rows = self._position(request)
        named = [name for name in request.url.params if _POSITION.fullmatch(name)]
        for name in filter(None, {*named, paging.cursor_param, paging.page_param} - {paging.offset_param}):
            first = "1" if name == paging.page_param or "page" in name else "0"
            if to_text(_parameter(request, name)) not in ("", "*", "0", first):
                self._checks_total = False  # it counts the rows before the start too
        return (
            _with_parameter(request, paging.counter, self._position(request)) if paging.counter else request
        )

    def _fetch(self, request: "Request", number: int) -> Page:
        with closing(self._send(request)) as transfer:
            if not self._reading.envelope:
                transfer.check_status(paged=True)
            return Page(transfer, self._reading, self._ctx, number)

    def _read(self, page: Page) -> None:
        page.remarks.check()
        page.measure(self._sizes)
        if path := self._paging.while_path:
            self._more = None if (flag := page.flag_at(path)) is None else (path, flag)
        else:
            self._more = page.remarks.more()
            if self._paging.counter and page.number == 1 and not self._paging.max_pages:
                page.check_countable()
        # Rows come and go meanwhile, so the lowest total counts. That of a page past the end may be 0.
        if (page.size or self._total is None) and (total := page.remarks.total_rows()) is not None:
            self._total = total if self._total is None else min(total, self._total)

    def _given(self, page: Page) -> list[Batch]:
        self._pages += 1
        self._rows += page.size
        self._was_short, self._full_size = page.size < self._full_size, max(page.size, self._full_size)
        self._idle = self._idle + 1 if page.is_repeat or not page.size else 0
        if self._idle > MAX_IDLE_PAGES and not self._paging.max_pages:
            raise Failure(
                f"{MAX_IDLE_PAGES:,} pages in a row had no new rows, the limit, and each named another. "
                "Say where the end is with --while FIELD, or set your own limit with --max-pages."
            )
        return page.rows()

    def _following(self, request: "Request", page: Page) -> "Request | None":
        paging, more = self._paging, self._more and self._more[1]
        # A flag that the user did not name may be about another direction, so a pointer counts for more.
        if more is False and (paging.while_path or paging.counter or not page.size):
            return None
        if paging.counter:
            step = page.size if paging.offset_param else int(bool(page.size or more))
            return _with_parameter(request, paging.counter, self._position(request) + step) if step else None
        following = self._pointed_to(request, page)
        is_scroll_end = following and not (page.size or more) and _identity(following) == _identity(request)
        return None if is_scroll_end else following

    def _pointed_to(self, request: "Request", page: Page) -> "Request | None":
        path = self._paging.next_path
        if (pointer := page.pointer_at(path) if path else page.transfer.next_link()) is None:
            return None
        if self._paging.cursor_param:
            return _with_parameter(request, self._paging.cursor_param, pointer)
        if not isinstance(pointer, str):
            raise UsageError(f"--next {path} is no URL. If it is a cursor, add --cursor-param NAME.")
        if path and not re.search("[/?]", pointer):
            self._ctx.note(f"took --next {path} for a URL; if it is a cursor, add --cursor-param NAME")
        # A link is relative to where a redirect led.
        return replace(request, url=page.transfer.request.url).following(pointer)

    def _may_be_stuck(self, request: "Request", following: "Request | None") -> bool:
        """A repeat is not in doubt under a new link, nor if the server calls it the last page."""
        if not following:
            return False
        asked = _identity(request)
        is_circle = (
            asked in self._asked or _identity(following) in self._asked or _identity(following) == asked
        )
        return bool(self._paging.counter) or is_circle

    def _end_at_repeat(self, page: Page, has_moved: bool) -> None:
        """Past their end, some servers give the last page again. One that is stuck does the same."""
        paging = self._paging
        if self._total is not None and self._rows >= self._total:
            is_last = True
        else:
            is_last = self._was_short if paging.counter else not has_moved
        if not is_last or self._promise(page):
            parameter = paging.cursor_param or paging.counter
            cause = (
                f" Does the API take the parameter {parameter}?"
                if parameter
                else " The links go in a circle."
            )
            raise Failure(
                f"page {page.number} and those after it repeat earlier ones, so rows may be missing.{cause} "
                f"If there are no more, add --max-pages {page.number - 1}."
            )
        self._ctx.note(f"stopped at page {page.number}, which repeats an earlier one")

    def _check_complete(self, page: Page) -> None:
        if promise := self._promise(page):
            hint = "Check the options for paging" + ", or add --ignore-total" * promise.startswith(
                "the server"
            )
            raise Failure(f"there is no page after page {page.number} to be found, but {promise}. {hint}.")
        if self._paging.paginate and page.number == 1 and "link" not in page.transfer.response.headers:
            if name := page.remarks.next_field():
                raise Failure(f"the first page has no Link header, but it has {name}. Use --next {name}.")
            self._ctx.note(
                "the first page has no Link header, so it was the last; "
                "see --next, --page-param and --offset-param"
            )

    def _promise(self, page: Page) -> str | None:
        """How the server says that there is more, if it does."""
        if self._more and self._more[1]:
            return f"{self._more[0]} says that there is more"
        if self._checks_total and self._total is not None and self._rows < self._total:
            return f"the server counts {self._total:,} rows, and only {self._rows:,} came"
        if self._checks_total and self._pages < (pages := page.remarks.total_pages() or 0):
            return f"the server counts {pages:,} pages"
        return None

    def _position(self, request: "Request") -> int:
        name = self._paging.counter or ""
        given = _parameter(request, name)
        try:
            return int(to_text(given) or bool(self._paging.page_param))
        except ValueError:
            raise UsageError(f"the parameter {name} counts, so it cannot start at {show(given)}.") from None


def _identity(request: "Request") -> bytes:
    return digest_of(str(request.url).encode(), request.body or b"")


def _parameter(request: "Request", name: str) -> Any:
    return fields.get(
        json_in(request.body), name, dict(request.form()).get(name, request.url.params.get(name))
    )


def _with_parameter(request: "Request", name: str, value: Any) -> "Request":
    """In the body if that has such a field, else in the query."""
    if name in dict(form := request.form()):
        return request.with_form([(key, to_text(value) if key == name else text) for key, text in form])
    if not fields.locate(body := json_in(request.body), name):
        return request.with_parameter(name, to_text(value))
    fields.put(body, name, value)
    return replace(request, body=encode(body))
