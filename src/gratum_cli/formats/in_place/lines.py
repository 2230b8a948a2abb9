"""Plain text in place: each line is a row with the field `line`."""

import io

from gratum_cli.engine import Batch
from gratum_cli.errors import Failure
from gratum_cli.formats.in_place.change import Editing
from gratum_cli.formats.in_place.records import by_row, rewritten, written_anew
from gratum_cli.formats.lines import Options, read
from gratum_cli.values import Row, show, to_text


def edit(text: bytes, editing: Editing) -> bytes:
    def spell(row: Row) -> str:
        if list(row) != ["line"]:
            raise Failure(
                f"{editing.name} is edited as lines of text, so a row must have only the field line, "
                f"not {show(list(row))}. If the file has another format, name it with --format."
            )
        line = to_text(row["line"])
        if "\n" in line or "\r" in line:
            raise Failure(f"{editing.name}: {show(line)} holds a line end. To split a line, use explode.")
        return line

    def write(batch: Batch) -> bytes:
        if batch.names() == ["line"] and (column := batch.named("line")).kinds == {str}:
            lines = "\n".join([*column.values, ""]).encode()
            if lines.count(b"\n") == len(batch) and b"\r" not in lines:
                return lines
        return "\n".join([*map(spell, batch.rows()), ""]).encode()

    change = editing.change(read(io.BytesIO(text), editing.name, editing.ctx, Options(encoding="utf-8")))
    return written_anew(text, change, write) or rewritten(
        text.splitlines(keepends=True), change, by_row(change, lambda row, old, was: spell(row))
    )
