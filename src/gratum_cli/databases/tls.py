"""Where a URL says nothing of TLS, a server on another machine must prove who it is if it offers TLS."""

import socket
import ssl

PLAIN = "{} offers no TLS, so the connection is not encrypted"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def is_remote(host: str | None) -> bool:
    return bool(host) and not str(host).startswith(("/", "@")) and str(host).lower() not in _THIS_MACHINE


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
