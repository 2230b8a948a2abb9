"""An object that is uploaded in parts as its rows come. Nobody sees it until the commit joins them."""

import io
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, BinaryIO, ClassVar, cast

from botocore.exceptions import ClientError

from gratum_cli.errors import Failure
from gratum_cli.locations.output import Output
from gratum_cli.locations.s3.client import Address, client, code_of, conditionally, explaining

_PART_BYTES = 2**23
_PARTS_OF_A_SIZE = 1000  # then they double, since an object has at most 10,000
_PARTS_AT_ONCE = 10


class Upload(Output):
    _writing: ClassVar[dict[Address, "Upload"]] = {}

    def __init__(self, location: str) -> None:
        self._address = address = Address.of_object(location)
        with explaining("write", address):
            self.replaces_data, self._unchanged = _what_is_there(address)
        if self._writing.setdefault(address, self) is not self:
            raise Failure(f"another step is writing {address}. Give each its own file.")
        self._parts, self._backs_up = _Parts(address), False
        self.stream = cast(BinaryIO, self._parts)

    def replaces(self) -> set[Address]:
        return {self._address}

    def finish(self) -> int:
        self._parts.finish()
        return self._parts.tell()

    def back_up(self) -> str | None:
        self._backs_up = self.replaces_data and bool(self._unchanged)  # or else we may not read it
        return f"{self._address}~" if self._backs_up else None

    def commit(self) -> None:
        if self._backs_up:
            with explaining("keep a copy of", address := self._address):
                client().copy(address.names, address.bucket, f"{address.key}~")
        self._parts.complete(self._unchanged)

    def discard(self) -> None:
        if self._writing.get(self._address) is self:
            del self._writing[self._address]
        self._parts.abort()


def _what_is_there(address: Address) -> tuple[bool, dict[str, str]]:
    """Whether it has data, and the condition that it is still the same. A refused HEAD would not say why."""
    try:
        answer = client().get_object(**address.names, Range="bytes=0-0")
    except ClientError as error:
        match code_of(error):
            case "NoSuchKey":
                return False, {"IfNoneMatch": "*"}
            case "InvalidRange":  # it is empty
                return False, {"IfMatch": client().head_object(**address.names)["ETag"]}
            case "AccessDenied" | "InvalidObjectState":  # we may only write, or it is archived
                return True, {}
        raise
    with closing(answer["Body"]) as body:
        return bool(body.read(1)), {"IfMatch": answer["ETag"]}


class _Parts(io.RawIOBase):
    """Threads begin the upload and send the parts. No signal stops them, so `abort` knows all they did."""

    def __init__(self, address: Address) -> None:
        self._address, self._pool = address, ThreadPoolExecutor(_PARTS_AT_ONCE)
        self._held, self._size = bytearray(), 0
        self._upload: dict[str, str] = {}  # what names it in a request, while it is on the server
        self._sent: list[Future[dict[str, Any]]] = []

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: Any) -> int:
        count = memoryview(data).nbytes
        self._held += memoryview(data)
        self._size += count
        while len(self._held) >= (size := _PART_BYTES << len(self._sent) // _PARTS_OF_A_SIZE):
            self._send(size)
        return count

    def finish(self) -> list[dict[str, Any]]:
        if self._held or not self._sent:
            self._send(len(self._held))
        parts = [part.result() for part in self._sent]
        self._pool.shutdown()
        return parts

    def complete(self, condition: dict[str, str]) -> None:
        parts = {"Parts": self.finish()}
        with explaining("write", self._address):
            conditionally(
                client().complete_multipart_upload, condition, **self._upload, MultipartUpload=parts
            )
        self._upload = {}

    def abort(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        upload, self._upload, self._held = self._upload, {}, bytearray()
        if upload:
            with suppress(Failure), explaining("write", self._address):  # what led here says more
                client().abort_multipart_upload(**upload)

    def _send(self, size: int) -> None:
        if not self._sent:
            self._pool.submit(self._begin).result()
        if len(self._sent) >= _PARTS_AT_ONCE:
            self._sent[-_PARTS_AT_ONCE].result()
        part, self._held = self._held, self._held[size:]
        del part[size:]
        self._sent.append(self._pool.submit(self._upload_part, len(self._sent) + 1, part))

    def _begin(self) -> None:
        names = self._address.names
        with explaining("write", self._address):
            self._upload = {**names, "UploadId": client().create_multipart_upload(**names)["UploadId"]}

    def _upload_part(self, number: int, part: bytearray) -> dict[str, Any]:
        with explaining("write", self._address):
            answer = client().upload_part(**self._upload, PartNumber=number, Body=part)
        return {"PartNumber": number, "ETag": answer["ETag"]}
