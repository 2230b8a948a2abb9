"""ProxyCommand. paramiko's own waits on a pipe with select(), which Windows has only for sockets."""

import shlex
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

_BYTES = 2**16


@contextmanager
def proxied(command: str) -> Iterator[socket.socket]:
    """A socket that leads to the command's stdin and stdout."""
    words = command if sys.platform == "win32" else shlex.split(command)  # there, each program splits its own
    process = subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    near, far = socket.socketpair()
    for copy, pipe in ((_feed, process.stdin), (_drain, process.stdout)):
        threading.Thread(target=copy, args=(far, pipe), daemon=True).start()
    try:
        yield near
    finally:
        near.close()
        process.kill()
        process.wait()


def _feed(far: socket.socket, stdin: IO[bytes]) -> None:
    with suppress(OSError), stdin:
        while data := far.recv(_BYTES):
            stdin.write(data)
            stdin.flush()


def _drain(far: socket.socket, stdout: IO[bytes]) -> None:
    with suppress(OSError), far, stdout:
        while data := stdout.read1(_BYTES):  # type: ignore[attr-defined]
            far.sendall(data)
        far.shutdown(socket.SHUT_RDWR)
