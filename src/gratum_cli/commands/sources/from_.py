from typing import Annotated

import msgspec
from typer import Argument

from gratum_cli.commands import Role, command
from gratum_cli.engine import Source, Step, batches_of
from gratum_cli.engine.batches.repeated_keys import RepeatedKey
from gratum_cli.errors import UsageError
from gratum_cli.formats.json.lines import decode_document
from gratum_cli.values import Row, show, to_json_value


@command(example="""gratum from '{"id": 1}' '[{"id": 2}, {"id": 3}]'""", known_as=["echo", "collection"])
def from_(
    documents: Annotated[
        list[str], Argument(metavar="JSON...", help="Objects, or arrays of them."), Role.CODE
    ],
) -> Step:
    """Give rows that are typed on the command line."""
    rows = [row for document in documents for row in _rows(document)]
    return Source(lambda ctx: batches_of(rows))


def _rows(document: str) -> list[Row]:
    try:
        value = to_json_value(decode_document(document.encode()))
    except RepeatedKey as error:
        raise UsageError(str(error)) from error
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise UsageError(f"{show(document)} is not JSON: {error}.") from error
    rows = value if isinstance(value, list) else [value]
    if not all(isinstance(row, dict) for row in rows):
        raise UsageError(f"{show(document)} is not an object, or an array of objects.")
    return rows
