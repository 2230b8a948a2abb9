"""Saving a workbook, to which several steps of a run may each give sheets."""

import threading
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from io import BytesIO

from gratum_cli.engine import Batch, Context, Scope, Staged
from gratum_cli.engine.spool import Spool
from gratum_cli.errors import Failure
from gratum_cli.formats.excel.sheets import DEFAULT_NAME, Sheet, name_sheets, sheets_of
from gratum_cli.formats.excel.writer import write_sheets
from gratum_cli.formats.saving.saver import Saving, writing_to
from gratum_cli.locations import Output, identity_of, open_input
from gratum_cli.locations.compression import compressing
from gratum_cli.values import Row, show
from gratum_cli.values.patterns import has_wildcard


@dataclass
class _Book:
    """The first step of a pipeline to start opens the file, and the last to end writes it.

    A later pipeline of the run writes it again, with the sheets of the earlier ones.
    """

    names: list[str | None]  # what each step calls its sheet, in the order written
    force: bool = False  # on any of the steps, it holds for the workbook
    sheets: dict[int, list[Sheet]] = field(default_factory=dict)  # by their step's place there
    spools: list[Spool] = field(default_factory=list)
    shares: list[Staged] = field(default_factory=list)  # in the output, that are not yet committed
    unfinished: int = 0
    output: Output = field(init=False)
    started: bool = False
    # A step with patterns in --columns is declared again once they are matched, and then keeps its place.
    reserved: dict[Hashable, int] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def chosen_names(self) -> list[str]:
        return list(filter(None, self.names))

    def takes(self, name: str | None) -> bool:
        is_free = name is None or name.casefold() not in map(str.casefold, self.chosen_names)
        return is_free and not self.started

    def end(self) -> None:
        for spool in self.spools:
            spool.close()


class _Share(Staged):
    """A step's say in the commit. An --on-reject commits early, which must not commit the others' sheets."""

    def __init__(self, book: _Book) -> None:
        self._book = book
        book.shares.append(self)

    def replaces(self) -> Collection[Hashable]:
        return self._book.output.replaces()

    def commit(self) -> None:
        self._book.shares.remove(self)
        if not self._book.shares:
            self._book.output.commit()

    def discard(self) -> None:
        if self in self._book.shares or not self._book.shares:
            self._book.output.discard()


class WorkbookSaving(Saving):
    _place: tuple[_Book, int] | None = None

    def declare(self, location: str, scope: Scope) -> None:
        step = name, sheet_by = self.options.sheet, self.options.sheet_by
        if name is None and sheet_by is None:
            return
        book = scope.shared.get(key := (_Book, identity_of(location)))
        if book and step in book.reserved:
            self._place = book, book.reserved.pop(step)
            return
        if not (book and book.takes(name)):
            book = scope.shared[key] = _Book([])
        self._place = book, len(book.names)
        if has_wildcard("".join(self.options.columns)):
            book.reserved[step] = len(book.names)
        book.names.append(name)
        book.force |= self.force

    def write(self, batches: Iterable[Batch], location: str, ctx: Context, one_of_many: bool = False) -> Row:
        if location == "-":
            return super().write(batches, location, ctx)
        book, place = self._place or (_Book([self.options.sheet], self.force), 0)
        with book.lock:
            output = self._join(book, location, ctx, one_of_many)
        old = _old_sheets(location, ctx) if output.replaces_data and not book.force else []
        if None not in book.names or not (self._place or self.options.sheet_by):  # all names are known now
            self._spare(old, book.chosen_names, location)
        book.spools.append(spool := Spool())
        sheets = sheets_of(batches, self.typed(ctx), spool)
        with book.lock:
            if place in book.sheets:
                raise Failure(f"two steps write the same sheet of {location}. Give each its own --sheet.")
            taken = [sheet.name for others in book.sheets.values() for sheet in others]
            name_sheets(sheets, [*book.chosen_names, *taken])
            book.sheets[place] = sheets
            book.unfinished -= 1
            size = 0 if book.unfinished else self._finish(book, output, old, location, ctx)
        return {"path": str(location), "rows": sum(sheet.rows for sheet in sheets), "bytes": size}

    def _join(self, book: _Book, location: str, ctx: Context, one_of_many: bool) -> Output:
        is_shared = len(book.names) > 1
        if not book.unfinished:
            if book.shares:  # this step starts late, so what the others wrote is written again
                book.output.discard()
            book.output, book.started = self.open(location, ctx, one_of_many), True
            if is_shared:
                ctx.outputs.pending.remove(book.output)
        if is_shared:
            ctx.outputs.withhold()
            ctx.outputs.stage(_Share(book))
        book.unfinished += 1
        return book.output

    def _finish(self, book: _Book, output: Output, old: list[str], location: str, ctx: Context) -> int:
        sheets = [sheet for place in sorted(book.sheets) for sheet in book.sheets[place]]
        if not any(sheet.rows for sheet in sheets):
            self.check_empty(output, location, ctx)
        self._spare(old, [*book.chosen_names, *(sheet.name for sheet in sheets)], location)
        with writing_to(location):
            with compressing(output.stream, location) as stream:
                write_sheets(sheets, stream)
            if len(book.sheets) == len(book.names):
                book.end()
            return output.finish()

    def _spare(self, old: list[str], new: list[str], location: str) -> None:
        """Refuse to drop sheets that this run does not write, except a lone one for an unnamed one."""
        is_unnamed = self.options.sheet is None and (self.options.sheet_by is None or old == [DEFAULT_NAME])
        if len(old) == 1 and is_unnamed:
            return
        if others := ", ".join(show(name) for name in old if name not in new):
            raise Failure(f"{location} has other sheets ({others}). To replace all of it, add --force.")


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
