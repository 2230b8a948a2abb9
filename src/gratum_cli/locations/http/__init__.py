"""`http://` and `https://` locations, and the requests behind them."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

from gratum_cli.engine import Context
from gratum_cli.locations.chunks import stream_of

# httpx does without its own command line, whose imports would take as long as all the rest of it.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


@contextmanager
def open_input(url: str, ctx: Context) -> Iterator[BinaryIO]:
    from gratum_cli.locations.http.request import Request
    from gratum_cli.locations.http.transfer import Transfer

    with closing(Transfer(Request.to(url), ctx)) as transfer:
        transfer.check_status()
        stream = stream_of(transfer.body())
        stream.charset = transfer.charset  # type: ignore[attr-defined]
        yield stream
