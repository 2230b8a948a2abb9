"""What becomes of a row whose code raised."""

from collections.abc import Mapping
from decimal import Inexact, InvalidOperation
from itertools import islice
from typing import Any

from gratum_cli.engine import SCRIPT_ERROR, Rejected, Rejection
from gratum_cli.errors import Failure
from gratum_cli.expressions.operations import OperandError
from gratum_cli.values import MAX_DIGITS, show


def explain(error: Exception, fields: Mapping[str, Any]) -> Rejection:
    """The rejection for an error, given the values of the fields that the code reads."""
    if isinstance(error, Failure):
        raise error
    if isinstance(error, Rejected):
        return error.rejection
    if isinstance(error, Inexact):  # the messages of these are lists of classes
        error = OverflowError(f"the result would have more than {MAX_DIGITS:,} digits")
    elif isinstance(error, InvalidOperation):
        error = ValueError(f"this is no number, or one of more than {MAX_DIGITS:,} digits")
    elif type(error) is TypeError and "offset-naive" in str(error):
        error = TypeError("one time has a zone and the other has none. Name it with as-date --timezone")
    exception = f"{'TypeError' if isinstance(error, OperandError) else type(error).__name__}: {error}"
    if isinstance(error, OperandError):
        for field, value in fields.items():
            if type(value) is type(error.value) and value == error.value:
                joint = "," if error.problem.startswith("and") else ", which"
                return Rejection(SCRIPT_ERROR, f"{field} is {show(value)}{joint} {error.problem}", exception)
    shown = ", ".join(f"{field} is {_show(value)}" for field, value in islice(fields.items(), 4))
    reason = exception.partition("\n")[0][:200]
    return Rejection(SCRIPT_ERROR, f"{reason} ({shown})" if shown else reason, exception)


def _show(value: Any) -> str:
    try:
        return show(value, 40)
    except (TypeError, ValueError):  # the code has put something else there
        return f"a {type(value).__name__}"
