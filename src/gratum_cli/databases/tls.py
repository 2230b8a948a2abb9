"""Where a URL says nothing of TLS, a server on another machine must prove who it is.

One that offers no TLS is let through only at a private address.
"""

import socket
import ssl
from collections.abc import Callable, Iterable
from ipaddress import ip_address

from gratum_cli.errors import Failure

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def is_remote(host: str | None) -> bool:
    return bool(host) and not str(host).startswith(("/", "@")) and str(host).lower() not in _THIS_MACHINE


def is_public(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError:  # it cannot be shown to be private
        return True
    return any(ip_address(address[0]).is_global for *_, address in found)


def allow_plain(label: str, hosts: Iterable[str], option: str, note: Callable[[str], None]) -> None:
    """For a server that offers no TLS. `option` is how its URL asks for a plain connection."""
    if any(is_remote(host) and is_public(host) for host in hosts):
        raise Failure(
            f"{label} is at a public address and offers no TLS, so anyone on the way could read the data.\n"
            f"Add ?{option} to the URL to connect all the same."
        )
    note(f"{label} offers no TLS, so the connection is not encrypted")


def trusted_certificates() -> str:
    """The path of the system's, or of SSL_CERT_FILE; where there is neither, of those that httpx brings."""
    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()


def refuses_handshake(host: str, port: int, timeout: float) -> bool:
    """For a protocol in which a server cannot say that it has no TLS, but hangs up. Nothing is sent on."""
    try:
        with socket.create_connection((host, port), timeout) as connection:
            ssl.create_default_context().wrap_socket(connection, server_hostname=host).close()
    except (ssl.SSLEOFError, ssl.SSLZeroReturnError, ConnectionResetError):
        return True
    except OSError:  # the driver meets the same, and explains it
        pass
    return False
