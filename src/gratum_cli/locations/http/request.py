"""A request, and the rules that keep its credentials with their origin."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, quote, quote_plus, unquote_plus, urlencode

import httpx

from gratum_cli.engine import conceal, redact
from gratum_cli.errors import Failure, UsageError

# Any other header may be a credential, whatever its name.
_PUBLIC_HEADERS = {"accept", "accept-encoding", "accept-language", "content-type", "user-agent"}
_SECRET_NAME = re.compile("auth|cookie|credential|key|pass|pwd|secret|session|sig|token", re.I)
_SECRET_LENGTH = 12
_IDEMPOTENT = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"}
FORM = "application/x-www-form-urlencoded"

Headers = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Request:
    url: httpx.URL
    method: str
    body: bytes | None
    given_headers: Headers
    given_url: httpx.URL  # the user's own, to whose origin the headers belong
    secrets: Sequence[str]  # most are not concealed process-wide, since every row may bring its own
    repeatable: bool  # it does no harm if the server carries it out twice
    delivers: bool = False  # its body is the point, so no redirect may turn it into a GET

    @classmethod
    def to(
        cls,
        address: str,
        method: str = "GET",
        body: bytes | None = None,
        headers: Headers = (),
        query: Sequence[tuple[str, str]] = (),
    ) -> "Request":
        if (url := _parsed(address)) is None:
            raise UsageError(
                "the URL must be like https://host/path, with any / ? or # in a password percent-encoded."
            )
        if url.userinfo and not any(name.lower() == "authorization" for name, _ in headers):
            headers = [*headers, basic_authorization(url.username, url.password)]
        private = [(name, value) for name, value in headers if name.lower() not in _PUBLIC_HEADERS]
        for name, value in private:
            if _SECRET_NAME.search(name):
                conceal(value)
        url_secret = url.password or url.username
        url = _with_query(url.copy_with(userinfo=b"", fragment=None), [*_pairs(url), *map(_pair, query)])
        secrets = [
            re.sub("^(Bearer|Basic) +", "", value)
            for name, value in [*private, *url.params.multi_items(), ("password", url_secret)]
            if _SECRET_NAME.search(name) or len(value) >= _SECRET_LENGTH
        ]
        return cls(url, method, body, headers, url, secrets, method in _IDEMPOTENT)

    @property
    def name(self) -> str:
        """The URL as it may be shown."""
        return redact(self.masked(str(self.url)))

    @property
    def headers(self) -> Headers:
        if _origin(self.url) == _origin(self.given_url):
            return self.given_headers
        return [(name, value) for name, value in self.given_headers if name.lower() in _PUBLIC_HEADERS]

    def masked(self, text: str) -> str:
        """Text from the server, without what it may repeat of the user's secrets."""
        for pair in filter(None, _pairs(self.given_url)):
            name, sign, value = pair.partition("=") if "=" in pair else ("", "", pair)
            text = re.sub(rf"([?&]{re.escape(name + sign)}){re.escape(value)}(?![\w%.~-])", r"\1***", text)
        for secret in sorted(self.secrets, key=len, reverse=True):
            if len(secret) >= 4:
                for spelling in (
                    secret,
                    quote(secret, safe=""),
                    quote_plus(secret),
                    json.dumps(secret)[1:-1],
                ):
                    text = text.replace(spelling, "***")
        return text

    def has_header(self, name: str) -> bool:
        return any(given.lower() == name for given, _ in self.given_headers)

    def with_header(self, name: str, value: str) -> "Request":
        return replace(self, given_headers=[*self.given_headers, (name, value)])

    def with_token(self, token: str) -> "Request":
        return replace(self.with_header("Authorization", f"Bearer {token}"), secrets=[*self.secrets, token])

    def with_form(self, pairs: Sequence[tuple[str, str]]) -> "Request":
        secrets = [value for name, value in pairs if _SECRET_NAME.search(name) and value.isprintable()]
        body = urlencode(pairs, errors="surrogateescape").encode()
        request = replace(self, body=body, secrets=list({*self.secrets, *secrets}))
        return request if self.has_header("content-type") else request.with_header("Content-Type", FORM)

    def form(self) -> list[tuple[str, str]]:
        """The fields of its body, if that is a form."""
        is_form = any(name.lower() == "content-type" and FORM in value for name, value in self.given_headers)
        text = (self.body or b"").decode(errors="surrogateescape") if is_form else ""
        return parse_qsl(text, keep_blank_values=True, errors="surrogateescape")

    def with_parameter(self, name: str, value: str) -> "Request":
        others = [pair for pair in _pairs(self.url) if unquote_plus(pair.partition("=")[0]) != name]
        return replace(self, url=_with_query(self.url, [*others, _pair((name, value))]))

    def following(self, link: str) -> "Request":
        """The same request, for a URL that the server named."""
        if (url := _parsed(link, self.url)) is None:
            raise Failure(f"{self.name} points to {redact(self.masked(link))}, which is no http(s) URL.")
        request = replace(self, url=url.copy_with(fragment=None))
        if self.body and _origin(url) != _origin(self.given_url):
            raise Failure(
                f"{self.name} points to another origin, which is not sent the body of the request. "
                f"If you trust it, ask {request.name} directly."
            )
        return request

    def redirected(self, status: int, location: str) -> "Request":
        becomes_get = self.method != "HEAD" if status == 303 else status < 303 and self.method == "POST"
        if not becomes_get:
            return self.following(location)
        headers = [(name, value) for name, value in self.given_headers if name.lower() != "content-type"]
        return replace(self, method="GET", body=None, given_headers=headers).following(location)


def basic_authorization(user: str, password: str) -> tuple[str, str]:
    return "Authorization", "Basic " + b64encode(f"{user}:{conceal(password)}".encode()).decode()


def _parsed(address: str, base: httpx.URL | None = None) -> httpx.URL | None:
    try:
        url = base.join(address) if base else httpx.URL(address)
        sound = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        return None
    return url if sound else None


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _pairs(url: httpx.URL) -> list[str]:
    """The query as it is spelt, which a signed URL depends on."""
    return url.query.decode().split("&") if url.query else []


def _pair(parameter: tuple[str, str]) -> str:
    return "=".join(quote(part, safe="") for part in parameter)


def _with_query(url: httpx.URL, pairs: Sequence[str]) -> httpx.URL:
    return url.copy_with(query="&".join(pairs).encode() or None)
