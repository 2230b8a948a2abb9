"""The files of one source, read one after another."""

from collections.abc import Generator, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, BinaryIO

from gratum_cli.engine import Batch, Batches, Context, Source, Step, redact
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats import FORMATS, READABLE, Format, extension_of, format_of, listed, load
from gratum_cli.formats.dividing import shared_files
from gratum_cli.formats.tables.names import Fields
from gratum_cli.formats.text import from_charset
from gratum_cli.locations import expand, may_be_folder, open_with_charset, shown

if TYPE_CHECKING:
    from gratum_cli.formats.csv.reader import Reader
    from gratum_cli.formats.datasets.reading import Partitions

_ARCHIVES = ("zip", "tar", "tgz", "7z")


@dataclass(eq=False, repr=False)
class FileSet:
    files: list[str] | None = None
    source_field: str | None = None
    line_field: str | None = None

    def source(self, name: str | None, options: Any = None, strict: bool = False) -> Step:
        """For the format of this name, with its own `options`, or else for that of each file's extension."""
        chosen = FORMATS[name] if name else None
        reader = _FileReader(self, chosen, options, Fields(strict))
        if chosen is None or chosen.delimited:
            from gratum_cli.formats.csv.options import Options
            from gratum_cli.formats.csv.reader import Reader

            reader.csv = Reader(
                options or Options(strict=strict), reader.fields, explains_waiting=options is not None
            )

        def read(ctx: Context) -> Batches:
            locations, partitions = _in_data_sets(expand(self.files or [], ctx), chosen, ctx)
            ctx.reading.source_field, ctx.reading.line_field = self.source_field, self.line_field
            adds_fields = (self.source_field, self.line_field, partitions) != (None, None, None)
            ctx.reading.passes_through = not adds_fields
            reader.is_alone = len(locations) == 1
            shared = None if partitions else shared_files(locations, reader, ctx)
            batches = shared or reader.read_all(locations, ctx)
            batches = reader.csv.typed(batches, ctx) if reader.csv else batches
            return partitions.added(batches) if partitions else batches

        return Source(read)


@dataclass(eq=False, repr=False)
class _FileReader:
    """What the files of a source have in common. The cells of CSV get their types afterwards."""

    files: FileSet
    chosen: Format | None
    options: Any
    fields: Fields
    csv: "Reader | None" = None
    is_alone: bool = False

    def format(self, name: str) -> Format | None:
        return self.chosen or format_of(name)

    def read_all(self, locations: Iterable[str], ctx: Context) -> Batches:
        for location in locations:
            yield from self.read(location, ctx)

    def read(self, location: str, ctx: Context, name: str | None = None) -> Batches:
        name = name or shown(location)
        with open_with_charset(location, ctx) as (stream, charset):
            if extension_of(location) in _ARCHIVES:
                raise UsageError(f"{name} is an archive. Name the members to read, as in {name}::*.csv")
            if not ((format := self.format(name)) and format.reader):
                raise UsageError(
                    f"the extension .{extension_of(name)} does not tell how to read {name}. "
                    f"Use read --format with one of {listed(READABLE)}."
                )
            ctx.reading.fixed_columns = format.tabular and self.is_alone
            if format.takes_charset and not getattr(self.options, "encoding", None):
                stream = from_charset(stream, charset, name, ctx.note)
            for batch in self._parse(format, stream, name, ctx):
                yield self._marked(batch, name)

    def _parse(self, format: Format, stream: BinaryIO, name: str, ctx: Context) -> Any:
        if self.csv and format.delimited:
            return self.csv.cells(stream, name, ctx, format.delimiter)
        shared = {"fields": self.fields} if format.shares_fields else {}
        return load(format.reader)(stream, name, ctx, self.options, **shared)

    def _marked(self, batch: Batch, name: str) -> Batch:
        if (field := self.files.source_field) is not None:
            batch = _adding(batch, field, [redact(name)] * len(batch), name, "--source-field")
        if (field := self.files.line_field) is not None:
            batch = _adding(batch, field, list(batch.numbers), name, "--line-field")
        return batch

    def for_worker(self) -> "_FileReader":
        fields = deepcopy(self.fields)
        files = replace(self.files, files=None)
        return replace(self, files=files, fields=fields, csv=self.csv and self.csv.for_worker(fields))

    def read_known(self, files: Iterable[tuple[str, str]], ctx: Context) -> Generator[Batch, None, Any]:
        """In a worker, which decides nothing for the files to come. `files` are paths with their names."""
        known = self.fields.count
        for path, name in files:
            batches = self.read(path, ctx, name)
            yield from map(self.csv.types.typed_as_before, batches) if self.csv else batches
        if self.fields.count > known or ctx.inputs.upstream_faulty:
            raise Failure("these files bring something new.")
        return known, self.csv and self.csv.types.oddities()

    def absorb(self, report: Any) -> bool:
        known, oddities = report
        return known == self.fields.count and (not self.csv or self.csv.absorb(oddities))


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
