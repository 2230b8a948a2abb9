"""How many rows limit and tail keep."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from gratum_cli.errors import UsageError
from gratum_cli.values import show

USUAL_COUNT = 10


@dataclass
class Count:
    count: Annotated[
        int | None, Argument(metavar="[N]", min=0, help=f"How many rows to keep, if not {USUAL_COUNT}.")
    ] = None
    as_option: Annotated[
        str | None, Option("-n", metavar="N", help="The same, as head and tail take it.")
    ] = None

    def rows(self, usual: int | None = USUAL_COUNT) -> int | None:
        if self.as_option is None:
            return usual if self.count is None else self.count
        if self.count is not None:
            raise UsageError("give either N or -n N.")
        if not (self.as_option.isascii() and self.as_option.isdigit()):  # tail -n +2 means something else
            raise UsageError(
                f"-n takes a count, not {show(self.as_option)}. To drop the first rows: limit --skip N."
            )
        return int(self.as_option)
