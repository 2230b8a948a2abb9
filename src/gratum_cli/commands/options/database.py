"""The options of every command that connects to a database."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gratum_cli.engine import secret_from

if TYPE_CHECKING:
    from gratum_cli.databases.database import Database

URL_HELP = "A SQLite file, postgresql://user@host/name, mysql://… or any SQLAlchemy URL."


@dataclass
class Access:
    password_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the password.")
    ] = None
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0.1, help="How long to wait for a connection or a lock.")
    ] = 30

    def password(self) -> str | None:
        return None if self.password_env is None else secret_from(self.password_env)

    def database(self, url: str) -> "Database":
        from gratum_cli.databases.address import database_at

        return database_at(url, self.password(), self.timeout)
