"""The value of -d, for reading and for writing CSV."""

from gratum_cli.errors import UsageError
from gratum_cli.values import show


def parse_separator(text: str, quotes: bool = True) -> str:
    separator = "\t" if text.lower() == "tab" else text.replace("\\t", "\t")
    if not separator or "\n" in separator or "\r" in separator or (quotes and '"' in separator):
        raise UsageError(f"{show(text)} cannot be a separator: that is text with no quote or line end.")
    return separator
