"""All the loads of a pipeline, which are written together once every step has ended ok.

Until then none holds a lock, so a load cannot block a query above it, another load or an --on-reject.
"""

from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from time import perf_counter

from gratum_cli.databases.database import Database
from gratum_cli.databases.load.load import Load
from gratum_cli.errors import Failure


def stage(database: Database, load: Load) -> None:
    ctx = load.ctx
    with ctx.session.lock:
        loads = next((output for output in ctx.staged if isinstance(output, _Loads)), None)
        if loads is None:
            # Before the files: a database may still refuse a row, and then none must be in place.
            ctx.staged.insert(0, loads := _Loads())
        loads.by_database.setdefault(database.identity, (database, []))[1].append(load)
        ctx.awaits(loads)


class _Loads:
    def __init__(self) -> None:
        self.by_database: dict[Hashable, tuple[Database, list[Load]]] = {}

    @property
    def replaces(self) -> set[Hashable]:
        return {
            identity
            for identity, (_, loads) in self.by_database.items()
            if any(load.mode != "append" for load in loads)
        }

    def commit(self) -> None:
        """One transaction for each database, and no commit until all have taken their rows."""
        work = list(self.by_database.values())
        first = work[0][1][0]
        with _on_behalf_of(first, timed=False), ExitStack() as connections:
            with first.ctx.session.shield(on=False):
                for database, loads in work:
                    connections.enter_context(database.connected(create=True))
                    _write(database, loads, alone=len(work) == 1)
            for database, loads in work:
                with _on_behalf_of(loads[-1]), database.explaining():
                    database.commit()

    def discard(self) -> None:
        for _, loads in self.by_database.values():
            for load in loads:
                load.spool.close()


def _write(database: Database, loads: list[Load], alone: bool) -> None:
    database.begin_load()
    with nullcontext() if alone else database.checking_deferred():
        # Every definition comes before any row, because MySQL commits at each.
        for stage_of_work in (Load.define, Load.fill):
            for load in loads:
                with _on_behalf_of(load):
                    stage_of_work(load, database)


@contextmanager
def _on_behalf_of(load: Load, timed: bool = True) -> Iterator[None]:
    """The step has ended, but the time and the errors are still its own."""
    start = perf_counter()
    try:
        yield
    except Failure as failure:
        failure.command = load.ctx.settings.command
        raise
    finally:
        load.ctx.tally.seconds += (perf_counter() - start) * timed
