"""From what a user typed to the right kind of database."""

import os
import re
from urllib.parse import quote, unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from gratum_cli.databases.database import Database
from gratum_cli.engine import conceal
from gratum_cli.errors import UsageError, import_extra

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",  # this dialect serves both, and asks the server which it is
}
_SETTING = (
    r"(host(addr)?|port|dbname|user( id)?|service|sslmode|server|database|data source|driver|dsn|uid)\s*="
)
# A folder such as host=a/ may start a path, but is not followed by another setting.
_CONNECTION_STRING = re.compile(
    rf"(^|[\s;])(password|pwd)\s*=|^\s*{_SETTING}([^/\\]*$|.*[\s;]{_SETTING})|^[\w+.-]{{2,}}:.*@", re.I | re.S
)


def database_at(address: str, password: str | None, timeout: float) -> Database:
    """Not yet connected. Anything but a URL is the path of a SQLite file."""
    if "://" not in address and _CONNECTION_STRING.search(address) and not os.path.exists(address):
        conceal(address)
        raise UsageError(
            "the database is given as a connection string. Write it as a URL, such as "
            "postgresql://user@host:5432/name, with --password-env NAME. For a SQLite file, write sqlite:///PATH."
        )
    url = _parse(address) if "://" in address else URL.create("sqlite", database=address)
    url = url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))
    if url.drivername in ("sqlite", "sqlite+pysqlite"):
        from gratum_cli.databases.dialects.sqlite import SQLite

        return SQLite(url, timeout)
    url = url.set(password=password)
    conceal(url.password or "")
    if url.drivername == "postgresql+psycopg":
        import_extra("psycopg", "postgres")
        from gratum_cli.databases.dialects.postgres import Postgres

        return Postgres(url, timeout)
    if url.drivername in ("mysql+pymysql", "mariadb+pymysql"):
        import_extra("pymysql", "mysql")
        from gratum_cli.databases.dialects.mysql import MySQL

        return MySQL(url, timeout)
    return Database(url, timeout)


def _parse(address: str) -> URL:
    try:
        address = _with_escaped_password(address)
        several = re.fullmatch(r"([^/]+://(?:[^?]*@)?)([^/?@]*,[^/?@]*)([/?].*)?", address)
        return (
            _with_hosts(make_url(several[1] + (several[3] or "")), several[2])
            if several
            else make_url(address)
        )
    except (ArgumentError, ValueError):
        raise UsageError("the database's URL is not of the form scheme://user@host:port/name.") from None


def _with_hosts(url: URL, hosts: str) -> URL:
    """libpq tries each of host:port,host:port in turn. SQLAlchemy takes them only as options."""
    if not url.drivername.startswith("postgres"):
        raise UsageError("only a URL for PostgreSQL or MongoDB may list several hosts. Name one.")
    pairs = [re.split(r":(?=\d+$)", host) for host in hosts.split(",")]
    names = ",".join(unquote(name.strip("[]")) for name, *_ in pairs)
    return url.update_query_dict(
        {"host": names, "port": ",".join("".join(port) or "5432" for _, *port in pairs)}
    )


def _with_escaped_password(address: str) -> str:
    """The rest of a password after a bare @ would be taken for the host, and shown in errors."""
    if parts := re.fullmatch(r"([^/]+://[^:/]*:)([^@]*@[^?]*)(@.*)", address):
        return parts[1] + quote(parts[2], safe="%") + parts[3]
    return address
