"""Wherever a FILE is written."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from gratum_cli.engine import Context
from gratum_cli.errors import Failure, UsageError
from gratum_cli.locations.local import is_special
from gratum_cli.locations.names import literal
from gratum_cli.locations.output import Output, Streamed
from gratum_cli.locations.schemes import LOCAL, SCHEMES, scheme_of


def check_writable(location: str, direct: bool = False) -> None:
    def having(trait: str) -> str:
        return " or ".join(f"{name}://" for name, scheme in SCHEMES.items() if getattr(scheme, trait))

    if not location:
        raise UsageError("the name of the file to write is empty.")
    scheme = scheme_of(location)
    is_no_path = scheme is LOCAL and re.match(r"[A-Za-z][\w+.-]+://|.*\.(zip|7z|tar|t?gz)::", location)
    if is_no_path or not scheme.writes:
        raise UsageError(f"cannot write {location}. Give a path, - or an {having('writes')} location.")
    if direct and not scheme.direct:
        raise UsageError(f"--direct is only for an {having('direct')} location.")


def open_output(
    location: str, ctx: Context, json_lines: bool = False, one_of_many: bool = False, direct: bool = False
) -> Output:
    """Start to write, and stage the result: it takes its place only if the pipeline ends ok.

    `one_of_many` files does not stay open until then, and nor does one that is written for each row.
    """
    location = literal(location)
    if location == "-":
        return Streamed(ctx.outputs.stdout(json_lines))
    if not is_special(location):
        ctx.outputs.withhold()
    output = _open(location, ctx, ctx.outputs.stage, direct)
    output.one_of_many = one_of_many or ctx.outputs.one_of_many
    return output


@contextmanager
def open_unstaged(location: str, ctx: Context, local_file: bool = False) -> Iterator[Output]:
    """An output that the caller commits, however the pipeline ends. If it does not, nothing is left."""
    if local_file and (is_special(location) or scheme_of(location) is not LOCAL):
        raise Failure(f"cannot write {location}: it is no regular file on this machine.")
    with ExitStack() as cleanup:
        yield _open(location, ctx, lambda output: cleanup.callback(output.discard))


def _open(location: str, ctx: Context, keep: Callable[[Output], object], direct: bool = False) -> Output:
    """No signal comes between making a file and `keep`, which sees to its removal."""
    scheme = scheme_of(location)
    if not scheme.writes:
        check_writable(location)
    module = scheme.load()
    may_wait = scheme is not LOCAL or is_special(location)  # for a server, or a FIFO's reader
    with nullcontext() if may_wait else ctx.outputs.signals.shield():
        output: Output = module.open_direct(location) if direct else module.open_output(location)
        keep(output)
    return output


def try_output(location: str, ctx: Context) -> None:
    """Fail now if a file could not be written there later."""
    with ctx.outputs.apart():
        open_output(location, ctx)
        ctx.outputs.discard()
