"""The one place that reads tables, whether an instrument, a spreadsheet or a person wrote them."""

import csv
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, time
from functools import cache, cached_property, partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from webencodings import iter_decode

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.file_access import check_unpacked, open_plain
from sightwalk.core.formats.text.cells import NumberParser, Row, is_number, separators_in
from sightwalk.core.measurements.limits import MAX_LINE_CHARACTERS, MAX_TABLE_ROWS, check_limit

if TYPE_CHECKING:
    from _csv import Reader

# A comma is also a decimal mark and a space also pads, so in a tie they come last.
_DELIMITERS = ";\t|, "
_HEAD_ROWS = 60
_CELLS_AT_ONCE = 2**16
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]|#+$)")  # a spreadsheet's errors begin so too
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).islower())
_LINES_THAT_SHOW_QUOTES = 2000
_CELLS_THAT_SHOW_MARKS = 200_000
_FIRST_PARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/")
# A report or a plot may lie among the walks, and its sentences have commas and our headings' words.
_DOCUMENTS = (b"<!doctype", b"<html", b"<?xml", b"<svg", b"%pdf")
_NAME_AT = 30  # in a zip file, of its first part


class RowBatch(NamedTuple):
    """Some rows of a table. Take them by `numbers` where that gives any, and else one by one."""

    rows: Iterator[Row]
    lines: Sequence[str] = ()  # their text, if it has commas between cells and no quotes
    first_line: int = 0

    def numbers(
        self,
        width: int,
        places: Sequence[int],
        converters: Mapping[int | str, Callable[[str], float]] | None = None,
    ) -> NDArray[np.float64] | None:
        """Give [row, place] through numpy's own parser, or None if anything is out of the way."""
        if set(map(str.count, self.lines, repeat(","))) != {width - 1}:
            return None
        lines = self.lines
        if any(map(str.startswith, lines, repeat("#"))):
            return None
        if converters:  # Sightwalk's own tables leave what is unknown blank
            lines = [line.replace(",,", ",nan,").replace(",,", ",nan,") for line in lines]
        try:
            return np.loadtxt(
                lines, delimiter=",", comments=None, usecols=places, converters=converters, ndmin=2
            )
        except ValueError:
            return None

    def starts(self, cells: int) -> Iterator[Row]:
        """Yield the first cells of each row that `numbers` gave."""
        for line, text in enumerate(self.lines, self.first_line):
            yield Row(line, text.split(",", cells)[:cells])


