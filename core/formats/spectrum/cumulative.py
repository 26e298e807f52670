"""RF Explorer's cumulative CSV: a few lines of settings, a header in MHz, and a sweep a row."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.checked import spooled_levels
from sightwalk.core.formats.spectrum.assembly import padded_blocks, walk_of_sweeps
from sightwalk.core.formats.text.dates import Timestamps
from sightwalk.core.formats.text.tables import Row, RowBatch, TableFile, heading, places_of
from sightwalk.core.measurements import Walk

_COLUMNS = ("sweep", "date", "time", "milliseconds")


def is_cumulative(table: TableFile) -> bool:
    titled = any(heading(row.cells[0]).startswith("rfexplorercsvdata") for row in table.head)
    return titled or table.find_header(*_COLUMNS) is not None


def read_cumulative(table: TableFile) -> Walk:
    if (header := table.find_header(*_COLUMNS)) is None:
        raise FormatError("its Sweep,Date,Time,Milliseconds row is missing. Use the original file.")
    settings = "\n".join(table.delimiter.join(row.cells) for row in table.head if row < header)
    batches = table.batches(header)
    first = len(_COLUMNS)
    stated_bins = _stated(settings, r"entry\W+(\d+)")
    if table.delimiter == "," and len(header.cells) - first == 2 * stated_bins:
        header, mended = _rejoined(header, table.rows(header), first)
        batches = iter([RowBatch(mended)])
    bins, listed_mhz = _bins(table, header)
    frequency_hz = _frequencies(listed_mhz, settings)

    times, widths = Timestamps(), list[int]()
    levels = spooled_levels(_sweeps(table, header, bins, batches, times, widths), len(bins))
    if not len(levels):
        raise FormatError("it holds no sweeps. Record some, and save it again.")
    widest = max(widths)  # the vendor's Python library writes one level fewer than it names

    def blocks() -> Iterator[NDArray[np.float32]]:
        left = len(levels)
        for block in levels.blocks():
            if not (left := left - len(block)) and 0 < widths[-1] < widest:
                block[-1, widths[-1] - 1] = np.nan  # the file may be cut inside this number
            yield block[:, :widest]

    return walk_of_sweeps(
        times.seconds(),
        frequency_hz[:widest],
        blocks(),
        {"instrument": "RF Explorer cumulative CSV"},
        _warnings(widths, _stated(settings, r"entries\W+(\d+)")),
    )


def _sweeps(
    table: TableFile,
    header: Row,
    bins: list[int],
    batches: Iterator[RowBatch],
    times: Timestamps,
    widths: list[int],
) -> Iterator[NDArray[np.float64]]:
    """Yield [sweep, bin], adding each row's time to `times` and its count of levels to `widths`."""
    first, places = len(_COLUMNS), places_of(header, _COLUMNS)

    def levels(rows: Iterator[Row]) -> Iterator[list[float]]:
        for row in table.arranged(header, places + bins, rows):
            widths.append(len(row.cells) - first)
            if len(row.cells) > first:
                times.add(row, row.cells[1], row.cells[2], _fraction_s(table, row, 3))
                yield table.numbers(row, slice(first, None))

    for batch in batches:
        if (
            places != list(range(first))
            or (block := batch.numbers(len(header.cells), bins)) is None
        ):
            yield from padded_blocks(levels(batch.rows), len(bins))
        else:
            for row in batch.starts(first):
                times.add(row, row.cells[1], row.cells[2], _fraction_s(table, row, 3))
            widths += [len(bins)] * len(block)
            yield block


def _stated(settings: str, pattern: str) -> float:
    match = re.search(
        pattern, settings.replace("\N{NO-BREAK SPACE}", " "), re.IGNORECASE | re.ASCII
    )
    return float(match[1].replace(",", ".")) if match else np.nan


def _frequencies(listed_mhz: NDArray[np.float64], settings: str) -> NDArray[np.float64]:
    """The header is rounded to 1 kHz, so prefer the stated start and step where they match it."""
    if not len(listed_mhz) or not (np.abs(listed_mhz) < 1e5).all():
        raise FormatError("its header does not list frequencies in MHz. Use the original file.")
    start_hz = _stated(settings, r"start frequency\W+(\d{1,9}(?:[.,]\d+)?)\s*MHZ") * 1e6
    step_hz = _stated(settings, r"step frequency\W+(\d{1,9}(?:[.,]\d+)?)\s*KHZ") * 1e3
    stated_hz = start_hz + step_hz * np.arange(len(listed_mhz))
    agree = (np.abs(stated_hz - listed_mhz * 1e6) <= 1000).all()
    return np.round(stated_hz if agree else listed_mhz * 1e6)


def _fraction_s(table: TableFile, row: Row, column: int) -> float:
    """The instrument writes .475, a spreadsheet 0.475, and a person 475."""
    (value,) = table.numbers(row, slice(column, column + 1))
    if not 0 <= value < 1000:
        raise row.fault("the milliseconds are missing or wrong. Write them like .475.")
    return value if value < 1 else value / 1000


def _rejoined(header: Row, rows: Iterator[Row], first: int) -> tuple[Row, Iterator[Row]]:
    """Mend a file with commas both between and inside numbers: only a level has a minus sign."""

    def mend(row: Row, pattern: str) -> Row:
        values = re.sub(pattern, r"\1.\2", ",".join(row.cells[first:]))
        return Row(row.line, row.cells[:first] + values.split(","))

    return mend(header, r"(\d+),(\d+)"), (mend(row, r"(-\d+),(\d+)") for row in rows)


def _bins(table: TableFile, header: Row) -> tuple[list[int], NDArray[np.float64]]:
    """Give the columns of levels and their MHz, in order. Any other column is someone's remarks."""
    places = np.flatnonzero([bool(re.search(r"^\W*\d|^#|\d{3}", cell)) for cell in header.cells])
    listed_mhz = np.array(table.numbers(Row(header.line, [header.cells[at] for at in places])))
    order = np.argsort(listed_mhz, kind="stable")
    return places[order].tolist(), listed_mhz[order]


def _warnings(widths: list[int], stated_sweeps: float) -> list[str]:
    warnings = []
    widest = max(widths)
    if short := sum(width < widest for width in widths):
        warnings.append(f"{short} of its rows end early; the missing levels are holes.")
    if stated_sweeps > len(widths):
        warnings.append(f"The file lists {stated_sweeps:.0f} sweeps but holds {len(widths)}.")
    return warnings
