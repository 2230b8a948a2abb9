"""--keep: fields of a parent row, copied to the rows that were made of it."""

from collections.abc import Sequence
from itertools import repeat

from gratum_cli.engine.batches import Batch, Lines, Table


def with_parent_fields(children: Batch, parents: Batch, fields: Sequence[str]) -> Batch:
    """One parent for each child. Its fields come first; a child's of that name gets `_right`, as in join."""
    if not fields:
        return children
    columns = {field: parents.column(field) for field in fields}
    children.load(fields)
    if not any(1 in children.named(field).present for field in fields):
        if isinstance(children, Table):
            return Table(
                {name: column.filled() for name, column in columns.items()} | children.columns(),
                children.numbers,
            )
        if all(map(bytes.startswith, lines := children.lines(), repeat(b'{"'))):
            heads = Table(columns, children.numbers).lines()
            return Lines(
                [b"%b,%b" % (head[:-2], line[1:]) for head, line in zip(heads, lines)], children.numbers
            )
    kept = zip(*(column.cells for column in columns.values()))
    rows = []
    for cells, child in zip(kept, children.raw_rows()):
        row = dict(zip(fields, cells), **child)
        if len(row) < len(fields) + len(child):
            row = dict(zip(fields, cells))
            for name, cell in child.items():
                free = name
                while free in row or (free != name and free in child):
                    free += "_right"
                row[free] = cell
        rows.append(row)
    return children.with_rows(rows)