class TableFile:
    """A delimited text file, read a row at a time. Blank rows and # comments are passed over."""

    sheet = ""  # its name, in a workbook

    def __init__(self, path: Path) -> None:
        self.path = path
        self._numbers = NumberParser(cache(self._decimal_mark))

    @cached_property
    def delimiter(self) -> str:
        sample = [line[:120] for line in islice(filter(str.strip, self.lines()), _HEAD_ROWS)]
        scores = {mark: sum(_evidence(line, mark) for line in sample) for mark in _DELIMITERS}
        return max(scores, key=scores.__getitem__) if any(scores.values()) else ","

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, by which a format is recognised. A header may be among the comments."""
        return list(islice(self._rows(), _HEAD_ROWS))

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self._chunks())

    def rows(self, after: Row | None = None) -> Iterator[Row]:
        last = after.line if after else 0
        return (row for row in self._rows() if row.line > last and not _COMMENT.match(row.cells[0]))

    def batches(self, after: Row) -> Iterator[RowBatch]:
        """Cut the rows into batches, so that those which are plain numbers can be read at once."""
        done = after.line
        if self.delimiter == "," and not any("\n" in cell for cell in after.cells):
            lines = islice(self.lines(), done, None)
            size = _CELLS_AT_ONCE // max(len(row.cells) for row in self.head) + 1
            while (some := list(islice(lines, size))) and '"' not in "".join(some):
                rows = (row for row in self._parsed(some, done) if not _COMMENT.match(row.cells[0]))
                yield RowBatch(rows, some, done + 1)
                done += len(some)
            if not some:
                return
        rest = self.rows(Row(done, []))  # a quoted cell may span lines, and so batches
        for row in rest:
            yield RowBatch(chain([row], islice(rest, _CELLS_AT_ONCE // len(row.cells))))

    def _chunks(self) -> Iterator[list[str]]:
        with open_plain(self.path) as file:
            chunks, _ = iter_decode(iter(partial(file.read, 2**16), b""), "utf-8")
            rest = ""
            for chunk in chunks:
                rest += chunk
                if "\n" in chunk or "\r" in chunk:
                    *whole, rest = rest.splitlines(keepends=True)
                    yield whole
                check_limit(len(rest), MAX_LINE_CHARACTERS, "characters on a line")
            yield rest.rstrip("\x1a").splitlines(keepends=True)  # DOS ends a file with Ctrl+Z

    def _rows(self) -> Iterator[Row]:
        return self._parsed(self.lines(), 0)

    def _parsed(self, lines: Iterable[str], lines_before: int) -> Iterator[Row]:
        reader = _split(lines, self.delimiter)
        line = lines_before
        try:
            for cells in reader:
                row = Row(line + 1, cells)
                line = lines_before + reader.line_num
                if line > row.line:
                    self._check_quotes(row)
                if _trimmed(cells):
                    yield row
        except csv.Error:
            raise Row(line + 1, []).fault("a cell never ends. Check its quotes.") from None

    def find_header(self, *names: str) -> Row | None:
        """Find the row that has these headings, in any order, letter case or punctuation."""
        wanted = set(map(heading, names))
        rows = self.rows_with_words([[re.sub("[^a-z]", "", name)] for name in wanted])
        return next((row for row in rows if wanted <= set(map(heading, row.cells))), None)

    def rows_with_words(self, choices: Sequence[Collection[str]]) -> Iterator[Row]:
        """Yield the first rows whose letters spell one word of each choice: likely headers."""
        for row, letters in self._lettered:
            if all(any(word in letters for word in words) for words in choices):
                yield row

    def columns(self, *names: str) -> Iterator[Row]:
        """Yield the rows under a header, cut down to the named columns in the order given."""
        header = self.find_header(*names)
        if header is None:
            raise FormatError(f"it has no header row. Put {','.join(names)} above the values.")
        return self.cells_under(header, places_of(header, names), [""] * len(names))

    def cells_under(
        self, header: Row, places: list[int], units: list[str], rows: Iterable[Row] | None = None
    ) -> Iterator[Row]:
        """Yield a trimmed cell for each place, less its column's unit if it repeats that."""
        for count, row in enumerate(self.arranged(header, places, rows)):
            check_limit(count, MAX_TABLE_ROWS, "rows")
            given = map(str.strip, chain(row.cells, repeat("")))
            cells = list(map(_without_unit, given, units))
            if not {"", "-"}.issuperset(cells):
                yield Row(row.line, cells)

    def arranged(
        self, header: Row, places: list[int], rows: Iterable[Row] | None = None
    ) -> Iterator[Row]:
        """Yield the rows under a header with the cells at `places`, less any blanks at the end."""
        width = len(header.cells)
        untouched = places == list(range(width))
        for row in self.rows(header) if rows is None else rows:
            if self._overflows(row, width):
                raise row.fault(
                    "there are more values than headings. If they have decimal commas, "
                    "save the table with semicolons or with decimal points."
                )
            if (cells := row.cells) != header.cells:
                picked = (cells[place] if place < len(cells) else "" for place in places)
                yield Row(row.line, cells[:width] if untouched else _trimmed(list(picked)))

    def numbers(self, row: Row, columns: slice = slice(None)) -> list[float]:
        """Read some of a row's cells. A blank one is NaN."""
        try:
            return list(map(self._numbers.__getitem__, row.cells[columns]))
        except ValueError as error:
            raise row.fault(error) from None

    @cached_property
    def _lettered(self) -> list[tuple[Row, str]]:
        """Rule most rows out as headers without going through their cells."""
        texts = ("".join(row.cells).lower().encode("ascii", "ignore") for row in self.head)
        letters = (text.translate(None, _NOT_LETTERS).decode() for text in texts)
        return list(zip(self.head, letters, strict=True))

    def _overflows(self, row: Row, width: int) -> bool:
        """A remark with no heading is harmless, unless a split number may have pushed it there."""
        extra = row.cells[width:]
        is_split = self.delimiter == "," and bool(extra) and row.cells[width - 1].isdigit()
        return is_split or any(map(is_number, extra))

    def _decimal_mark(self, seen: str) -> str:
        """Settle what the mark in a cell like 1,234 is from the other cells, or give up."""
        other = "," if seen == "." else "."
        is_quoted = any('"' in line for line in islice(self.lines(), _LINES_THAT_SHOW_QUOTES))
        if self.delimiter == other == "," and not is_quoted:
            return seen
        cells = (cell for row in self.rows() for cell in row.cells)
        decimal, grouping = separators_in(set(islice(cells, _CELLS_THAT_SHOW_MARKS)))
        if seen in grouping:
            return "" if seen in decimal else other
        if decimal:
            return seen if decimal == {seen} else ""
        return seen if seen == "." or self.delimiter == ";" else ""

    def _check_quotes(self, row: Row) -> None:
        """A cell may run over several lines, but one stray quote must not swallow rows."""
        swallowed = (line for cell in row.cells for line in cell.splitlines()[1:])
        if any(_is_data(line, self.delimiter) for line in swallowed):
            raise row.fault("a quote is not closed. Close or remove it.")


