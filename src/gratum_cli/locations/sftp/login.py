"""Where and as whom to log in: from the location, else GRATUM_SSH_*, else ~/.ssh/config."""

import getpass
import glob
import hashlib
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import paramiko

from gratum_cli.engine import conceal, secret_from
from gratum_cli.errors import Failure, UsageError
from gratum_cli.locations.sftp.address import Address

_KNOWN_HOSTS = "~/.ssh/known_hosts ~/.ssh/known_hosts2 /etc/ssh/ssh_known_hosts"
_FOR_ONE_HOST = ("user", "port", "password", "password-env")
_MAX_NESTING = 16


@dataclass(frozen=True)
class Login:
    host: str
    port: int
    user: str
    password: str | None = field(repr=False)  # also a key's passphrase
    identities: tuple[str, ...]
    known_as: str  # its name in known_hosts
    known_hosts: tuple[str, ...]
    timeout: float
    proxy_command: str | None
    jump: "Login | None"


def login_for(address: Address) -> Login:
    login = _login(address)
    if (seal := _seal(address, login)) and seal != address.settings.get("seal"):
        raise Failure(
            f"no password is sent to {address.host}: the location's settings are not from gratum ssh, or "
            "known_hosts has changed since. List again, or use the GRATUM_SSH_* variables instead."
        )
    return login


def sealed(address: Address, options: Mapping[str, object]) -> Address:
    """The address with the user's own options."""
    if "password-env" in address.settings or "known-hosts" in address.settings:
        login_for(address)
    address = address.with_settings(options)
    return address.with_settings({"seal": _seal(address, _login(address))})


def _seal(address: Address, login: Login) -> str | None:
    """A location may come from data, which must not choose a variable to send, or a server to trust with one.

    So those settings need this proof, made of facts about local files that no author of data knows.
    """
    chosen = [address.settings.get(name) for name in ("password-env", "known-hosts")]
    if not any(chosen) or login.password is None or address.password is not None:
        return None
    files = [os.stat(path) for path in login.known_hosts if os.path.exists(path)]
    facts = chosen, login.host, login.port, login.user, [(file.st_ino, file.st_ctime_ns) for file in files]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _login(address: Address, hops: str | None = None, depth: int = 0) -> Login:
    """`hops` and `depth` are for a host that is only jumped through."""

    def setting(name: str) -> str | None:
        variable = f"GRATUM_SSH_{name.upper().replace('-', '_')}"
        return address.settings.get(name) or (
            None if depth and name in _FOR_ONE_HOST else os.getenv(variable)
        )

    config = _config(os.getenv("GRATUM_SSH_CONFIG")).lookup(address.host)
    host = config["hostname"].lower()
    try:
        port, timeout = int(setting("port") or config.get("port", 22)), float(setting("timeout") or 30)
        if not (0 < port < 2**16 and 0 < timeout < 10**6):
            raise ValueError
    except ValueError:
        raise UsageError(f"the port or time-out for {address.host} is not a number in range.") from None

    password = address.password
    if password is None:
        variable = setting("password-env")
        password = secret_from(variable) if variable else conceal(setting("password") or "") or None

    identities = [path for path in config.get("identityfile", ()) if os.path.isfile(path)]
    if identity := setting("identity"):
        identities = [os.path.expanduser(identity)]
    known = setting("known-hosts")
    known_hosts = [known] if known else _words(config.get("userknownhostsfile", _KNOWN_HOSTS))

    jump = None
    if (hops := hops or config.get("proxyjump", "none")) != "none":
        if depth > _MAX_NESTING:
            raise Failure(f"the ProxyJump of {address.host} leads in a circle.")
        earlier, _, last = hops.rpartition(",")
        shared = {name: value for name, value in address.settings.items() if name not in _FOR_ONE_HOST}
        through = Address.of_url("sftp://" + last.removeprefix("ssh://")).with_settings(shared)
        jump = _login(through, earlier, depth + 1)

    return Login(
        host=host,
        port=port,
        user=setting("user") or config.get("user") or getpass.getuser(),
        password=password,
        identities=tuple(identities),
        known_as=config.get("hostkeyalias") or (host if port == 22 else f"[{host}]:{port}"),
        known_hosts=tuple(map(os.path.expanduser, known_hosts)),
        timeout=timeout,
        proxy_command=config.get("proxycommand"),
        jump=jump,
    )


def _config(path: str | None) -> paramiko.SSHConfig:
    file = os.path.expanduser(path or "~/.ssh/config")
    try:
        return _parsed(_with_includes(file) if path or os.path.exists(file) else "")
    except paramiko.SSHException as error:
        raise Failure(f"{file}: {error}. Name another file in GRATUM_SSH_CONFIG.") from error


_parsed = lru_cache(maxsize=4)(paramiko.SSHConfig.from_text)


def _with_includes(path: str, block: str = "Host *", depth: int = 0) -> str:
    """The text of a config file. paramiko knows neither Include nor a comment at the end of a line."""
    lines = []
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            line = line.strip() if "command" in line.lower() else re.sub(r"\s#.*", "", line).strip()
            if re.match(r"(host|match)\b", line, re.I):
                block = line
            if not (include := re.match(r"include[\s=]+(.+)", line, re.I)):
                lines.append(line)
                continue
            for word in _words(include[1]) if depth < _MAX_NESTING else ():
                for other in sorted(
                    glob.glob(os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(word)))
                ):
                    lines += [_with_includes(other, block, depth + 1), block]
    return "\n".join(lines)


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in shlex.split(text, posix=False)]
