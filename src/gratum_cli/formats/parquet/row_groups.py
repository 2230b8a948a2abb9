"""The row groups of a Parquet file, in parts that are small enough to be batches."""

import io
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gratum_cli.errors import Failure
from gratum_cli.locations.chunks import CHUNK_BYTES
from gratum_cli.values import MAX_ROW_BYTES

LAZY_BYTES = 2**21
_MOST_READERS = 40  # of single columns, each of which takes longer to start in a wide file
_CODE_BYTES = 3
_BATCH_BYTES = 2**22
_BATCH_CELLS = 2**18
_USUAL_ROWS, _MOST_ROWS = 2**12, 2**16


class Part(NamedTuple):
    size: int
    arrays: list[Callable[[], pa.Array]]  # one for each field of the schema


def once(read: Callable[[], Any]) -> Callable[[], Any]:
    """Like `functools.cache`, which takes too long to set up for each column of each batch."""
    kept: list[Any] = []

    def recall() -> Any:
        if not kept:
            kept.append(read())
        return kept[0]

    return recall


class RowGroups:
    """Of a large local file, a column is read only when it is asked for.

    That may be after the last batch has gone on, so the file stays open for as long as any part is held.
    """

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name, is_local = name, isinstance(file, io.BufferedIOBase)
        self.close = weakref.finalize(self, file.close)
        opened = partial(
            pq.ParquetFile,
            file,
            buffer_size=CHUNK_BYTES,
            pre_buffer=not is_local,  # a server is asked for a row group at once
            coerce_int96_timestamp_unit="us",  # as nanoseconds, the year 9999 would wrap around
            page_checksum_verification=True,
        )
        with self.explaining():
            self._parquet = opened()
            self.schema, metadata = self._parquet.schema_arrow, self._parquet.metadata
            self.groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        names = self.schema.names  # Arrow finds a column by its name, in which a dot may lead into another
        are_clear = len(set(names)) == len(names) and not any("." in name for name in names)
        self.is_lazy = is_local and are_clear and file.seek(0, io.SEEK_END) >= LAZY_BYTES
        if self.is_lazy and self.groups:
            self._parquet = opened(metadata=metadata, read_dictionary=self._repeating_texts())
        self._used: set[int] = set()  # the columns that steps have read so far
        self.lock = threading.Lock()  # branches run in threads

    def _repeating_texts(self) -> list[str]:
        """The columns of text that take so little room that they must have few values."""
        texts = {field.name for field in self.schema if field.type == pa.string()}
        first = self.groups[0]
        return [
            chunk.path_in_schema
            for chunk in map(first.column, range(first.num_columns))
            if chunk.path_in_schema in texts and chunk.total_uncompressed_size < _CODE_BYTES * first.num_rows
        ]

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
            raise Failure(f"{self.name} is cut off, corrupt or not Parquet ({cause}).") from error

    def parts(self, index: int) -> Iterator[Part]:
        rows = self.groups[index].num_rows
        row_bytes = max(1, self.groups[index].total_byte_size // max(1, rows))
        self._check_size(row_bytes)
        most = max(_USUAL_ROWS, min(_MOST_ROWS, _BATCH_CELLS // max(1, len(self._used or self.schema))))
        size = max(1, min(most, _BATCH_BYTES // row_bytes))
        if not self.is_lazy:
            for batch in self._batches(index, size, None):
                yield Part(len(batch), [partial(batch.column, at) for at in range(len(self.schema))])
            return
        chunks: dict[int, _Chunk] = {}
        everything = _Chunk(self, partial(self._batches, index, size, None))

        def read(at: int, start: int, count: int, whole: Callable[[], pa.RecordBatch]) -> pa.Array:
            self._used.add(at)
            if at not in chunks:
                if len(chunks) >= _MOST_READERS:
                    return whole().column(at)
                chunks[at] = _Chunk(self, partial(self._batches, index, size, [self.schema.field(at).name]))
            return chunks[at].slice(start, count).column(0)

        for start in range(0, rows, size):
            count = min(size, rows - start)
            whole = once(partial(everything.slice, start, count))
            yield Part(
                count, [once(partial(read, at, start, count, whole)) for at in range(len(self.schema))]
            )

    def _batches(self, index: int, size: int, names: list[str] | None) -> Iterator[pa.RecordBatch]:
        count, rows = 0, self.groups[index].num_rows
        with self.explaining():
            for batch in self._parquet.iter_batches(size, [index], names, use_threads=False):
                if batch.nbytes > MAX_ROW_BYTES:
                    self._check_size(max(batch.slice(at, 1).nbytes for at in range(len(batch))))
                count += len(batch)
                yield batch
            if count != rows:
                raise ValueError(f"a row group has {count:,} of its {rows:,} rows")

    def _check_size(self, row_bytes: int) -> None:
        if row_bytes > MAX_ROW_BYTES:
            raise Failure(f"{self.name} has a row of more than {MAX_ROW_BYTES >> 20} MiB, the limit.")


class _Chunk:
    """Columns of a row group. They can only be read from the start, and most often are wanted in order."""

    def __init__(self, file: RowGroups, batches: Callable[[], Iterator[pa.RecordBatch]]) -> None:
        self._file, self._from_start = file, batches
        self._batches: Iterator[pa.RecordBatch] | None = None
        self._position = 0

    def slice(self, start: int, size: int) -> pa.RecordBatch:
        with self._file.lock:
            batches, position = self._batches, self._position
            if batches is None or position > start:
                batches, position = self._from_start(), 0
            self._batches, pieces = None, []  # so that after a failure it starts anew, and fails again
            while position < start + size:
                batch = next(batches)
                if position + len(batch) > start:
                    pieces.append(batch.slice(max(0, start - position)))
                position += len(batch)
            self._batches, self._position = batches, position
        return (pa.concat_batches(pieces) if len(pieces) > 1 else pieces[0]).slice(0, size)
