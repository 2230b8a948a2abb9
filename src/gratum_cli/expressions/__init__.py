"""Python text as functions over columns.

`names` finds the fields in a syntax tree, `rewrite` adds the rules for null and numbers (whose
run-time half is `operations`), and `Expression` and `Script` compile and run the result.
"""

from gratum_cli.expressions.expression import Expression, own_values, parse_named

__all__ = [
    "Expression", "own_values", "parse_named",
    # Modules, which are loaded only where they are used:
    "aggregates", "conditions", "expanding", "filtering", "names", "script", "scripting",
]  # fmt: skip
