"""Saving a workbook, to which several steps of a run may each give sheets."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from io import BytesIO

from gratum_cli.engine import Batch, Context, Scope
from gratum_cli.engine.spool import Spool
from gratum_cli.errors import Failure
from gratum_cli.formats.excel.sheets import DEFAULT_NAME, Sheet, name_sheets, sheets_of
from gratum_cli.formats.excel.writer import write_sheets
from gratum_cli.formats.saving import Saving, writing_to
from gratum_cli.locations import Output, Streamed, identity_of, open_input
from gratum_cli.locations.compression import compressing
from gratum_cli.values import Row, show


@dataclass
class _Book:
    """The first step of a pipeline to start opens the file, and the last to end writes it.

    A later pipeline of the run writes it again, with the sheets of the earlier ones.
    """

    names: list[str | None]  # what each step calls its sheet, in the order written
    force: bool = False  # on any of the steps, it holds for the workbook
    sheets: dict[int, list[Sheet]] = field(default_factory=dict)  # by their step's place there
    spools: list[Spool] = field(default_factory=list)
    steps: list[Context] = field(default_factory=list)  # those of the running pipeline
    unfinished: int = 0
    output: Output | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def chosen_names(self) -> list[str]:
        return list(filter(None, self.names))

    def takes(self, name: str | None) -> bool:
        is_free = name is None or name.casefold() not in map(str.casefold, self.chosen_names)
        return is_free and self.output is None

    def end(self) -> None:
        for spool in self.spools:
            spool.close()


class WorkbookSaving(Saving):
    _place: tuple[_Book, int] | None = None

    def declare(self, location: str, scope: Scope) -> None:
        name = self.options.sheet
        if name is not None or self.options.sheet_by is not None:
            key = _Book, identity_of(location)
            if not ((book := scope.shared.get(key)) and book.takes(name)):
                book = scope.shared[key] = _Book([])
            self._place = book, len(book.names)
            book.names.append(name)
            book.force |= self.force

    def write(self, batches: Iterable[Batch], location: str, ctx: Context, one_of_many: bool = False) -> Row:
        if location == "-":
            return super().write(batches, location, ctx)
        book, place = self._place or (_Book([self.options.sheet], self.force), 0)
        with book.lock:
            output = self._join(book, location, ctx, one_of_many)
        old = _old_sheets(location, ctx) if output.replaces_data and not book.force else []
        names_are_known = None not in book.names or not (self._place or self.options.sheet_by)
        if names_are_known:
            self._spare(old, book.chosen_names, location)
        book.spools.append(spool := Spool())
        sheets = sheets_of(batches, self.typed(ctx), spool)
        with book.lock:
            taken = [sheet.name for others in book.sheets.values() for sheet in others]
            name_sheets(sheets, [*book.chosen_names, *taken])
            book.sheets[place] = sheets
            book.unfinished -= 1
            size = 0 if book.unfinished else self._finish(book, output, old, location)
        return {"path": str(location), "rows": sum(sheet.rows for sheet in sheets), "bytes": size}

    def _join(self, book: _Book, location: str, ctx: Context, one_of_many: bool) -> Output:
        if book.output and book.unfinished:
            ctx.outputs.withhold()
            ctx.outputs.stage(Streamed(book.output.stream))  # its rows count as loaded with the commit
        else:
            book.output, book.steps = self.open(location, ctx, one_of_many), []
        book.steps.append(ctx)
        book.unfinished += 1
        return book.output

    def _finish(self, book: _Book, output: Output, old: list[str], location: str) -> int:
        sheets = [sheet for place in sorted(book.sheets) for sheet in book.sheets[place]]
        if book.steps[0].outputs.may_commit and not all(ctx.outputs.may_commit for ctx in book.steps):
            raise Failure(
                f"a step is faulty, so {location} was left as it is."
            )  # --on-reject would commit it
        if not any(sheet.rows for sheet in sheets):
            self.check_empty(output, location, book.steps[0])
        self._spare(old, [*book.chosen_names, *(sheet.name for sheet in sheets)], location)
        with writing_to(location):
            with compressing(output.stream, location) as stream:
                write_sheets(sheets, stream)
            if len(book.sheets) == len(book.names):
                book.end()
            return output.finish()

    def _spare(self, old: list[str], new: list[str], location: str) -> None:
        """Refuse to drop sheets that this run does not write, except a lone one for an unnamed one."""
        if len(old) == 1 and ((old == [DEFAULT_NAME] and self.options.sheet_by) or not self._names_sheets):
            return
        if others := ", ".join(show(name) for name in old if name not in new):
            raise Failure(f"{location} has other sheets ({others}). To replace all of it, add --force.")

    @property
    def _names_sheets(self) -> bool:
        return self.options.sheet is not None or self.options.sheet_by is not None


def _old_sheets(location: str, ctx: Context) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    with open_input(location, ctx) as stream:
        data = stream.read()
    try:
        return CalamineWorkbook.from_filelike(BytesIO(data)).sheet_names
    except CalamineError as error:
        if isinstance(error, PasswordError) or data.startswith(b"\xd0\xcf\x11\xe0"):
            raise Failure(
                "the old workbook is locked, and may have other sheets. To replace it, add --force."
            ) from error
        return []  # it is some other file
