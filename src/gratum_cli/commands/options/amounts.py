"""What as-int and as-double share."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Raw
from typer import Option

from gratum_cli.engine import Column

DecimalComma = Annotated[bool, Option("--decimal-comma", help="Text is written as 1.234,50.")]


def unquoting(digits: str) -> Callable[[Column], list[Any] | None]:
    """The short way for a column of text that all matches this regex, and so is JSON as it stands."""
    all_match = re.compile(f"(?:{digits})(?: (?:{digits}))*+").fullmatch

    def unquoted(column: Column) -> list[Any] | None:
        if column.kinds != {str}:
            return None
        joined = " ".join(column.values)
        sound = joined.count(" ") == len(column.values) - 1 and all_match(joined)
        return list(map(Raw, column.values)) if sound else None

    return unquoted
