"""JSON Lines: what steps pass to each other."""

import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from gratum_cli.engine import ending
from gratum_cli.engine.batches import Batch, Lines
from gratum_cli.engine.context import Context
from gratum_cli.engine.errors import Failure
from gratum_cli.engine.values import MAX_DEPTH, show

_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"')
# An array, but for one on a line of its own with more lines after it; or an object that opens alone.
_DOCUMENT = re.compile(rb"\s*(?:\[(?![^\r\n]*\]\s*[\r\n]\s*\S)|\{\s*[\r\n]\s*[^\s{])")
_check_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def parse_blocks(
    blocks: Iterable[bytes], ctx: Context, fields: Sequence[str] = (), origin: str | None = None
) -> Iterator[Batch]:
    """Rows numbered by their line in `origin`, or without one by their position."""
    done, batch = 0, None
    for block in blocks:
        if not done and _DOCUMENT.match(block):
            raise Failure(
                f"{origin or 'the input'} looks like a JSON array or pretty-printed JSON, "
                "not one object a line. Read it with gratum json."
            )
        before, batch = batch, Lines(_with_line_feeds(block))
        lines = batch.lines()
        batch.numbers = range(done + 1, done + len(lines) + 1)
        try:
            if max(map(len, lines), default=0) > 2 * MAX_DEPTH and any(map(_too_deep, lines)):
                raise RecursionError
            batch.verify(fields, like=before)
            done += len(lines)
        except (msgspec.DecodeError, RecursionError):
            batch, done = _sift(lines, done, ctx, origin)
        batch.origin = origin
        yield batch


def _with_line_feeds(block: bytes) -> bytes:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return block if block.endswith(b"\n") else block + b"\n"


def _sift(lines: list[bytes], done: int, ctx: Context, origin: str | None) -> tuple[Lines, int]:
    """Go through a block line by line, to reject what is no row."""
    good, numbers = [], []
    for line in lines:
        line = line.removeprefix(b"\xef\xbb\xbf")  # files that were joined with cat keep their BOMs
        if line.isspace():
            for code, signal in ending.INLINE.items():
                if signal in line:
                    ctx.session.hear(code)
            done += origin is not None
            continue
        done += 1
        if problem := _problem(line):
            text = line[:-1].decode()
            ctx.reject_text(text, done, f"{show(text)} {problem}", origin)
        else:
            good.append(line)
            numbers.append(done)
    return Lines(good, numbers), done


def _problem(line: bytes) -> str | None:
    if _too_deep(line):
        return f"is nested more than {MAX_DEPTH} levels deep"
    try:
        _check_object(line)
    except msgspec.ValidationError:
        return "is not a JSON object" + ("; gratum json reads an array" if line.lstrip()[:1] == b"[" else "")
    except msgspec.DecodeError as error:
        if not line.lstrip().startswith((b"{", b"[")):
            return "is not JSON; gratum csv and gratum lines read other text"
        return f"is not JSON ({str(error).removeprefix('JSON is malformed: ')})"
    return None


def _too_deep(line: bytes) -> bool:
    if len(line) <= MAX_DEPTH or line.count(b"{") + line.count(b"[") <= MAX_DEPTH:
        return False
    depth = 0
    for bracket in re.sub(rb"[^\[\]{}]+", b"", _STRING.sub(b"", line)):
        depth += 1 if bracket in b"[{" else -1
        if depth > MAX_DEPTH:
            return True
    return False


def escape_non_ascii(lines: bytes) -> bytes:
    """The same JSON in a form that no code page can damage."""
    if lines.isascii():
        return lines
    import json

    return re.sub(r"[^\x00-\x7f]+", lambda text: json.dumps(text[0])[1:-1], lines.decode()).encode()
