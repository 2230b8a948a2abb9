"""Which rows a command is for: those of filter, and of --when."""

from collections.abc import Sequence
from itertools import compress
from typing import Protocol

from gratum_cli.engine import Batch, Context, Rejections, Scope, Selection
from gratum_cli.expressions.expression import Expression


class Test(Protocol):
    """A condition that an option states, as in `conditions` and `searching`."""

    @property
    def text(self) -> str: ...

    @property
    def needs(self) -> Sequence[str]: ...

    def mask(self, batch: Batch) -> bytes: ...


class Condition:
    """Holds where all the tests and the expression do. With none of them, it holds for every row."""

    def __init__(self, code: str | None, scope: Scope, tests: Sequence[Test] = ()) -> None:
        self._tests = tests
        self._expression = expression = None if code is None else Expression(code, scope)
        self.text = " and ".join(part.text for part in (*tests, expression) if part)
        self.needs = [
            *(field for test in tests for field in test.needs),
            *(expression.needs if expression else ()),
        ]
        self.touches = expression.touches if expression else []

    def choose(self, batch: Batch, ctx: Context) -> tuple[Batch, bytes]:
        """The batch without the rows where the expression raised, and a mask of those where all holds."""
        mask, faults = self._test(batch)
        if faults:
            mask = bytes(Selection.without(faults, len(batch)).of(mask))
        return ctx.reject(batch, faults), mask

    def _test(self, batch: Batch) -> tuple[bytes, Rejections]:
        """The expression sees only the rows that pass the other tests, so those can guard it."""
        if not self._tests:
            return self._expression.test(batch) if self._expression else (b"\1" * len(batch), {})
        masks = [test.mask(batch) for test in self._tests]
        mask = masks[0] if len(masks) == 1 else bytes(map(all, zip(*masks)))
        if not self._expression:
            return mask, {}
        answers, faults = self._expression.test(batch.keep(mask))
        places, remaining = list(compress(range(len(batch)), mask)), iter(answers)
        mask = bytes(passed and next(remaining) for passed in mask)
        return mask, {places[at]: why for at, why in faults.items()}
