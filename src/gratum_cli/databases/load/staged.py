"""All the loads of a pipeline, which are written together once every step has ended ok.

Until then none holds a lock, so a load cannot block a query above it, another load or an --on-reject.

Only a running step can reject rows, so with --reject-refused a load rehearses when its input ends. The
commit keeps that work, unless it had to give way. Then the rows that were not refused are written again.
"""

import threading
from collections.abc import Hashable
from contextlib import ExitStack, nullcontext
from typing import Self

from gratum_cli.databases.database import Database
from gratum_cli.databases.holding import hold, reclaim
from gratum_cli.databases.load.load import Load
from gratum_cli.engine import Batches, Shared

_rehearsing = threading.Lock()  # MySQL shows a rehearsal's tables to the loads of other threads


def stage(database: Database, load: Load, batches: Batches) -> None:
    load.ctx.outputs.withhold()
    database.note = load.ctx.note
    try:
        with _rehearsing:
            columns = load.try_target(database)
        load.take(database, columns, batches)
    except BaseException:
        load.spool.close()
        raise
    with load.ctx.outputs.shared(_Loads) as loads:
        transaction = loads.by_database.setdefault(database.identity, _Transaction(database))
        transaction.add(load)
        try:
            if load.may_refuse and load.ctx.outputs.may_commit:
                transaction.rehearse()
        finally:
            load.reject_refused()


class _Transaction:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.loads: list[Load] = []
        self._open = ExitStack()

    def add(self, load: Load) -> None:
        self.roll_back()
        self.loads.append(load)

    def rehearse(self) -> None:
        with _rehearsing:
            self._write(alone=True, timed=False)
            hold(self.database.identity, self._open)

    def prepare(self, alone: bool) -> None:
        if not (alone and reclaim(self.database.identity, self._open)):
            self._write(alone, timed=True)

    def _write(self, alone: bool, timed: bool) -> None:
        database = self.database
        self.roll_back()
        with self.loads[0].ctx.outputs.signals.shield(on=False), ExitStack() as connection:
            connection.enter_context(database.connected(create=True))
            database.begin_load()
            with nullcontext() if alone else database.checking_deferred():
                # Every definition comes before any row, because MySQL commits at each.
                for stage_of_work in (Load.define, Load.fill):
                    for load in self.loads:
                        with load.ctx.resumed(timed):
                            stage_of_work(load, database)
            self._open = connection.pop_all()

    def commit(self) -> None:
        with self.loads[-1].ctx.resumed(), self.database.explaining():
            self.database.commit()
        for load in self.loads:
            load.note_skipped()

    def roll_back(self) -> None:
        reclaim(self.database.identity, self._open)
        self._open.close()


class _Loads(Shared):
    def __init__(self) -> None:
        self.by_database: dict[Hashable, _Transaction] = {}

    def absorb(self, other: Self) -> None:
        for identity, theirs in other.by_database.items():
            ours = self.by_database.setdefault(identity, theirs)
            if ours is not theirs:
                theirs.roll_back()
                for load in theirs.loads:
                    ours.add(load)
        other.by_database = {}

    def replaces(self) -> set[Hashable]:
        return {
            identity
            for identity, transaction in self.by_database.items()
            if any(load.mode != "append" for load in transaction.loads)
        }

    def commit(self) -> None:
        """One transaction for each database, and no commit until all have taken their rows."""
        work = list(self.by_database.values())
        if not work:
            return
        with work[0].loads[0].ctx.resumed(timed=False), ExitStack() as connections:
            for transaction in work:
                connections.callback(transaction.roll_back)
                transaction.prepare(alone=len(work) == 1)
            for transaction in work:
                transaction.commit()

    def discard(self) -> None:
        for transaction in self.by_database.values():
            transaction.roll_back()
            for load in transaction.loads:
                load.spool.close()
