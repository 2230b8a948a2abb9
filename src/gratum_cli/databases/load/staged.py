"""All the loads of a pipeline, which are written together once every step has ended ok.

Until then none holds a lock, so a load cannot block a query above it, another load or an --on-reject.
"""

from collections.abc import Hashable
from contextlib import ExitStack, nullcontext

from gratum_cli.databases.database import Database
from gratum_cli.databases.load.load import Load
from gratum_cli.engine import Batches, Staged


def stage(database: Database, load: Load, batches: Batches) -> None:
    load.ctx.outputs.withhold()
    database.note = load.ctx.note
    try:
        load.take(database, batches)
    except BaseException:
        load.spool.close()
        raise
    with load.ctx.outputs.shared(_Loads) as loads:
        loads.by_database.setdefault(database.identity, (database, []))[1].append(load)


class _Loads(Staged):
    def __init__(self) -> None:
        self.by_database: dict[Hashable, tuple[Database, list[Load]]] = {}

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
        with first.ctx.resumed(timed=False), ExitStack() as connections:
            with first.ctx.outputs.signals.shield(on=False):
                for database, loads in work:
                    connections.enter_context(database.connected(create=True))
                    _write(database, loads, alone=len(work) == 1)
            for database, loads in work:
                with loads[-1].ctx.resumed(), database.explaining():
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
                with load.ctx.resumed():
                    stage_of_work(load, database)
