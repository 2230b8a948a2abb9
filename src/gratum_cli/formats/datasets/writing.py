"""`save --partition-by`. It replaces the partitions that it has rows for, and follows what is there."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count

from gratum_cli.engine import Batch, Column, Context, Staged, column_keys, drain
from gratum_cli.errors import Failure
from gratum_cli.formats import extension_of, format_of, load
from gratum_cli.formats.datasets.contents import (
    DESCRIPTION,
    Contents,
    File,
    describe,
    identity_of,
    suggested,
    text_of,
    type_of,
)
from gratum_cli.formats.datasets.folders import Partition, folder_of
from gratum_cli.formats.saving.appending import under
from gratum_cli.formats.saving.fitting import fitting, is_same
from gratum_cli.formats.saving.saver import Saving, writing_to
from gratum_cli.formats.saving.splitting import Groups
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.locations import Output, below, has_file, try_output
from gratum_cli.locations.compression import suffix_of
from gratum_cli.locations.moving import remove
from gratum_cli.values import Row, counted, show, to_text
from gratum_cli.values.data_types import DataType, Types


class DataSet:
    def __init__(self, location: str, fields: Sequence[str], saving: Saving, ctx: Context) -> None:
        self._location, self._fields, self._saving, self._ctx = location, list(fields), saving, ctx
        if not saving.direct:
            try_output(below(location, ".gratum-trial"), ctx)
        self._contents = Contents(location, ctx)
        self._old = [file for file in self._contents.files if self._is_part(file)]

    def _is_part(self, file: File) -> bool:
        """Files that are no data, such as a README, may lie beside the partitions."""
        format = self._saving.format
        found = format_of(file.name) if extension_of(file.name) else None
        if not file.partition and found is not format:
            return False
        if list(file.partition) != self._fields:
            there = (
                f"is partitioned by {','.join(file.partition)}" if file.partition else "is in no partition"
            )
            raise Failure(f"{file.location} {there}. Save to another folder, or remove that one first.")
        if extension_of(file.name) and found is not format:
            raise Failure(
                f"{file.location} is not {format.name}. Give its --format, or save to another folder."
            )
        return True

    def write(self, batches: Iterable[Batch]) -> list[Row]:
        saving, ctx, fields = self._saving, self._ctx, self._fields
        options = saving.options._replace(
            columns=[name for name in saving.options.columns if name not in fields]
        )
        if saving.options.columns and not options.columns:
            raise _no_other_field()
        there = self._options_there(options)
        # Some programs write the partition fields into the files as well.
        dropped = [field for field in fields if not (there and field in there.columns)]
        declared = {field: kind for field, kind in options.types.items() if field in fields}
        options = options._replace(
            types={name: kind for name, kind in options.types.items() if name not in fields}
        )
        with Groups(fields, _keys) as groups:
            if chosen := {name: name for name in options.columns}:
                batches = (
                    batch.clip(chosen | {field: field for field in fields}) for batch in batches if batch
                )
            rows = groups.keeping(fitting(batches, {**declared, **self._contents.types}), dropped)
            if there:
                drain(under(there.columns, rows, self._location) if there.columns else rows)
            options = there or saving.settled(rows, options, ctx)
            if groups.values and saving.format.tabular and not options.columns:
                raise _no_other_field()
            types = self._types(groups)
            files = self._write_partitions(groups, types, replace(saving, options=options, append=False))
        ctx.note(f"{counted(len(files), 'partition')}, by {','.join(fields)}")
        return files

    def _options_there(self, given: WriteOptions) -> WriteOptions | None:
        """Those that write more files like the old ones."""
        if not self._old:
            return None
        there: WriteOptions = load(self._saving.format.follower)(self._old[0].location, given, self._ctx)
        types = {**there.types, **self._contents.types}
        for field, kind in given.types.items():
            if not is_same(kind, types.get(field, kind)):
                raise Failure(
                    f"{field} has the type {types[field]} in {self._location}, so it cannot be {kind}."
                )
        if self._saving.format.tabular:
            self._ctx.note(f"followed the schema of {self._old[0].location}")
        return there

    def _types(self, groups: Groups) -> dict[str, DataType]:
        """Those of the partition fields that have one."""
        wanted, types = {**self._ctx.types(), **self._saving.options.types, **self._contents.types}, {}
        for at, field in enumerate(self._fields):
            values = [group[at] for group in groups.values.values()]
            if nested := [value for value in values if type(value) in (list, dict)]:
                raise Failure(f"{field} is {show(nested[0])}, but a folder's name holds no list or object.")
            if kind := wanted.get(field) or type_of(values):
                types[field] = kind
            texts = [to_text(value) for value in values if value is not None]
            if kind and kind.name == "text" and texts and all(map(str.isdecimal, texts)):
                self._ctx.note(f"{field} is text, but pyarrow and pandas read numbers unless given its type")
        return types

    def _write_partitions(self, groups: Groups, types: Types, saving: Saving) -> list[Row]:
        def identity(partition: Partition) -> Hashable:
            return tuple(identity_of(text, types.get(field)) for field, text in partition.items())

        old, new = defaultdict[Hashable, list[File]](list), dict[Hashable, tuple[Partition, list[Hashable]]]()
        for file in self._old:
            old[identity(file.partition)].append(file)
        for group, values in groups.values.items():
            partition = {
                field: text_of(value, types.get(field)) for field, value in zip(self._fields, values)
            }
            new.setdefault(identity(partition), (partition, []))[1].append(group)
        files, stale = [], list[str]()
        for found, (partition, members) in new.items():
            folder = old[found][0].folder if old[found] else folder_of(partition)
            name = self._file_name({file.name for file in old[found]})
            replaced = [file for file in old[found] if (file.folder, file.name) == (folder, name)]
            rows = chain.from_iterable(map(groups.rows, members))
            writing = saving if replaced else _Fresh(**vars(saving))
            files.append(writing.write(rows, below(self._location, f"{folder}/{name}"), self._ctx, True))
            stale += [file.location for file in old[found] if file not in replaced]
        if stale and not self._saving.append:
            self._ctx.outputs.stage(_Removal(stale))
        if files:
            self._describe(types, [*(file.partition for file in self._old), *(p for p, _ in new.values())])
        return files

    def _file_name(self, there: set[str]) -> str:
        ending = f".{self._saving.format.name}{suffix_of(self._location)}"
        names = (f"part-{number}{ending}" for number in count())
        return next(name for name in names if not (self._saving.append and name in there))

    def _describe(self, types: Types, partitions: list[Partition]) -> None:
        """Only where the folders would mislead, since DuckDB's DIR/** stumbles over the description."""

        def is_plain(field: str, kind: DataType) -> bool:
            if not (found := suggested(field, partitions)):
                return False
            return is_same(kind, found) if field in self._saving.options.types else kind.name == found.name

        if has_file(self._location, DESCRIPTION) or not all(map(is_plain, types, types.values())):
            output = self._saving.open(location := below(self._location, DESCRIPTION), self._ctx, True)
            with writing_to(location):
                output.stream.write(describe(types))
                output.finish()


