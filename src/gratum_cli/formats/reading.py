"""The files of one source, read one after another."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

from gratum_cli.engine import Batch, Batches, Context, Source, Step, redact
from gratum_cli.errors import UsageError
from gratum_cli.formats import FORMATS, READABLE, Format, extension_of, format_of, listed, load
from gratum_cli.formats.names import Fields
from gratum_cli.formats.text import from_charset
from gratum_cli.locations import expand, may_be_folder, open_with_charset, shown

if TYPE_CHECKING:
    from gratum_cli.formats.datasets.reading import Partitions

_ARCHIVES = ("zip", "tar", "tgz", "7z")
_Parse = Callable[[Format, BinaryIO, str, Context], Iterable[Batch]]


@dataclass
class FileSet:
    files: list[str] | None = None
    source_field: str | None = None
    line_field: str | None = None

    def source(self, name: str | None, options: Any = None, strict: bool = False) -> Step:
        """For the format of this name, with its own `options`, or else for that of each file's extension."""
        chosen, encoding = FORMATS[name] if name else None, getattr(options, "encoding", None)
        fields, csv = Fields(strict), None
        if chosen is None or chosen.delimited:
            from gratum_cli.formats.csv.options import Options
            from gratum_cli.formats.csv.reader import Reader

            csv = Reader(options or Options(strict=strict), fields, explains_waiting=options is not None)

        def parse(format: Format, stream: BinaryIO, name: str, ctx: Context) -> Any:
            if csv and format.delimited:
                return csv.cells(stream, name, ctx, format.delimiter)
            shared = {"fields": fields} if format.shares_fields else {}
            return load(format.reader)(stream, name, ctx, options, **shared)

        def read(ctx: Context) -> Batches:
            locations, partitions = _in_data_sets(expand(self.files or [], ctx), chosen, ctx)
            batches = self._read(locations, chosen, parse, encoding, ctx)
            batches = csv.typed(batches, ctx) if csv else batches
            return partitions.added(batches) if partitions else batches

        return Source(read)

    def _read(
        self, locations: list[str], chosen: Format | None, parse: _Parse, encoding: str | None, ctx: Context
    ) -> Batches:
        ctx.reading.source_field, ctx.reading.line_field = self.source_field, self.line_field
        ctx.reading.passes_through = self.source_field is None and self.line_field is None
        for location in locations:
            name = shown(location)
            with open_with_charset(location, ctx) as (stream, charset):
                if extension_of(location) in _ARCHIVES:
                    raise UsageError(f"{name} is an archive. Name the members to read, as in {name}::*.csv")
                format = chosen or format_of(name)
                if not (format and format.reader):
                    raise UsageError(
                        f"the extension .{extension_of(name)} does not tell how to read {name}. "
                        f"Use read --format with one of {listed(READABLE)}."
                    )
                ctx.reading.fixed_columns = format.tabular and len(locations) == 1
                if format.takes_charset and not encoding:
                    stream = from_charset(stream, charset, name, ctx.note)
                for batch in parse(format, stream, name, ctx):
                    yield self._marked(batch, name)

    def _marked(self, batch: Batch, name: str) -> Batch:
        if self.source_field is not None:
            batch = _adding(batch, self.source_field, [redact(name)] * len(batch), name, "--source-field")
        if self.line_field is not None:
            batch = _adding(batch, self.line_field, list(batch.numbers), name, "--line-field")
        return batch


def _in_data_sets(
    locations: list[str], format: Format | None, ctx: Context
) -> "tuple[list[str], Partitions | None]":
    """With the files of each data set in place of its folder."""
    if (format and not format.follower) or not any(map(may_be_folder, locations)):
        return locations, None
    from gratum_cli.formats.datasets.reading import Partitions

    partitions, files = Partitions(), []
    for location in locations:
        files += (may_be_folder(location) and partitions.files(location, format, ctx)) or [location]
    return files, partitions


def _adding(batch: Batch, field: str, values: list[Any], name: str, option: str) -> Batch:
    if batch.has(field):
        raise UsageError(f"{name} already has a field {field}. Give {option} another name.")
    return batch.set({field: values})
