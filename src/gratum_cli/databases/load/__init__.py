"""Putting rows in a table, all or none."""

from gratum_cli.databases.load.load import Load
from gratum_cli.databases.load.staged import stage

__all__ = ["Load", "stage"]
