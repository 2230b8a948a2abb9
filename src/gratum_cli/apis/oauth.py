"""OAuth 2 client credentials (RFC 6749, 4.4): a token that all requests of a run share."""

import math
import re
import threading
from base64 import b64encode
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from time import time
from typing import Any
from urllib.parse import quote_plus, urlencode

import msgspec

from gratum_cli.engine import conceal
from gratum_cli.errors import Failure
from gratum_cli.locations.http.request import FORM, Request
from gratum_cli.locations.http.transfer import Transfer

_MARGIN_SECONDS = 30  # a token is renewed this long before it expires, or a tenth of its life if that is less


class Tokens:
    def __init__(self, url: str, client_id: str, secret: str, scope: str | None) -> None:
        self._url, self._id, self._secret, self._scope = url, client_id, secret, scope
        self._lock = threading.Lock()
        self._token, self._expiry = "", 0.0
        self._in_body = False  # the server wants the credentials there, and not in a header
        self._refusal: str | None = None

    def current(self, send: Callable[[Request], Transfer], refused: str | None = None) -> str:
        """A token other than the `refused` one, which another thread may have replaced already."""
        with self._lock:
            if self._refusal:  # asking again for each row of an exchange could lock the account
                raise Failure(self._refusal)
            if self._token == refused or time() >= self._expiry:
                self._renew(send)
            return self._token

    def _renew(self, send: Callable[[Request], Transfer]) -> None:
        asked = time()
        transfer = self._ask(send)
        if transfer.response.status_code in (400, 401) and not (self._token or self._in_body):
            transfer.close()
            self._in_body = True
            transfer = self._ask(send)
        with closing(transfer):
            try:
                transfer.check_status()
                self._token, life = _read(transfer)
            except Failure as failure:
                message = f"no OAuth token from {failure}"
                self._refusal = message if transfer.response.status_code in (400, 401, 403) else None
                raise Failure(message) from failure
        self._expiry = asked + life - min(life / 10, _MARGIN_SECONDS)

    def _ask(self, send: Callable[[Request], Transfer]) -> Transfer:
        try:
            return send(self._request())
        except Failure as failure:
            raise Failure(f"no OAuth token from {failure}") from failure

    def _request(self) -> Request:
        form = {"grant_type": "client_credentials"} | ({"scope": self._scope} if self._scope else {})
        headers = [("Content-Type", FORM), ("Accept", "application/json")]
        if self._in_body:
            form |= {"client_id": self._id, "client_secret": self._secret}
        else:
            pair = f"{quote_plus(self._id)}:{quote_plus(self._secret)}"
            headers.append(("Authorization", "Basic " + b64encode(pair.encode()).decode()))
        request = Request.to(self._url, "POST", urlencode(form).encode(), headers)
        return replace(request, secrets=[*request.secrets, self._secret], repeatable=True)


def _read(transfer: Transfer) -> tuple[str, float]:
    """The token, and its life in seconds. No message quotes the answer, which may hold a token."""
    answer: dict[str, Any] = {}
    with suppress(msgspec.DecodeError, UnicodeError):
        answer = msgspec.json.decode(b"".join(transfer.body()), type=dict)
    token, life = answer.get("access_token"), str(answer.get("expires_in"))
    if not isinstance(token, str) or not re.fullmatch("[ -~]+", token):
        said = f", but the error {transfer.quoted(str(answer['error']))}" if "error" in answer else ""
        raise transfer.failure(f"the answer has no access_token{said}")
    return conceal(token), float(life) if re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", life) else math.inf
