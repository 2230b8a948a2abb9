"""Secrets: taken from the environment, and kept out of everything that gratum says."""

import os
import re

from gratum_cli.engine.errors import UsageError

# A password may hold any sign, so it reaches to the last @, unless that is in a query's value.
_PASSWORD = re.compile(r"(?<=://)([^\s/:@]*:)(?:(?:(?![?#][^\s@]*=\S*@)\S)+|(?!\d+[/?#])\S+)(?=@)")
_TOKEN_AS_USER = re.compile(r"(https?://)[^\s/:@?#]+(?=@)", re.I)
_WEB_TAIL = re.compile(r"(https?://[^\s?#]*[?#])([^\s\"']*[^\s\"':,.)])", re.I)  # query and fragment
_QUERY = re.compile(r"(://[^\s?#]*[?#])([^\s\"']*[^\s\"':,.)])")
# In a connection string: password=… as in libpq and ODBC, or user:password@host with no scheme.
_SETTING = re.compile(r"""((?:^|[\s;])(?:password|pwd)\s*=\s*).+""", re.I | re.S)
_LOGIN = re.compile(r"^([\w+.-]{2,}:)(?!//)\S+(?=@)")
_masks: dict[str, str] = {}


def conceal(secret: str) -> str:
    """Mask this text in all later messages."""
    if len(secret) >= 4:  # a shorter one would garble messages, and be given away by the gaps
        _masks[secret] = "***"
    return secret


def conceal_url(word: str) -> None:
    """Remember a word whose password `redact` could not find by itself.

    That is a connection string, or a URL with a space or quote, at which it would seem to end.
    """
    masked = word
    if re.match(r"[\w+]+://.*[\s\"']", word):
        masked = redact(re.sub(r"[\s\"']", lambda sign: f"%{ord(sign[0]):02X}", word))
    elif re.match(r"\s*[\w ]+=|jdbc:", word):
        masked = _SETTING.sub(r"\1***", word)
    elif "://" not in word:
        masked = _LOGIN.sub(r"\1***", word)
    if masked != word:
        _masks[word] = masked


def secret_from(variable: str) -> str:
    if variable not in os.environ:
        raise UsageError(f"the environment variable {variable} is not set.")
    return conceal(os.environ[variable])


def redact(text: str) -> str:
    """The text without known secrets, and without the passwords, query values and fragments of its URLs."""
    for secret in sorted(_masks, key=len, reverse=True):
        text = text.replace(secret, _masks[secret])
    if "://" not in text:
        return text
    text = _TOKEN_AS_USER.sub(r"\1***", _PASSWORD.sub(r"\1***", text))
    text = _WEB_TAIL.sub(lambda url: url[1] + re.sub(r"(?<![^&])[^&=]+(?![^&])", "***", url[2]), text)
    return _QUERY.sub(lambda url: url[1] + re.sub(r"=[^&]*", "=***", url[2]), text)
