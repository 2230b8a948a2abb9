"""The schema of some rows: from the declared types, then from those that are known, then from the values."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa

from gratum_cli.engine import ABSENT, Batch, Column
from gratum_cli.engine.batches.remote import ask_workers
from gratum_cli.engine.batches.table import tabulated
from gratum_cli.engine.profiling import NULL, Profiler
from gratum_cli.formats.parquet.arrays import MISFITS, json_text, to_array
from gratum_cli.formats.parquet.types import ARROW, holding, of_schema, to_arrow
from gratum_cli.formats.tables.flat import Block, Header
from gratum_cli.formats.text import Note
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.values import encode, show
from gratum_cli.values.data_types import DataType, narrowed

_DEPTH = 8
_MANY_ROWS = 20_000  # for fewer, loading Arrow's kernels costs more than they save


class Survey:
    def __init__(self, layout: WriteOptions) -> None:
        self._declared, self._known = layout.types, layout.known_types
        self._header = Header(layout.columns)
        self._profiler = Profiler(reads_text=True, depth=_DEPTH)
        self._misfits: set[str] = set()  # fields with a value that their known type cannot hold
        self._untried: set[str] = set()  # fields with values from before their type was known
        self._rows = 0
        self._filled: Counter[str] = Counter()

    def blocks(self, batches: Iterable[Batch]) -> Iterator[tuple[Block, dict[str, Any]]]:
        """The rows as columns, with the arrays that were made of some in trying their known types."""
        for block in self._header.blocks(self._in_arrow(batches)):
            columns = block.columns
            self._profiler.see(columns)
            self._rows += len(block.numbers)
            self._filled.update(
                {name: len(block.numbers) for name, c in columns.items() if NULL not in c.kinds}
            )
            yield block, self._tried(columns)

    def _in_arrow(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Once the input has proved large and flat, its lines become columns, in workers if possible."""
        for batch in self._keeping_whole(iter(batches)):
            if self._rows >= _MANY_ROWS and not (self._header.objects or self._header.is_fixed):
                ask_workers(batches, tabulated)
                batch = tabulated(batch)
            yield batch

    def _keeping_whole(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Objects that have a type pass the header as JSON text, so that it does not flatten them."""
        if (first := next(batches, None)) is None:
            return
        known = self._known()
        wanted = {**known, **self._declared}
        whole = {name for name, found in wanted.items() if found.name in ("object", "json")}
        for batch in chain([first], batches):
            names = [name for name in whole if batch and batch.has(name)]
            yield (
                batch.set({name: _as_json(batch.column(name), known.get(name)) for name in names})
                if names
                else batch
            )

    def _tried(self, columns: dict[str, Column]) -> dict[str, Any]:
        arrays, known = {}, self._known()
        self._untried |= {name for name in columns.keys() - known.keys() if self._profiler.types[name].kinds}
        for name in known.keys() & columns.keys() - self._declared.keys() - self._misfits:
            with suppress(*MISFITS):
                array = to_array(columns[name], to_arrow(known[name], self._profiler.types[name]))
                arrays[name] = _in_order(array, known[name].categories) if known[name].categories else array
            if name not in arrays and narrowed(known[name], self._profiler.types[name]) == known[name]:
                self._misfits.add(name)
        return arrays

    def schema(self, note: Note) -> pa.Schema:
        """Once all rows are seen."""
        known = {name: found for name, found in self._known().items() if name not in self._untried}
        names = self._header.names or (() if self._rows else {**known, **self._declared})
        return pa.schema([self._field(name, known.get(name), note) for name in names])

    def _field(self, name: str, known: DataType | None, note: Note) -> pa.Field:
        values = self._profiler.types[name]
        if name in self._misfits and known:
            note(f"{show(name)} has values that {known} cannot hold, so they chose its type")
        wanted = self._declared.get(name) or (None if name in self._misfits else narrowed(known, values))
        if wanted and wanted.system == ARROW:
            has_nulls = self._filled[name] < self._rows
            return wanted.native.with_name(name).with_nullable(wanted.native.nullable or has_nulls)
        kind = to_arrow(wanted, values) if wanted else holding(values)
        if not wanted and kind == pa.string() and values.is_changed_as_text:
            note(f"wrote {show(name)} as text, because no other type holds all its values")
        return pa.field(name, kind)


def settled_types(batches: Iterable[Batch], layout: WriteOptions, note: Note) -> dict[str, DataType]:
    """The type of each column of these rows, in order, for files that must have one schema."""
    survey = Survey(layout)
    for _ in survey.blocks(batches):
        pass
    return of_schema(survey.schema(note))


def _in_order(coded: Any, categories: Sequence[Any]) -> Any:
    """A dictionary array that lists these values first, as an ordered category must."""
    import pyarrow.compute as pc

    kind = coded.type
    values = pa.concat_arrays([pa.array(categories, kind.value_type), coded.dictionary]).unique()
    indices = pc.index_in(coded.dictionary_decode(), values).cast(kind.index_type)
    return pa.DictionaryArray.from_arrays(indices, values, ordered=kind.ordered)


def _as_json(column: Column, known: DataType | None) -> list[Any]:
    """In a column that is known to be JSON, text is a JSON string whatever it looks like."""
    is_json = known and known.name == "json"
    texts = (
        None if value is None else encode(value).decode() if is_json else json_text(value)
        for value in column.exact
    )
    return [text if present else ABSENT for text, present in zip(texts, column.present)]
