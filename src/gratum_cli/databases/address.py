"""From what a user typed to the right kind of database."""

import re
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from gratum_cli.databases.database import Database
from gratum_cli.engine.errors import UsageError, import_extra
from gratum_cli.engine.secrets import conceal

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",  # this dialect serves both, and asks the server which it is
}


def database_at(address: str, password: str | None, timeout: float) -> Database:
    """Not yet connected. Anything but a URL is the path of a SQLite file."""
    url = _parse(address) if "://" in address else URL.create("sqlite", database=address)
    url = url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))
    if url.drivername in ("sqlite", "sqlite+pysqlite"):
        from gratum_cli.databases.sqlite import SQLite

        return SQLite(url, timeout)
    url = url.set(password=password)
    conceal(url.password or "")
    if url.drivername == "postgresql+psycopg":
        import_extra("psycopg", "postgres")
        from gratum_cli.databases.postgres import Postgres

        return Postgres(url, timeout)
    if url.drivername in ("mysql+pymysql", "mariadb+pymysql"):
        import_extra("pymysql", "mysql")
        from gratum_cli.databases.mysql import MySQL

        return MySQL(url, timeout)
    return Database(url, timeout)


def _parse(address: str) -> URL:
    try:
        return make_url(_with_escaped_password(address))
    except (ArgumentError, ValueError):
        raise UsageError("the database's URL is not of the form scheme://user@host:port/name.") from None


def _with_escaped_password(address: str) -> str:
    """The rest of a password after a bare @ would be taken for the host, and shown in errors."""
    if parts := re.fullmatch(r"([^/]+://[^:/]*:)([^@]*@[^?]*)(@.*)", address):
        return parts[1] + quote(parts[2], safe="%") + parts[3]
    return address
