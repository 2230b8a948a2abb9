"""A second process that parses some blocks of a large JSON Lines file ahead of their use.

It only saves time, and runs no user's code: a block that it does not vouch for is parsed as usual.
"""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection

from zlib_ng.zlib_ng import crc32

from gratum_cli.engine.batches.decoding import Demand
from gratum_cli.engine.batches.lines import Findings, Lines
from gratum_cli.engine.batches.repeated_keys import RepeatedKey

_BLOCKS_AHEAD = 12
_OPEN_QUESTIONS = 3  # a block that comes while it has this many stays with the step, which shares the work


@dataclass
class _Block:
    text: bytes
    offset: int
    batch: Lines | None = None


def scouted(
    blocks: Iterable[bytes], descriptor: int, offset: int, demand: Callable[[], Demand]
) -> Iterator[tuple[bytes, Lines | None]]:
    """Each block, which lies in the file from `offset` on, and its batch if the scout has made one."""
    ahead: deque[_Block] = deque()
    with closing(_Scout(descriptor)) as scout:
        try:
            for text in blocks:
                ahead.append(_Block(text, offset))
                scout.offer(ahead[-1], demand())
                offset += len(text)
                if len(ahead) > _BLOCKS_AHEAD:
                    yield scout.settle(ahead.popleft())
        except Exception:  # it belongs after the rows that came before it
            yield from map(scout.settle, ahead)
            raise
        yield from map(scout.settle, ahead)


class _Scout:
    def __init__(self, descriptor: int) -> None:
        from gratum_cli.locations.pipes import widen  # which the scout itself need not import

        (questions, asking), (hearing, answers) = os.pipe(), os.pipe()
        theirs = [os.dup(descriptor), questions, answers]
        nothing = subprocess.DEVNULL
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *map(str, theirs)],
            stdin=nothing,
            stdout=nothing,
            stderr=nothing,
            pass_fds=theirs,
        )
        for end in theirs:
            os.close(end)
        widen(hearing)
        self._questions, self._answers = Connection(asking), Connection(hearing)
        self._open: deque[_Block] = deque()
        self._demand = Demand()

    def offer(self, block: _Block, demand: Demand) -> None:
        while self._open and self._answers.poll():
            self._hear()
        if len(self._open) >= _OPEN_QUESTIONS or (demand.whole and not demand.work):
            return
        demand = replace(demand, spelt=demand.names, whole=set())  # JSON is the cheapest to send
        with suppress(OSError):
            if demand != self._demand:
                while self._open:  # a long message must not wait for a scout that waits to answer
                    self._hear()
                self._demand = demand
                self._questions.send(demand)
            self._questions.send((block.offset, len(block.text), crc32(block.text)))
            self._open.append(block)

    def settle(self, block: _Block) -> tuple[bytes, Lines | None]:
        if self._open and self._open[0] is block:
            self._hear()
        return block.text, block.batch

    def _hear(self) -> None:
        block = self._open.popleft()
        with suppress(OSError, EOFError):
            if found := self._answers.recv():
                block.batch = Lines.parsed_elsewhere(block.text, self._demand, found)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._questions.close()
        self._answers.close()


def _serve(descriptor: int, questions: Connection, answers: Connection) -> None:
    """Until the questions end, which raises."""
    demand = Demand()
    while True:
        if isinstance(question := questions.recv(), Demand):
            demand = question
        else:
            answers.send(_findings(demand, descriptor, *question))


def _findings(demand: Demand, descriptor: int, offset: int, size: int, checksum: int) -> Findings | None:
    block = os.pread(descriptor, size, offset)
    with suppress(RepeatedKey):
        if crc32(block) == checksum and (batch := Lines.parse(block, demand)):
            return batch.findings(demand)
    return None


if __name__ == "__main__":
    import gc

    gc.set_threshold(200_000, 50, 100)
    file, *ends = map(int, sys.argv[1:])
    _serve(file, *map(Connection, ends))
