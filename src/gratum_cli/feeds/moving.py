"""Takes files out of an inbox, once their rows are committed."""

import os
from collections.abc import Iterable

from gratum_cli.engine import (
    MISSING_DATA,
    RUNTIME_ERROR,
    Batches,
    Context,
    Filled,
    Rejection,
    Staged,
    Step,
    row_keys,
)
from gratum_cli.engine.commits.trail import Followed, Trail
from gratum_cli.engine.spool import Spool
from gratum_cli.errors import Failure, UsageError
from gratum_cli.feeds.delivery import refuse_later_steps
from gratum_cli.locations import literal, scheme_of
from gratum_cli.locations.listing import Listing, entries
from gratum_cli.locations.moving import move_into, why_unmovable


def moving(folder: str, field: str) -> Step:
    if not folder or not scheme_of(folder).moves:
        raise UsageError("DIR must be a folder, on this machine or on the server that has the files.")
    folder, trail = literal(folder), Trail([field])

    def run(batches: Batches, ctx: Context) -> Batches:
        if os.path.isfile(folder):
            raise Failure(f"{folder} is a file, not a folder.")
        moves = _Moves(folder, field, trail, ctx)
        if not moves.at_once:
            ctx.outputs.stage(moves)
        ctx.inputs.set_aside.append(folder)
        try:
            if trail.is_in_shell_pipe and not moves.at_once:  # the next process must not race with the moves
                with Spool() as spool:
                    rows = spool.store(moves.taking(batches))
                    ctx.outputs.commit(at_end=True)
                    yield from rows
            else:
                yield from moves.taking(batches)
                if trail.hands_work_on:
                    refuse_later_steps(ctx, "the files")
        finally:
            ctx.inputs.set_aside.remove(folder)

    return Followed(run, trail, needs=[field])


class _Moves(Staged):
    turn, waits_for_end = 2, True

    def __init__(self, folder: str, field: str, trail: Trail, ctx: Context) -> None:
        self._folder, self._field, self._trail, self._ctx = folder, field, trail, ctx
        self._done: set[str] = set()
        # Where the rows are committed already, a file that waited could be loaded again after a failure.
        self.at_once = trail.follows_commits

    def taking(self, batches: Batches) -> Batches:
        verdicts: dict[object, Rejection | None] = {}
        for batch in batches:
            paths = row_keys(batch, [self._field])
            verdicts |= {path: self._refusal(path) for path in set(paths).difference(verdicts)}
            faults = {at: fault for at, path in enumerate(paths) if (fault := verdicts[path])}
            paths = [path for path in paths if not verdicts[path]]
            if self.at_once:
                with self._ctx.outputs.signals.shield():
                    self._move(paths)
            yield self._trail.give(self._ctx.reject(batch, faults), paths)
        self._trail.is_complete = True

    def commit(self) -> None:
        with self._ctx.resumed():
            self._move(self._trail.arrived())

    def discard(self) -> None:
        """Nothing is done before the commit."""

    def _refusal(self, path: object) -> Rejection | None:
        if not isinstance(path, str):
            return Rejection(MISSING_DATA, f"{self._field} names no file")
        reason = why_unmovable(path, self._folder)
        return Rejection(RUNTIME_ERROR, f"cannot move {path}: {reason}") if reason else None

    def _move(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path in self._done:
                continue
            self._done.add(path)
            if self._has_changed(path):
                self._ctx.note(f"{path} has changed since it was listed, so it stays for the next run")
            elif name := move_into(path, self._folder):
                self._ctx.note(f"{path} became {name}, since its own name was taken in {self._folder}")

    def _has_changed(self, path: str) -> bool:
        """A new upload under the same name has rows that were never read."""
        listed = self._ctx.inputs.listed.get(path)
        found = entries(Filled(path), Listing(None, None, no_recursive=True)) if listed else ()
        return any((entry.size, entry.modified) != listed for entry in found)
