"""The bytes of the files that are edited: their format, compression and encoding."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from gratum_cli.engine import Context, Step
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats import FORMATS, Format, extension_of, load
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.encodings import detect
from gratum_cli.formats.in_place.change import Editing
from gratum_cli.formats.in_place.records import consists_of
from gratum_cli.formats.saving.saver import writing_to
from gratum_cli.formats.text import read_blocks
from gratum_cli.locations import (
    check_writable,
    expand,
    identity_of,
    is_special,
    open_output,
    open_packed,
    shown,
)
from gratum_cli.locations.chunks import chunks_of, limited
from gratum_cli.locations.compression import compressing, decompressed, is_compressed
from gratum_cli.values import show

MAX_BYTES = 2**28  # its rows take up to twenty times as much memory
_UNICODE = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


@dataclass
class Edit:
    steps: Callable[[], Sequence[Step]]  # new ones for each file
    format: Format | None
    csv: Options  # whose encoding holds for every format
    path: str | None
    allow_empty: bool

    def stage(self, files: Sequence[str], ctx: Context) -> None:
        """Each file that changes is staged, so all of them take their places or none does."""
        locations = {identity_of(location) or location: location for location in expand(files, ctx)}.values()
        for location in locations:
            if location == "-" or is_special(location):
                raise UsageError(f"{location} is no file that could be changed in place.")
            check_writable(location)
            _check_editable(self.format or FORMATS.get(extension_of(location)), shown(location))
        with ctx.outputs.apart():
            try:
                changed = [shown(location) for location in locations if self._stage(location, ctx)]
            except BaseException:
                _give_up(ctx)
                raise
            if ctx.verdict().anything_faulty:
                _give_up(ctx)
            else:
                ctx.note(f"changed {', '.join(changed[:5]) or 'nothing'}{_more(len(changed) - 5)}")

    def _stage(self, location: str, ctx: Context) -> bool:
        name, packed = shown(location), _packed(location, ctx)
        data = _joined(
            limited(chunks_of(decompressed(io.BytesIO(packed), name, trust_name=True)), name), packed
        )
        if len(data) > MAX_BYTES:
            raise Failure(
                f"{name} has more than {MAX_BYTES >> 20} MiB, the limit for edit. Use read and save."
            )
        if data != packed and not is_compressed(location):
            raise Failure(f"{name} is compressed, but its name does not say so. Add a suffix such as .gz.")
        text = _joined(read_blocks(io.BytesIO(data), name, ctx.note, self.csv.encoding), data)
        format = self.format or _format_of(location, text)
        if self.path and not format.document:
            raise UsageError(f"--path is for JSON, YAML and TOML, but {name} is read as {format.name}.")
        was_faulty = ctx.verdict().anything_faulty
        editing = Editing(name, ctx, self.steps(), self.csv, self.path, self.allow_empty)
        try:
            new = load(format.editor)(text, editing)
        except UsageError as error:  # such as a field that only this file lacks
            raise error if name in str(error) else UsageError(f"{name}: {error}") from error
        if ctx.verdict().anything_faulty:
            if not was_faulty:
                ctx.note(f"the first faulty row is in {name}")
            return False
        if new == text:
            return False
        new = self._encoded(new, text, data, name)
        output = open_output(location, ctx, one_of_many=True)
        with writing_to(location):
            with compressing(output.stream, location) as stream:
                stream.write(new)
            output.finish()
        with open_packed(location, ctx) as stream:
            if not consists_of(packed, chunks_of(stream)):
                raise Failure(f"another program wrote to {name} meanwhile, so it was left as it is.")
        return True

    def _encoded(self, new: bytes, text: bytes, data: bytes, name: str) -> bytes:
        """In the encoding, with or without a BOM, that turns the old text into the old bytes."""
        if text == data and not self.csv.encoding:
            return new
        for encoding in self._encodings(data):
            for bom in ("", "\ufeff"):
                if (bom + text.decode()).encode(encoding, "ignore") != data:
                    continue
                try:
                    return (bom + new.decode()).encode(encoding)
                except UnicodeEncodeError as error:
                    character = show(error.object[error.start])
                    raise Failure(
                        f"{name} is in {encoding}, which has no {character}. Save it as UTF-8 first."
                    ) from error
        raise Failure(
            f"{name} has characters that its encoding would write with other bytes; see --encoding."
        )

    def _encodings(self, data: bytes) -> Iterator[str]:
        yield from filter(None, [self.csv.encoding, *_UNICODE])
        yield detect(data, is_wide=False) or "utf-8"


def _give_up(ctx: Context) -> None:
    """Even under --keep-partial, which would commit the files that came before."""
    ctx.outputs.discard()
    ctx.outputs.withhold()
    ctx.note("left every file as it was")


def _packed(location: str, ctx: Context) -> bytes:
    with open_packed(location, ctx) as stream:
        return _joined(limited(chunks_of(stream), shown(location)))


def _joined(parts: Iterator[bytes], likely: bytes = b"") -> bytes:
    """With no second copy of the same bytes."""
    done = 0
    for part in parts:
        if not likely.startswith(part, done):
            (whole := io.BytesIO()).writelines(chain([likely[:done], part], parts))
            return whole.getvalue()
        done += len(part)
    return likely[:done]


def _check_editable(format: Format | None, name: str) -> None:
    if format and not format.editor:
        fix = "Read it and save a new file" + ("" if format.binary else ", or edit it with --format lines")
        raise UsageError(f"cannot edit {name}, since that would lose {format.edit_loses}. {fix}.")


def _format_of(location: str, text: bytes) -> Format:
    """A file of no known format is lines of text, as it is for sed."""
    extension = extension_of(location) or ("jsonl" if text.startswith(b'{"') else "")
    return FORMATS.get(extension, FORMATS["lines"])


def _more(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""
