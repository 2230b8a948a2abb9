"""The row groups of a large file, which workers read for themselves."""

from collections.abc import Generator, Iterator
from typing import Any, BinaryIO, NamedTuple

from gratum_cli.engine import Batch, Context
from gratum_cli.engine.workers.sharing import sharing_of
from gratum_cli.formats.dividing.ranges import File, locate
from gratum_cli.formats.parquet.columns import tables
from gratum_cli.formats.parquet.row_groups import RowGroups
from gratum_cli.locations.steady import SteadyFile

_PART_ROWS = 2**19


def shared_tables(file: RowGroups, indexes: list[int], stream: BinaryIO, ctx: Context) -> Iterator[Batch]:
    """Workers take row groups only to sum them up: their rows would be too many to send back."""
    sharing, is_local = sharing_of(ctx), isinstance(getattr(stream, "raw", None), SteadyFile)
    if not (sharing and sharing.folds and is_local and (found := locate(stream, file.name))):
        yield from tables(file, indexes, ctx)
        return
    step = max(1, _PART_ROWS // file.groups[indexes[0]].num_rows)
    parts = (_Groups(found, file.name, indexes[at : at + step]) for at in range(0, len(indexes), step))
    for part, done in sharing.results((part, part) for part in parts):
        yield from sharing.accept(done) if done else tables(file, part.indexes, ctx)


class _Groups(NamedTuple):
    """Some row groups, which a worker reads for itself."""

    file: File
    name: str
    indexes: list[int]

    def read(self, ctx: Context, memo: dict[Any, Any]) -> Generator[Batch, None, None]:
        self.file.check()
        if memo.get("located") != self.file:  # the footer is read once
            opened = open(self.file.path, "rb")  # noqa: SIM115
            memo.update(located=self.file, row_groups=RowGroups(opened, self.name))
        yield from tables(memo["row_groups"], self.indexes, ctx)
        self.file.check()
