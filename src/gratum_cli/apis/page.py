"""One page of an API's answer."""

import hashlib
import io
from difflib import SequenceMatcher
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gratum_cli.apis.body import Reading
from gratum_cli.apis.remarks import Remarks
from gratum_cli.engine import Batch, Context
from gratum_cli.errors import UsageError
from gratum_cli.formats import Format
from gratum_cli.values import encode, fields, is_blank

if TYPE_CHECKING:
    from gratum_cli.locations.http.transfer import Transfer

_ABSENT = object()


class Page:
    def __init__(self, transfer: "Transfer", reading: Reading, ctx: Context, number: int) -> None:
        self.transfer, self._reading, self._ctx, self.number = transfer, reading, ctx, number
        self._body = reading.whole(transfer)
        self.size = 0  # rejected rows too, since an offset counts them
        self.is_repeat = False  # an earlier page had the same rows

    @cached_property
    def remarks(self) -> Remarks:
        json = b""
        if self._body and self._format.loader:
            json = encode(self._document)
        elif self._format.json:
            json = self._reading.text(self.transfer, self._body, self._ctx)
        return Remarks(self.transfer, json, self._reading.path)

    def measure(self, sizes: dict[bytes, int]) -> None:
        """Find its size, and whether it is a repeat. `sizes` has that of each earlier page, by its digest."""
        # By its bytes first, so that the faults of a repeat are not counted; then by its rows alone.
        digest = digest_of(b"body", self._body)
        self.is_repeat = digest in sizes
        if not self.is_repeat:
            before = self._ctx.counts.rejected
            size = sum(map(len, self._batches))
            rejected = self._ctx.counts.rejected - before
            sizes[digest] = size + rejected
            if not rejected:
                of_rows = digest_of(b"rows", *(batch.json() for batch in self._batches))
                self.is_repeat = of_rows in sizes
                sizes[of_rows] = size
        self.size = sizes[digest]
        self.is_repeat &= self.size > 0

    def rows(self) -> list[Batch]:
        if not self._reading.envelope:
            return self._batches
        return [self.envelope()] if self.size or self.number == 1 else []

    def envelope(self) -> Batch:
        return self._reading.enveloped(self.transfer, self._body, self._ctx)

    @cached_property
    def _batches(self) -> list[Batch]:
        try:
            return list(self._reading.parse(self.transfer, io.BytesIO(self._body), self._ctx))
        except UsageError:  # nothing at --path
            if self.number == 1 or not self._leaves_out_empty_list():
                raise
            return []

    def _leaves_out_empty_list(self) -> bool:
        """As XML does, and Google's APIs, whose empty page may hold only the next token."""
        if self._format.name == "xml":
            return (self._reading.path or "").partition(".")[0] in self._document
        return self._body.strip() == b"{}" or bool(self.remarks.next_field())

    def pointer_at(self, path: str) -> Any:
        """The value at --next, or None if it leads nowhere."""
        pointer = _at(self._document, path)
        if pointer is _ABSENT and self.number == 1:
            if not self._ctx.missing_ok and (meant := _meant_by(path, self._document)):
                raise UsageError(
                    f"the first page has nothing at --next {path}. "
                    f"Did you mean {meant}? (--missing-ok allows this.)"
                )
            self._ctx.note(f"the first page has nothing at --next {path}, so it was the last")
        return None if pointer is _ABSENT or pointer is False or is_blank(pointer) else pointer

    def flag_at(self, path: str) -> bool | None:
        """Whether the value at --while is true, or None if there is none."""
        if (value := _at(self._document, path)) is not _ABSENT:
            return bool(value) and str(value).lower() not in ("false", "0")
        if self.number == 1 and not self._ctx.missing_ok:
            names = fields.paths(self._document) if isinstance(self._document, dict) else ()
            hint = f" Did you mean {near}?" if (near := fields.nearest(path, names)) else ""
            raise UsageError(
                f"the first page has nothing at --while {path}.{hint} (--missing-ok allows this.)"
            )
        return None

    def check_countable(self) -> None:
        """A page that is taken for one row is never empty, so the counting would not end."""
        if self.size != 1 or self._reading.path or not self._format.document:
            return
        if isinstance(document := self._document, dict):
            lists = [name for name in fields.paths(document) if type(fields.get(document, name)) is list]
            if lists:
                raise UsageError(
                    f"each page is one object, so none would be empty. Name its rows: --path {lists[0]}."
                )

    @cached_property
    def _format(self) -> Format:
        return self._reading.format_of(self.transfer, self._body)

    @cached_property
    def _document(self) -> Any:
        return self._reading.document(self.transfer, self._body, self._ctx) if self._body else None


def digest_of(*parts: bytes) -> bytes:
    return hashlib.sha256(b"\0".join(parts)).digest()


def _at(value: Any, path: str) -> Any:
    """An element that a list lacks counts as null: the list of the last page may be empty."""
    return fields.get(value, path, _ABSENT if value is None or fields.targets(value, path) else None)


def _meant_by(path: str, document: Any) -> str | None:
    """The field that a misspelt --next stands for. An only page may lack it, so links.self is none."""
    wanted, likely = path.rpartition(".")[2].lower(), []
    for name in fields.paths(document) if isinstance(document, dict) else ():
        value, leaf = fields.get(document, name), name.rpartition(".")[2].lower()
        is_alike = "next" in name.lower() or SequenceMatcher(None, wanted, leaf).ratio() >= 0.8
        if is_alike and value and not isinstance(value, dict | list):
            likely.append(name)
    return fields.nearest(path, likely) or next(iter(likely), None)
