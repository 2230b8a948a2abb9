"""A column's values as text, for formats and steps that know nothing else."""

from gratum_cli.engine.batches.column import Column
from gratum_cli.values import encode_lines, to_text


def has_no_text(column: Column) -> bool:
    """Whether it holds only numbers, booleans and nulls. This decodes nothing."""
    json = column.json
    return b'"' not in json and b"{" not in json and json.find(b"[", 1) < 0


def texts_of(column: Column) -> list[str]:
    """Each value as `to_text` gives it."""
    if column.has_made("kinds") and column.kinds <= {str}:
        return column.values
    if has_no_text(column) and column.json != b"[]":
        return column.json[1:-1].decode().replace("null", "").split(",")
    if column.kinds == {str}:
        return column.values
    if column.kinds == {str, type(None)}:
        return [value or "" for value in column.values]
    if column.kinds == {list}:
        return encode_lines(column.exact).decode().split("\n")[:-1]
    return list(map(to_text, column.exact))
