"""A CSV file that is just what the writer makes of its rows has no form to lose, so the writer can edit it.

That is ten times as quick as going cell by cell.
"""

import io
from collections.abc import Iterable

from gratum_cli.engine import Batch
from gratum_cli.formats.csv.dialect import Dialect
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.csv.writer import write
from gratum_cli.formats.in_place.change import Change
from gratum_cli.formats.in_place.records import consists_of, line_end_of
from gratum_cli.formats.writers import WriteOptions


def form_of(text: bytes, dialect: Dialect, options: Options, batches: Iterable[Batch]) -> WriteOptions | None:
    """The options with which the writer gives this text for these rows."""
    if not dialect.separator or dialect != Dialect(dialect.separator) or options.decimal_mark == ",":
        return None
    form = WriteOptions(
        delimiter=dialect.separator,
        line_end=line_end_of(text).decode(),
        quote_all=text.startswith(b'"'),
        header=options.has_header,
    )
    parts = (
        _text([batch], form._replace(columns=batch.names(), header=form.header and not at))
        for at, batch in enumerate(batches)
    )
    return form if consists_of(text, parts) else None


def written(change: Change, form: WriteOptions) -> bytes | None:
    """None where the writer would choose other columns than `edit` must."""
    batches, names = list(filter(None, change.after)), change.header
    if not (batches and any(change.before)):
        return None
    if all(batch.has_header and batch.names() == names and not batch.may_nest() for batch in batches):
        return _text(batches, form._replace(columns=names)) if len(names) > 1 else None
    old = change.before[0].names()
    return _text(batches, form) if batches[0].take([0]).names()[: len(old)] == old else None


def hush(note: str) -> None:
    """For what has been said already, or does not bear on an edit."""


def _text(batches: list[Batch], form: WriteOptions) -> bytes:
    write(batches, stream := io.BytesIO(), form, hush)
    return stream.getvalue()
