"""RF Explorer's cumulative CSV, with a sweep a row, and the binary .rfe of its Windows program."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.checked import NO_SWEEPS, spooled_levels
from sightwalk.core.formats.spectrum.assembly import assumed_times, padded_blocks, walk_of_sweeps
from sightwalk.core.formats.text.cells import Row, Timestamps
from sightwalk.core.formats.text.tables import RowBatch, TableFile, heading, places_of
from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.limits import MAX_LEVELS, check_limit
from sightwalk.core.measurements.spool import Spool

_COLUMNS = ("sweep", "date", "time", "milliseconds")
_SIGNATURE = re.compile(rb".RFExplorer PC Client - Format v(\d{3})", re.DOTALL)
_NEWEST_VERSION = 5
_MAX_TEXT_BYTES = 4096
SWEEP_S = 0.188  # measured on 112-point sweeps of a WSUB3G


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

    levels, times, widths = _csv_sweeps(table, header, bins, batches)
    if not len(levels):
        raise FormatError(NO_SWEEPS)
    widest = max(widths)  # the vendor's Python library writes one level fewer than it names

    def blocks() -> Iterator[NDArray[np.float32]]:
        left = len(levels)
        for block in levels.blocks():
            if not (left := left - len(block)) and 0 < widths[-1] < widest:
                block[-1, widths[-1] - 1] = np.nan  # the file may be cut inside this number
            yield block[:, :widest]

    warnings, stated = [], _stated(settings, r"entries\W+(\d+)")
    if short := sum(width < widest for width in widths):
        warnings.append(f"{short} of its rows end early; the missing levels are holes.")
    if stated > len(widths):
        warnings.append(f"The file lists {stated:.0f} sweeps but holds {len(widths)}.")
    instrument = {"instrument": "RF Explorer cumulative CSV"}
    return walk_of_sweeps(times.seconds(), frequency_hz[:widest], blocks(), instrument, warnings)


def _csv_sweeps(
    table: TableFile, header: Row, bins: list[int], batches: Iterator[RowBatch]
) -> tuple[Spool, Timestamps, list[int]]:
    """Give [sweep, bin], the sweeps' times, and each row's count of levels."""
    first = len(_COLUMNS)
    places, times, widths = places_of(header, _COLUMNS), Timestamps(), list[int]()

    def one_by_one(rows: Iterator[Row]) -> Iterator[list[float]]:
        for row in table.arranged(header, places + bins, rows):
            widths.append(len(row.cells) - first)
            if len(row.cells) > first:
                _add_time(times, table, row)
                yield table.numbers(row, slice(first, None))

    def sweeps() -> Iterator[NDArray[np.float64]]:
        in_order = places == list(range(first))
        for batch in batches:
            if in_order and (block := batch.numbers(len(header.cells), bins)) is not None:
                for row in batch.starts(first):
                    _add_time(times, table, row)
                widths.extend([len(bins)] * len(block))
                yield block
            else:
                yield from padded_blocks(one_by_one(batch.rows), len(bins))

    return spooled_levels(sweeps(), len(bins)), times, widths


def _stated(settings: str, pattern: str) -> float:
    match = re.search(pattern, settings.replace("\N{NO-BREAK SPACE}", " "), re.I | re.ASCII)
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


def _add_time(times: Timestamps, table: TableFile, row: Row) -> None:
    """For milliseconds the instrument writes .475, a spreadsheet 0.475, and a person 475."""
    (value,) = table.numbers(row, slice(3, 4))
    if not 0 <= value < 1000:
        raise row.fault("the milliseconds are missing or wrong. Write them like .475.")
    times.add(row, row.cells[1], row.cells[2], value if value < 1 else value / 1000)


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


def is_rfe(head: bytes) -> bool:
    return bool(_SIGNATURE.match(head))


def read_rfe(path: Path) -> Walk:
    try:
        with path.open("rb") as file:
            return _read_rfe(file)
    except (EOFError, ValueError, OverflowError, gzip.BadGzipFile, zlib.error):
        raise FormatError("this .rfe file is damaged. Save it again, or as CSV.") from None


def _read_rfe(file: IO[bytes]) -> Walk:
    """The file is laid out by .NET's BinaryWriter."""
    version = int(_text(file)[-3:])
    if version > _NEWEST_VERSION:
        raise FormatError(f".rfe version {version} is not known. Save it as a cumulative CSV.")
    start_mhz, step_mhz, count, bins = _unpack(file, "<ddHH" if version == 1 else "<ddIH")
    check_limit(count * max(bins, 16), MAX_LEVELS, "levels")
    if not (0 <= start_mhz < 1e5 and 0 < step_mhz < 1e5):
        raise ValueError
    instrument = {"instrument": "RF Explorer .rfe"}
    if version > 1:
        instrument |= {"settings": _text(file), "model": _text(file)}
    if version > 2:
        _unpack(file, "<ii")  # the sizes of the gzip block that holds the sweeps
        file = cast("IO[bytes]", gzip.GzipFile(fileobj=file))
    stamps, power_dbm = _rfe_sweeps(file, version, count, bins)

    time_s, warnings = assumed_times(len(power_dbm), SWEEP_S)
    started_utc = None
    if stamps:
        if len({stamp.tzinfo is None for stamp in stamps}) > 1:
            raise ValueError
        time_s, warnings = np.array([(stamp - stamps[0]).total_seconds() for stamp in stamps]), []
        started_utc = stamps[0].astimezone(UTC) if stamps[0].tzinfo else None
    if len(power_dbm) < count:
        warnings.append(f"The file is cut: it lists {count} sweeps but holds {len(power_dbm)}.")
    frequency_hz = np.round((start_mhz + step_mhz * np.arange(bins)) * 1e6)
    return walk_of_sweeps(
        time_s, frequency_hz, [power_dbm], instrument, warnings, started_utc=started_utc
    )


def _rfe_sweeps(
    file: IO[bytes], version: int, count: int, bins: int
) -> tuple[list[datetime], NDArray[np.float32]]:
    """Read as many whole sweeps as there are."""
    stamps = []
    power_dbm = np.empty((count, bins), np.float32)
    for row in range(count):
        try:
            if version > 1:
                (length,) = _unpack(file, "<I")
                stamps.append(datetime.fromisoformat(_text(file, length if version > 2 else None)))
            with np.errstate(over="ignore", invalid="ignore"):
                power_dbm[row] = np.frombuffer(_take(file, 8 * bins), "<f8")
        except EOFError:
            return stamps[:row], power_dbm[:row]
    return stamps, power_dbm


def _text(file: IO[bytes], length: int | None = None) -> str:
    """Read a string, whose length comes first, seven bits a byte, unless it is given."""
    if length is None:
        (length,) = _take(file, 1)
        if length > 127:
            length = length - 128 + 128 * _take(file, 1)[0]
    if length > _MAX_TEXT_BYTES:
        raise ValueError
    return _take(file, length).decode(errors="replace")


def _unpack(file: IO[bytes], pattern: str) -> tuple[Any, ...]:
    return struct.unpack(pattern, _take(file, struct.calcsize(pattern)))


def _take(file: IO[bytes], size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise EOFError
    return data
