"""Python text as functions over columns.

`names` finds the fields in a syntax tree, `rewrite` adds the rules for null and numbers (whose
run-time half is `operations`), and `Expression` and `Script` compile and run the result.
"""

from gratum_cli.expressions.expression import Expression, own_rows, parse_named
from gratum_cli.expressions.names import parse

__all__ = [
    "Expression", "own_rows", "parse", "parse_named",
    # Modules, which are loaded only where they are used:
    "aggregates", "conditions", "expanding", "f_string", "filtering", "scripting", "searching", "windows",
]  # fmt: skip
