"""The connections, which all requests of a thread share."""

import os
import ssl
import threading
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from gratum_cli import __version__
from gratum_cli.errors import Failure

_HEADERS = {"User-Agent": f"gratum/{__version__}", "Accept-Encoding": "gzip"}
_lock = threading.Lock()
_of_thread = threading.local()


def client_for(url: httpx.URL) -> httpx.Client:
    clients: dict[str, httpx.Client] = vars(_of_thread)
    key = f"{url.scheme} {os.getpid()}"  # a forked worker must not use its parent's sockets
    if key not in clients:
        with _lock:
            # Loading the certificates is slow, so plain HTTP gets a context that trusts nobody.
            tls = _trusting() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # A cookie would pass from one step to another, and to any port of its host.
        no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
        clients[key] = httpx.Client(verify=tls, headers=_HEADERS, cookies=no_cookies)
    return clients[key]


@cache
def _trusting() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise Failure(f"cannot load the certificates in SSL_CERT_FILE: {error.strerror}.") from error
