"""Reading an object by ranges, all of one version. No connection waits for a slow reader."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import pairwise
from typing import Any, BinaryIO, cast

from botocore.exceptions import ClientError, IncompleteReadError, ReadTimeoutError, ResponseStreamingError

from gratum_cli.engine import Context
from gratum_cli.errors import Failure
from gratum_cli.locations.chunks import Ranged
from gratum_cli.locations.s3.client import Address, client, code_of, explaining

_HEAD_BYTES = 2**20  # so a small object takes one request
_RANGE_BYTES = 2**23
_RANGES_AHEAD = 10
_RETRIES = 2
_CUT_OFF = (IncompleteReadError, ReadTimeoutError, ResponseStreamingError)


@contextmanager
def open_input(location: str, ctx: Context) -> Iterator[BinaryIO]:
    address = Address.of_object(location)
    ctx.inputs.add(address)
    source = _Object(address)
    with closing(source.chunks()) as chunks:
        yield cast(BinaryIO, Ranged(chunks, source.size, source.range))


class _Object:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._version: dict[str, str] = {}
        self.size = 0
        self._head = self._fetch(0, _HEAD_BYTES)

    def range(self, start: int, end: int) -> bytes:
        return self._head[start:end] if min(end, self.size) <= len(self._head) else self._fetch(start, end)

    def chunks(self) -> Generator[bytes, None, None]:
        yield self._head
        pool, coming = ThreadPoolExecutor(_RANGES_AHEAD), deque[Future[bytes]]()
        try:
            # A server is fastest where the ranges are those of the parts that were uploaded.
            edges = [len(self._head), *range(_RANGE_BYTES, self.size, _RANGE_BYTES), self.size]
            for start, end in pairwise(edges) if len(self._head) < self.size else ():
                coming.append(pool.submit(self._fetch, start, end))
                if len(coming) == _RANGES_AHEAD:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _fetch(self, start: int, end: int) -> bytes:
        """The library repeats a request that fails, but not one whose answer breaks off."""
        with explaining("read", self._address):
            for _ in range(_RETRIES):
                with suppress(*_CUT_OFF):
                    return self._get(start, end)
            return self._get(start, end)

    def _get(self, start: int, end: int) -> bytes:
        try:
            answer = client().get_object(
                **self._address.names, **self._version, Range=f"bytes={start}-{end - 1}"
            )
        except ClientError as error:
            if self._version and code_of(error) in ("PreconditionFailed", "NoSuchKey", "InvalidRange"):
                raise self._changed() from error
            if code_of(error) == "InvalidRange":  # it is empty
                return b""
            raise
        with closing(answer["Body"]) as body:
            if self._version.setdefault("IfMatch", answer["ETag"]) != answer["ETag"]:
                raise self._changed()
            self.size = size_of(answer)
            data: bytes = body.read()
        if len(data) != min(end, self.size) - start:
            raise Failure(f"cannot read {self._address}: the server sent other bytes than those asked for.")
        return data

    def _changed(self) -> Failure:
        return Failure(f"{self._address} was replaced or removed while it was read, so rows are missing.")


def size_of(answer: dict[str, Any]) -> int:
    """That of the whole object, from the answer for a range."""
    return int(answer.get("ContentRange", "").rpartition("/")[2] or answer["ContentLength"])
