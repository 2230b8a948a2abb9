"""One output, from its opening to the moment when it is ready to be committed."""

import io
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, cast

from gratum_cli.engine import Batch, Context, Scope, drain
from gratum_cli.engine.batches.remote import passed_on
from gratum_cli.errors import Failure, ReaderGone, UsageError
from gratum_cli.formats import Format, load
from gratum_cli.formats.saving.appending import continued
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.locations import Output, is_special, open_output, try_output
from gratum_cli.locations.compression import compressing
from gratum_cli.values import Row, counted, escape_controls


@dataclass(eq=False, repr=False)
class Saving:
    format: Format
    options: WriteOptions
    allow_empty: bool = False
    force: bool = False
    direct: bool = False
    append: bool = False

    def declare(self, location: str, scope: Scope) -> None:
        """Before any step runs, for a format in which several steps may write one file."""

    def write(self, batches: Iterable[Batch], location: str, ctx: Context, one_of_many: bool = False) -> Row:
        """Stage the rows at a location, and return its `path`, `rows` and `bytes`."""
        format, options, rows = self.format, self.typed(ctx), 0
        output = self.open(location, ctx, one_of_many)
        chosen = {} if "columns" in format.writer_options else {name: name for name in options.columns}

        def note(text: str) -> None:
            ctx.note(f"{location}: {text}" if one_of_many else text)

        def prepared(batches: Iterable[Batch]) -> Iterator[Batch]:
            nonlocal rows
            for batch in batches:
                if format.before_writing:
                    batch = load(format.before_writing)(batch, self.options, ctx)
                rows += len(batch)
                yield batch.clip(chosen) if chosen and batch else batch
                output.stream.flush()  # a FIFO's reader may be waiting
            if not rows:
                self.check_empty(output, location, ctx)

        try:
            with writing_to(location):
                lead = b""
                if self.append and output.replaces_data:
                    options, lead, batches = continued(format, options, batches, location, output, ctx)
                with compressing(self._screened(output.stream), location) as stream:
                    stream.write(lead)
                    load(format.writer)(
                        passed_on(() if chosen else batches, prepared(batches)), stream, options, note
                    )
                return {"path": str(location), "rows": rows, "bytes": output.finish()}
        finally:
            # A JSON document is escaped like JSON Lines, but never given an ending.
            if format.json and format.document and location == "-":
                ctx.outputs.stdout(json_lines=False)

    def open(self, location: str, ctx: Context, one_of_many: bool) -> Output:
        return open_output(location, ctx, self.format.json, one_of_many, self.direct)

    def check_empty(self, output: Output, location: str, ctx: Context) -> None:
        """For when no rows came."""
        if output.replaces_data and not (self.allow_empty or self.append):
            ctx.outputs.refuse_empty(location)

    def write_by(self, field: str, batches: Iterable[Batch], location: str, ctx: Context) -> list[Row]:
        """A file for each value of the field."""
        from gratum_cli.formats.saving.splitting import FileNames, Groups

        if not self.direct:
            try_output(FileNames(location).new("gratum-trial"), ctx)
        names = FileNames(location)
        with Groups([field]) as groups:
            each = replace(self, options=self.settled(groups.keeping(batches), self.options, ctx))
            files = [
                each.write(rows, names.new(value), ctx, one_of_many=True) for value, rows in groups.named()
            ]
        ctx.note(f"{counted(len(files), 'file')}, by {field}")
        return files

    def settled(self, batches: Iterable[Batch], options: WriteOptions, ctx: Context) -> WriteOptions:
        """Take all the rows, and return options that give any part of them the same columns and types."""
        if self.format.surveyor:
            types = load(self.format.surveyor)(batches, options._replace(known_types=ctx.types), ctx.note)
            return options._replace(columns=list(types), types=types)
        if self.format.tabular and not (options.columns or self.append):
            from gratum_cli.formats.tables.flat import Header

            deque((header := Header()).blocks(batches), maxlen=0)
            return options._replace(columns=list(header.names))
        drain(batches)
        return options

    def typed(self, ctx: Context) -> WriteOptions:
        """The options, with the types that the steps above know."""
        return self.options._replace(known_types=ctx.types)

    def _screened(self, stream: BinaryIO) -> BinaryIO:
        if not stream.isatty() or self.format.json:
            return stream
        if self.format.binary:
            raise UsageError(f"{self.format.name} is not for a terminal. Redirect it, or use save FILE.")
        return cast(BinaryIO, _Terminal(stream))


@contextmanager
def writing_to(location: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, BrokenPipeError) and is_special(location):
            raise ReaderGone from error
        place = "to stdout" if location == "-" else location
        raise Failure(f"cannot write {place}: {error.strerror or error}.") from error


class _Terminal(io.RawIOBase):
    """Shows the control codes that a terminal would obey."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, data: Any) -> int:
        lines = bytes(data).decode(errors="surrogateescape").split("\r\n")
        text = "\r\n".join(escape_controls(line, keep="\t\n") for line in lines)
        self._stream.write(text.encode(errors="surrogateescape"))
        return len(data)
