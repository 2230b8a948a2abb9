"""Python text as functions over columns.

`names` finds the fields in a syntax tree, `rewrite` adds the rules for null and numbers (whose
run-time half is `operations`), and `Expression` and `Script` compile and run the result.
"""

from gratum_cli.expressions.expression import Expression, parse_named

__all__ = ["Expression", "parse_named"]
