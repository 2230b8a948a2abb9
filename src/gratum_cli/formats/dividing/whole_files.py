"""Many text files, of which workers read some at a time. A large one goes by `ranges` instead."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from gratum_cli.engine import Batch, Batches, Context
from gratum_cli.engine.workers.head import Part
from gratum_cli.engine.workers.sharing import Sharing
from gratum_cli.formats import Format
from gratum_cli.formats.dividing.ranges import File
from gratum_cli.locations import shown
from gratum_cli.locations.compression import is_compressed

_MAX_FILES = 64  # in one part


class FileReader(Protocol):
    def format(self, name: str) -> Format | None: ...

    def read_all(self, locations: Iterable[str], ctx: Context) -> Batches: ...

    def for_worker(self) -> "FileReader":
        """A copy that can be pickled."""

    def read_known(self, files: Iterable[tuple[str, str]], ctx: Context) -> Generator[Batch, None, Any]: ...

    def absorb(self, report: Any) -> bool:
        """Go on as if the files had been read here, given what `read_known` returned. False if it cannot."""


class _Files(NamedTuple):
    files: Sequence[tuple[File, str]]  # each with its name in messages
    reader: FileReader

    def read(self, ctx: Context, memo: dict[Any, Any]) -> Generator[Batch, None, Any]:
        for file, _ in self.files:
            file.check()
        return self.reader.read_known([(file.path, name) for file, name in self.files], ctx)


def read_files(
    locations: Sequence[str], reader: FileReader, large: int, sharing: Sharing, ctx: Context
) -> Batches:
    def is_for_workers(location: str) -> bool:
        if not (format := reader.format(location)) or not os.path.isfile(location):
            return False
        pays = format.delimited or (format.name == "jsonl" and sharing.does_more_than_read)
        return pays and (os.path.getsize(location) < large or is_compressed(location))

    def offers() -> Iterator[tuple[list[str], Part | None]]:
        some: list[str] = []
        size = passed = 0
        for location in locations:
            # The first files tell the fields and their types.
            if not (is_small := passed >= large // 8 and is_for_workers(location)) or is_full(some, size):
                yield from offer(some)
                some, size = [], 0
            if is_small:
                some.append(location)
                size += os.path.getsize(location)
            else:
                yield [location], None
                passed += os.path.getsize(location) if os.path.isfile(location) else 0
        yield from offer(some)

    def is_full(some: list[str], size: int) -> bool:
        return len(some) >= _MAX_FILES or size >= sharing.part_bytes // 4

    def offer(some: list[str]) -> Iterator[tuple[list[str], Part | None]]:
        if some:
            files = [(File.of(os.path.abspath(location)), shown(location)) for location in some]
            yield some, _Files(files, reader.for_worker())

    for some, done in sharing.results(offers()):
        if done and reader.absorb(done.report):
            for status in map(os.stat, some):
                ctx.inputs.add((status.st_dev, status.st_ino))
            yield from sharing.accept(done)
        else:
            yield from reader.read_all(some, ctx)
