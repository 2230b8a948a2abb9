"""Aggregates, such as `total=sum(amount)`, and expressions over them.

`formula` finds their calls in an expression, `aggregate` reads each call, `functions` and `sums` keep a
running result for each group, and `grouping` and `summary` feed them batches.
"""

from gratum_cli.expressions.aggregates.aggregate import HELP, parse_aggregate, parse_aggregates
from gratum_cli.expressions.aggregates.grouping import Grouping
from gratum_cli.expressions.aggregates.summary import Summary

__all__ = ["HELP", "Grouping", "Summary", "parse_aggregate", "parse_aggregates"]
