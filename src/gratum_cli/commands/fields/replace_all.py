import re
from typing import Annotated, Any

from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.fields import Fields
from gratum_cli.editing import apply_changes, each_value
from gratum_cli.engine import Batch, Context, PureMap, Step
from gratum_cli.engine.passing import keeps_but
from gratum_cli.errors import UsageError
from gratum_cli.expressions.conditions import compile_regex
from gratum_cli.values import parse_fields, show, to_text
from gratum_cli.values.spellings import Unconvertible


@command(
    example=r"gratum csv customers.csv | gratum replace-all company '^Shop (\w)' 'Store \1'",
    known_as=["sub", "gsub", "sed", "replace"],
)
def replace_all(
    fields: Fields,
    regex: Annotated[str, Argument(metavar="REGEX", help="In Python's syntax."), Role.CODE],
    replacement: Annotated[
        str,
        Argument(metavar="REPLACEMENT", help=r"Text, in which \1 and \g<name> are the regex's groups."),
        Role.REPLACEMENT,
    ],
) -> Step:
    """Replace every match of a regex.

    The regex sees a number as its digits, and one that it changes becomes text. Null stays null.
    """
    pattern, template = compile_regex(regex), str(replacement)
    substitute = pattern.sub
    try:
        substitute(template, "")
    except (re.error, IndexError) as error:
        raise UsageError(f"{show(template)} is not a replacement for this regex: {error}.") from error

    def replaced(value: Any) -> Any:
        if type(value) is str:
            return substitute(template, value)
        if type(value) in (list, dict):  # passing it on could let through what was to be masked
            raise Unconvertible("is not text. Name a field inside it, or use as-text first")
        digits = to_text(value)
        result = substitute(template, digits)
        return value if result == digits else result

    changes = dict.fromkeys(parse_fields(fields), lambda column: each_value(column, replaced))
    dollars = [digit for digit in re.findall(r"\$\{?([1-9])", template) if int(digit) <= pattern.groups]

    def each(batch: Batch, ctx: Context) -> Batch:
        for group in dollars:
            ctx.note(f"${group} is written as it stands; for the regex's group write \\{group}")
        return apply_changes(batch, ctx, changes)

    return PureMap(each, needs=list(changes), skips_absent=True, types=keeps_but(changes))
