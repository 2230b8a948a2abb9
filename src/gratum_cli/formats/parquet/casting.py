"""From a column in Arrow to a type of Parquet's, with no Python object for each value."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from gratum_cli.engine import Column
from gratum_cli.engine.batches.arrow.arrays import text_scalar
from gratum_cli.engine.batches.arrow.columns import TextColumn, as_json_array
from gratum_cli.engine.profiling import NULL, all_doubles

_DECIMAL_DIGITS = 38  # past this, Arrow's parser overflows in silence


def cast(column: Column, kind: Any) -> Any:
    """None, or an error, unless Arrow changes no value."""
    if isinstance(column, TextColumn):
        if types.is_timestamp(kind) or types.is_date32(kind):
            return _replaced(column.array, "", None).cast(kind)
        return column.array.cast(kind) if kind in (pa.string(), pa.large_string()) else None
    if not _is_safe(column, kind):
        return None
    texts = as_json_array(column)
    if NULL in column.kinds:
        texts = _replaced(texts, "null", None)
    return (_replaced(texts, "-0", "0") if types.is_floating(kind) else texts).cast(kind)


def _is_safe(column: Column, kind: Any) -> bool:
    classes = column.kinds - {NULL}
    if not classes <= {int, float}:
        return classes == {bool} and types.is_boolean(kind)
    if types.is_decimal(kind):
        longest = pc.max(pc.binary_length(as_json_array(column))).as_py()
        return (
            longest + kind.scale <= _DECIMAL_DIGITS
            and kind.bit_width >= 128
            and b"e" not in column.json.lower()
        )
    return all_doubles(column) if kind == pa.float64() else classes == {int} and types.is_integer(kind)


def _replaced(texts: Any, old: str, new: str | None) -> Any:
    is_old = pc.equal(texts, text_scalar(old))
    return pc.if_else(is_old, text_scalar(new), texts) if is_old.true_count else texts
