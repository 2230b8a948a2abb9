"""XML, as the JSON document that xmltodict makes of it: `@name` is an attribute, `#text` mixed text."""

import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO
from xml.parsers.expat import ExpatError

import xmltodict

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure
from gratum_cli.formats.json import reader as json
from gratum_cli.locations.chunks import chunks_of, limited
from gratum_cli.values import MAX_DEPTH, encode


@dataclass(frozen=True)
class Options(json.Options):
    lists: Collection[str] = ()  # the names of elements that are always in a list


def load(stream: BinaryIO, name: str, lists: Collection[str] = ()) -> Any:
    def check_depth(path: list[Any], key: str, value: Any) -> tuple[str, Any]:
        if len(path) >= MAX_DEPTH:
            raise Failure(f"{name} is nested more than {MAX_DEPTH} levels deep, the limit.")
        return key, value

    try:
        chunks = limited(chunks_of(stream), name)
        document = xmltodict.parse(chunks, disable_entities=True, postprocessor=check_depth, force_list=lists)
    except ExpatError as error:
        raise Failure(f"{name} is not XML, or is cut off: {error}.") from error
    except (ValueError, LookupError) as error:  # it declares entities, or an encoding that expat lacks
        raise Failure(f"{name} cannot be read as XML: {error}.") from error
    _even_out([document])
    return document


def _even_out(elements: list[dict[str, Any]]) -> None:
    """These are all the elements at one path. A child that repeats in any of them becomes a list in all."""
    parents: dict[str, list[dict[str, Any]]] = {}
    for element in elements:
        for name in element:
            parents.setdefault(name, []).append(element)
    for name, owners in parents.items():
        children = [owner[name] for owner in owners]
        if list in map(type, children):
            for owner, child in zip(owners, children):
                owner[name] = child if type(child) is list else [child]
            children = [child for owner in owners for child in owner[name]]
        _even_out([child for child in children if type(child) is dict])


def read(stream: BinaryIO, name: str, ctx: Context, options: json.Options | None = None) -> Iterator[Batch]:
    document = load(stream, name, options.lists if isinstance(options, Options) else ())
    return json.read(io.BytesIO(encode(document)), name, ctx, options)