class _Sheet(TableFile):
    """One sheet of a workbook."""

    delimiter = "\t"

    def __init__(self, path: Path, sheet: str) -> None:
        super().__init__(path)
        self.sheet = sheet

    def lines(self) -> Iterator[str]:
        return ("\t".join(row.cells) for row in self._rows())

    def _rows(self) -> Iterator[Row]:
        """A formula gives the value that was saved with it."""
        with _workbook(self.path) as book:
            sheet = book[self.sheet]
            sheet.reset_dimensions()  # some programs state them wrongly, which would hide rows
            for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                if cells := _trimmed(list(map(_text, values))):
                    yield Row(line, cells)

    def _decimal_mark(self, seen: str) -> str:
        """A workbook keeps numbers as numbers, so only text that looks like one is in doubt."""
        return seen if seen == "." else super()._decimal_mark(seen)


def tables_in(path: Path) -> list[TableFile]:
    """Give a text file's one table, or each visible sheet of a workbook."""
    with open_plain(path) as file:
        if (head := file.read(64)).lstrip().lower().startswith(_DOCUMENTS):
            raise FormatError("it is a page or a drawing, not a table. Save the table as CSV.")
        if not is_workbook(head):
            return [TableFile(path)]
    with _workbook(path) as book:
        return [_Sheet(path, s.title) for s in book.worksheets if s.sheet_state == "visible"]


def heading(cell: str) -> str:
    """Reduce a heading so that `start_s`, `Start (s)` and `START S` are one."""
    return re.sub(r"[^a-z0-9]", "", cell.lower())


def places_of(header: Row, names: Iterable[str]) -> list[int]:
    """Find the column of each name."""
    places = defaultdict(list)
    for place, cell in enumerate(header.cells):
        places[heading(cell)].append(place)
    found = []
    for name in names:
        if len(columns := places[heading(name)]) != 1:
            problem = "two columns are" if columns else "no column is"
            raise header.fault(f"{problem} named {name}. Keep exactly one.")
        found += columns
    return found


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _without_unit(cell: str, unit: str) -> str:
    """Drop the column's own unit, so that `12 m` is 12 and a row of units is blank."""
    if not unit or not cell or cell[-1].isdigit():
        return cell
    return re.sub(rf"(?<![a-z])\s*[(\[]?{unit}[)\]]?$", "", cell, flags=re.IGNORECASE)


def _split(lines: Iterable[str], delimiter: str) -> "Reader":
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _evidence(line: str, delimiter: str) -> int:
    """A note has only one number, which comes before its words."""
    first, _, rest = line.strip().replace('"', "").partition(delimiter)
    is_note = delimiter != " " and rest.lstrip()[:1].isalpha() and is_number(first)
    return _is_data(line, delimiter) + is_note


def _is_data(line: str, delimiter: str) -> bool:
    """Tell whether this delimiter gives a line at least two numbers or headings."""
    if delimiter not in line:
        return False
    cells = _trimmed(next(_split([line.strip()], delimiter), []))
    if len(cells) == 2:  # a tinySA puts spaces between its traces
        cells = [cells[0], *cells[1].split()[:1]]
    found = (cell for cell in cells if is_number(cell) or re.fullmatch(r"\s*\w+_\w+\s*", cell))
    return len(list(islice(found, 2))) == 2


def is_workbook(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04") and head.startswith(_FIRST_PARTS, _NAME_AT)


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook  # slow to import

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and charts that it drops
    with open_plain(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_unpacked(sum(part.file_size for part in archive.infolist()), path)
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                yield book
        except FormatError:
            raise
        except Exception:  # openpyxl lets through whatever zipfile, zlib and XML raise
            raise FormatError(
                "it is a damaged workbook, or none. Save it again as .xlsx."
            ) from None


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool):
        return str(int(value))
    return "" if value is None else str(value)
