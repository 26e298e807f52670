"""Sweeps put together from the segments that a software radio measures one after another."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.spectrum.assembly import walk_of_sweeps
from sightwalk.core.formats.spool import Spool, row_blocks
from sightwalk.core.formats.text.columns import UNCALIBRATED
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.measurements.limits import MAX_BINS, MAX_LEVELS, check_limit

_LEVELS_AT_ONCE = 2**16


class SweepStitcher:
    """A segment is known by its low edge. A new sweep begins when one comes round again."""

    def __init__(self) -> None:
        self._numbers: dict[float, int] = {}
        self._frequencies: list[NDArray[np.float64]] = []  # by a segment's number
        self._in_sweep: set[int] = set()
        self._segments = array("i")  # the number of each one added
        self._firsts = array("q")  # the place among those at which each sweep begins
        self._levels = Spool(np.float32)
        self._pending: list[NDArray[np.floating]] = []
        self._bins = 0

    @property
    def sweeps(self) -> int:
        return len(self._firsts)

    @property
    def span_hz(self) -> float:
        return sum(float(np.ptp(own_hz)) for own_hz in self._frequencies)

    def bins_of(self, low_hz: float) -> int:
        """Give 0 for a segment that has not been placed."""
        return len(self._frequencies[self._numbers[low_hz]]) if low_hz in self._numbers else 0

    def place(self, low_hz: float, first_hz: float, step_hz: float, bins: int) -> None:
        """Say where a segment's bins are centred."""
        self._bins += bins
        check_limit(self._bins, MAX_BINS, "bins")
        self._numbers[low_hz] = len(self._frequencies)
        centres_hz = first_hz + step_hz * np.arange(bins, dtype=np.float64)
        self._frequencies.append(centres_hz.round(2 if step_hz < 100 else 0))

    def add(self, low_hz: float, levels: NDArray[np.floating]) -> bool:
        """Add a placed segment, with holes if it is short. Tell whether it begins a sweep."""
        number = self._numbers[low_hz]
        if begins := number in self._in_sweep or not self._firsts:
            self._in_sweep.clear()
            self._firsts.append(len(self._segments))
            check_limit(self.sweeps * self._bins, MAX_LEVELS, "levels")
        self._in_sweep.add(number)
        self._segments.append(number)
        bins = len(self._frequencies[number])
        self._pending.append(levels[:bins])
        if len(levels) < bins:
            self._pending.append(np.full(bins - len(levels), np.nan))
        if len(self._pending) * bins > _LEVELS_AT_ONCE:
            self._flush()
        return begins

    def walk(self, time_s: NDArray[np.float64], program: str, warnings: Sequence[str] = ()) -> Walk:
        if not self.sweeps:
            raise FormatError("it holds no sweeps. Record some, and save it again.")
        self._flush()
        check_limit(self.sweeps * self._bins, MAX_LEVELS, "levels")
        frequency_hz, columns = np.unique(np.concatenate(self._frequencies), return_inverse=True)
        blocks = self._blocks(columns, len(frequency_hz))
        if self._is_linear():
            blocks = (10 * np.log10(np.where(block > 0, block, np.nan)) for block in blocks)
            warnings = [*warnings, "Its levels are linear powers, and were converted to dB."]
        instrument = {"instrument": program, "calibrated": False}
        return walk_of_sweeps(
            time_s, frequency_hz, blocks, instrument, [UNCALIBRATED, *warnings], unit=Unit.DB
        )

    def _flush(self) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            self._levels.add(np.concatenate([[], *self._pending]))
        self._pending.clear()

    def _is_linear(self) -> bool:
        """As with soapy_power --linear: no spectrum in dB lies wholly between 0 and 1."""
        first = self._levels[:_LEVELS_AT_ONCE]
        return bool((first > 0).sum() > 8 and not ((first < 0) | (first > 1)).any())

    def _blocks(self, columns: NDArray[np.intp], bins: int) -> Iterator[NDArray[np.float32]]:
        """`columns` are the places in a sweep of all the segments' bins, end to end."""
        widths = np.array(list(map(len, self._frequencies)))
        starts = np.cumsum(widths) - widths
        segments, firsts = np.asarray(self._segments), np.r_[self._firsts, len(self._segments)]
        done = 0
        for sweeps in row_blocks(self.sweeps, 32 * self._bins):
            edges = firsts[sweeps.start : sweeps.stop + 1]
            numbers = segments[edges[0] : edges[-1]]
            own = widths[numbers]
            count = int(own.sum())
            rows = np.arange(len(edges) - 1).repeat(np.diff(edges)).repeat(own)
            places = np.arange(count) + (starts[numbers] - (np.cumsum(own) - own)).repeat(own)
            block = np.full((len(edges) - 1, bins), np.nan, np.float32)
            block[rows, columns[places]] = self._levels[done : done + count]
            done += count
            yield block
