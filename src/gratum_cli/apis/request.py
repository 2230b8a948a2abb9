"""From the options of `http` and `post` to their request."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import msgspec

from gratum_cli.engine import secret_from
from gratum_cli.errors import UsageError
from gratum_cli.values import decode, encode, parse_assignment, split_pair

if TYPE_CHECKING:
    from gratum_cli.locations.http.request import Request

_is_token = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII).fullmatch


@dataclass
class Endpoint:
    url: str
    method: str | None
    header: list[str] | None
    header_env: list[str] | None
    query: list[str] | None
    user: str | None
    password_env: str | None
    token_env: str | None

    def request_for(self, method: str) -> "Request":
        """With no body yet."""
        from gratum_cli.locations.http.request import Request

        if not _is_token(method):
            raise UsageError("-X takes a method, such as POST.")
        query = [split_pair(pair) for pair in self.query or ()]
        return Request.to(self.url, method.upper(), None, self._headers(), query)

    def _headers(self) -> list[tuple[str, str]]:
        headers = []
        for line in self.header or ():
            name, colon, value = line.partition(":")
            headers.append((name.strip() if colon else "", value.strip()))
        for name, variable in (split_pair(pair, "HEADER=NAME") for pair in self.header_env or ()):
            headers.append((name, secret_from(variable).strip()))
        headers += self._authorization()
        for name, value in headers:  # no message shows the text, which may be a secret
            if not _is_token(name):
                raise UsageError("a header must be of the form 'Name: text'.")
            if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
                raise UsageError(f"the header {name} holds a line end or another control character.")
        return headers

    def _authorization(self) -> list[tuple[str, str]]:
        from gratum_cli.locations.http.request import basic_authorization

        if self.token_env and (self.user or self.password_env):
            raise UsageError("give --token-env, or --user with --password-env, but not both.")
        if self.token_env:
            if not (token := secret_from(self.token_env).strip()):
                raise UsageError(f"the environment variable {self.token_env} is empty.")
            return [("Authorization", f"Bearer {token}")]
        if self.user is None:
            if self.password_env:
                raise UsageError("--password-env needs --user.")
            return []
        user, _, password = self.user.partition(":")
        return [basic_authorization(user, secret_from(self.password_env) if self.password_env else password)]


@dataclass
class Call(Endpoint):
    body: str | None
    field: list[str] | None
    form: list[str] | None

    def request(self) -> "Request":
        body = self._body()
        request = self.request_for(self.method or ("POST" if body is not None or self.form else "GET"))
        if not self.form:
            return request if body is None or self._body_file() else _carrying(request, body)
        if body is not None:
            raise UsageError("--form makes the whole body, so leave out --body and --field.")
        return request.with_form([split_pair(pair) for pair in self.form])

    def with_body_file(self, request: "Request") -> "Request":
        if not (path := self._body_file()):
            return request
        with open(path, "rb") as file:
            return _carrying(request, file.read())

    def _body_file(self) -> str | None:
        return self.body[1:] if self.body and self.body.startswith("@") else None

    def _body(self) -> bytes | None:
        given = None if self.body is None else self.body.encode(errors="surrogateescape")
        if not self.field:
            return given
        if not isinstance(start := json_in(b"{}" if given is None else given), dict):
            raise UsageError("--field adds to a JSON object, and --body is none.")
        return encode(start | dict(map(parse_assignment, self.field)))


def json_in(body: bytes | None) -> Any:
    """The value of a body that is JSON, else None."""
    try:
        return decode(body or b"null")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def _carrying(request: "Request", body: bytes) -> "Request":
    if not request.has_header("content-type"):
        request = request.with_header(
            "Content-Type", "text/plain" if json_in(body) is None else "application/json"
        )
    return replace(request, body=body)
