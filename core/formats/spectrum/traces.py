"""CSV with a row for each frequency, from RF Explorer, tinySA or QtTinySA; and QtTinySA's .npy."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.checked import NO_SWEEPS
from sightwalk.core.formats.arrays.npz import npy_header, read_npy
from sightwalk.core.formats.file_access import open_plain
from sightwalk.core.formats.spectrum.assembly import (
    assumed_times,
    merged_repeats,
    padded_blocks,
    walk_of_sweeps,
)
from sightwalk.core.formats.text.cells import Row, is_number
from sightwalk.core.formats.text.columns import LEVEL_UNITS, LevelUnit, spelled_plainly
from sightwalk.core.formats.text.tables import TableFile, heading
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.measurements.limits import MAX_BINS, MAX_LEVELS, check_limit

_FEWEST_BINS = 8
POINT_S = 0.44 / 600  # measured on QtTinySA recordings at a resolution of 300 kHz
_UNITS_HZ = {"ghz": 1e9, "mhz": 1e6, "khz": 1e3, "hz": 1.0}
_HIGHEST_MHZ = 20_000  # and no analyzer's range ends below this many Hz
_NEGATIVE = re.compile(r"\s*[-\N{MINUS SIGN}\N{EN DASH}]\d")
_FREQUENCY = re.compile(r"^f?$|freq|hz")
_DECIBELS = re.compile(r"(?<![a-z])(dB[^\W\d_]{0,3}(?:/\w+)?)(?![a-z])", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[]\s*([^\W\d_]{0,2}[VWA]|%)\s*[)\]]")
_SETTING = re.compile(r"gain|antenna|atten|offset", re.IGNORECASE)
_OTHER_QUANTITIES = re.compile(r"time|dist|start|index|sweep|sample|channel")


def is_traces(table: TableFile) -> bool:
    """With no header to go by, look for evenly spaced frequencies beside levels below zero."""
    above, rows = _head(table)
    rows = [row for row in rows if is_number(row.cells[0])]
    if len(rows) < _FEWEST_BINS or (above and _names_other_quantity(above[-1])):
        return False
    frequencies = np.array([table.numbers(row, slice(1))[0] for row in rows])
    steps = np.abs(np.diff(np.clip(frequencies, -1e15, 1e15)))
    if steps.any():  # QtTinySA repeats a frequency where the span is zero or very narrow
        usual = np.median(steps := steps[steps != 0])
        is_even = np.mean(np.abs(steps - usual) <= usual / 2) > 0.7
    else:
        is_even = frequencies[0] > _HIGHEST_MHZ
    names_unit = any(_DECIBELS.search(c) or _BRACKETED.search(c) for r in above for c in r.cells)
    return bool(is_even) and (any(map(_has_level, rows)) or names_unit)


def read_traces(table: TableFile) -> Walk:
    above, head = _head(table)
    width = max(len(_cells(row)) for row in head) - 1

    def points() -> Iterator[list[float]]:
        for count, row in enumerate(table.rows(above[-1] if above else None), 1):
            values = table.numbers(Row(row.line, _cells(row)))
            if not math.isfinite(values[0]):
                raise row.fault("the frequency is missing. Correct or remove the row.")
            if len(values) > width + 1:
                raise row.fault("there are more levels than on the rows before. Check the row.")
            check_limit(count, MAX_BINS, "bins")
            check_limit(count * width, MAX_LEVELS, "levels")
            yield values

    level = _level_unit(above)
    with np.errstate(over="ignore"):
        parts = [
            (block[:, 0].copy(), level.converted(block[:, 1:]).astype(np.float32))
            for block in padded_blocks(points(), width + 1)
        ]
    frequencies, power_dbm = (np.concatenate(column).T for column in zip(*parts, strict=True))
    if level.unit is Unit.DBM and (power_dbm > 0).sum() * 5 > power_dbm.size:
        raise FormatError(
            "many of its levels are above zero, so they are not dBm, or commas serve as both "
            "decimal marks and separators. Save it in dBm, with decimal points."
        )
    name = "single-sweep CSV" if width == 1 else "CSV of sweeps"
    warnings = [level.warning] if level.warning else []
    if width > len(head[0].cells) - 1 and len(head[0].cells) == 2:
        name, power_dbm = "tinySA CSV", power_dbm[:1]
        warnings.append(f"Only the first of its {width} traces was read.")
    elif width > 1 and not _header(above):  # QtTinySA writes none, and the newest sweep first
        name, power_dbm = "QtTinySA CSV", power_dbm[::-1]
    power_dbm = power_dbm[~np.isnan(power_dbm).all(axis=1)]  # QtTinySA's unfilled memory
    time_s, assumed = assumed_times(len(power_dbm), POINT_S * len(frequencies))
    frequency_hz = _in_hz(frequencies, above)
    if not _is_rounded(frequency_hz, head):
        frequency_hz, power_dbm = merged_repeats(frequency_hz, power_dbm)
    instrument = {"instrument": name}
    return walk_of_sweeps(
        time_s, frequency_hz, [power_dbm], instrument, warnings + assumed, unit=level.unit
    )


def _is_rounded(frequency_hz: NDArray[np.float64], head: list[Row]) -> bool:
    """Tell repeats that QtTinySA writes from those that a spreadsheet's rounding leaves."""
    distinct_hz = np.unique(frequency_hz)
    if 10 * len(distinct_hz) >= 9 * len(frequency_hz):  # seams between analyzers
        return False
    return "e" in head[0].cells[0].lower() or bool((np.diff(distinct_hz) >= 1000).any())


