"""Workbooks: xlsx, xlsm, xlsb, xls and ods, told apart by their content."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import Any, BinaryIO

from python_calamine import SheetTypeEnum, SheetVisibleEnum

from gratum_cli.engine import BATCH_ROWS, Batch, Context, Table
from gratum_cli.errors import Failure, UsageError
from gratum_cli.formats.excel.book import Book
from gratum_cli.formats.excel.cells import Converter
from gratum_cli.formats.excel.grid import Grid, is_filled
from gratum_cli.formats.tables.header import ROWS_TO_SEE, find_header, is_empty, two_headers
from gratum_cli.formats.tables.names import Fields, joined_header
from gratum_cli.values import counted, show

_BATCH_CELLS = 200_000


@dataclass(frozen=True)
class Options:
    sheet: str | None = None
    all_sheets: bool = False
    list_sheets: bool = False
    sheet_field: str | None = None
    skip: int | None = None
    header_rows: int = 1
    no_header: bool = False
    columns: Sequence[str] = ()
    keep_empty: bool = False
    fill_merged: bool = False
    date_format: str | None = None
    formulas: bool = False
    password: str | None = None


def read(
    stream: BinaryIO, name: str, ctx: Context, options: Options | None = None, fields: Fields | None = None
) -> Iterator[Batch]:
    """`fields` knows the tables that the command has read before."""
    options, fields = options or Options(), fields or Fields()
    ctx.reading.fixed_columns &= not options.all_sheets
    with ExitStack() as closing:
        book = Book(stream, name, options.password, closing)
        visible = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in book.sheets
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        if options.list_sheets:
            yield Table({"sheet": list(visible), "visible": list(visible.values())})
            return
        titles = _choose(visible, name, options)
        if others := [title for title in visible if title not in titles]:
            ctx.note(
                f"read the sheet {_names(titles)} of {name}, not {_names(others)}; see --sheet, --all-sheets"
            )
        if book.lacks_results and not options.formulas:
            ctx.note(
                f"{name} has formulas with no stored result, which are null; "
                "save it from a spreadsheet program, or see them with --formulas"
            )
        for title in titles:
            origin = f"{name}, sheet {title}" if len(titles) > 1 else name
            for batch in _table(
                Grid(book, title, options.formulas, options.fill_merged), origin, ctx, options, fields
            ):
                yield _marked(batch, options.sheet_field, title)


def _choose(visible: dict[str, bool], name: str, options: Options) -> list[str]:
    if not visible:
        raise Failure(f"{name} has no sheet of cells.")
    if options.all_sheets:
        return list(visible)
    if options.sheet is None:
        return [max(visible, key=visible.__getitem__)]
    if options.sheet in visible:
        return [options.sheet]
    alike = [title for title in visible if title.strip().casefold() == options.sheet.strip().casefold()]
    if len(alike) != 1:
        raise UsageError(
            f"{name} has no sheet {show(options.sheet)}. Its sheets are {_names(list(visible))}."
        )
    return alike


def _names(titles: Sequence[str]) -> str:
    return ", ".join(map(show, titles))


def _marked(batch: Batch, field: str | None, title: str) -> Batch:
    if field is None:
        return batch
    if batch.has(field):
        raise UsageError(f"the sheet {title} already has a field {field}. Give --sheet-field another name.")
    return batch.set({field: [title] * len(batch)})


def _table(grid: Grid, origin: str, ctx: Context, options: Options, fields: Fields) -> Iterator[Batch]:
    if (top := _top(grid, origin, ctx, options)) is None:
        return
    converter = Converter(options.date_format, error_text=options.formulas)
    rows = grid.rows(top)
    height = 0 if options.no_header or options.columns else options.header_rows
    header = joined_header([_labels(row, options) for row in islice(rows, height)]) or [""] * grid.width
    done = top + height
    span = grid.span(header, done)
    given = [*options.columns, *header[span][len(options.columns) :]]
    names, size = fields.of(given, origin, ctx), max(1, min(BATCH_ROWS, _BATCH_CELLS // grid.width))
    if done > grid.bottom:
        yield Table({name: [] for name in names}).numbered((), origin)
    while some := list(islice(rows, size)):
        cells = list(zip(*some))[span]
        cells += [(None,) * len(some)] * (len(names) - len(cells))
        columns = {name: converter.column(at, cells[at]) for at, name in enumerate(names)}
        batch: Batch = Table(columns).numbered(range(done + 1, done + len(some) + 1), origin)
        done += len(some)
        if not options.keep_empty:
            batch = ctx.keep(batch, map(is_filled, some), "the row is empty")
        yield batch
    if count := converter.errors.total():
        ctx.note(f"{origin}: {counted(count, 'error cell')} ({', '.join(converter.errors)}) became null")


def _labels(row: Sequence[Any], options: Options) -> list[Any]:
    return list(map(Converter(options.date_format, error_text=True).value, row))


def _top(grid: Grid, origin: str, ctx: Context, options: Options) -> int | None:
    """The row where the table starts, from 0; None if there is none."""
    first = grid.first_filled(options.skip or 0)
    if first is None or options.skip is not None or options.no_header or options.columns:
        return first
    head = [_labels(row, options) for row in islice(grid.rows(first, merged=False), ROWS_TO_SEE)]
    index, rival = find_header(head, options.header_rows)
    if rival is not None:
        raise two_headers(origin, "row", first + index + 1, first + rival + 1)
    if titles := sum(not is_empty(row) for row in head[:index]):
        ctx.note(
            f"{origin}: skipped {counted(titles, 'title row')}, so the header is row "
            f"{first + index + 1}, as with --skip {first + index}"
        )
    return first + index
