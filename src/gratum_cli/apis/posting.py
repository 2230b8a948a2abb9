"""The work of `post`: rows into requests, and an exact account of those that the server took."""

import re
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from hashlib import sha256

from gratum_cli.apis.remarks import Remarks
from gratum_cli.apis.request import json_in
from gratum_cli.apis.sending import shared
from gratum_cli.engine import (
    INVALID_FORMAT,
    MISSING_DATA,
    RUNTIME_ERROR,
    Batch,
    Batches,
    Context,
    Rejection,
    Rejections,
    Staged,
)
from gratum_cli.engine.spool import Spool
from gratum_cli.errors import Abandoned, Failure
from gratum_cli.locations.http.request import Request
from gratum_cli.locations.http.transfer import Transfer, Unanswered
from gratum_cli.values import encode, is_blank, to_text

REMEMBERED_KEYS = 100_000
_NOT_THE_ROWS_FAULT = (401, 405, 407, 429)  # the next row would fare no better
_LONGEST_ANSWER = 2**24
_LOGIN = re.compile("log[_-]?[io]n|sign[_-]?in|auth|sso", re.I)

Parcel = list[Batch]  # the rows of one request


@dataclass
class Packing:
    size: int | None  # of the list in each request; None for a single row and no list
    into: str | None
    key_fields: Sequence[str]

    def parcels(self, batches: Iterable[Batch]) -> Iterator[Parcel]:
        parcel, room = [], self.size or 1
        for batch in batches:
            if self.size is None or len(batch) > room:  # cut as text, which is quick for any kind of batch
                batch = batch.with_lines(batch.lines())
            start = 0
            while rows := range(start, min(start + room, len(batch))):
                parcel.append(batch.take(rows))
                start, room = rows.stop, room - len(rows)
                if not room:
                    yield parcel
                    parcel, room = [], self.size or 1
        if parcel:
            yield parcel

    def request(self, bare: Request, parcel: Parcel) -> Request:
        body = b",".join(line.strip() for batch in parcel for line in batch.lines())
        body = body if self.size is None else b"[%b]" % body
        body = body if self.into is None else b"{%b:%b}" % (encode(self.into), body)
        request = replace(bare, body=body, repeatable=bool(self.key_fields), delivers=True)
        if not self.key_fields:
            return request
        keys = [key for batch in parcel for key in self.keys(batch)]
        is_plain = self.size is None and len(keys[0]) == 1 and re.fullmatch("[!-~]{1,255}", keys[0][0])
        key = keys[0][0] if is_plain else sha256(encode(keys)).hexdigest()
        return request.with_header("Idempotency-Key", key)

    def keys(self, batch: Batch) -> Iterator[tuple[str, ...]]:
        columns = (batch.column(field).exact for field in self.key_fields)
        return zip(*(["" if is_blank(value) else to_text(value) for value in values] for values in columns))


