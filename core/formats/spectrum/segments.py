"""The logs of rtl_power, hackrf_sweep and soapy_power, in which many segments make one sweep."""

import math
import re
from array import array
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.dates import Timestamps, is_time
from sightwalk.core.formats.levels import UNCALIBRATED
from sightwalk.core.formats.limits import MAX_BINS, MAX_LEVELS, check_limit
from sightwalk.core.formats.numbers import is_number
from sightwalk.core.formats.spectrum.assembly import walk_of_sweeps
from sightwalk.core.formats.tables import Row, Table
from sightwalk.core.measurements import Walk

_FIRST_LEVEL = 6  # after the date, time, low edge, high edge, bin width and sample count
_ACQUISITION = re.compile(r"#\s*Acquisition start:\s*(\S+)[ T](\S+)", re.IGNORECASE)


class _Mosaic:
    """Lays segments side by side. A new sweep begins when a segment comes round again."""

    def __init__(self) -> None:
        self._times = Timestamps()
        self._frequencies: dict[float, NDArray[np.float64]] = {}  # of each segment, by low edge
        self._levels: dict[float, array[float]] = {}
        self._sweeps: dict[float, list[int]] = {}
        self._sweep = -1
        self._bins = 0

    def add(
        self,
        row: Row,
        low_hz: float,
        step_hz: float,
        bins: int,
        levels: list[float],
    ) -> None:
        """Add a segment, whose row begins with its date and time."""
        if low_hz not in self._frequencies:
            self._bins += bins
            check_limit(self._bins, MAX_BINS, "bins")
            self._frequencies[low_hz] = low_hz + step_hz * np.arange(bins)
            self._levels[low_hz], self._sweeps[low_hz] = array("f"), []
        if len(self._frequencies[low_hz]) != bins:
            raise row.fault("the bins change. Split the file where its settings change.")
        if self._sweep < 0 or self._sweeps[low_hz][-1:] == [self._sweep]:
            self._sweep += 1
            self._times.add(row, row.cells[0], row.cells[1])
        check_limit((self._sweep + 1) * self._bins, MAX_LEVELS, "levels")
        self._levels[low_hz].fromlist(levels[:bins] + [math.nan] * (bins - len(levels)))
        self._sweeps[low_hz].append(self._sweep)

    def walk(self, name: str) -> Walk:
        if self._sweep < 0:
            raise FormatError("it holds no sweeps. Record some, and save it again.")
        frequency_hz = np.unique(np.round(np.concatenate(list(self._frequencies.values()))))
        power_dbm = np.full((self._sweep + 1, len(frequency_hz)), np.nan, np.float32)
        for low_hz, own_hz in self._frequencies.items():
            columns = np.searchsorted(frequency_hz, np.round(own_hz))
            places = np.ix_(np.array(self._sweeps[low_hz]), columns)
            power_dbm[places] = np.reshape(self._levels[low_hz], (-1, len(own_hz)))
        instrument = {"instrument": name, "calibrated": False}
        time_s = self._times.seconds()
        return walk_of_sweeps(time_s, frequency_hz, power_dbm, instrument, [UNCALIBRATED])


def is_segments(table: Table) -> bool:
    return any(map(_is_segment, table.head))


def read_segments(table: Table) -> Walk:
    mosaic = _Mosaic()
    first = next(filter(_is_segment, table.head))
    rows = table.rows(Row(first.line - 1, []))
    row: Row | None = next(rows)
    while row:
        following = next(rows, None)
        if len(row.cells) > _FIRST_LEVEL:
            _add_row(mosaic, table, row, is_last=following is None)
        elif following and not any(map(is_number, row.cells[2:])):
            raise row.fault("the row is not a segment of a sweep. Remove it.")
        row = following
    return mosaic.walk("rtl_power CSV")


def is_pairs(table: Table) -> bool:
    return any(_ACQUISITION.match(line) for line in islice(table.lines(), 20))


def read_pairs(table: Table) -> Walk:
    """Read blocks of comments, each followed by lines of a frequency and a level."""
    mosaic = _Mosaic()
    blocks = list(_acquisitions(table))
    for place, (row, values) in enumerate(blocks):
        frequencies, levels = values[::2], values[1::2]
        if len(frequencies) > 1:
            step_hz = (frequencies[-1] - frequencies[0]) / (len(frequencies) - 1)
            _check_edges(row, frequencies[0], frequencies[-1], step_hz)
            is_cut = 0 < place == len(blocks) - 1 and len(values) < len(blocks[place - 1][1])
            bins = len(blocks[place - 1][1]) // 2 if is_cut else len(levels)
            mosaic.add(row, frequencies[0], step_hz, bins, levels.tolist())
    return mosaic.walk("soapy_power")


def _is_segment(row: Row) -> bool:
    cells = row.cells
    return len(cells) > _FIRST_LEVEL and is_time(cells[1]) and any(map(is_number, cells[2:4]))


def _add_row(mosaic: _Mosaic, table: Table, row: Row, *, is_last: bool) -> None:
    if not (re.search(r"\d", row.cells[0]) and is_time(row.cells[1])):
        raise row.fault("the row does not begin with a date and a time. Correct or remove it.")
    low_hz, high_hz, step_hz, _, *levels = table.numbers(row, slice(2, None))
    _check_edges(row, low_hz, high_hz, step_hz)
    bins = round((high_hz - low_hz) / step_hz)
    if len(levels) > bins + 1:  # rtl_power writes its last level twice
        raise row.fault("there are more levels than the range holds. Check the decimal marks.")
    if is_last and len(levels) < bins:
        levels.pop()  # the file may be cut inside this number
    mosaic.add(row, low_hz, step_hz, bins, levels)


def _check_edges(row: Row, low_hz: float, high_hz: float, step_hz: float) -> None:
    if not (0 <= low_hz < high_hz < 1e12 and 1 <= step_hz <= 1.5 * (high_hz - low_hz)):
        raise row.fault(
            "the frequencies make no sense. If a spreadsheet rounded them, use the original file."
        )


def _acquisitions(table: Table) -> Iterator[tuple[Row, "array[float]"]]:
    """Yield each block's date and time, with its frequencies and levels in turn."""
    start: Row | None = None
    values = array("d")
    count = 0
    for line, text in enumerate(table.lines(), 1):
        if found := _ACQUISITION.match(text):
            if start:
                yield start, values
            start, values = Row(line, list(found.groups())), array("d")
        elif start and not text.startswith("#") and len(cells := text.split()) > 1:
            if len(cells) > 2:
                raise Row(line, cells).fault(
                    "there is more than a frequency and a level. Check it."
                )
            values.fromlist(table.numbers(Row(line, cells)))
            count += 1
            check_limit(count, MAX_LEVELS, "levels")
    if start:
        yield start, values
