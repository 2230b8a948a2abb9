"""Pipelines, code and SQL that are typed, or kept in a file."""

import io

from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats.text import read_blocks


def text_or_file(text: str | None, file: str | None, what: str) -> str:
    if (text is None) == (file is None):
        raise UsageError(f"give either {what} or -f FILE.")
    return read_text(file) if file is not None else text or ""


def read_text(path: str) -> str:
    """A file that someone wrote in an editor, with any BOM and line ends."""
    try:
        with open(path, "rb") as stream:
            text = b"".join(read_blocks(stream, path, note=lambda _: None)).decode()
    except OSError as error:
        raise Failure(f"{path}: {error.strerror}.") from error
    return io.StringIO(text, newline=None).read()
