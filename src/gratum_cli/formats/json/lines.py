"""JSON Lines: what steps pass to each other."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, BinaryIO, cast

import msgspec

from gratum_cli import ending
from gratum_cli.engine import Batch, Context, Lines
from gratum_cli.engine.batches.decoding import Demand, top_level
from gratum_cli.engine.batches.repeated_keys import RepeatedKey, check_whole, checked
from gratum_cli.errors import Failure
from gratum_cli.formats.dividing import shared_blocks
from gratum_cli.formats.json.frames import MixedInput
from gratum_cli.formats.text import BLOCK_BYTES, ReadRows, check_utf8, read_blocks
from gratum_cli.values import MAX_DEPTH, decode_shallow, decoder_for, is_too_deep, show

_LARGE_BYTES = 2**23
_SURROGATE = rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
_LONE_SURROGATE = (  # compiled only for a bad line
    rb"(?:[^\\]++|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(?!%b)\\.)*+(%b)" % (_SURROGATE, _SURROGATE)
)
# An array, but for one on a line of its own with more lines after it; or an object that opens alone.
_DOCUMENT = re.compile(rb"\s*(?:\[(?![^\r\n]*\]\s*[\r\n]\s*\S)|\{\s*[\r\n]\s*[^\s{])")


def read_lines(
    stream: BinaryIO,
    ctx: Context,
    fields: Sequence[str],
    origin: str | None = None,
    encoding: str | None = None,
    share: bool = False,
) -> Iterator[Batch]:
    """Rows numbered by their line in `origin`, or without one by their position.

    `share`: the batches go straight into the pipeline, so that workers may make them.
    """
    parser, name = _Parser(ctx, fields, origin), origin or "the input"
    shared = shared_blocks(stream, name, ctx, encoding, BLOCK_BYTES, parser) if share else None
    return parser.parse(
        shared or read_blocks(stream, name, ctx.note, encoding, lines_taken=lambda: parser.lines)
    )


def read_mixed(stream: BinaryIO, ctx: Context, marker: bytes) -> Iterator[Batch]:
    """The rows of a pipe in which a gratum step may send frames."""
    parser, mixed = _Parser(ctx, ctx.reading.wanted, None), MixedInput(stream, marker)
    while True:
        blocks = read_blocks(cast(BinaryIO, mixed), "the input", ctx.note, lines_taken=lambda: parser.lines)
        yield from parser.parse(blocks)
        if (batch := mixed.frame()) is None:
            return
        yield parser.counted(batch)


def parse_blocks(blocks: Iterable[bytes], ctx: Context, fields: Sequence[str] = ()) -> Iterator[Batch]:
    return _Parser(ctx, fields, None).parse(blocks)


def _read_range(blocks: Iterator[bytes], ctx: Context, memo: dict[Any, Any]) -> Generator[Batch, None, None]:
    parser: _Parser = memo.setdefault(_Parser, _Parser(ctx, ctx.reading.wanted, None))
    return parser.parse_range(blocks)


class _Parser:
    parses_again = True

    def __init__(self, ctx: Context, fields: Sequence[str], origin: str | None) -> None:
        self._ctx, self._names, self._origin = ctx, top_level(fields), origin
        self.lines = self._done = 0  # the second leaves out blank lines, unless rows are numbered by line
        self._asked = Demand()  # of the last batch
        self._spelt: set[str] = set()
        self._size = 0  # of the sound blocks so far

    def demand(self) -> Demand:
        return replace(self._asked, names=self._names | self._asked.names, spelt=self._spelt)

    def parse(self, blocks: Iterable[bytes | Batch]) -> Iterator[Batch]:
        for block in blocks:
            if isinstance(block, Batch):
                yield self.counted(block)
                continue
            if not self._done and _DOCUMENT.match(block):
                raise Failure(
                    f"{self._origin or 'the input'} looks like a JSON array or pretty-printed JSON, "
                    "not one object a line. Read it with gratum json."
                )
            batch = self._parsed(block)
            if batch is None:
                batch = self._sift(block.splitlines())
            else:
                self.counted(batch)
            self._asked, batch.origin = batch.demand, self._origin
            yield batch

    def counted(self, batch: Batch) -> Batch:
        """Number a batch that has a row for each of the next lines."""
        batch.numbers = range(self._done + 1, self._done + len(batch) + 1)
        self._done += len(batch)
        self.lines += len(batch)
        return batch

    def first_row(self, lines: bytes) -> int:
        return 0

    def reader(self) -> ReadRows | None:
        return _read_range if self._size >= BLOCK_BYTES else None

    def parse_range(self, blocks: Iterable[bytes]) -> Generator[Batch, None, None]:
        """In a worker, which leaves all but sound blocks to the step."""
        self._size = BLOCK_BYTES
        for block in blocks:
            check_utf8(block)
            if (batch := self._parsed(block)) is None:
                raise Failure("some line is no row.")
            self._asked = batch.demand
            yield batch

    def absorb(self, report: None) -> bool:
        return True

    def _parsed(self, block: bytes) -> Lines | None:
        """None if some line is no row."""
        with suppress(RepeatedKey):
            batch = Lines.parse(block, self.demand())
            if batch and self._size < BLOCK_BYTES:  # it is not yet known what the steps will decode
                check_whole(batch.lines())
            self._size += len(block)
            if self._size > _LARGE_BYTES:
                _hold_arenas()
            return batch
        return None

    def _sift(self, lines: list[bytes]) -> Lines:
        """Go through a block line by line, to reject what is no row."""
        good, numbers = [], []
        self.lines += len(lines)
        for line in lines:
            line = line.removeprefix(b"\xef\xbb\xbf")  # files that were joined with cat keep their BOMs
            if not line.strip():
                for code, signal in ending.INLINE.items():
                    if signal in line:
                        self._ctx.inputs.upstream_ended(code)
                self._done += self._origin is not None
                continue
            self._done += 1
            if problem := _problem(line):
                self._ctx.reject_text(line.decode(), self._done, problem, self._origin)
            else:
                good.append(line + b"\n")
                numbers.append(self._done)
        return Lines(good, numbers)


@cache
def _hold_arenas() -> list[bytes]:
    """Python gives the memory of a batch's small objects back at once, and the next batch must fault it in.

    One object in each megabyte keeps it, which saves up to a tenth of the time.
    """
    return [bytes(400) for _ in range(20_000)][::1000]


def _problem(line: bytes) -> str | None:
    if flaw := _flaw(line):
        return f"{show(line.decode())} {flaw}"
    try:
        check_whole([line])
    except RepeatedKey as error:
        return str(error).rstrip(".")
    return None


def _flaw(line: bytes) -> str | None:
    if is_too_deep(line):
        return f"is nested more than {MAX_DEPTH} levels deep"
    try:
        decode_shallow(line)
    except msgspec.ValidationError:
        return "is not a JSON object" + ("; gratum json reads an array" if line.lstrip()[:1] == b"[" else "")
    except msgspec.DecodeError as error:
        if not line.lstrip().startswith((b"{", b"[")):
            return "is not JSON; gratum csv and gratum lines read other text"
        if half := half_character(line):
            return half[1]
        fault = syntax_fault(line, error)
        return f"is not JSON: {fault[1]}" if fault else "is cut off: its JSON ends before all of it is closed"
    return None


def syntax_fault(json: bytes, error: msgspec.DecodeError) -> tuple[int, str] | None:
    """The place of the error, and its cause with the text around it. None if the text just ends too soon."""
    if not (fault := re.search(r": (.*) \(byte (\d+)\)", str(error))):
        return None
    at = int(fault[2])
    near = json[max(0, at - 20) : at + 20].decode(errors="ignore")
    return at, f"{fault[1]} near: {' '.join(near.split())}"


def half_character(json: bytes) -> tuple[int, str] | None:
    """The place of the first surrogate escape that lacks its other half, and what to say of it."""
    if not (found := re.match(_LONE_SURROGATE, json)):
        return None
    cause = "half of a character such as an emoji, as when text is cut short; remove it or complete it"
    return found.start(1), f"has {found[1].decode()}, which is {cause}"


def decode_document(json: bytes) -> Any:
    """A whole value. Raises DecodeError, or RepeatedKey."""
    try:
        return checked(json, decoder_for(json)(json))
    except msgspec.DecodeError as error:
        if half := half_character(json):
            raise msgspec.DecodeError(f"it {half[1]}") from error
        raise


def escape_non_ascii(lines: bytes) -> bytes:
    """The same JSON in a form that no code page can damage."""
    if lines.isascii():
        return lines
    import json

    return re.sub(r"[^\x00-\x7f]+", lambda text: json.dumps(text[0])[1:-1], lines.decode()).encode()
