"""One request carried through: redirects, retries, and a body that comes whole or not at all."""

import codecs
import hashlib
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

import httpx

from gratum_cli.engine import Context
from gratum_cli.errors import Failure
from gratum_cli.locations.chunks import chunks_of, stream_of
from gratum_cli.locations.compression import decompressed
from gratum_cli.locations.http.client import client_for
from gratum_cli.locations.http.rate import Pace
from gratum_cli.locations.http.request import Request
from gratum_cli.locations.http.waiting import asked_wait

_LONGEST_BACKOFF = 60
_MAX_REDIRECTS = 20
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.LocalProtocolError)
_DROPPED = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)
_LINK = re.compile(r'<([^>]*)>((?:[^,"]|"[^"]*")*)')
_RELATION = re.compile(r';\s*rel\s*=\s*("[^"]*"|[^\s;]*)', re.I)

# Gives a bearer token, from a way to send requests and the token that the server has refused, if any.
TokenSource = Callable[[Callable[[Request], "Transfer"], str | None], str]


class Unanswered(Failure):
    """The request went out, and nothing tells whether the server carried it out."""


class Transfer:
    def __init__(
        self,
        request: Request,
        ctx: Context,
        timeout: float = 30,
        retries: int = 4,
        max_wait: float = 300,
        tokens: TokenSource | None = None,
        pace: Pace | None = None,
        sleep: Callable[[float], object] | None = None,
    ) -> None:
        self.name = request.name
        self.request = request  # the one that was answered, after any redirects
        self._first, self._ctx, self._timeout, self._retries = request, ctx, timeout, retries
        self._max_wait, self._retried = max_wait, 0
        self._tokens, self._pace, self._sleep = tokens, pace, sleep or time.sleep
        self._token: str | None = None  # the one that was sent last
        self.is_in_doubt = False  # some try may have been carried out
        self.response = self._send({})

    def close(self) -> None:
        self.response.close()

    @property
    def charset(self) -> str | None:
        """Unless it is one that servers name by default, and that the readers find by themselves."""
        with suppress(LookupError):
            charset = codecs.lookup(self.response.charset_encoding or "").name
            return None if charset in ("utf-8", "ascii", "iso8859-1") else charset
        return None

    def next_link(self) -> str | None:
        for target, parameters in _LINK.findall(self.response.headers.get("link", "")):
            relation = _RELATION.search(parameters)
            if relation and "next" in relation[1].strip('"').lower().split():
                return str(target) or None
        return None

    def check_status(self, paged: bool = False) -> None:
        """`paged` allows a part that is counted in rows, since the caller goes on to the rest."""
        if self.response.is_success:
            self._check_whole(paged)
        else:
            raise self.failure(self.complaint())

    def complaint(self) -> str:
        """The status, and the server's words."""
        cause = _answer(self.response)
        if self._may_pass(self.response) and (seconds := asked_wait(self.response) or 0) > self._max_wait:
            cause += f" and asks for a wait of {seconds:,.0f} s"
            cause += f", over the limit of {self._max_wait:g} s (http --max-wait)"
        if "html" not in self.response.headers.get("content-type", ""):
            cause += f": {said}" if (said := self.quoted(self.said(2000).decode(errors="replace"))) else ""
        return cause

    def said(self, limit: int) -> bytes:
        """The start of the body, as far as it comes without another request."""
        start = b""
        with suppress(httpx.HTTPError, Failure):
            start = next(_holding(self._decoded(self.response.iter_raw()), limit))
        return start[:limit]

    def _check_whole(self, paged: bool) -> None:
        span = self.response.headers.get("content-range", "")
        in_bytes = span.startswith("bytes")
        if "range" in self.response.request.headers or not (self.response.status_code == 206 or in_bytes):
            return
        if not (_reaches_end(span, 0) or (paged and not in_bytes and re.search(r"/\d+$", span))):
            part = f" ({self.quoted(span)})" if span else ""
            raise self.failure(
                f"{_answer(self.response)} with only a part{part}, where the whole was asked for"
            )

    def quoted(self, said: str) -> str:
        """The server's words, for a message."""
        return " ".join(self.request.masked(said).split())[:200].rstrip(".")

    def body(self, hold: int = 0) -> Iterator[bytes]:
        """The first `hold` bytes are given only once all have come: until then a retry may start afresh."""
        return self._decoded(self._raw(hold))

    def _send(self, extra: dict[str, str]) -> httpx.Response:
        refused = None
        while True:
            try:
                response = self._follow(self._authorized(refused), extra)
            except httpx.HTTPError as error:
                self.is_in_doubt |= not isinstance(error, _UNSENT)
                self._retry_after_error(error)
                continue
            if refused is None and self._wants_new_token(response):
                refused = self._token
                response.close()
                continue
            refused = None
            self.is_in_doubt |= response.status_code >= 500
            if not self._may_pass(response) or self._retried >= self._retries:
                return response
            if (seconds := asked_wait(response)) and seconds > self._max_wait:
                return response
            response.close()
            self._wait(_answer(response), seconds)

    def _authorized(self, refused: str | None) -> Request:
        if self._tokens is None:
            return self._first
        send = partial(
            Transfer,
            ctx=self._ctx,
            timeout=self._timeout,
            retries=self._retries,
            max_wait=self._max_wait,
            sleep=self._sleep,
        )
        self._token = self._tokens(send, refused)
        return self._first.with_token(self._token)

    def _wants_new_token(self, response: httpx.Response) -> bool:
        was_sent = self._token is not None and "authorization" in response.request.headers
        return response.status_code == 401 and was_sent and not self._was_carried_out()

    def _may_pass(self, response: httpx.Response) -> bool:
        status = response.status_code
        is_limited = status == 429 or (status == 403 and asked_wait(response) is not None)
        is_down = status >= 500 and self._first.repeatable
        return (is_limited or is_down) and not self._was_carried_out()

    def _was_carried_out(self) -> bool:
        """A POST that was redirected to a GET has had its effect."""
        return not self._first.repeatable and self.request.method != self._first.method

    def _follow(self, request: Request, extra: dict[str, str]) -> httpx.Response:
        """Not left to httpx, which would send headers such as X-Api-Key on to another origin."""
        for _ in range(_MAX_REDIRECTS + 1):
            self.request, client = request, client_for(request.url)
            headers = httpx.Headers(request.headers, encoding="utf-8")
            headers.update(extra)
            built = client.build_request(
                request.method, request.url, content=request.body, headers=headers, timeout=self._timeout
            )
            if self._pace:
                self._pace.wait(self._sleep)
            response = client.send(built, stream=True)
            if not response.has_redirect_location or (request.delivers and response.status_code < 307):
                return response
            response.close()
            request = request.redirected(response.status_code, response.headers["location"])
        raise self.failure(f"redirected more than {_MAX_REDIRECTS} times")

    def _raw(self, hold: int) -> Iterator[bytes]:
        first, given, digest = self.response, 0, hashlib.sha256()
        chunks = first.iter_raw()
        while True:
            try:
                for chunk in chunks if given else _holding(chunks, hold):
                    first = first if given else self.response
                    given += len(chunk)
                    digest.update(chunk)
                    yield chunk
                return
            except httpx.HTTPError as error:
                self.close()
                self._retry_after_error(error)
                chunks = self._again(first, given, digest.digest())

    def _again(self, first: httpx.Response, given: int, digest: bytes) -> Iterator[bytes]:
        """The body after the bytes that were given, provided that it is still the same one."""
        tag = first.headers.get("etag", "")
        by_range = given and tag.startswith('"') and self._first.method == "GET" and first.status_code == 200
        self.response = self._send({"Range": f"bytes={given}-", "If-Range": tag} if by_range else {})
        if self.response.status_code != first.status_code:
            self.check_status()
        headers, chunks = self.response.headers, self.response.iter_raw()
        marks = ["content-type", "content-encoding", *["etag"] * bool(given)]
        same = all(headers.get(mark) == first.headers.get(mark) for mark in marks)
        length = first.headers.get("content-length", "")
        if by_range and self.response.status_code == 206:
            span = headers.get("content-range", "")
            same &= _reaches_end(span, given) and length in ("", span.partition("/")[2])
        elif given and length and int(headers.get("content-length", length)) < int(length):
            same = False  # it has shrunk, and may be half written
        elif same:
            again, rest = hashlib.sha256(), b""
            while given and (chunk := next(chunks, b"")):
                again.update(chunk[:given])
                given, rest = max(given - len(chunk), 0), chunk[given:]
            same, chunks = again.digest() == digest, chain([rest], chunks)
        if not same:
            raise self.failure("the download was cut off, and the content has changed since")
        yield from chunks

    def _decoded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Not left to httpx, which takes a cut-off gzip stream for a whole one, and unpacks without bound."""
        encoding = self.response.headers.get("content-encoding", "").lower()
        if encoding in ("br", "deflate", "compress"):
            raise self.failure(f"the body is packed with {encoding}, where gzip was asked for")
        return chunks_of(decompressed(stream_of(chunks), self.name)) if encoding else chunks

    def _retry_after_error(self, error: httpx.HTTPError) -> None:
        # A server that cannot be reached at all is more likely misspelt than busy.
        unreachable = isinstance(error, httpx.ConnectError) and not self._retried
        may_pass = isinstance(error, _DROPPED) and self._first.repeatable and not unreachable
        if not may_pass or self._retried >= self._retries:
            raise self.failure(self._cause(error)) from None  # the library's text may quote a header
        self._wait(self._cause(error), None)

    def _cause(self, error: httpx.HTTPError) -> str:
        if isinstance(error, httpx.TimeoutException):
            return f"timed out, with no answer for {self._timeout:g} s"
        text = self.request.masked(re.sub(r"^\[.*?\] | \(_ssl.*", "", str(error))).rstrip(".")
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return f"{text}. To trust a private authority, name its certificate in SSL_CERT_FILE"
        if isinstance(error, httpx.ConnectError):
            return f"cannot connect: {text}"
        return (
            "the connection was dropped before the answer was whole" if isinstance(error, _DROPPED) else text
        )

    def _wait(self, cause: str, seconds: float | None) -> None:
        if seconds is None:
            seconds = min(random.uniform(0.25, 0.5) * 2 ** min(self._retried, 8), _LONGEST_BACKOFF)
        self._retried += 1
        self._ctx.note(f"tried again: {cause}")
        if seconds >= 5 and not self._ctx.quiet:
            self._ctx.warn(f"{self.name}: {cause}; waiting {seconds:.0f} s")
        self._sleep(seconds)

    def failure(self, cause: str) -> Failure:
        tries = f" (tried {self._retried + 1} times)" if self._retried else ""
        return (Unanswered if self.is_in_doubt else Failure)(f"{self.name}: {cause}{tries}.")


def _reaches_end(content_range: str, start: int) -> bool:
    span = re.fullmatch(rf"(?:\w+ )?{start}-(\d{{1,18}})/(\d{{1,18}})", content_range)
    return bool(span and int(span[1]) + 1 == int(span[2]))


def _answer(response: httpx.Response) -> str:
    status = response.status_code
    return f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".strip()


def _holding(chunks: Iterator[bytes], count: int) -> Iterator[bytes]:
    held = bytearray()
    for chunk in chunks:
        held += chunk
        if len(held) >= count:
            break
    yield bytes(held)
    yield from chunks
