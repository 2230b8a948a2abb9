"""Secrets: taken from the environment, and kept out of everything that gratum says."""

import os
import re

from gratum_cli.errors import UsageError

# These are not compiled here, since most steps never show a URL.
# A password may hold any sign, so it reaches to the last @, unless that is in a query's value.
_PASSWORD = r"(?<=://)([^\s/:@]*:)(?:(?:(?![?#][^\s@]*=\S*@)\S)+|(?!\d+[/?#])\S+)(?=@)"
_TOKEN_AS_USER = r"(?i)(https?://)[^\s/:@?#]+(?=@)"
_WEB_TAIL = r"(?i)(https?://[^\s?#]*[?#])([^\s\"']*[^\s\"':,.)])"  # query and fragment
_QUERY = r"(://[^\s?#]*[?#])([^\s\"']*[^\s\"':,.)])"
_masks: dict[str, str] = {}


def conceal(secret: str) -> str:
    """Mask this text in all later messages."""
    if len(secret) >= 4:  # a shorter one would garble messages, and be given away by the gaps
        _masks[secret] = "***"
    return secret


def conceal_url(word: str) -> None:
    """In a message a URL seems to end at a space or quote, so one that holds such a sign is remembered."""
    if re.match(r"[\w+]+://.*[\s\"']", word):
        _masks[word] = redact(re.sub(r"[\s\"']", lambda sign: f"%{ord(sign[0]):02X}", word))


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
    text = re.sub(_TOKEN_AS_USER, r"\1***", re.sub(_PASSWORD, r"\1***", text))
    text = re.sub(_WEB_TAIL, lambda url: url[1] + re.sub(r"(?<![^&])[^&=]+(?![^&])", "***", url[2]), text)
    return re.sub(_QUERY, lambda url: url[1] + re.sub(r"=[^&]*", "=***", url[2]), text)
