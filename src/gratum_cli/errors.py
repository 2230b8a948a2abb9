"""What ends a step. The message is for the user: the place, the cause and the fix."""

import importlib
from types import ModuleType
from typing import Any


class Failure(Exception):
    """Data or I/O broke the step."""

    status = 1
    command: str | None = None


class UsageError(Failure):
    """The command line, an expression or a field name is wrong."""

    status = 2


class UpstreamFailure(Failure):
    def __init__(self) -> None:
        super().__init__("stopped, because a step above it failed.")


class ReaderGone(Exception):
    """Whoever read stdout has closed it, which is no failure."""


class Interrupted(BaseException):
    """A signal arrived. Not an Exception, so that no handler of a row's errors swallows it."""

    def __init__(self, signal: int) -> None:
        self.status = 128 + signal


class Abandoned(BaseException):
    """Thrown into the steps that are still running when another has failed."""


def as_failure(error: Exception | SystemExit) -> Failure:
    """Any error as a one-line Failure."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, SystemExit):
        failure = Failure(f"the code called exit({error.code!r}), so rows may be missing.")
    elif isinstance(error, OSError) and error.strerror:
        failure = Failure(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.")
    else:
        summary = str(error).strip().partition("\n")[0]
        failure = Failure(f"{type(error).__name__}: {summary} (--debug shows where)")
    failure.__cause__ = error
    return failure


def import_extra(module: str, extra: str) -> Any:
    """Import an optional library, or say how to install it."""
    try:
        imported: ModuleType = importlib.import_module(module)
    except ImportError as error:
        raise Failure(
            f"this needs {module}. In gratum's source folder, run: pip install '.[{extra}]'"
        ) from error
    return imported
