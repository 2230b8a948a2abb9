"""Databases: connections, statements and bulk loads."""

from gratum_cli.databases.statement import Statement
from gratum_cli.databases.tables import TableName

__all__ = [
    "Statement", "TableName",
    # Modules that load SQLAlchemy or pymongo, and so are imported only where they are used:
    "address", "database", "load", "mongo", "results",
]  # fmt: skip
