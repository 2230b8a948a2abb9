"""One request carried through: redirects, retries, and a body that comes whole or not at all."""

import codecs
import hashlib
import random
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from itertools import chain

import httpx

from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import Failure
from gratum_cli.locations.chunks import chunks_of, stream_of
from gratum_cli.locations.compression import decompressed
from gratum_cli.locations.http.client import client_for
from gratum_cli.locations.http.request import Request

LONGEST_WAIT = 60
_MAX_REDIRECTS = 20
_IDEMPOTENT = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"}
_DROPPED = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)


class Transfer:
    def __init__(self, request: Request, ctx: Context, timeout: float = 30, retries: int = 4) -> None:
        self.name = request.name
        self.request = request  # the one that was answered, after any redirects
        self._first, self._ctx, self._timeout, self._retries = request, ctx, timeout, retries
        self._retried = 0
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

    def check_status(self) -> None:
        if self.response.is_success:
            return
        said = ""
        if "html" not in self.response.headers.get("content-type", ""):
            with suppress(httpx.HTTPError, Failure):
                start = next(self._decoded(self.response.iter_raw(2000)), b"").decode(errors="replace")
                said = " ".join(self.request.masked(start).split())[:200].rstrip(".")
        raise self._failure(_answer(self.response) + (f": {said}" if said else ""))

    def body(self, hold: int = 0) -> Iterator[bytes]:
        """The first `hold` bytes are given only once all have come: until then a retry may start afresh."""
        return self._decoded(self._raw(hold))

    def _send(self, extra: dict[str, str]) -> httpx.Response:
        while True:
            try:
                response = self._follow(extra)
            except httpx.HTTPError as error:
                self._retry_after_error(error)
                continue
            status = response.status_code
            may_pass = status == 429 or (status >= 500 and self._first.method in _IDEMPOTENT)
            if not may_pass or self._retried >= self._retries or self._was_carried_out():
                return response
            response.close()
            self._wait(_answer(response), retry_after(response.headers))

    def _was_carried_out(self) -> bool:
        """A POST that was redirected to a GET has had its effect."""
        return self._first.method not in _IDEMPOTENT and self.request.method != self._first.method

    def _follow(self, extra: dict[str, str]) -> httpx.Response:
        """Not left to httpx, which would send headers such as X-Api-Key on to another origin."""
        request = self._first
        for _ in range(_MAX_REDIRECTS + 1):
            self.request, client = request, client_for(request.url)
            headers = httpx.Headers(request.headers, encoding="utf-8")
            headers.update(extra)
            built = client.build_request(
                request.method, request.url, content=request.body, headers=headers, timeout=self._timeout
            )
            response = client.send(built, stream=True)
            if not response.has_redirect_location:
                return response
            response.close()
            request = request.redirected(response.status_code, response.headers["location"])
        raise self._failure(f"redirected more than {_MAX_REDIRECTS} times")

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
        by_range = given and tag.startswith('"') and self._first.method == "GET"
        self.response = self._send({"Range": f"bytes={given}-", "If-Range": tag} if by_range else {})
        if self.response.status_code != first.status_code:
            self.check_status()
        headers, chunks = self.response.headers, self.response.iter_raw()
        marks = ["content-type", "content-encoding", *["etag"] * bool(given)]
        same = all(headers.get(mark) == first.headers.get(mark) for mark in marks)
        if by_range and self.response.status_code == 206:
            span = re.fullmatch(rf"bytes {given}-(\d+)/(\d+)", headers.get("content-range", ""))
            same &= bool(span and int(span[1]) + 1 == int(span[2]))
        elif same:
            again, rest = hashlib.sha256(), b""
            while given and (chunk := next(chunks, b"")):
                again.update(chunk[:given])
                given, rest = max(given - len(chunk), 0), chunk[given:]
            same, chunks = again.digest() == digest, chain([rest], chunks)
        if not same:
            raise self._failure("the download was cut off, and the content has changed since")
        yield from chunks

    def _decoded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Not left to httpx, which takes a cut-off gzip stream for a whole one, and unpacks without bound."""
        encoding = self.response.headers.get("content-encoding", "").lower()
        if encoding in ("br", "deflate", "compress"):
            raise self._failure(f"the body is packed with {encoding}, where gzip was asked for")
        return chunks_of(decompressed(stream_of(chunks), self.name)) if encoding else chunks

    def _retry_after_error(self, error: httpx.HTTPError) -> None:
        # A server that cannot be reached at all is more likely misspelt than busy.
        unreachable = isinstance(error, httpx.ConnectError) and not self._retried
        may_pass = isinstance(error, _DROPPED) and self._first.method in _IDEMPOTENT and not unreachable
        if not may_pass or self._retried >= self._retries:
            raise self._failure(self._cause(error)) from None  # the library's text may quote a header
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
            seconds = random.uniform(0.25, 0.5) * 2 ** min(self._retried, 8)
        seconds = min(seconds, LONGEST_WAIT)
        self._retried += 1
        self._ctx.note(f"tried again: {cause}")
        if seconds >= 5 and not any(ctx.settings.quiet for ctx in self._ctx.lineage()):
            self._ctx.say(
                f"gratum {self._ctx.settings.command}: {self.name}: {cause}; waiting {seconds:.0f} s"
            )
        time.sleep(seconds)

    def _failure(self, cause: str) -> Failure:
        tries = f" (tried {self._retried + 1} times)" if self._retried else ""
        return Failure(f"{self.name}: {cause}{tries}.")


def retry_after(headers: httpx.Headers) -> float | None:
    """The seconds that a server asks for, as a number or as a date on its own clock."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    then, now = parsedate_tz(value), parsedate_tz(headers.get("date", ""))
    with suppress(ValueError, OverflowError):
        return max(mktime_tz(then) - (mktime_tz(now) if now else time.time()), 0) if then else None
    return None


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
