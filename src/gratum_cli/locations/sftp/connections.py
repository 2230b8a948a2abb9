"""Connections, each lent to one user at a time and kept for the next."""

import atexit
import logging
import os
import socket
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import paramiko

from gratum_cli.errors import Failure
from gratum_cli.locations.sftp.address import Address
from gratum_cli.locations.sftp.host_keys import HostKeys
from gratum_cli.locations.sftp.login import Login, login_for
from gratum_cli.locations.sftp.protocol import WINDOW_BYTES, Sftp
from gratum_cli.locations.sftp.proxy import proxied

_KEEPALIVE_SECONDS = 30
_idle: defaultdict[tuple[int, Login], list[tuple[Sftp, ExitStack]]] = defaultdict(list)
_lock = threading.Lock()
_logins = threading.Semaphore(4)  # sshd drops connections once ten are waiting to log in

logging.getLogger("paramiko").addHandler(logging.NullHandler())  # or it prints its own tracebacks


@contextmanager
def connected(address: Address) -> Iterator[Sftp]:
    """A connection. What goes wrong with it, or with the address's path, becomes a Failure."""
    login = login_for(address)
    with _lock:
        idle = _idle[os.getpid(), login]  # a forked worker must not use its parent's sockets
        idle[:] = [(sftp, opened) for sftp, opened in idle if not sftp.sock.closed]
        kept = idle.pop() if idle else None
    sftp, opened = kept or _connect(login)
    with opened:  # after any error, answers may still be on their way, so it is not used again
        try:
            yield sftp
        except (OSError, EOFError, paramiko.SSHException, paramiko.SFTPError) as error:
            place = address.shown(getattr(error, "filename", None) or address.path)
            raise Failure(f"{place}: {_cause(error, login)}.") from error
        with _lock:
            idle.append((sftp, opened.pop_all()))


@atexit.register
def close_idle() -> None:
    for (process, _), idle in _idle.items():
        while idle and process == os.getpid():
            idle.pop()[1].close()


def _connect(login: Login) -> tuple[Sftp, ExitStack]:
    with _logins, ExitStack() as opened:
        transport = _log_in(login, opened)
        try:
            channel = transport.open_session(WINDOW_BYTES, 2**18, login.timeout)
            channel.settimeout(login.timeout)
            deadline = threading.Timer(login.timeout, channel.close)  # this one request has no time-out
            deadline.start()
            try:
                channel.invoke_subsystem("sftp")
            finally:
                deadline.cancel()
            return Sftp(channel), opened.pop_all()
        except (OSError, EOFError, paramiko.SSHException, paramiko.SFTPError) as error:
            raise Failure(f"{login.host} took the login, but did not start SFTP.") from error


def _log_in(login: Login, opened: ExitStack) -> Any:
    host_keys, client = HostKeys(login), paramiko.SSHClient()
    client.set_missing_host_key_policy(host_keys)
    for identity in login.identities:
        open(identity, "rb").close()  # so that a wrong path is not taken for a refusal

    def transport(sock: Any, **options: Any) -> Any:
        made = paramiko.Transport(sock, **options)
        offer = made.get_security_options()
        offer.key_types = sorted(offer.key_types, key=host_keys.knows, reverse=True)
        offer.ciphers = sorted(offer.ciphers, key=lambda name: "gcm" not in name)  # by far the fastest
        made.handshake_timeout = login.timeout
        made.set_keepalive(_KEEPALIVE_SECONDS)
        return made

    try:
        sock = opened.enter_context(_socket(login, opened))
        opened.enter_context(client).connect(
            login.host,
            login.port,
            login.user,
            login.password,
            key_filename=list(login.identities),
            look_for_keys=not login.identities,
            sock=sock,
            transport_factory=transport,
            **dict.fromkeys(("timeout", "banner_timeout", "auth_timeout"), login.timeout),
        )
    except (OSError, EOFError, ValueError, paramiko.SSHException) as error:
        if not host_keys.verified:
            cause = _cause(error, login) if isinstance(error, OSError) else "no SSH handshake came about"
            raise Failure(f"cannot connect to {login.host}, port {login.port}: {cause}.") from error
        raise Failure(
            f"{login.host} refused to authenticate {login.user}. Check the agent, the key (--identity, "
            "GRATUM_SSH_IDENTITY), or the password or passphrase (--password-env, GRATUM_SSH_PASSWORD)."
        ) from error
    return client.get_transport()


def _socket(login: Login, opened: ExitStack) -> Any:
    target = (login.host, login.port)
    if login.jump:
        return _log_in(login.jump, opened).open_channel(
            "direct-tcpip", target, ("", 0), timeout=login.timeout
        )
    if login.proxy_command:
        return proxied(login.proxy_command)
    sock = socket.create_connection(target, login.timeout)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # requests are small, and are waited for
    return sock


def _cause(error: Exception, login: Login) -> str:
    if isinstance(error, TimeoutError):
        return f"timed out, with no answer for {login.timeout:g} s"
    if isinstance(error, OSError):
        return str(error.strerror or error).rstrip(".")
    return "the connection was dropped"
