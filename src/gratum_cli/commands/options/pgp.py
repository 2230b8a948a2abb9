"""What encrypt-pgp and decrypt-pgp share: a new file for the one that each row names."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from gratum_cli.commands import Role
from gratum_cli.engine import (
    INVALID_FORMAT,
    MISSING_DATA,
    RUNTIME_ERROR,
    Batch,
    Context,
    Rejected,
    Rejections,
    Scan,
    Step,
    secret_from,
)
from gratum_cli.errors import Failure, UsageError, as_failure
from gratum_cli.values import is_blank, show

Conversion = Callable[[str, str], None]  # from the file at one path to the file at another


@dataclass
class Pgp:
    field: Annotated[str, Argument(metavar="[FIELD]", help="The field that names each row's file.")] = "path"
    keys: Annotated[
        list[str] | None, Option("--key", metavar="FILE", help="Keys, as gpg exports them."), Role.INPUT
    ] = None
    recipients: Annotated[
        list[str] | None,
        Option("--recipient", metavar="WHO", help="Use only this key: an address, a name or a fingerprint."),
    ] = None
    password_env: Annotated[
        str | None,
        Option(
            metavar="NAME", help="The variable with a secret key's passphrase, or else a file's password."
        ),
    ] = None
    output_dir: Annotated[
        str | None, Option(metavar="DIR", help="Write there, instead of beside each file."), Role.OUTPUT
    ] = None

    def password(self) -> str | None:
        password = None if self.password_env is None else secret_from(self.password_env)
        if not (password or self.keys):
            raise UsageError("give --key FILE, or --password-env with a password that is not empty.")
        return password or None

    def step(self, prepare: Callable[[], Conversion], rename: Callable[[str], str], private: bool) -> Step:
        if self.recipients and not self.keys:
            raise UsageError("--recipient picks among the keys of --key FILE, so give that too.")
        files = _Files(self, prepare, rename, private)
        return Scan(files.each, lambda ctx: files.start(), needs=[self.field], drains=True)


class _Files:
    def __init__(
        self, options: Pgp, prepare: Callable[[], Conversion], rename: Callable[[str], str], private: bool
    ):
        self._options, self._prepare, self._rename, self._private = options, prepare, rename, private
        self._conversion: Conversion | None = None
        self._inputs = set(map(_identity, options.keys or ()))
        self._made_from: dict[str, str] = {}

    def start(self) -> Conversion:
        self._conversion = self._conversion or self._prepare()
        return self._conversion

    def each(self, batch: Batch, ctx: Context) -> Batch:
        field = self._options.field
        sources = batch.column(field).exact
        self._inputs.update(_identity(source) for source in sources if _is_path(source))
        targets: list[Any] = [None] * len(batch)
        faults: Rejections = {}
        for index, source in enumerate(sources):
            try:
                if is_blank(source):
                    raise Rejected(f"{field} is blank", MISSING_DATA)
                if not _is_path(source):
                    raise Rejected(f"{field} is {show(source)}, which is no file name", INVALID_FORMAT)
                targets[index] = self._convert(source, ctx)
            except Rejected as rejected:
                faults[index] = rejected.rejection
        return ctx.reject(batch.set({field: targets}, create=False), faults)

    def _convert(self, source: str, ctx: Context) -> str:
        from gratum_cli.pgp.crypto import Undecipherable

        target = self._target(source)
        place, origin = _identity(target), _identity(source)
        if place in self._inputs:
            raise Rejected(f"{source} would overwrite the input {target}. Add --output-dir", RUNTIME_ERROR)
        if self._made_from.get(place, origin) != origin:
            raise Rejected(f"{source} would overwrite {target}, made from an earlier row", RUNTIME_ERROR)
        if place not in self._made_from:
            try:
                with _on_disk(source, ctx) as path, _replacing(target, ctx, self._private) as partial:
                    self.start()(path, partial)
            except Undecipherable as error:
                raise Rejected(f"{source} {error}", RUNTIME_ERROR) from error
            self._made_from[place] = origin
        return target

    def _target(self, source: str) -> str:
        folder, name = os.path.split(source) if os.path.exists(source) else ("", _last_name(source))
        return os.path.join(self._options.output_dir or folder, self._rename(name))


def _is_path(value: Any) -> bool:
    return type(value) is str and "\0" not in value and value != "-"


def _identity(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _last_name(location: str) -> str:
    """The file name of a URL or an archive's member, which can lead into no other folder."""
    import re
    from urllib.parse import unquote, urlsplit

    from gratum_cli.locations.names import scheme_of, split_member

    is_url = scheme_of(location) and not split_member(location)
    return re.split(r"[/\\:]", unquote(urlsplit(location).path) if is_url else location)[-1]


@contextmanager
def _on_disk(location: str, ctx: Context) -> Iterator[str]:
    """The library needs a path, so what is on a server or in an archive is copied first."""
    import shutil
    import tempfile

    from gratum_cli.locations.reading import open_packed

    if os.path.isfile(location) and os.access(location, os.R_OK):
        yield location
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            with open_packed(location, ctx) as stream, open(os.path.join(folder, "input"), "wb") as copy:
                shutil.copyfileobj(stream, copy)
        except (OSError, Failure) as error:
            raise Rejected(str(as_failure(error)).rstrip("."), RUNTIME_ERROR) from error
        yield copy.name


@contextmanager
def _replacing(target: str, ctx: Context, private: bool) -> Iterator[str]:
    """A path to write to. It takes the target's place at once if all goes well, and is removed if not."""
    from gratum_cli.locations.local import LocalFile, is_special

    if is_special(target):
        raise Failure(f"cannot write {target}: it is no regular file.")
    with ExitStack() as cleanup:
        with ctx.outputs.signals.shield():
            output = LocalFile(target)
            cleanup.callback(output.discard)
        partial = str(output.partial)
        if private and not os.path.exists(target):
            os.chmod(partial, 0o600)
        yield partial
        output.finish()
        with ctx.outputs.signals.shield():
            output.commit()
