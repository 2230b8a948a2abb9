"""Which columns hold numbers: decided from the first rows, once for all the files of a step."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from enum import Enum, auto
from itertools import chain, filterfalse, groupby

from gratum_cli import ending
from gratum_cli.engine import Batch, Column
from gratum_cli.errors import Failure, Interrupted
from gratum_cli.formats.csv.cells import Cells
from gratum_cli.formats.csv.labels import two_spellings
from gratum_cli.formats.csv.layout import Layout
from gratum_cli.formats.csv.notation import (
    COMMA,
    POINT,
    UNGROUPED,
    UNTOLD,
    Notation,
    is_ambiguous,
    is_missing,
)
from gratum_cli.formats.csv.options import Options
from gratum_cli.formats.tables.header import is_number
from gratum_cli.formats.text import Note
from gratum_cli.values import counted, encode, show
from gratum_cli.values.patterns import among

_GLANCE = 100
MAX_HELD_BYTES = 2**25  # of input: where rows are large, fewer of them decide
_BY_MARK: dict[str | None, Notation] = {",": COMMA, ".": POINT}

Sample = Sequence[tuple[Batch, Cells]]  # one column's part of the first rows
Oddities = tuple[Counter[str], Counter[str]]  # missing markers, and the misfits of each column


class Kind(Enum):
    TEXT = auto()
    NUMBER = auto()
    EMPTY = auto()  # so far, which is why each cell is typed alone


class TwoMarks(Failure):
    """A number that may have a decimal point, or thousands set apart."""


class Types:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._kinds: dict[str, Kind] = {}
        self._texts: set[str] = set()  # the columns that --text-fields names
        self._after_semicolons: Notation | None = _BY_MARK.get(options.decimal_mark)
        self._ungrouped: set[str] = set()  # columns that have a decimal comma only because others show one
        self._comma_is_usual = False  # whether it is more than a stray cell that shows one
        self._holds = False
        self._markers: Counter[str] = Counter()
        self._misfits: Counter[str] = Counter()
        self._first_misfits: dict[str, str] = {}

    def apply(
        self, batches: Iterable[Batch], note: Note, keep_partial: bool, bytes_read: Callable[[], int]
    ) -> Generator[Batch, None, None]:
        """Batches of `Cells`, with types. Rows are held back while a column has none yet."""
        held: list[Batch] = []
        rows = start = 0
        try:
            for batch in batches:
                self._keep_as_text(batch.names() if self._options.text_fields else ())
                if not held and not self._is_new(batch):
                    yield self.typed(batch)
                    continue
                start = start if held else bytes_read()
                held.append(batch)
                self._holds = True
                rows += len(batch)
                if rows >= self._options.infer_rows or bytes_read() - start > MAX_HELD_BYTES:
                    yield from self._release(held, note)
                    rows = 0
            yield from self._release(held, note)
        except (Failure, OSError, Interrupted) as error:
            if isinstance(error, Interrupted) and not keep_partial:
                raise
            if (
                rows and held and not isinstance(error, TwoMarks)
            ):  # the rows before the damage still count, but nothing may take them for all
                ending.mark(ending.FAULTY)
                with suppress(GeneratorExit):
                    yield from self._release(held, note)
            raise
        finally:
            self._report(note)

    def settled(self, layout: Layout) -> "Types | None":
        """A copy for a worker, once all is decided for such a file."""
        is_untold = not self._after_semicolons and layout.dialect.separator == ";"
        if not self._options.text and (
            self._holds or is_untold or not self._kinds.keys() >= set(layout.names)
        ):
            return None
        return self.fresh()

    def fresh(self) -> "Types":
        """A copy that has counted nothing yet."""
        types = copy(self)
        types._kinds, types._ungrouped = dict(self._kinds), set(self._ungrouped)
        types._markers, types._misfits, types._first_misfits = Counter(), Counter(), {}
        return types

    def typed_as_before(self, batch: Batch) -> Batch:
        if self._is_new(batch):
            raise Failure("these rows have columns with no type yet.")
        return self.typed(batch)

    def oddities(self) -> Oddities:
        return self._markers, self._misfits

    def absorb(self, oddities: Oddities) -> bool:
        """Count what a copy found. False if that has the first misfit of a column, whose line is told."""
        markers, misfits = oddities
        if fits := not self._holds and misfits.keys() <= self._first_misfits.keys():
            self._markers.update(markers)
            self._misfits.update(misfits)
        return fits

    def _keep_as_text(self, header: Sequence[str]) -> None:
        self._texts = self._texts.union(among(self._options.text_fields, header))
        self._kinds |= dict.fromkeys(self._texts, Kind.TEXT)

    def _is_new(self, batch: Batch) -> bool:
        if self._options.text:
            return False
        is_untold = not self._after_semicolons and _has_semicolons(batch)
        return is_untold or any(name not in self._kinds for name, _ in _untyped(batch))

    def _release(self, held: list[Batch], note: Note) -> Iterator[Batch]:
        samples = self._samples(held)
        for name in [name for name, sample in samples.items() if _is_plainly_text(sample[0][1])]:
            del samples[name]
            self._kinds.setdefault(name, Kind.TEXT)
        if not self._after_semicolons and any(map(_has_semicolons, held)):
            self._find_decimal_mark(samples.values(), note)
        for name, sample in samples.items():
            if name not in self._kinds:
                self._kinds[name] = self._kind(name, sample, note)
                self._doubt_thousands(name, sample)
        held.reverse()
        self._holds = False
        while held:
            yield self.typed(held.pop())

    def _samples(self, held: Sequence[Batch]) -> dict[str, Sample]:
        samples: dict[str, list[tuple[Batch, Cells]]] = {}
        wanted = self._options.infer_rows
        for batch in held:
            for name, cells in (columns := _untyped(batch)):
                if name not in self._texts:
                    samples.setdefault(name, []).append((batch, cells.first(wanted)))
            wanted -= len(batch) if columns else 0
        return dict(samples)

    def _find_decimal_mark(self, samples: Iterable[Sample], note: Note) -> None:
        columns = [[cells for _, cells in sample if cells.separator == ";"] for sample in samples]
        shown = (mark for mark in (COMMA, POINT) if any(_shows(mark, column) for column in columns))
        self._after_semicolons = next(shown, UNTOLD)
        if self._after_semicolons is COMMA:
            self._comma_is_usual = any(map(_usually_has_commas, columns))
            note("read numbers with a decimal comma")

    def _doubt_thousands(self, name: str, sample: Sample) -> None:
        """A comma in another column is too little to turn 48.137 into 48137. This one must agree."""
        if self._options.decimal_mark or self._kinds[name] is Kind.TEXT:
            return
        parts = [(batch, cells) for batch, cells in sample if self._notation(cells) is COMMA]
        if any("," in text or text.count(".") > 1 for _, cells in parts for text in cells.unusual(UNTOLD)):
            return
        has_whole_numbers = any(cells.count_filled() > len(cells.unusual(UNTOLD)) for _, cells in parts)
        if has_whole_numbers and self._comma_is_usual:
            return
        self._ungrouped.add(name)
        for batch, cells in parts:
            if text := next(filter(is_ambiguous, cells.unusual(UNTOLD)), None):
                raise TwoMarks(
                    f"{_place(batch, cells, text)} may have thousands, since another column has a decimal "
                    f"comma. Give --decimal-comma if it has, or --decimal-point if {name} has fractions."
                )

    def _notation(self, cells: Cells) -> Notation:
        if self._options.decimal_mark:
            return _BY_MARK[self._options.decimal_mark]
        return (self._after_semicolons or UNTOLD) if cells.separator == ";" else POINT

    def _kind(self, name: str, sample: Sample, note: Note) -> Kind:
        for batch, cells in sample:
            notation = self._notation(cells)
            misfit = next(_misfits(cells, notation), None)
            if misfit is None:
                continue
            place = f"{_place(batch, cells, misfit)} keeps {name} as text"
            if notation is UNTOLD and is_ambiguous(misfit):
                note(
                    f"{place}, since nothing tells its decimal mark; see --decimal-comma and --decimal-point"
                )
            elif _is_mostly_numeric([(cells, self._notation(cells)) for _, cells in sample]):
                note(place)
            return Kind.TEXT
        if labels := self._labels(sample):
            note(f"{labels} keep {name} as text, since as numbers they would be the same; see as-double")
            return Kind.TEXT
        if any(_count_numbers(cells, self._notation(cells)) for _, cells in sample):
            return Kind.NUMBER
        unusual = chain.from_iterable(cells.unusual(self._notation(cells)) for _, cells in sample)
        return Kind.TEXT if any(map(str.strip, unusual)) else Kind.EMPTY

    def _labels(self, sample: Sample) -> str | None:
        """Two cells of one file that spell a fraction differently, as the versions 1.1 and 1.10 do."""
        for origin, parts in groupby(sample, key=lambda part: part[0].origin):
            column = [cells for _, cells in parts]
            if pair := two_spellings(column, self._notation(column[0]).mark):
                return f"{show(pair[0])} and {show(pair[1])} in {origin}"
        return None

    def typed(self, batch: Batch) -> Batch:
        return batch.set(
            {
                name: self._numbers(batch, name, cells)
                for name, cells in _untyped(batch)
                if self._kinds.get(name, Kind.TEXT) is not Kind.TEXT
            }
        )

    def _numbers(self, batch: Batch, name: str, cells: Cells) -> Column:
        notation, numeric = self._notation(cells), self._kinds[name] is Kind.NUMBER
        fits = (UNGROUPED if notation is COMMA and name in self._ungrouped else notation).is_number
        json = {"": "null" if numeric else '""'}
        for text, count in Counter(cells.unusual(notation)).items():
            if fits(text):
                json[text] = notation.as_json(text)
            elif numeric and is_missing(text) and not (text and self._options.verbatim):
                json[text] = "null"
                self._markers[text.strip()] += count
            else:
                json[text] = encode(text).decode()
                if numeric:
                    self._misfits[name] += count
                    if name not in self._first_misfits:
                        self._first_misfits[name] = _place(batch, cells, text)
        return cells.typed(notation, json)

    def _report(self, note: Note) -> None:
        del self._markers[""]
        if count := self._markers.total():
            markers = ", ".join(marker for marker, _ in self._markers.most_common(6))
            note(f"read {counted(count, 'missing marker')} ({markers}) as null")
        for name, count in self._misfits.items():
            cells = "1 later cell is no number" if count == 1 else f"{count:,} later cells are no numbers"
            note(f"in {name}, {cells} and stayed text; the first is {self._first_misfits[name]}")


def _untyped(batch: Batch) -> list[tuple[str, Cells]]:
    columns = batch.columns() if batch.has_header else {}  # `read` also sends rows of other formats
    return [(name, column) for name, column in columns.items() if isinstance(column, Cells)]


def _has_semicolons(batch: Batch) -> bool:
    return any(cells.separator == ";" for _, cells in _untyped(batch))


def _place(batch: Batch, cells: Cells, text: str) -> str:
    return f"{show(text)} in {batch.origin}, line {batch.numbers[cells.cells.index(text)]}"


def _is_plainly_text(cells: Cells) -> bool:
    """Its first cells show it, which spares a look at all the others."""
    words = list(filterfalse(is_missing, cells.first(_GLANCE).unusual(UNTOLD)))
    return 2 * len(words) > _GLANCE and not any(map(is_number, words))


def _misfits(cells: Cells, notation: Notation) -> Iterator[str]:
    return filterfalse(is_missing, filterfalse(notation.is_number, cells.unusual(notation)))


def _count_numbers(cells: Cells, notation: Notation) -> int:
    unusual = cells.unusual(notation)
    return cells.count_filled() - len(unusual) + len(list(filter(notation.is_number, unusual)))


def _is_mostly_numeric(parts: Sequence[tuple[Cells, Notation]]) -> bool:
    numbers = sum(_count_numbers(*part) for part in parts)
    return numbers > 0 and numbers >= sum(len(list(_misfits(*part))) for part in parts)


def _usually_has_commas(column: Sequence[Cells]) -> bool:
    shown = sum(COMMA.is_shown_by(text) for cells in column for text in cells.unusual(UNTOLD))
    return shown > 1 and 2 * shown > sum(cells.count_filled() for cells in column)


def _shows(notation: Notation, column: Sequence[Cells]) -> bool:
    candidates = chain.from_iterable(filter(notation.is_number, cells.unusual(UNTOLD)) for cells in column)
    return any(map(notation.is_shown_by, candidates)) and _is_mostly_numeric(
        [(cells, notation) for cells in column]
    )
