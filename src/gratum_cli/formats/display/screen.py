"""Text for people: its width, its styles and its pager."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from gratum_cli.ending import is_pipe
from gratum_cli.engine import Context
from gratum_cli.errors import Failure

_JSON_TOKEN = re.compile(rb'("[^"\\\n]*(?:\\.[^"\\\n]*)*")(?:(?=\s*:)())?|(null)|(-?\d[-+.\deE]*|true|false)')
_COLOURS = {1: b"32", 2: b"34;1", 3: b"2", 4: b"36"}  # by the last group: text, name, null, other values


def room() -> int:
    """The width of the terminal. Stderr tells it when a pager stands between; with none, nothing is cut."""
    with suppress(KeyError, ValueError):
        if (columns := int(os.environ["COLUMNS"])) > 0:
            return columns
    for descriptor in (1, 2) if is_pipe(1) else (1,):
        with suppress(OSError):
            return os.get_terminal_size(descriptor).columns or 80
    return sys.maxsize


def takes_styles() -> bool:
    return not os.environ.get("NO_COLOR") and not _is_dumb()


def bold(text: str) -> str:
    return f"\x1b[1m{text}\x1b[0m"


def coloured(json: bytes) -> bytes:
    return _JSON_TOKEN.sub(
        lambda token: b"\x1b[%sm%s\x1b[0m" % (_COLOURS[token.lastindex or 1], token[0]), json
    )


def show(blocks: Iterable[list[str]], ctx: Context) -> None:
    """Print lines, which come some at a time. More than a terminal holds go through the pager."""
    stdout = ctx.outputs.stdout()
    texts = ("".join(f"{line}\n" for line in lines).encode() for lines in blocks)
    pager = os.environ.get("PAGER", "less" if shutil.which("less") else "").strip()
    if pager and stdout.isatty() and not _is_dumb() and not ctx.outputs.one_of_many:
        first = b""
        for text in texts:
            first += text
            if first.count(b"\n") >= shutil.get_terminal_size().lines:
                stdout.write(b"")  # which clears a line of progress
                _page(pager, chain([first], texts), ctx)
                return
        stdout.write(first)
    for text in texts:
        stdout.write(text)


def _page(pager: str, texts: Iterator[bytes], ctx: Context) -> None:
    import subprocess

    # R lets bold through, and X leaves the rows on the screen, above the summary.
    process = subprocess.Popen(pager, shell=True, stdin=subprocess.PIPE, env={"LESS": "FRX", **os.environ})
    assert process.stdin
    try:
        with suppress(BrokenPipeError), process.stdin as stream:
            for text in texts:
                stream.write(text)
                stream.flush()
    finally:
        with ctx.outputs.signals.shield():  # less outlives Ctrl-C, and must give the terminal back first
            process.wait()
    if process.returncode > 0:
        raise Failure(f"the pager {pager} failed. Set PAGER to another, or to nothing.")


def _is_dumb() -> bool:
    return os.environ.get("TERM", "dumb") == "dumb"
