"""Files with a row for each frequency: RF Explorer's single CSV, tinySA's, and QtTinySA's."""

import re

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.limits import MAX_BINS, check_limit
from sightwalk.core.formats.numbers import is_number
from sightwalk.core.formats.spectrum.assembly import LevelRows, assumed_times, walk_of_sweeps
from sightwalk.core.formats.tables import Row, Table, heading
from sightwalk.core.measurements import Walk

_FEWEST_BINS = 8
POINT_S = 0.44 / 600  # measured on QtTinySA recordings at a resolution of 300 kHz
_UNITS_HZ = {"ghz": 1e9, "mhz": 1e6, "khz": 1e3, "hz": 1.0}
_HIGHEST_MHZ = 20_000  # and no analyzer's range ends below this many Hz
_NEGATIVE = re.compile(r"\s*[-\N{MINUS SIGN}\N{EN DASH}]\d")
_FREQUENCY = re.compile(r"^f?$|freq|hz")
_OTHER_QUANTITIES = re.compile(r"time|dist|start|index|sweep|sample|channel")


def is_traces(table: Table) -> bool:
    """With no header to go by, look for evenly spaced frequencies beside levels below zero."""
    above, rows = _head(table)
    rows = [row for row in rows if is_number(row.cells[0])]
    if len(rows) < _FEWEST_BINS or (above and _names_other_quantity(above[-1])):
        return False
    frequencies = np.array([table.numbers(row, slice(1))[0] for row in rows])
    steps = np.abs(np.diff(np.clip(frequencies, -1e15, 1e15)))
    usual = np.median(steps)
    is_even = usual > 0 and np.mean(np.abs(steps - usual) <= usual / 2) > 0.7
    return bool(is_even) and any(map(_has_level, rows))


def read_traces(table: Table) -> Walk:
    above, head = _head(table)
    width = max(len(_cells(row)) for row in head) - 1
    frequencies, levels = [], LevelRows(width)
    for row in table.rows(above[-1] if above else None):
        frequency, *values = table.numbers(Row(row.line, _cells(row)))
        if not np.isfinite(frequency):
            raise row.fault("the frequency is missing. Correct or remove the row.")
        if len(values) > width:
            raise row.fault("there are more levels than on the rows before. Check the row.")
        frequencies.append(frequency)
        levels.add(values)
        check_limit(len(frequencies), MAX_BINS, "bins")
    power_dbm = np.ascontiguousarray(levels.matrix().T)
    if (power_dbm > 0).sum() * 5 > power_dbm.size:
        raise FormatError(
            "many of its levels are above zero, so they are not dBm, or commas serve as both "
            "decimal marks and separators. Save it in dBm, with decimal points."
        )
    name, warnings = "QtTinySA CSV" if width > 1 else "single-sweep CSV", []
    if width > len(head[0].cells) - 1 and len(head[0].cells) == 2:
        name, power_dbm = "tinySA CSV", power_dbm[:1]
        warnings.append(f"Only the first of its {width} traces was read.")
    power_dbm = power_dbm[~np.isnan(power_dbm).all(axis=1)]  # QtTinySA's unfilled memory
    time_s, assumed = assumed_times(len(power_dbm), POINT_S * len(frequencies))
    frequency_hz = _in_hz(np.array(frequencies), above)
    return walk_of_sweeps(time_s, frequency_hz, power_dbm, {"instrument": name}, warnings + assumed)


def _head(table: Table) -> tuple[list[Row], list[Row]]:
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
    named = heading(above[-1].cells[0]) if above and len(above[-1].cells) > 1 else ""
    unit = re.fullmatch(r"(?:f|freq|frequency)?(?:in)?([gmk]?hz)", named)
    guess = 1e6 if frequencies[0] < _HIGHEST_MHZ > frequencies[-1] else 1.0
    with np.errstate(over="ignore"):
        return np.round(frequencies * (_UNITS_HZ[unit[1]] if unit else guess))
