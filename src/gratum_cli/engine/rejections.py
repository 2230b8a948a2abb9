"""Why a row was not passed on, and how many such rows a step may have."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.secrets import redact
from gratum_cli.errors import UsageError

IGNORE_ROW = "IGNORE_ROW"
DUPLICATE = "DUPLICATE"
REJECTION = "REJECTION"
INVALID_FORMAT = "INVALID_FORMAT"
MISSING_DATA = "MISSING_DATA"
SCRIPT_ERROR = "SCRIPT_ERROR"
RUNTIME_ERROR = "RUNTIME_ERROR"

FAULTS = (INVALID_FORMAT, MISSING_DATA, SCRIPT_ERROR, RUNTIME_ERROR)
CATEGORIES = (IGNORE_ROW, DUPLICATE, REJECTION, *FAULTS)


class Rejection(NamedTuple):
    category: str
    reason: str  # with no full stop at the end
    exception: str | None = None


Rejections = dict[int, Rejection]  # by the row's index in its batch
Fault = tuple[int, str | None, Rejection]  # the row's number, its file, and why


class Rejected(Exception):
    """Raised by code that works on one row or value, to reject that row."""

    def __init__(self, reason: str, category: str = INVALID_FORMAT) -> None:
        super().__init__(reason)
        self.rejection = Rejection(category, reason)

    @classmethod
    def of(cls, rejection: Rejection) -> "Rejected":
        error = cls(rejection.reason)
        error.rejection = rejection
        return error


def label(batch: Batch, rejections: Sequence[Rejection], step: str) -> list[bytes]:
    """Rejected rows as they are kept: with the category, reason, step and position."""
    reasons = {reason: redact(reason) for reason in {rejection.reason for rejection in rejections}}
    lines = batch.set(
        {
            "rejectionCategory": [rejection.category for rejection in rejections],
            "rejectionReason": [reasons[rejection.reason] for rejection in rejections],
            "rejectionStep": [step] * len(batch),
            "rejectionRow": list(batch.numbers),
        }
    )
    raised = [index for index, rejection in enumerate(rejections) if rejection.exception]
    exceptions = [redact(rejections[index].exception or "") for index in raised]
    labelled = list(lines.lines())
    for index, line in zip(raised, lines.take(raised).set({"rejectionException": exceptions}).lines()):
        labelled[index] = line
    return labelled


class Allowance(NamedTuple):
    """The value of --max-rejects."""

    amount: float
    is_share: bool = False

    @classmethod
    def parse(cls, text: str) -> "Allowance":
        if text == "all":
            return cls(math.inf)
        if not re.fullmatch(r"[0-9]+|[0-9]*\.?[0-9]+%", text):
            raise UsageError(f"--max-rejects takes a count, a share such as 5%, or all, not {text!r}.")
        return cls(float(text.removesuffix("%")), text.endswith("%"))

    def allows(self, faults: int, rows: int) -> bool:
        return faults * 100 <= self.amount * rows if self.is_share else faults <= self.amount
