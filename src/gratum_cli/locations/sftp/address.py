"""`sftp://user;setting=value@host:port/path`: a remote path, and how to reach it.

Settings stand after the user, as in the draft standard for these URLs, so the name ends as its file's does.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote

from gratum_cli.engine import conceal
from gratum_cli.errors import UsageError

_IN_URL = ("identity", "password-env", "known-hosts", "timeout", "seal")
_HOST = r"(?P<host>\w[\w.-]*|\[[\w:.%]+\])"
_URL = re.compile(rf"sftp://(?:(?P<login>[^/]*)@)?{_HOST}(?::(?P<port>\d+))?(?P<path>/.*)?", re.I | re.S)
_SCP = re.compile(rf"(?:(?P<user>[^:/]+)@)?{_HOST}(?::(?P<path>.*))?", re.S)


@dataclass(frozen=True)
class Address:
    host: str
    path: str = ""  # from the home folder, unless it starts with /
    settings: Mapping[str, str] = field(default_factory=dict)  # those given: user, port, identity…
    password: str | None = field(default=None, repr=False)

    @classmethod
    def of_url(cls, url: str) -> "Address":
        if not (found := _URL.fullmatch(url)):
            raise UsageError("an SFTP location must be like sftp://user@host:port/path.")
        login, colon, password = (found["login"] or "").partition(":")
        user, *pairs = login.split(";")
        given = {name: decoded(value) for name, _, value in (pair.partition("=") for pair in pairs)}
        if not given.keys() <= set(_IN_URL):
            raise UsageError(f"an SFTP location has only the settings {', '.join(_IN_URL)}.")
        path = _from_home(decoded(re.sub("^/(?=~(/|$))", "", found["path"] or "")))
        address = cls(found["host"].strip("[]"), path, password=conceal(decoded(password)) if colon else None)
        return address.with_settings({"user": decoded(user), "port": found["port"], **given})

    @classmethod
    def of_argument(cls, text: str) -> "Address":
        """`[USER@]HOST:PATH`, as scp takes it, or a URL."""
        if text.lower().startswith("sftp://"):
            return cls.of_url(text)
        if "://" in text or not (found := _SCP.fullmatch(text)):
            raise UsageError("the place must be like user@host:path, or sftp://user@host/path.")
        address = cls(found["host"].strip("[]"), _from_home(found["path"] or ""))
        return address.with_settings({"user": found["user"]})

    def with_settings(self, settings: Mapping[str, object]) -> "Address":
        given = {name: str(value) for name, value in settings.items() if value}
        return replace(self, settings={**self.settings, **given})

    def url(self, path: str, with_password: bool = False) -> str:
        """The location of a path on this server."""
        login = _encoded(self.settings.get("user", ""))
        login += "".join(
            f";{name}={_encoded(self.settings[name])}" for name in _IN_URL if name in self.settings
        )
        if with_password and self.password is not None:
            login += f":{_encoded(self.password)}"
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = f":{self.settings['port']}" if "port" in self.settings else ""
        home = "" if path.startswith("/") else "/~/"
        return f"sftp://{login}{'@' * bool(login)}{host}{port}{home}{_encoded(path, safe='/')}"

    def shown(self, path: str) -> str:
        """A path on this server, for a message."""
        return f"{self.host}:{path.encode(errors='backslashreplace').decode()}"


def decoded(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def _encoded(text: str, safe: str = "") -> str:
    return quote(text, safe, errors="surrogateescape")


def _from_home(path: str) -> str:
    return re.sub("^~(/+|$)", "", path)
