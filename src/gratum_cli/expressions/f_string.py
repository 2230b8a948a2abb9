"""The text of an f-string, taken apart so that each value can be computed for a whole batch."""

import ast
import warnings

from gratum_cli.engine import Scope
from gratum_cli.errors import UsageError
from gratum_cli.expressions.expression import Expression
from gratum_cli.values import show


def parse_f_string(template: str, scope: Scope) -> list[str | Expression]:
    """Its literal text, and an expression for each pair of braces."""
    quotes = '"""' if "'''" in template else "'''"
    source = f"f{quotes}{template} {quotes}"  # the space keeps a last quote or backslash from the quotes
    try:
        with warnings.catch_warnings(action="ignore"):  # of a backslash that escapes nothing
            tree = ast.parse(source, mode="eval").body
        if not isinstance(tree, ast.JoinedStr):
            raise SyntaxError("it has triple quotes of both kinds")
    except (SyntaxError, ValueError) as error:
        cause = str(getattr(error, "msg", error)).removeprefix("f-string: ")
        raise UsageError(
            f"{show(template)} is not an f-string: {cause}. "
            'A field is {name} or {row["Any Name"]}, and {{ and }} print braces.'
        ) from error
    *parts, end = (_part(node, scope) for node in tree.values)
    return [*parts, str(end).removesuffix(" ")]


def _part(node: ast.expr, scope: Scope) -> str | Expression:
    if not isinstance(node, ast.FormattedValue):
        return str(ast.literal_eval(node))
    is_bare = node.conversion < 0 and not node.format_spec
    return Expression(ast.unparse(node.value if is_bare else ast.JoinedStr([node])), scope)
