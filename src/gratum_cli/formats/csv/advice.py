"""The option that would read a line which the defaults cannot."""

import re

from gratum_cli.formats.csv.dialect import Dialect

NO_QUOTES = "if quotes are ordinary characters in this file, add --no-quotes"


def advice_on(text: str, dialect: Dialect) -> str | None:
    separator = re.escape(dialect.separator or ",")
    if not dialect.comment and text.startswith("#"):
        return "if such lines are comments, add --comment '#'"
    if not dialect.escape and re.search(rf"\\(?:{re.escape(dialect.quote or chr(34))}|{separator})", text):
        return "if a backslash escapes the next character, add --escape '\\'"
    if dialect.quote != "'" and re.search(f"(?:^|{separator})'[^']*'(?:{separator}|\\s*$)", text):
        return "if cells are quoted with ', add --quote \"'\""
    return None
