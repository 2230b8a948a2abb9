"""Files with a record on each line, or on a few. The lines between the records stay where they are."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, islice

from gratum_cli.engine import Batch
from gratum_cli.formats.in_place.change import Change, row_of
from gratum_cli.values import Row

Spell = Callable[[int, bytes | None], bytes]  # a new row's record, from its index and its origin's record


def line_end_of(text: bytes) -> bytes:
    found = re.search(rb"\r\n?|\n", text)
    return found[0] if found else b"\n"


def split_end(record: bytes) -> tuple[bytes, bytes]:
    bare = record.rstrip(b"\r\n")
    return bare, record[len(bare) :]


def consists_of(text: bytes, parts: Iterable[bytes], start: int = 0) -> bool:
    for part in parts:
        if not text.startswith(part, start):
            return False
        start += len(part)
    return start == len(text)


def written_anew(text: bytes, change: Change, write: Callable[[Batch], bytes]) -> bytes | None:
    """A text that is just what `write` makes of its rows has no form to lose. That is ten times as quick."""
    line_end = line_end_of(text)

    def parts(batches: list[Batch]) -> Iterator[bytes]:
        return (write(batch).replace(b"\n", line_end) for batch in batches if batch)

    return b"".join(parts(change.after)) if consists_of(text, parts(change.before)) else None


def by_row(change: Change, spell: Callable[[Row, Row, str], str]) -> Spell:
    """From a function of the new row, the old one and its text. A row with no origin has empty ones."""

    def record(at: int, text: bytes | None) -> bytes:
        origin = change.origins[at]
        old = b"{}" if origin is None else change.old[origin]
        if text is not None and old == change.new[at]:
            return text
        return spell(row_of(change.new[at]), row_of(old), (text or b"").decode()).encode()

    return record


def rewritten(lines: list[bytes], change: Change, spell: Spell, ends: Mapping[int, int] = {}) -> bytes:
    """`ends`: for the index of a record's first line, that after its last, if it has several."""
    spans = [(number - 1, ends.get(number - 1, number)) for number in change.numbers]
    line_end = line_end_of(lines[0] if lines else b"")
    gaps = _gaps(lines, spans)
    parts, done = [next(gaps)], 0
    # Rows fill the places of those that remain, so a blank line stays put when they are sorted.
    places = sorted(accumulate(change.origins, _origin_or_last, initial=0))
    for at, (origin, place) in enumerate(zip(change.origins, places[1:])):
        parts += islice(gaps, place - done)
        done = place
        if origin is None:
            parts.append(spell(at, None) + line_end)
        else:
            text, end = split_end(b"".join(lines[slice(*spans[origin])]))
            parts.append(spell(at, text) + (end or line_end))
    is_open = not next(filter(None, reversed(lines)), b"\n").endswith((b"\r", b"\n"))
    *parts, last = [b"", *filter(None, [*parts, *gaps])]
    if is_open:
        parts = [part if not part or part.endswith((b"\r", b"\n")) else part + line_end for part in parts]
        last = re.sub(rb"(?<=[^\r\n])(\r\n?|\n)\Z", b"", last)  # an empty last line needs its end
    return b"".join(parts) + last


def _origin_or_last(last: int, origin: int | None) -> int:
    return last if origin is None else origin


def _gaps(lines: list[bytes], spans: list[tuple[int, int]]) -> Iterator[bytes]:
    """What stands before each record, and after the last."""
    done = 0
    for start, end in spans:
        yield b"".join(lines[done:start])
        done = end
    yield b"".join(lines[done:])
