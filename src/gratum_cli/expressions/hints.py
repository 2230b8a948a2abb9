"""What to say to someone who writes code as awk, jq, Miller or SQL would have it."""

import builtins
import re

from gratum_cli.expressions import library
from gratum_cli.values import nearest

_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_SYNTAX = {
    r"\$[0-9]": "Fields go by name, not by number: gratum headers lists them.",
    r"\$\{([^}]*)\}": 'Write row["{0}"].',
    r"\$([^\W\d]\w*)": "Write {0}, with no $.",
    r"""(?<![\w)\]}.'"])\.([^\W\d][\w.]*)""": "Write {0}, with no dot in front.",
    r"([^\W\d][\w.]*\.(?:-?[0-9]+|\*)(?:\.[\w*-]+)*)": 'For a path into a list, write row["{0}"].',
    r"&&|\|\||!(?![=~])": "Write and, or and not.",
    r"~\s*['\"/]": 'For a regex, write re.search("REGEX", FIELD), or use filter --match.',
    r"\?[^?]*:": "Write A if CONDITION else B.",
    r"\?\?|\?:": "Write coalesce(A, B).",
    r"\b(?:AND|OR|NOT)\b": "Write and, or and not in lower case.",
    r"<>|!==": "Write != for unequal.",
    r"""\s\.\s*['"]""": 'To join text, write an f-string: f"{{a}}-{{b}}".',
}
_LONE_EQUALS = re.compile(r"(?<![=!<>:])=(?![=~])|===")
_FUNCTIONS = {
    "length strlen": "len(x)",
    "toupper upper ascii_upcase": "x.upper()",
    "tolower lower ascii_downcase": "x.lower()",
    "trim strip": "x.strip()",
    "substr substring": "x[START:END], counting from 0",
    "split splitax splita": 'x.split(",")',
    "sub gsub": "re.sub(REGEX, NEW, x)",
    "replace ssub gssub": "x.replace(OLD, NEW)",
    "test match": "re.search(REGEX, x)",
    "contains index": "PART in x",
    "startswith": "x.startswith(PART)",
    "endswith": "x.endswith(PART)",
    "sprintf fmtnum concat": 'an f-string, such as f"{x:.2f}"',
    "tostring string": "str(x)",
    "tonumber": "Decimal(x)",
    "is_empty is_null isnull": "blank(x)",
    "ifnull nvl": "coalesce(A, B)",
    "select": "the condition alone",
    "strftime strptime": "the command as-date, or timestamp(x).strftime(FORMAT)",
    "systime": "now()",
}


def for_syntax(code: str, is_expression: bool) -> str:
    """Sentences for code that is not Python, each with a space in front."""
    bare = _QUOTED.sub('""', code)
    hints = [
        hint.format(*found.groups()) for sign, hint in _SYNTAX.items() if (found := re.search(sign, bare))
    ]
    if is_expression and _LONE_EQUALS.search(bare):
        hints.append("To compare, write ==.")
    if not hints and " " in code:
        hints.append('A field is a bare name, or row["Any Name"].')
    return "".join(f" {hint}" for hint in hints)


def for_function(name: str) -> str:
    import math

    if instead := next((code for names, code in _FUNCTIONS.items() if name.lower() in names.split()), None):
        return f"Use {instead}."
    if hasattr(math, name):
        return f"Use math.{name}()."
    if name in ("mean", "avg", "count", "median", "first", "last", "lag", "lead", "cumsum", "rank"):
        return "For a value of many rows, use group-by, reduce or window."
    own = [name for name in vars(builtins) if name.islower() and not name.startswith("_")]
    near = nearest(name, [*own, *library.FUNCTIONS])
    guess = f"Did you mean {near}()? " if near else ""
    return f"{guess}A function of a module is MODULE.{name}(), with --import MODULE."
