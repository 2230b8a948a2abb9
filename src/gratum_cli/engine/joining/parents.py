"""--keep: fields of a parent row, copied to the rows that were made of it."""

from collections.abc import Sequence

from gratum_cli.engine.batches import Batch


def with_parent_fields(children: Batch, parents: Batch, fields: Sequence[str]) -> Batch:
    """One parent for each child. Its fields come first; a child's of that name gets `_right`, as in join."""
    if not fields:
        return children
    columns = {field: parents.column(field) for field in fields}
    if not children.has_any(fields):
        return children.prepended(columns)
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
