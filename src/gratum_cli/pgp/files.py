"""A new file for the one that each row names."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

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
from gratum_cli.locations import name_of, open_packed, open_unstaged
from gratum_cli.values import is_blank, show


@dataclass
class Pgp:
    field: str
    keys: list[str] | None
    recipients: list[str] | None
    password_env: str | None
    output_dir: str | None

    def step(self, encrypts: bool, armor: bool = False) -> Step:
        if encrypts and self.keys and self.password_env is not None:
            raise UsageError("a public key needs no password. Give either --key or --password-env.")
        if self.recipients and not self.keys:
            raise UsageError("--recipient picks among the keys of --key FILE, so give that too.")
        self._encrypts, self._conversion = encrypts, cache(lambda: self._load_keys(armor))
        self._inputs = set(map(_identity, self.keys or ()))
        self._made_from: dict[str, str] = {}
        return Scan(self._each, lambda ctx: self._conversion(), needs=[self.field], drains=True)

    def _load_keys(self, armor: bool) -> Callable[[str, str], None]:
        from gratum_cli.pgp.crypto import decrypter, encrypter

        password = None if self.password_env is None else secret_from(self.password_env)
        if not (password or self.keys):
            raise UsageError("give --key FILE, or --password-env with a password that is not empty.")
        secrets = self.keys or (), self.recipients or (), password or None
        return encrypter(*secrets, armor) if self._encrypts else decrypter(*secrets)

    def _each(self, batch: Batch, ctx: Context) -> Batch:
        field = self.field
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
                self._write(source, target, ctx)
            except Undecipherable as error:
                raise Rejected(f"{source} {error}", RUNTIME_ERROR) from error
            self._made_from[place] = origin
        return target

    def _write(self, source: str, target: str, ctx: Context) -> None:
        """The target appears at once, since the next step may read it."""
        with _on_disk(source, ctx) as path, open_unstaged(target, ctx, local_file=True) as output:
            if not (self._encrypts or os.path.exists(target)):
                os.chmod(str(output.partial), 0o600)
            self._conversion()(path, str(output.partial))
            output.finish()
            with ctx.outputs.signals.shield():
                output.commit()

    def _target(self, source: str) -> str:
        folder, name = os.path.split(source) if os.path.exists(source) else ("", name_of(source))
        renamed = f"{name}.gpg" if self._encrypts else _plain_name(name)
        return os.path.join(self.output_dir or folder, renamed)


def _is_path(value: Any) -> bool:
    return type(value) is str and "\0" not in value and value != "-"


def _identity(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _plain_name(name: str) -> str:
    stem, extension = os.path.splitext(name)
    return stem if extension.lower() in (".gpg", ".pgp", ".asc") else name + ".plain"


@contextmanager
def _on_disk(location: str, ctx: Context) -> Iterator[str]:
    """The library needs a path, so what is on a server or in an archive is copied first."""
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
