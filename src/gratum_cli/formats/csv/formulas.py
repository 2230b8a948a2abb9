"""The ' that keeps a spreadsheet from running the text of a CSV cell.

The patterns mean the same to `re` and to Arrow's RE2, so they spell out their character classes.
"""

import re
from functools import cache

SIGNS = "=+-@"
SPACES = "\t\n\v\f\r \xa0\u3000\ufeff"
_LETTER = "[A-Za-z\xc0-\u04ff]"  # functions have names in Latin, Greek and Cyrillic
# A function, a program (cmd|…), or a cell in another file ('…'!A1, '…'#A1).
_CALL = f"{_LETTER}[0-9._]*['\"]?[{SPACES}]*[(|]|'[!#]"
_FORMULA = f"[{SPACES}]*(?:=|[-+@](?s:.*?)(?:{_CALL}))"

NEEDS_GUARD = f"^'*{_FORMULA}"  # text that looks guarded gets one more, so that `unguard` gives it back
GUARDED = f"^'+{_FORMULA}"
_compiled = cache(re.compile)  # on first use, since most files need neither


def may_need_guard(texts: bytes) -> bool:
    """A quick look at many texts at once: each formula has one of these characters."""
    return any(map(texts.__contains__, b"=(|'"))


def guard(text: str) -> str:
    return f"'{text}" if _compiled(NEEDS_GUARD).match(text) else text


def unguard(text: str) -> str:
    return text[1:] if _compiled(GUARDED).match(text) else text
