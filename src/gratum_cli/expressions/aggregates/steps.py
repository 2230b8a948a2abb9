"""The steps that sum up a stream: a row for each group, a tree of groups, a pivot table, or a fold."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

import msgspec

from gratum_cli.engine import (
    Batch,
    Batches,
    Column,
    Context,
    Fold,
    Gather,
    Lines,
    Rejections,
    Scope,
    Step,
    Table,
)
from gratum_cli.errors import Failure, UsageError
from gratum_cli.expressions.aggregates.formula import Formula
from gratum_cli.expressions.aggregates.functions import List
from gratum_cli.expressions.aggregates.grouping import Grouping
from gratum_cli.expressions.aggregates.labels import labels
from gratum_cli.expressions.expression import Expression
from gratum_cli.values import Row, show, to_json_value

_CELLS_A_BATCH = 100_000


def aggregating(grouping: Grouping, tree: bool = False) -> Step:
    def as_tree(ctx: Context) -> Batches:
        results, faults = grouping.results(range(len(grouping)), grouping.keys)
        ctx.reject(Table({**grouping.keys, **results}), faults)
        leaves = Table(results).raw_rows()
        yield _tree(grouping, [None if group in faults else leaf for group, leaf in enumerate(leaves)])

    return after_all_rows(grouping, as_tree if tree else grouping.tables)


def listing(grouping: Grouping, tree: bool) -> Step:
    """Each group with its rows."""

    def run(batches: Batches, ctx: Context) -> Batches:
        members = List()

        def arrays(groups: range) -> list[Any]:
            return [
                msgspec.Raw(b"[%b]" % b",".join(map(bytes.strip, lines))) for lines in members.results(groups)
            ]

        for batch in batches:
            members.hold(grouping.number(batch), batch.lines())
        if tree:
            yield _tree(grouping, arrays(range(len(grouping))))
        else:
            yield from (Table(grouping.keys_of(some) | {"rows": arrays(some)}) for some in grouping.slices())

    return Gather(run, needs=grouping.needs)


def pivoting(field: str, formula: Formula, fields: Sequence[str]) -> Step:
    """A column for each value of `field`, and a row for each group of `fields`."""
    cells = Grouping([*fields, field], {"cell": formula})

    def tables(ctx: Context) -> Batches:
        names = labels(field, cells.keys[field])
        for name in set(names).intersection(fields):
            raise Failure(
                f"{field} has the value {show(name)}, whose column would overwrite that key. "
                "Change it with replace-values, or rename the key."
            )
        if not (names or fields):
            return
        rows = Grouping(fields)
        columns: dict[str, dict[int, int]] = {name: {} for name in names}
        for cell, name, row in zip(count(), names, rows.number(Table(cells.keys))):
            columns[name][row] = cell
        unused = cells.unused
        for some in rows.slices(1 + _CELLS_A_BATCH // (1 + len(columns))):
            keys = rows.keys_of(some)
            table: dict[str, Column | list[Any]] = dict(keys)
            faults: Rejections = {}
            for name, found in columns.items():
                groups = [found.get(row, unused) for row in some]
                heading = cells.keys[field][next(iter(found.values()))]
                results, own = cells.results(groups, keys | {field: [heading] * len(some)})
                table[name] = results["cell"]
                faults = {at: fault for at, fault in own.items() if groups[at] != unused} | faults
            yield ctx.reject(Table(table, range(some.start + 1, some.stop + 1)), dict(sorted(faults.items())))

    return after_all_rows(cells, tables)


def after_all_rows(grouping: Grouping, results: Callable[[Context], Iterable[Batch]]) -> Step:
    return Fold(grouping, results, needs=grouping.needs, touches=grouping.touches)


def _tree(grouping: Grouping, leaves: Sequence[Any]) -> Lines:
    root: Row = {}
    levels = [labels(field, values) for field, values in grouping.keys.items()]
    for (*parents, name), leaf in zip(zip(*levels), leaves):
        if leaf is None:  # that group was rejected
            continue
        node = root
        for parent in parents:
            node = node.setdefault(parent, {})
        node[name] = leaf
    return Lines.of([root])


def folding(scope: Scope, init: str, code: str) -> Step:
    """One row: the dict `acc`, which starts as `init` and which `code` changes for each row."""
    from gratum_cli.expressions.script import Script

    # Assigned by the script, so that acc may hold sets and the like until the end.
    before = f"acc = ({Expression(init, scope).text}\n)"
    script = Script(scope, code, before=before, own={"acc": None})

    def run(batches: Batches, ctx: Context) -> Batches:
        script.begin()
        if not isinstance(script.names["acc"], dict):
            raise UsageError('--init must give a dict, as {"total": 0} does.')
        for batch in batches:
            for row, position in zip(script.rows(batch), batch.numbers):
                try:
                    script.step(row, position)
                except Exception as error:  # acc may hold a part of this row, so no total can be trusted
                    reason = script.explain(error, row).reason
                    raise Failure(
                        f"row {position}: {reason}. To leave out such rows, put filter before reduce."
                    ) from error
        if not isinstance(acc := script.names["acc"], dict):
            raise UsageError('--step must leave acc a dict. Change its items, as in acc["total"] += amount.')
        try:
            result = Lines.of([to_json_value(acc)])
        except (TypeError, ValueError) as error:
            raise Failure(f"acc cannot be written as a row: {error}.") from error
        yield result

    return Gather(run, needs=script.needs, touches=script.touches)