def _header(above: list[Row]) -> Row | None:
    if above and len(above[-1].cells) > 1 and _FREQUENCY.search(heading(above[-1].cells[0])):
        return above[-1]
    return None


def _level_unit(above: list[Row]) -> LevelUnit:
    """Take the unit from the heading of the levels, or else from the nearest title."""
    stated: list[tuple[Row, str]] = []
    if header := _header(above):
        found = _DECIBELS.search(header.cells[1]) or _BRACKETED.search(header.cells[1])
        stated += [(header, found[1])] if found else []
    for row in reversed(above):
        found = _DECIBELS.search(text := " ".join(row.cells))
        if found and found[1].lower() != "db" and not _SETTING.search(text):  # else it is a gain
            stated.append((row, found[1]))
    if not stated:
        return LEVEL_UNITS["dbm"]
    row, unit = stated[0]
    if spelled_plainly(unit) not in LEVEL_UNITS:
        raise row.fault(f"levels in {unit} cannot be converted. Save them in dBm.")
    return LEVEL_UNITS[spelled_plainly(unit)]


def _head(table: TableFile) -> tuple[list[Row], list[Row]]:
    """Split the first rows into titles and values."""
    values = (_has_level(row) or sum(map(is_number, row.cells[:2])) == 2 for row in table.head)
    first = next((place for place, found in enumerate(values) if found), len(table.head))
    return table.head[:first], table.head[first:]


def _has_level(row: Row) -> bool:
    return any(_NEGATIVE.match(cell) for cell in row.cells[1:3])


def _names_other_quantity(row: Row) -> bool:
    """Tell the header of some other table from a title, which has spaces between its words."""
    if len(row.cells) < 2 or _FREQUENCY.search(first := heading(row.cells[0])):
        return False
    is_terse = not any(" " in cell.strip() for cell in row.cells[:2])
    return is_terse or bool(_OTHER_QUANTITIES.match(first))


def _cells(row: Row) -> list[str]:
    """A tinySA puts a comma after the frequency, and spaces between its traces."""
    return [row.cells[0], *row.cells[1].split()] if len(row.cells) == 2 else row.cells


def _in_hz(frequencies: NDArray[np.float64], above: list[Row]) -> NDArray[np.float64]:
    named = heading(header.cells[0]) if (header := _header(above)) else ""
    unit = re.fullmatch(r"(?:f|freq|frequency)?(?:in)?([gmk]?hz)", named)
    guess = 1e6 if frequencies[0] < _HIGHEST_MHZ > frequencies[-1] else 1.0
    with np.errstate(over="ignore"):
        return np.round(frequencies * (_UNITS_HZ[unit[1]] if unit else guess))


def is_qttinysa(path: Path) -> bool:
    """Its .npy has frequencies along the first row, and times down the first column."""
    with open_plain(path) as file:
        shape, _, dtype = npy_header(file)
        if len(shape) != 2 or min(shape) < 2 or dtype.kind != "f":
            return False
        start = file.read(min(shape[1], 9) * dtype.itemsize)
    first = np.frombuffer(start, dtype, len(start) // dtype.itemsize)[1:]
    return bool(len(first) and first[-1] > 1000 and (first[1:] >= first[:-1]).all())


def read_qttinysa(path: Path) -> Walk:
    table = read_npy(path).whole()
    with np.errstate(over="ignore", invalid="ignore"):
        frequency_hz = np.array(table[0, 1:], np.float64)
        rows = table[1:][np.isfinite(table[1:, 0])]  # the rest is memory that was never filled
        if not len(rows):
            raise FormatError(NO_SWEEPS)
        time_s, warnings = rows[:, 0].astype(np.float64) - rows[0, 0], list[str]()
    if np.spacing(abs(rows[0, 0])) > 1:  # Unix time does not fit single precision
        time_s, warnings = assumed_times(len(rows), POINT_S * len(frequency_hz))
    # Single precision cannot tell close frequencies apart, and analyzers that share a span overlap.
    frequency_hz, power_dbm = merged_repeats(frequency_hz, rows[:, 1:])
    return walk_of_sweeps(
        time_s, frequency_hz, [power_dbm], {"instrument": "QtTinySA .npy"}, warnings
    )
