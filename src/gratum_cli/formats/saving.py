"""One output, from its opening to the moment when it is ready to be committed."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure, ReaderGone, UsageError
from gratum_cli.formats import writers
from gratum_cli.locations import is_special, open_input, open_output
from gratum_cli.locations.compression import compressing
from gratum_cli.values import Row, show

_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\xc2[\x80-\x9f]")


@dataclass
class Saving:
    layout: writers.Layout
    allow_empty: bool = False
    force: bool = False
    direct: bool = False

    def write(self, batches: Iterable[Batch], location: str, ctx: Context, one_of_many: bool = False) -> Row:
        """Stage the rows at a location, and return its `path`, `rows` and `bytes`."""
        format, rows = self.layout.format, 0
        output = open_output(location, ctx, format in ("json", "jsonl"), one_of_many, self.direct)
        if format == "xlsx" and output.replaces_data and not self.force:
            self._spare_other_sheets(location, ctx)

        def note(text: str) -> None:
            ctx.note(f"{location}: {text}" if one_of_many else text)

        def counted() -> Iterator[Batch]:
            nonlocal rows
            for batch in batches:
                rows += len(batch)
                yield batch
                output.stream.flush()  # a FIFO's reader may be waiting
            if not rows and output.replaces_data and not self.allow_empty:
                ctx.outputs.refuse_empty(location)

        try:
            with compressing(self._screened(output.stream), location) as stream:
                writers.write(counted(), stream, self.layout, note)
            return {"path": str(location), "rows": rows, "bytes": output.finish()}
        except OSError as error:
            if isinstance(error, BrokenPipeError) and is_special(location):
                raise ReaderGone from error
            place = "to stdout" if location == "-" else location
            raise Failure(f"cannot write {place}: {error.strerror or error}.") from error
        finally:
            if format == "json" and location == "-":  # escaped like JSON Lines, but never given an ending
                ctx.outputs.stdout(json_lines=False)

    def _screened(self, stream: BinaryIO) -> BinaryIO:
        if not stream.isatty() or self.layout.format in ("json", "jsonl"):
            return stream
        if self.layout.format in ("xlsx", "parquet"):
            raise UsageError(f"{self.layout.format} is not for a terminal. Redirect it, or use save FILE.")
        return cast(BinaryIO, _Terminal(stream))

    def _spare_other_sheets(self, location: str, ctx: Context) -> None:
        from gratum_cli.formats.excel.writer import sheet_names

        with open_input(location, ctx) as stream:
            names = sheet_names(stream)
        if len(names) > 1 or (names and self.layout.sheet not in (None, names[0])):
            others = ", ".join(show(name) for name in names if name != self.layout.sheet)
            raise Failure(f"{location} has other sheets ({others}). To replace all of it, add --force.")


class _Terminal(io.RawIOBase):
    """Shows the control codes that a terminal would obey."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, data: Any) -> int:
        self._stream.write(_CONTROL.sub(lambda control: b"\\x%02x" % control[0][-1], data))
        return len(data)
