"""SQL over a stream of rows, by DuckDB, which is loaded only once a query runs."""

from gratum_cli.query.database import Input, run_query

__all__ = ["Input", "run_query"]
