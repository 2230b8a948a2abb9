"""Lines of text, whole or taken apart by a regex."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, filterfalse
from operator import itemgetter
from typing import Any, BinaryIO

import msgspec

from gratum_cli.engine import IGNORE_ROW, Batch, Context, Table
from gratum_cli.formats.dividing.by_line import read_by_line
from gratum_cli.values import is_plain_number, show


@dataclass(frozen=True)
class Options:
    regex: re.Pattern[str] | None = None
    encoding: str | None = None
    text_fields: Sequence[str] = ()
    nulls: Sequence[str] = ()


def read(stream: BinaryIO, name: str, ctx: Context, options: Options | None = None) -> Iterator[Batch]:
    options = options or Options()
    return read_by_line(stream, name, ctx, partial(_parsed, name, options), options.encoding)


def _parsed(name: str, options: Options, encoded: list[bytes], numbers: range, ctx: Context) -> Batch:
    lines = list(map(bytes.decode, encoded))
    if options.regex is None:
        return Table({"line": _with_nulls(lines, options.nulls)}).numbered(numbers, name)
    matches = list(map(options.regex.search, lines))
    for index in filterfalse(matches.__getitem__, range(len(lines))):
        _reject(lines[index], numbers[index], name, ctx)
    groups = list(map(re.Match.groups, filter(None, matches)))
    columns = {}
    for field, index in sorted(options.regex.groupindex.items(), key=itemgetter(1)):
        texts = _with_nulls(list(map(itemgetter(index - 1), groups)), options.nulls)
        columns[field] = texts if field in options.text_fields else _typed(texts)
    return Table(columns).numbered(list(compress(numbers, matches)), name)


def _reject(line: str, number: int, name: str, ctx: Context) -> None:
    if line.strip():
        ctx.reject_text(line, number, f"{show(line)} does not match the regex", name)
    else:
        ctx.reject_text(line, number, "the line is blank", name, IGNORE_ROW)


def _with_nulls(texts: list[Any], nulls: Sequence[str]) -> list[Any]:
    return list(map(dict.fromkeys(nulls).get, texts, texts)) if nulls else texts


def _typed(texts: list[Any]) -> list[Any]:
    """Each value alone: a plain number is that number, as it is spelled."""
    numbers = list(filter(is_plain_number, filter(None, set(texts))))
    return list(map(dict(zip(numbers, map(msgspec.Raw, numbers))).get, texts, texts)) if numbers else texts
