"""`save --append`. The new file is a copy of the old one and more, so it too appears whole or not at all."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure
from gratum_cli.formats import Format, load
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.locations import Output, open_input, open_packed
from gratum_cli.locations.chunks import CHUNK_BYTES, chunks_of
from gratum_cli.values import decode, show, splits


def continued(
    format: Format, given: WriteOptions, batches: Iterable[Batch], location: str, output: Output, ctx: Context
) -> tuple[WriteOptions, bytes, Iterable[Batch]]:
    """Copy the old file. Return how to write the rows, what must come before the first, and those rows."""
    from shutil import copyfileobj

    options, lead = load(format.appender)(location, given, ctx)
    with open_packed(location, ctx) as old:  # each kind of compression allows a second part after the first
        copyfileobj(old, output.stream, CHUNK_BYTES)
    output.only_adds = True
    if options.columns != given.columns:
        if chosen := {name: name for name in given.columns}:
            batches = (batch.clip(chosen) for batch in batches if batch)
        batches = under(options.columns, batches, location)
    return options, lead, batches


def after_json_lines(location: str, options: WriteOptions, ctx: Context) -> tuple[WriteOptions, bytes]:
    start = last = b""
    with open_input(location, ctx) as stream:
        for chunk in chunks_of(stream):
            start = start or chunk.removeprefix(b"\xef\xbb\xbf").lstrip()[:2]
            _, ends, rest = chunk.rpartition(b"\n")
            last = rest if ends else last + rest
    if start and (not start.startswith(b"{") or start[1:] in (b"\0", b"\n", b"\r")):
        raise Failure(f"{location} is not JSON Lines in UTF-8, so nothing can be appended to it.")
    try:
        decode(last.removeprefix(b"\xef\xbb\xbf").strip() or b"{}")
    except ValueError as error:
        raise Failure(f"the last line of {location} is cut off. Mend it before you append.") from error
    return options, b"\n" * bool(last)


def like_json_lines(location: str, options: WriteOptions, ctx: Context) -> WriteOptions:
    return options  # each row has its own fields


def under(header: Sequence[str], batches: Iterable[Batch], location: str) -> Iterator[Batch]:
    """The same rows, or a failure at the first one with a field that has no column there."""
    names = set(header)
    parents = {parent for name in names for parent, _ in splits(name)}

    def strays(path: str, value: Any) -> Iterator[str]:
        if path in names:
            return
        if type(value) is dict and value:
            for name, inner in value.items():
                yield from strays(f"{path}.{name}", inner)
        elif path not in parents or value not in (None, {}):
            yield path

    for batch in batches:
        if not names.issuperset(batch.names()):
            for number, row in zip(batch.numbers, batch.rows()):
                for stray in (stray for name, value in row.items() for stray in strays(name, value)):
                    raise Failure(
                        f"row {number}: {location} has no column {show(stray)}, only {show(list(header))}. "
                        "Rename the field, or leave it out with --columns."
                    )
        yield batch
