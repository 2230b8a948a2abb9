"""The ways in which a file may write its numbers."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gratum_cli.values import PLAIN_NUMBER

_WHOLE = r"-?(?:0|[1-9][0-9]{0,14})"
_WITH_COMMA = PLAIN_NUMBER.replace(r"\.", ",")
_GROUPED = r"-?[1-9][0-9]{0,2}(?:(?:\.[0-9]{3}){1,4}|(?:\.[0-9]{3})+,[0-9]+)"
_NOT_AMBIGUOUS = r"(?!-?[1-9][0-9]{0,2}[.,][0-9]{3}\s*$)"  # 1.234 and 1,234 may both be a thousand

Test = Callable[[str], Any]


def _amid_spaces(pattern: str) -> Test:
    return re.compile(rf"\s*+(?:{pattern})\s*+").fullmatch


is_missing = _amid_spaces(r"(?ai:NA|N/A|NULL|NaN|#N/A|\\N)?")
is_ambiguous = _amid_spaces(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


class Notation(NamedTuple):
    mark: str  # the decimal one
    simple: str  # a pattern, for RE2 as well, of the numbers that are JSON once their mark is a point
    is_number: Test

    def __reduce__(self) -> str:
        """They are compared by identity, in a worker too."""
        return next(name for name, value in globals().items() if value is self)

    @property
    def has_fractions(self) -> bool:
        """Among its simple numbers."""
        return self.simple != _WHOLE

    def as_json(self, number: str) -> str:
        return (number.replace(".", "").replace(",", ".") if self.mark == "," else number).strip()

    def is_shown_by(self, text: str) -> bool:
        return self.mark in text and bool(self.is_number(text)) and not is_ambiguous(text)


POINT = Notation(".", PLAIN_NUMBER, _amid_spaces(PLAIN_NUMBER))
COMMA = Notation(",", _WITH_COMMA, _amid_spaces(f"{_WITH_COMMA}|{_GROUPED}"))
# For a column that shows no decimal comma itself: there, 48.137 may well have a decimal point.
UNGROUPED = COMMA._replace(
    is_number=_amid_spaces(rf"(?!-?[0-9]+\.[0-9]{{3}}\s*$)(?:{_WITH_COMMA}|{_GROUPED})")
)
UNTOLD = Notation(".", _WHOLE, _amid_spaces(f"{_NOT_AMBIGUOUS}(?:{PLAIN_NUMBER})"))
