"""What every source of files shares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO

from typer import Argument, Option

from gratum_cli.commands import Role
from gratum_cli.engine import Batch, Batches, Context, Source, Step, redact
from gratum_cli.errors import UsageError
from gratum_cli.formats import extension_of
from gratum_cli.formats.charset import from_charset
from gratum_cli.locations import expand, open_with_charset, shown
from gratum_cli.values import parse_fields

_ARCHIVES = ("zip", "tar", "tgz", "7z")


@dataclass
class Files:
    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE...]", help="Paths, globs, URLs or ARCHIVE::MEMBER. Stdin, if there is none."),
        Role.INPUT,
    ] = None
    source_field: Annotated[
        str | None, Option(metavar="NAME", help="Add a field that tells each row's file.")
    ] = None
    line_field: Annotated[
        str | None,
        Option(metavar="NAME", help="Add a field that tells each row's line, or else its position."),
    ] = None

    def source(
        self,
        parse: Callable[[BinaryIO, str, Context], Iterable[Batch]],
        tabular: bool = False,
        wants_charset: Callable[[str], bool] = lambda _: False,
    ) -> Step:
        """A step that parses one file after another. `tabular`: all rows of a file have the same fields.

        `wants_charset` tells by a file's name whether it is text whose encoding the user has not given.
        """

        def read(ctx: Context) -> Batches:
            locations = expand(self.files or [], ctx)
            ctx.reading.fixed_columns = tabular and len(locations) == 1
            ctx.reading.source_field, ctx.reading.line_field = self.source_field, self.line_field
            for location in locations:
                name = shown(location)
                with open_with_charset(location, ctx) as (stream, charset):
                    if extension_of(location) in _ARCHIVES:
                        raise UsageError(
                            f"{name} is an archive. Name the members to read, as in {name}::*.csv"
                        )
                    if wants_charset(name):
                        stream = from_charset(stream, charset, name, ctx)
                    for batch in parse(stream, name, ctx):
                        yield self._marked(batch, name)

        return Source(read)

    def _marked(self, batch: Batch, name: str) -> Batch:
        if self.source_field is not None:
            batch = _adding(batch, self.source_field, [redact(name)] * len(batch), name, "--source-field")
        if self.line_field is not None:
            batch = _adding(batch, self.line_field, list(batch.numbers), name, "--line-field")
        return batch


def column_names(columns: str) -> list[str]:
    """Those of --columns, with any repeats, which `parse_fields` would drop and so shift the columns."""
    from csv import reader

    parse_fields(columns)
    return next(reader([columns], skipinitialspace=True))


def _adding(batch: Batch, field: str, values: list[Any], name: str, option: str) -> Batch:
    if batch.has(field):
        raise UsageError(f"{name} already has a field {field}. Give {option} another name.")
    return batch.set({field: values})
