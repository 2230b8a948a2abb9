"""What code has at hand with no import."""

import builtins
import datetime
import importlib
import json
import math
import os
import re
import sys
from decimal import Decimal
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn

from gratum_cli.engine import CATEGORIES, REJECTION, Rejected, Scope, conceal
from gratum_cli.errors import UsageError
from gratum_cli.expressions import times
from gratum_cli.values import is_blank, key, to_text


def coalesce(*values: Any) -> Any:
    """The first that is not blank."""
    return next((value for value in values if not is_blank(value)), values[-1])


def env(name: str, default: str | None = None) -> str:
    if name not in os.environ and default is None:
        raise UsageError(f"the environment variable {name} is not set.")
    return os.environ.get(name, default or "")


def digest(value: Any, secret: Any) -> str:
    """HMAC-SHA256 of the value's key, so that masked values still join."""
    import hmac

    text = found if isinstance(found := key(value), str) else to_text(value)
    return hmac.new(conceal(to_text(secret)).encode(), text.encode(), "sha256").hexdigest()


def reject(reason: Any = "rejected", category: str = REJECTION) -> NoReturn:
    if category not in CATEGORIES:
        raise UsageError(f"reject() got the category {category!r}. Use one of {', '.join(CATEGORIES)}.")
    raise Rejected(str(reason), category)


def exact_decimal(value: Any = 0) -> Decimal:
    """Decimal(price) means the digits that were read, not the float nearest to them."""
    return Decimal(to_text(value) if isinstance(value, float) else value)


class _Datetime:
    """The module and its class in one, since people write both datetime.date(…) and datetime.now()."""

    def __getattr__(self, name: str) -> Any:
        return getattr(datetime if hasattr(datetime, name) else datetime.datetime, name)

    def __call__(self, *arguments: Any, **named: Any) -> datetime.datetime:
        return datetime.datetime(*arguments, **named)


FUNCTIONS: dict[str, Any] = {
    "Decimal": Decimal,
    "timedelta": datetime.timedelta,
    "now": times.now,
    "today": times.today,
    "bucket": times.bucket,
    "env": env,
    "blank": is_blank,
    "coalesce": coalesce,
    "date": times.date,
    "timestamp": times.timestamp,
    "digest": lambda value, key: digest(value, key),
    "reject": reject,
}


def modules(scope: Scope) -> dict[str, Any]:
    found: dict[str, Any] = {"re": re, "math": math, "json": json, "datetime": _Datetime()}
    for name in scope.imports:
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())  # last, so that a user's csv.py hides nothing
        try:
            importlib.import_module(name)
        except ImportError as error:
            raise UsageError(f"--import {name}: {error}.") from error
        package = name.partition(".")[0]
        found[package] = sys.modules[package]
    return found


def namespace(scope: Scope) -> dict[str, Any]:
    """The globals of a user's code."""
    return {
        "__builtins__": builtins,
        "__name__": "gratum_code",
        **FUNCTIONS,
        **modules(scope),
        "print": partial(print, file=sys.stderr),
        "var": SimpleNamespace(**scope.values),
    }
