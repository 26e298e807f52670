"""The one place that reads tables, whether an instrument, a spreadsheet or a person wrote them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webencodings import iter_decode

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.limits import MAX_LINE_CHARACTERS, MAX_TABLE_ROWS, check_limit
from sightwalk.core.formats.numbers import Numbers, is_number, marks_in

if TYPE_CHECKING:
    from _csv import Reader

# A comma is also a decimal mark and a space also pads, so in a tie they come last.
_DELIMITERS = ";\t|, "
_HEAD_ROWS = 60
_NAMED_COLUMNS = 40
_CELLS_THAT_SHOW_MARKS = 200_000


class Row(NamedTuple):
    line: int
    cells: list[str]  # not trimmed, but the last is never blank

    def fault(self, reason: object) -> FormatError:
        return FormatError(f"on line {self.line}, {reason}")


class Table:
    """A delimited text file, read a row at a time. Blank rows and # comments are passed over."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._numbers = Numbers(cache(self._decimal_mark))

    @cached_property
    def delimiter(self) -> str:
        sample = [line[:120] for line in islice(filter(str.strip, self.lines()), _HEAD_ROWS)]
        scores = {mark: sum(_is_data(line, mark) for line in sample) for mark in _DELIMITERS}
        return max(scores, key=scores.__getitem__) if any(scores.values()) else ","

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, by which a format is recognised."""
        return list(islice(self.rows(), _HEAD_ROWS))

    def lines(self) -> Iterator[str]:
        with self.path.open("rb") as file:
            chunks, _ = iter_decode(iter(partial(file.read, 2**16), b""), "utf-8")
            rest = ""
            for chunk in chunks:
                rest += chunk
                if len(chunk.splitlines()) > 1:
                    *whole, rest = rest.splitlines(keepends=True)
                    yield from whole
                check_limit(len(rest), MAX_LINE_CHARACTERS, "characters on a line")
            yield from rest.rstrip("\x1a").splitlines(keepends=True)  # DOS ends a file with Ctrl+Z

    def rows(self, after: Row | None = None) -> Iterator[Row]:
        reader = _split(self.lines(), self.delimiter)
        line = 0
        try:
            for cells in reader:
                row = Row(line + 1, cells)
                line = reader.line_num
                if line > row.line:
                    self._check_quotes(row)
                while cells and not cells[-1].strip():
                    cells.pop()
                if cells and not cells[0].startswith("#") and row.line > (after or (0,))[0]:
                    yield row
        except csv.Error:
            raise Row(line + 1, []).fault("a cell never ends. Check its quotes.") from None

    def find_header(self, *names: str) -> Row | None:
        """Find the row that has these headings, in any order, letter case or punctuation."""
        wanted = set(map(heading, names))
        rows = (row for row in self.head if wanted <= set(map(heading, row.cells[:_NAMED_COLUMNS])))
        return next(rows, None)

    def columns(self, *names: str) -> Iterator[Row]:
        """Yield the rows under a header, cut down to the named columns in the order given."""
        header = self.find_header(*names)
        if header is None:
            raise FormatError(f"it has no header row. Put {','.join(names)} above the values.")
        headings = list(map(heading, header.cells))
        for name in names:
            if headings.count(heading(name)) > 1:
                raise header.fault(f"two columns are named {name}. Remove one.")
        places = [headings.index(heading(name)) for name in names]
        for count, row in enumerate(self.rows(header)):
            check_limit(count, MAX_TABLE_ROWS, "rows")
            if any(map(is_number, row.cells[len(headings) :])):
                raise row.fault(
                    "there are more values than headings. If they have decimal commas, "
                    "save the table with semicolons or with decimal points."
                )
            cells = [row.cells[place].strip() if place < len(row.cells) else "" for place in places]
            if any(cells) and row.cells != header.cells:
                yield Row(row.line, cells)

    def numbers(self, row: Row, columns: slice = slice(None)) -> list[float]:
        """Read some of a row's cells. A blank one is NaN."""
        try:
            return list(map(self._numbers.__getitem__, row.cells[columns]))
        except ValueError as error:
            raise row.fault(error) from None

    def _decimal_mark(self, seen: str) -> str:
        """Settle what the mark in a cell like 1,234 is from the other cells, or give up."""
        other = "," if seen == "." else "."
        if self.delimiter == other == "," and not any('"' in line for line in self.lines()):
            return seen
        cells = (cell for row in self.rows() for cell in row.cells)
        decimal, grouping = marks_in(set(islice(cells, _CELLS_THAT_SHOW_MARKS)))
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


def heading(cell: str) -> str:
    """Reduce a heading so that `start_s`, `Start (s)` and `START S` are one."""
    return re.sub(r"[^a-z0-9]", "", cell.lower())


def _split(lines: Iterable[str], delimiter: str) -> "Reader":
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _is_data(line: str, delimiter: str) -> bool:
    """Tell whether this delimiter gives a line at least two numbers or headings."""
    if delimiter not in line:
        return False
    cells: Sequence[str] = next(_split([line.strip()], delimiter), [])
    if delimiter == "," and len(cells) == 2:  # a tinySA puts spaces between its traces
        cells = [cells[0], *cells[1].split()[:1]]
    found = (cell for cell in cells if is_number(cell) or re.fullmatch(r"\s*\w+_\w+\s*", cell))
    return len(list(islice(found, 2))) == 2
