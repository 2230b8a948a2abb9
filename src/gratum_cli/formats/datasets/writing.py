"""`save --partition-by`. It replaces the partitions that it has rows for, and follows what is there."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count

from gratum_cli.engine import Batch, Column, Context, Staged, column_keys, drain
from gratum_cli.errors import Failure
from gratum_cli.formats import extension_of, format_of, load
from gratum_cli.formats.appending import under
from gratum_cli.formats.datasets.contents import DESCRIPTION, Contents, File, describe, type_of, value_of
from gratum_cli.formats.datasets.folders import Partition, folder_of
from gratum_cli.formats.fitting import fitting, is_same
from gratum_cli.formats.saving import Saving, writing_to
from gratum_cli.formats.splitting import Groups
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.locations import Output, below, remove, try_output
from gratum_cli.locations.compression import suffix_of
from gratum_cli.values import Row, key, show, to_text
from gratum_cli.values.data_types import DataType, Types


class DataSet:
    def __init__(self, location: str, fields: Sequence[str], saving: Saving, ctx: Context) -> None:
        self._location, self._fields, self._saving, self._ctx = location, list(fields), saving, ctx
        if not saving.direct:
            try_output(below(location, DESCRIPTION), ctx)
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
        saving, ctx = self._saving, self._ctx
        options = replace(
            saving.options, columns=[c for c in saving.options.columns if c not in self._fields]
        )
        if saving.options.columns and not options.columns:
            raise _no_other_field()
        with Groups(self._fields, _keys) as groups:
            rows = groups.keeping(self._fitting(batches), without=self._fields)
            options = self._followed(rows, options) if self._old else saving.settled(rows, options, ctx)
            if groups.values and saving.format.tabular and not options.columns:
                raise _no_other_field()
            types = self._types(groups)
            files = self._write_partitions(groups, types, replace(saving, options=options, append=False))
        if files:
            self._describe(types)
        ctx.note(f"{len(files):,} partition{'s' * (len(files) != 1)}, by {','.join(self._fields)}")
        return files

    def _fitting(self, batches: Iterable[Batch]) -> Iterable[Batch]:
        declared = {
            field: kind for field, kind in self._saving.options.types.items() if field in self._fields
        }
        there = self._contents.types if self._old else {}
        self._check_declared(declared, there)
        return fitting(batches, {**declared, **there})

    def _check_declared(self, declared: Types, there: Types) -> None:
        for field, kind in declared.items():
            if field in there and not is_same(kind, there[field]):
                raise Failure(
                    f"{field} has the type {there[field]} in {self._location}, so it cannot be {kind}."
                )

    def _followed(self, batches: Iterable[Batch], given: WriteOptions) -> WriteOptions:
        """Take all the rows, and return the options that write them as the old files are written."""
        format, ctx = self._saving.format, self._ctx
        there: WriteOptions = load(format.follower)(self._old[0].location, given, ctx)
        self._check_declared(given.types, there.types)
        if chosen := {name: name for name in given.columns}:
            if not there.columns:
                there = replace(there, columns=given.columns)
            batches = (batch.clip(chosen) for batch in batches if batch)
        drain(under(there.columns, batches, self._location) if there.columns else batches)
        return there

    def _types(self, groups: Groups) -> dict[str, DataType]:
        there = self._contents.types if self._old else {}
        wanted = {**self._ctx.types(), **self._saving.options.types, **there}
        types = {}
        for at, field in enumerate(self._fields):
            values = [group[at] for group in groups.values.values()]
            if nested := next((value for value in values if type(value) in (list, dict) and value), None):
                raise Failure(f"{field} is {show(nested)}, but a folder's name holds no list or object.")
            types[field] = wanted.get(field) or type_of(values)
            texts = [to_text(value) for value in values if value is not None]
            if types[field].name == "text" and texts and all(map(str.isdecimal, texts)):
                self._ctx.note(f"{field} is text, but pyarrow and pandas read numbers unless given its type")
        return types

    def _write_partitions(self, groups: Groups, types: Types, saving: Saving) -> list[Row]:
        def identity(partition: Partition) -> Hashable:  # 1.5 and 1.50 are one partition
            return tuple(key(value_of(text, types[field])) for field, text in partition.items())

        old, new = defaultdict[Hashable, list[File]](list), dict[Hashable, tuple[Partition, list[Hashable]]]()
        for file in self._old:
            old[identity(file.partition)].append(file)
        for group, values in groups.values.items():
            partition = {field: _text(value, types[field]) for field, value in zip(self._fields, values)}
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
            self._ctx.outputs.stage(_Removal(stale, self._ctx))
        return files

    def _file_name(self, there: set[str]) -> str:
        ending = f".{self._saving.format.name}{suffix_of(self._location)}"
        names = (f"part-{number}{ending}" for number in count())
        return next(name for name in names if not (self._saving.append and name in there))

    def _describe(self, types: Types) -> None:
        if not self._old:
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
    """Of the other files in the partitions that were replaced. It commits after the new ones."""

    def __init__(self, locations: list[str], ctx: Context) -> None:
        self._locations, self._ctx = locations, ctx

    def replaces(self) -> Collection[Hashable]:
        return self._ctx.inputs.identities  # any input may be among them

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


def _text(value: object, kind: DataType) -> str | None:
    return None if value is None or (value == "" and kind.name != "text") else to_text(value)


def _no_other_field() -> Failure:
    return Failure("the files would have no columns. Leave a field out of --partition-by.")
