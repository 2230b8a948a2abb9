"""How the requests of a step are sent: how patiently, how fast, and with which OAuth token."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from gratum_cli.engine import Context, Inputs, conceal, secret_from
from gratum_cli.errors import UsageError

if TYPE_CHECKING:
    from gratum_cli.locations.http.request import Request
    from gratum_cli.locations.http.transfer import Transfer

Item = TypeVar("Item")
_shared: WeakKeyDictionary[Inputs, dict[Hashable, Any]] = WeakKeyDictionary()
_lock = threading.Lock()


def shared(ctx: Context, key: Hashable, make: Callable[[], Item]) -> Item:
    """One for all the steps and threads of a run, since `exchange` declares its steps anew for each row."""
    with _lock:
        found: Item = _shared.setdefault(ctx.inputs, {}).setdefault(key, make())
        return found


@dataclass
class Sending:
    oauth_url: str | None
    client_id: str | None
    client_secret_env: str | None
    oauth_scope: list[str] | None
    rate: str | None
    timeout: float
    retries: int
    max_wait: float

    def sender(self, request: "Request") -> Callable[[Context], Callable[..., "Transfer"]]:
        """Check the options. The result gives a running step its way to send such requests."""
        from gratum_cli.apis.oauth import Tokens
        from gratum_cli.locations.http.rate import Pace, parse_rate
        from gratum_cli.locations.http.transfer import Transfer

        client = self._client(request)
        gap = None if self.rate is None else parse_rate(self.rate)
        server = request.url.host, request.url.port

        def for_step(ctx: Context) -> Callable[..., Transfer]:
            return partial(
                Transfer,
                ctx=ctx,
                timeout=self.timeout,
                retries=self.retries,
                max_wait=self.max_wait,
                tokens=shared(ctx, client, partial(Tokens, *client)).current if client else None,
                pace=shared(ctx, (server, gap), partial(Pace, gap)) if gap else None,
            )

        return for_step

    def _client(self, request: "Request") -> tuple[str, str, str, str] | None:
        if not (self.oauth_url or self.client_id or self.client_secret_env or self.oauth_scope):
            return None
        if not (self.oauth_url and self.client_id and self.client_secret_env):
            raise UsageError("OAuth needs all of --oauth-url, --client-id and --client-secret-env.")
        if request.has_header("authorization"):
            raise UsageError("--oauth-url fetches the token, so give no other token, user or password.")
        request.to(self.oauth_url)
        if not (secret := conceal(secret_from(self.client_secret_env).strip())):
            raise UsageError(f"the environment variable {self.client_secret_env} is empty.")
        return self.oauth_url, self.client_id, secret, " ".join(self.oauth_scope or ())
