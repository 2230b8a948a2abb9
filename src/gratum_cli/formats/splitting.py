"""`save --by`: the rows of each value, and a file name for it that any file system takes."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from io import BytesIO

from gratum_cli.engine import Batch, Lines, row_keys
from gratum_cli.engine.spool import Spool
from gratum_cli.locations import scheme_of
from gratum_cli.values import to_text

_HELD_BYTES = 2**24
_PIECE_ROWS = 2000
_NAME_BYTES = 255
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|%~\u202a-\u202e\u2066-\u2069]|[. ]$')
_EXTENSION = re.compile(r"(\.[^./\\]+)??(\.(gz|bz2|xz|zst))?$", re.I)


def split(
    batches: Iterable[Batch], fields: Sequence[str]
) -> Iterator[tuple[tuple[str, ...], Iterator[Batch]]]:
    """Each group's values as text, with its rows. All input is read first, so one file at a time is open."""
    values: dict[Hashable, tuple[str, ...]] = {}
    pieces: defaultdict[Hashable, list[int]] = defaultdict(list)
    held: defaultdict[Hashable, list[tuple[int, bytes]]] = defaultdict(list)
    held_bytes = 0

    def put_away() -> None:
        for key, rows in held.items():
            for start in range(0, len(rows), _PIECE_ROWS):
                numbers, lines = zip(*rows[start : start + _PIECE_ROWS])
                pieces[key].append(spool.put((numbers, b"".join(lines))))
        held.clear()

    def rows_of(key: Hashable) -> Iterator[Batch]:
        for numbers, lines in map(spool.__getitem__, pieces[key]):
            yield Lines(BytesIO(lines).readlines(), numbers)

    with Spool() as spool:
        for batch in batches:
            exact, lines = zip(*(batch.column(field).exact for field in fields)), batch.lines()
            for key, group, row in zip(row_keys(batch, fields), exact, zip(batch.numbers, lines)):
                if key not in values:
                    values[key] = tuple(map(to_text, group))
                held[key].append(row)
            held_bytes += sum(map(len, lines)) + 100 * len(lines)  # with what Python adds to each
            if held_bytes > _HELD_BYTES:
                put_away()
                held_bytes = 0
        put_away()
        for key, value in values.items():
            yield value, rows_of(key)


class FileNames:
    """`NAME_value.ext`, with `~2`, `~3`… where a file system could take two values for one."""

    def __init__(self, location: str) -> None:
        self._quoted = scheme_of(location).quoted
        extension = _EXTENSION.search(location)
        assert extension
        self._start, self._end = f"{location[: extension.start()]}_", extension[0]
        self._room = _NAME_BYTES - len(os.fsencode(os.path.basename(self._start) + self._end + "~1000000"))
        self._uses: dict[str, int] = {}

    def new(self, value: str) -> str:
        escaped = _UNSAFE.sub(lambda unsafe: "%" + unsafe[0].encode().hex("%").upper(), value)
        part = escaped.encode()[: max(self._room, 0)].decode(errors="ignore")
        folded = unicodedata.normalize("NFD", unicodedata.normalize("NFD", part).upper().casefold())
        self._uses[folded] = uses = self._uses.get(folded, 0) + 1
        if uses > 1:
            part += f"~{uses}"
        if self._quoted:
            from urllib.parse import quote

            part = quote(part)
        return self._start + part + self._end
