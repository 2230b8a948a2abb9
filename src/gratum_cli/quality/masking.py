"""Errors under --no-values. A parser or a database may quote data in any way, so its words are left out."""

import re

from gratum_cli.errors import Failure, UsageError

_PLACE = re.compile(r'[^:"]*, line \d+: ')
_REAL_NAMES = re.compile(r" (The fields are|Did you mean) .*", re.DOTALL)  # data, if the header is missing


class PlainFailure(Failure):
    """Its message holds no data."""


def masked(failure: Failure) -> Failure:
    if isinstance(failure, UsageError):
        failure.args = (_REAL_NAMES.sub("", str(failure)),)
        return failure
    if isinstance(failure, PlainFailure) or isinstance(failure.__cause__, OSError):
        return failure
    place = _PLACE.match(str(failure))
    return PlainFailure(f"{place[0] if place else ''}the input cannot be read. --no-values hides why.")
