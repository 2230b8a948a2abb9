import re
from typing import Annotated

from typer import Option

from gratum_cli.commands import Role, command
from gratum_cli.commands.options.files import Files
from gratum_cli.engine import Step
from gratum_cli.errors import UsageError
from gratum_cli.expressions.conditions import compile_regex
from gratum_cli.formats.lines import Options
from gratum_cli.formats.text import check_encoding
from gratum_cli.values import parse_fields, show
from gratum_cli.values.patterns import among


@command(
    example=r"""gratum lines orders.csv --regex '^(?P<first>[^,]*),(?P<second>[^,]*)'""",
    known_as=["text", "log", "logs"],
)
def lines(
    files: Files,
    regex: Annotated[
        str | None,
        Option("--regex", metavar="REGEX", help="Its named groups, (?P<name>...), become the fields."),
        Role.CODE,
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding, if the detected one is wrong.")
    ] = None,
    text: Annotated[bool, Option("--text", help="Keep every group as text.")] = False,
    text_fields: Annotated[
        list[str] | None, Option(metavar="FIELDS", help="Keep these groups as text."), Role.FIELDS
    ] = None,
    nulls: Annotated[
        list[str] | None, Option("--null", metavar="TOKEN", help="A group with this text is null.")
    ] = None,
) -> Step:
    """Read lines of text, whole or taken apart by a regex.

    Each line becomes {"line": text}. With --regex, a group that is a plain number becomes that number, and
    a line in which the regex is not found is INVALID_FORMAT, or IGNORE_ROW if it is blank.
    """
    pattern = None if regex is None else _with_groups(regex)
    fields = list(pattern.groupindex) if pattern else ["line"]
    as_text = [field for given in text_fields or () for field in among(parse_fields(given), fields)]
    if unknown := [field for field in as_text if field not in fields]:
        raise UsageError(f"there is no field {show(unknown[0])}. The fields are {', '.join(fields)}.")
    options = Options(
        pattern, encoding and check_encoding(encoding), fields if text else as_text, nulls or ()
    )
    return files.source("lines", options)


def _with_groups(regex: str) -> re.Pattern[str]:
    pattern = compile_regex(regex)
    if not pattern.groupindex:
        raise UsageError(f"the regex {show(regex)} has no named group. Write one as (?P<name>...).")
    return pattern
