"""TOML, as one JSON document. Dates and times become ISO text."""

import io
import tomllib
from collections.abc import Iterator
from typing import Any, BinaryIO

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure
from gratum_cli.formats.json import reader as json
from gratum_cli.formats.text import Note, read_blocks
from gratum_cli.locations.chunks import limited
from gratum_cli.values import MAX_DEPTH, encode, spelled, to_json_value


def read(stream: BinaryIO, name: str, ctx: Context, options: json.Options | None = None) -> Iterator[Batch]:
    document = load(stream, name, ctx.note)
    return json.read(io.BytesIO(encode(document or None)), name, ctx, options)


def load(stream: BinaryIO, name: str, note: Note = lambda _: None) -> Any:
    text = b"".join(limited(read_blocks(stream, name, note), name)).decode()
    try:
        return to_json_value(tomllib.loads(text, parse_float=_fraction))
    except ValueError as error:
        raise Failure(f"{name} is not TOML: {error}.") from error
    except RecursionError as error:
        raise Failure(f"{name} is nested more than {MAX_DEPTH} levels deep, the limit.") from error


def _fraction(text: str) -> Any:
    """JSON has no inf or nan, so they stay text."""
    return spelled(text.replace("_", "").removeprefix("+")) if text[-1].isdigit() else text
