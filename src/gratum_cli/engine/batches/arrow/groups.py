"""The groups of rows whose keys repeat, with no Python object for a row."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gratum_cli.engine.batches.arrow.arrays import from_vector, to_vector
from gratum_cli.engine.batches.batch import Batch
from gratum_cli.engine.batches.column import Column
from gratum_cli.engine.batches.selection import Selection
from gratum_cli.engine.batches.table import Table


def by_distinct_rows(
    keys: Mapping[str, Column], number: Callable[[Batch], list[int]]
) -> Sequence[int] | None:
    """What `number` gives for each row, though it sees each kind of row once. None if few rows repeat."""
    distinct: dict[str, Column] = {}
    kinds = np.zeros(0, np.intp)  # the index of each row among the distinct ones
    for name, column in keys.items():
        if not column.coded:
            return None
        values, codes = column.coded
        if distinct:  # each pair of a kind and a code is a new kind
            pairs = from_vector(kinds * np.int64(len(codes)) + np.asarray(codes)).dictionary_encode()
            earlier, own = divmod(to_vector(pairs.dictionary), len(codes))
            distinct = {field: found.select(Selection(indexes=earlier)) for field, found in distinct.items()}
            values, codes = values.select(Selection(indexes=own)), to_vector(pairs.indices)
        distinct[name], kinds = values, np.asarray(codes)
    return np.take(number(Table(distinct, range(kinds.max() + 1))), kinds).data
