"""XML, as the JSON document that xmltodict makes of it: `@name` is an attribute, `#text` mixed text."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO
from xml.parsers.expat import ExpatError

import xmltodict

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure
from gratum_cli.formats.json import reader as json
from gratum_cli.locations.chunks import chunks_of, limited
from gratum_cli.values import MAX_DEPTH, encode


def load(stream: BinaryIO, name: str) -> Any:
    def check_depth(path: list[Any], key: str, value: Any) -> tuple[str, Any]:
        if len(path) >= MAX_DEPTH:
            raise Failure(f"{name} is nested more than {MAX_DEPTH} levels deep, the limit.")
        return key, value

    try:
        chunks = limited(chunks_of(stream), name)
        return xmltodict.parse(chunks, disable_entities=True, postprocessor=check_depth)
    except ExpatError as error:
        raise Failure(f"{name} is not XML, or is cut off: {error}.") from error
    except (ValueError, LookupError) as error:  # it declares entities, or an encoding that expat lacks
        raise Failure(f"{name} cannot be read as XML: {error}.") from error


def read(stream: BinaryIO, name: str, ctx: Context, options: json.Options | None = None) -> Iterator[Batch]:
    return json.read(io.BytesIO(encode(load(stream, name))), name, ctx, options)
