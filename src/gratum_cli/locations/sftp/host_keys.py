"""What known_hosts says of a server. paramiko's own reader knows no patterns and no revoked keys."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import paramiko

from gratum_cli.errors import Failure
from gratum_cli.locations.sftp.login import Login


class HostKeys(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    """paramiko is given no keys, so it brings every server's here, before any credential is sent."""

    def __init__(self, login: Login) -> None:
        self._login = login
        self._trusted: dict[str, str] = {}  # key: its type
        self._revoked: set[str] = set()
        self.verified = False
        for marker, hosts, kind, key in _entries(login.known_hosts):
            if marker == "@revoked":
                self._revoked.add(key)
            elif not marker and _names(hosts, login.known_as):
                self._trusted[key] = kind

    def knows(self, algorithm: str) -> bool:
        return ("ssh-rsa" if algorithm.startswith("rsa-") else algorithm) in self._trusted.values()

    def missing_host_key(self, client: Any, hostname: str, key: paramiko.PKey) -> None:
        login = self._login
        subject, file = f"the host key of {login.known_as} ({key.fingerprint})", login.known_hosts[0]
        if key.get_base64() in self._revoked:
            raise Failure(f"{subject} is revoked in known_hosts.")
        if key.get_base64() in self._trusted:
            self.verified = True
        elif self._trusted:
            raise Failure(
                f"{subject} has changed, so this may be an impostor.\n"
                f"If the server's owner confirms the new key, replace the old one in {file}."
            )
        else:
            raise Failure(
                f"{subject} is unknown.\nIf the server's owner confirms it, add it: "
                f"ssh-keyscan -p {login.port} {login.host} >> {file}"
            )


def _entries(files: tuple[str, ...]) -> Iterator[list[str]]:
    """Each line as its marker, hosts, key type and key."""
    for path in files:
        with suppress(FileNotFoundError), open(path, encoding="utf-8-sig", errors="replace") as file:
            for line in file:
                words = line.split() if line.lstrip().startswith("@") else ["", *line.split()]
                if len(words) >= 4 and not words[1].startswith("#"):
                    yield words[:4]


def _names(hosts: str, name: str) -> bool:
    if hosts.startswith("|1|"):
        with suppress(ValueError, AssertionError):
            return bool(paramiko.HostKeys.hash_host(name, hosts) == hosts)
        return False
    matching = [
        pattern
        for pattern in hosts.split(",")
        if re.fullmatch(re.escape(pattern.lstrip("!")).replace(r"\*", ".*").replace(r"\?", "."), name, re.I)
    ]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)
