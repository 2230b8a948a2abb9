"""A command line as far as it has been typed. Nothing in it is expanded."""

import re
from typing import NamedTuple

from gratum_cli.engine.words import Words

_SHELL = r"""(?P<sign>\|&?(?!\|)|\|\||\d?>&\d|&&?|[;()\n]|\d?>>?|<)|(?P<word>(?:{part}|[^\s|&;()<>])+)"""
_PART = (
    r"""'(?P<single>[^']*)(?:'|(?P<open_single>\Z))|"(?P<double>(?:{0}.|[^"])*)(?:"|(?P<open_double>\Z))"""
)
_PART += r"|{0}(?P<escaped>.)"
_CURSOR = "\0"


class Line(NamedTuple):
    steps: list[Words]  # of the last pipeline; the very last word is the one at the cursor
    quote: str  # that is open at the cursor


def split(text: str, escape: str) -> Line:
    part = _PART.format(re.escape(escape))
    steps: list[Words] = [[]]
    quote, last = "", ""
    for token in re.finditer(_SHELL.format(part=part), text.replace(f"{escape}\n", " ") + _CURSOR, re.DOTALL):
        sign = token["sign"] or ""
        if not sign:
            steps[-1].append(re.sub(part, _unquoted, token[0]).removesuffix(_CURSOR))
            quote = "'" * (token["open_single"] is not None) + '"' * (token["open_double"] is not None)
        elif sign in ("|", "|&"):
            steps.append([])
        elif sign[-1] in "<>":
            steps[-1].append(sign[-1])
        elif ">" not in sign and not (sign == "\n" and last == "|"):
            steps = [[]]
        last = sign
    return Line(steps, quote)


def _unquoted(part: re.Match[str]) -> str:
    return part["single"] or part["double"] or part["escaped"] or ""


def escaped(text: str, quote: str, escape: str) -> str | None:
    """Text as it has to be typed at the cursor. None if it would end the quotes, or be expanded in them."""
    if not text.isprintable():
        return None
    if not quote:
        return re.sub(r"[^\w.,/:=+-]", lambda sign: escape + sign[0], text)
    special = "'‘’‚‛\\" if quote == "'" else '"“”„\\$`!'  # PowerShell takes curly quotes for straight ones
    return text if set(text).isdisjoint(special) else None
