"""Aggregates, such as `total=sum(amount)`.

`aggregate` reads their text, `functions` and `sums` keep a running result for each group, and `grouping`
feeds them batches.
"""

from gratum_cli.expressions.aggregates.aggregate import HELP, Aggregate, parse_aggregates
from gratum_cli.expressions.aggregates.grouping import Grouping

__all__ = ["HELP", "Aggregate", "Grouping", "parse_aggregates"]
