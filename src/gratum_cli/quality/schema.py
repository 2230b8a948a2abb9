"""JSON Schema as a rule."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jsonschema_rs
import msgspec

from gratum_cli.engine import INVALID_FORMAT, Batch, Rejection, Rejections
from gratum_cli.engine.batches import repeated_keys
from gratum_cli.errors import UsageError
from gratum_cli.quality.rules import Rule
from gratum_cli.quality.schema_keywords import check_keywords
from gratum_cli.values import Row, decode_plain, encode_lines, is_blank

_MESSAGE_WIDTH = 200
_decode_huge = msgspec.json.Decoder(float_hook=float).decode


class Schema(Rule):
    def __init__(self, file: str, read_text: Callable[[str], str]) -> None:
        super().__init__(f"schema {file}", f"the row does not fit {file}")
        self._read_text = read_text
        try:
            document = self._document(file)
            check_keywords(document)
            self._validator = jsonschema_rs.validator_for(
                document,
                validate_formats=True,
                base_uri=Path(file).absolute().as_uri(),
                retriever=self._retrieve,
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise UsageError(
                f"{file} is no JSON Schema: {str(error).splitlines()[0].rstrip('.')}."
            ) from error
        properties = document.get("properties", {}) if isinstance(document, dict) else {}
        self.texts = [name for name, schema in properties.items() if _takes_only_text(schema)]

    def _document(self, path: str) -> Any:
        document = decode_plain(self._read_text(path))
        if not isinstance(document, dict | bool):
            raise ValueError("it is not an object")
        return document

    def _retrieve(self, uri: str) -> Any:
        from urllib.request import url2pathname

        if not uri.startswith("file:///"):
            raise ValueError("a $ref can name only a local file, so save a copy beside the schema")
        return self._document(url2pathname(uri.removeprefix("file://")))

    def judge(self, batch: Batch) -> Rejections:
        try:
            rows = list(map(decode_plain, batch.lines()))
        except msgspec.ValidationError:  # 1e999 is JSON, but no float
            rows = list(map(_decode_huge, batch.lines()))
        repeated_keys.check(batch.lines(), encode_lines(rows))
        return {
            index: Rejection(INVALID_FORMAT, reason)
            for index, valid in enumerate(map(self._validator.is_valid, rows))
            if not valid and (reason := self._reason(rows[index]))
        }

    def _reason(self, row: Row) -> str:
        """A blank that the schema refuses counts as absent: only `required` objects to an empty cell."""
        errors = list(self._validator.iter_errors(row))
        refused = {error.instance_path[0] for error in errors if len(error.instance_path) == 1}
        filled = {name: value for name, value in row.items() if name not in refused or not is_blank(value)}
        if len(filled) < len(row):
            errors = list(self._validator.iter_errors(filled))
        return "; ".join(map(_described, errors[:3]))


def _takes_only_text(schema: Any) -> bool:
    types = schema.get("type") if isinstance(schema, dict) else None
    return types in ("string", ["string"], ["string", "null"], ["null", "string"])


def _described(error: jsonschema_rs.ValidationError) -> str:
    field, message = ".".join(map(str, error.instance_path)), error.message
    if len(message) > _MESSAGE_WIDTH:  # it starts with the whole value, and ends with what is wrong
        message = f"{message[: _MESSAGE_WIDTH // 2]}…{message[-_MESSAGE_WIDTH // 2 :]}"
    return f"{field}: {message}" if field else message
