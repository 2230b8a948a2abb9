"""Values by themselves: numbers, dates, fields, keys and order. No I/O and no batches."""

from gratum_cli.values.controls import defuse, escape_controls
from gratum_cli.values.fields import free_name, get, nearest, parse_fields, paths, splits
from gratum_cli.values.foreign import to_json_value
from gratum_cli.values.json_values import (
    AS_ZEROS,
    MAX_DEPTH,
    MAX_DIGITS,
    MAX_ROW_BYTES,
    NUMBERS,
    PLAIN_NUMBER,
    SCALARS,
    Number,
    Row,
    all_spelled,
    decode,
    decode_moved,
    decode_plain,
    decode_shallow,
    decoder_for,
    encode,
    encode_lines,
    is_blank,
    is_plain_number,
    is_too_deep,
    parse_assignment,
    parse_value,
    show,
    spelled,
    split_pair,
    to_number,
    to_text,
    typed,
)
from gratum_cli.values.keys import as_number_key, key, typed_keys
from gratum_cli.values.wording import counted

__all__ = [
    "MAX_DEPTH", "MAX_ROW_BYTES", "NUMBERS", "Number", "PLAIN_NUMBER", "Row", "SCALARS", "all_spelled",
    "as_number_key", "decode", "decode_moved", "decode_plain", "decode_shallow",
    "decoder_for", "encode", "encode_lines", "free_name", "get", "is_blank", "is_plain_number",
    "is_too_deep", "key", "nearest", "parse_assignment", "parse_fields", "parse_value", "paths", "show",
    "spelled", "split_pair", "splits", "to_json_value", "to_number", "to_text", "typed", "typed_keys",
    "AS_ZEROS", "MAX_DIGITS", "counted", "defuse", "escape_controls",
    # Modules, which are loaded only where they are used:
    "column_types", "data_types", "decimals", "digits", "fields", "nesting", "order", "patterns", "spellings",
]  # fmt: skip
