"""Numbers with thousands separators, currency signs and accountants' minus signs."""

import math
import re
import unicodedata
from functools import lru_cache

from gratum_cli.values.spellings import Unconvertible

_MAX_DIGITS = 4300  # what Python turns into an int
_OTHER_SEPARATORS = " \u00a0\u2009\u202f'\u2019"
_MINUS = str.maketrans("\u2212\u2013\uff0d", "---")
# What may stand around the digits (#), with $ for any currency sign.
_SIGNS = {
    **dict.fromkeys(("#", "+#", "#+", "$#", "#$", "+$#", "$+#", "+#$"), ""),
    **dict.fromkeys(("-#", "#-", "-$#", "$-#", "$#-", "-#$", "#-$", "#$-"), "-"),
    **dict.fromkeys(("(#)", "($#)", "$(#)", "(#$)", "(#)$"), "-"),
}


def _pattern(point: str, separator: str) -> re.Pattern[str]:
    western = rf"[1-9]\d{{0,2}}(?P<mark>[{separator}{_OTHER_SEPARATORS}])\d{{3}}(?:(?P=mark)\d{{3}})*"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if separator == "," else ""
    whole = rf"\d+|{western}{indian}|(?=[{point}]\d)"
    return re.compile(rf"([^\d.,]*)({whole})(?:[{point}](\d*))?([eE][+-]?\d+)?([^\d.,]*)", re.ASCII)


_WITH_POINT, _WITH_COMMA = _pattern(".", ",").fullmatch, _pattern(",", ".").fullmatch


def read_number(text: str, decimal_comma: bool = False) -> str:
    """The same digits as a JSON number."""
    found = (_WITH_COMMA if decimal_comma else _WITH_POINT)(text)
    if not found:
        raise Unconvertible(_why_not(text, decimal_comma))
    before, whole, mark, fraction, exponent, after = found.groups("")
    sign = _sign(before, after) if before or after else ""
    whole = whole.replace(mark or ",", "").lstrip("0") or "0"
    digits = f"{sign}{whole}.{fraction}{exponent}" if fraction else f"{sign}{whole}{exponent}"
    if len(digits) > _MAX_DIGITS or (exponent and math.isinf(float(digits))):
        raise Unconvertible("is too large a number")
    return digits


def whole_number(digits: str) -> int:
    """The value of a JSON number, which must have no fraction."""
    whole, _, fraction = digits.partition(".")
    if "e" in digits or "E" in digits:
        from decimal import Decimal

        if math.isinf(float(digits)):
            raise Unconvertible("is too large a number")
        if len(digits.lower().partition("e")[2]) < 10 and (exact := Decimal(digits)) == int(exact):
            return int(exact)
    elif not fraction.strip("0"):
        return int(whole)
    raise Unconvertible("is not a whole number. Use as-double")


@lru_cache(maxsize=1024)
def _sign(before: str, after: str) -> str:
    around = "".join(f"{before}#{after}".translate(_MINUS).split())
    around = "".join("$" if _is_currency(mark) else mark for mark in around)
    sign = _SIGNS.get(re.sub(r"[A-Z]{1,2}\$(?=.*#)", "$", around))  # US$, R$
    if sign is None:
        raise Unconvertible("is not a number")
    return sign


def _is_currency(mark: str) -> bool:
    return unicodedata.category(mark) == "Sc" and mark not in "¢￠"  # 50¢ is not 50


def _why_not(text: str, decimal_comma: bool) -> str:
    if decimal_comma and _WITH_POINT(text):
        return "is not a number with a decimal comma"
    if not decimal_comma and _WITH_COMMA(text):
        return "is not a number with a decimal point. For 1.234,50 add --decimal-comma"
    return "is not a number"