class _Fresh(Saving):
    """For a file that the listing did not show, and that therefore must not be replaced."""

    def open(self, location: str, ctx: Context, one_of_many: bool) -> Output:
        if (output := super().open(location, ctx, one_of_many)).replaces_data:
            raise Failure(
                f"{location} is there already. Another save has just written it, "
                "or this file system takes two values that differ only in case for one."
            )
        return output


class _Removal(Staged):
    """Of the other files in the partitions that were replaced."""

    turn = 1  # once the new files are in place

    def __init__(self, locations: list[str]) -> None:
        self._locations = locations

    def commit(self) -> None:
        for location in self._locations:
            try:
                remove(location)
            except OSError as error:
                raise Failure(
                    f"cannot remove {location}, whose rows were replaced: {error.strerror}."
                ) from error

    def discard(self) -> None:
        pass


def _keys(batch: Batch, fields: Sequence[str]) -> Iterable[Hashable]:
    """Unlike the keys of a group, these tell empty text from null."""

    def of(column: Column) -> list[Hashable]:
        keys = column_keys(column)
        return [value if k is None else k for k, value in zip(keys, column.values)] if None in keys else keys

    return zip(*(of(batch.column(field)) for field in fields))


def _no_other_field() -> Failure:
    return Failure("the files would have no columns. Leave a field out of --partition-by.")