class Poster:
    def __init__(
        self, request: Request, packing: Packing, send: Callable[..., Transfer], ctx: Context
    ) -> None:
        self._request, self._packing, self._send, self._ctx = request, packing, send, ctx
        self._keys: OrderedDict[tuple[str, ...], None] = OrderedDict()
        self._was_interrupted = False
        self.taken = self.in_doubt = 0
        self._last: int | None = None  # the number of the last row that was sent
        ctx.outputs.count_arrived(0)

    def write(self, batches: Batches) -> None:
        """Send the rows once all have come. A refusal that makes the step faulty stops it."""
        ctx = self._ctx
        with Spool() as spool:
            self._take(batches, spool)
            for parcel in self._parcels(spool):
                if not ctx.outputs.may_commit:
                    return
                with ctx.outputs.signals.shield():  # until the request is answered and counted
                    if reason := self._deliver(parcel):
                        refused = Rejection(RUNTIME_ERROR, reason)
                        for batch in parcel:
                            ctx.reject(batch, dict.fromkeys(range(len(batch)), refused))
                        ctx.flush()

    def stage(self, batches: Batches) -> None:
        """For one of many pipelines, which cannot know yet how the steps above them all will end."""
        spool = Spool()
        self._ctx.outputs.stage(_Later(self, spool, self._ctx))
        self._take(batches, spool)

    def send_or_fail(self, spool: Spool) -> None:
        for parcel in self._parcels(spool):
            if reason := self._deliver(parcel):
                raise Failure(f"{self._request.name}: {reason}.")

    def note_rest(self) -> None:
        counts = self._ctx.counts
        if (rest := counts.read - counts.loaded - counts.rejected - self.in_doubt) and self._last:
            self._ctx.note(f"stopped after row {self._last:,}; not delivered: {rest:,} more")
        elif rest:
            self._ctx.note("nothing was delivered")

    def _take(self, batches: Batches, spool: Spool) -> None:
        for batch in batches:
            spool.put(self._ctx.reject(batch, self._bad_keys(batch)))

    def _bad_keys(self, batch: Batch) -> Rejections:
        """A server would take a second row with the same key for the first again, and drop it."""
        bad, fields = {}, self._packing.key_fields
        for index, key in enumerate(self._packing.keys(batch)):
            if "" in key:
                bad[index] = Rejection(MISSING_DATA, f"{fields[key.index('')]}, of its key, is blank")
            elif key in self._keys:
                bad[index] = Rejection(INVALID_FORMAT, "an earlier row has the same idempotency key")
            else:
                self._keys[key] = None
                if len(self._keys) > REMEMBERED_KEYS:
                    self._keys.popitem(last=False)
        return bad

    def _parcels(self, spool: Spool) -> Iterator[Parcel]:
        signals = self._ctx.outputs.signals
        self._was_interrupted = signals.interrupted and self._ctx.keeps_partial
        for parcel in self._packing.parcels(spool):
            self._pause(0)
            yield parcel

    def _pause(self, seconds: float) -> None:
        """Between requests a signal stops the sending, in whichever thread that is."""
        signals, end = self._ctx.outputs.signals, time.monotonic() + seconds
        while self._was_interrupted or not signals.interrupted:
            if (left := end - time.monotonic()) <= 0:
                return
            time.sleep(min(left, 0.05))
        with signals.shield(on=False):  # which raises the signal's own exception, in the main thread
            raise Abandoned

    def _deliver(self, parcel: Parcel) -> str | None:
        """The reason, if the server did not take the rows."""
        count, first, last = sum(map(len, parcel)), parcel[0].numbers[0], parcel[-1].numbers[-1]
        request = self._packing.request(self._request, parcel)
        try:
            with closing(self._send(request, sleep=self._pause)) as transfer:
                reason = _refusal(transfer, count)
        except Unanswered as failure:
            self._last, self.in_doubt = last, count
            rows = f"row {first:,}" if count == 1 else f"rows {first:,} to {last:,}"
            raise Failure(f"{failure} The server may or may not have taken {rows}.") from failure
        self._last = last
        if reason is None:
            self.taken += count
            self._ctx.outputs.count_arrived(count)
        return reason


def _refusal(transfer: Transfer, count: int) -> str | None:
    response, status = transfer.response, transfer.response.status_code
    if 300 <= status < 400:
        target = response.headers.get("location", "")
        if status == 303 and not _LOGIN.search(target):  # it names the result of the work
            return None
        raise Unanswered(
            f"{transfer.name}: the server answered {status} and points to {transfer.quoted(target)}. "
            "Check the URL and the credentials."
        )
    if status in _NOT_THE_ROWS_FAULT:
        raise transfer.failure(transfer.complaint())
    if status == 207 or (status >= 400 and transfer.is_in_doubt):
        return f"{transfer.complaint()} (it may have taken the request all the same)"
    if status >= 400:
        return transfer.complaint()
    body = transfer.said(_LONGEST_ANSWER)
    said = Remarks(transfer, body, None).error()
    if said is None or json_in(body) == json_in(transfer.request.body):  # an echo reports nothing
        return None
    partly = " (it may have taken some rows of the request)" * (count > 1)
    return f"the server reports an error: {transfer.quoted(said)}{partly}"


class _Later(Staged):
    turn, waits_for_end = 1, True  # what can still fail without a trace goes first

    def __init__(self, poster: Poster, spool: Spool, ctx: Context) -> None:
        self._poster, self._spool, self._ctx = poster, spool, ctx

    def commit(self) -> None:
        total = shared(self._ctx, _Later, Counter[str])
        with self._ctx.resumed():
            try:
                self._poster.send_or_fail(self._spool)
            except Failure as failure:
                taken = total["rows"] + self._poster.taken
                raise Failure(f"{failure} Rows taken before that: {taken:,}. No more were sent.") from failure
        total["rows"] += self._poster.taken

    def discard(self) -> None:
        self._spool.close()
