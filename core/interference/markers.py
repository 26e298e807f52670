"""Markers on a spectrum: where they stand, peak search, and their readout."""

import numpy as np

from sightwalk.core.interference.spectrum import SpectrumStatistics, Trace, nearest_bin
from sightwalk.core.measurements import Unit
from sightwalk.core.measurements.channels import MHZ

MAX_MARKERS = 4
PEAK_EXCURSION_DB = 6.0  # the dip that parts two peaks; the usual default on bench analyzers

Range = tuple[float, float]  # low and high, in Hz


class Markers:
    """They ride on one trace. The last is the one that moves, and is read against the first."""

    def __init__(self, statistics: SpectrumStatistics) -> None:
        self.statistics, self.trace = statistics, Trace.PEAK
        self.frequency_hz: list[float] = []

    @property
    def bins(self) -> list[int]:
        return [int(nearest_bin(self.statistics.frequency_hz, hz)) for hz in self.frequency_hz]

    def place(self, near: Range) -> None:
        """Move to the highest bin of a narrow range, or else to the bin nearest to it."""
        if not self.to_peak(near):
            self._move(int(nearest_bin(self.statistics.frequency_hz, sum(near) / 2)))

    def to_peak(self, within: Range) -> bool:
        found = self._peaks(within)
        if found:
            self._move(found[0])
        return bool(found)

    def to_next_peak(self, within: Range) -> None:
        """Move to the next lower peak. After the lowest comes the highest again."""
        found, levels = self._peaks(within), self.statistics.trace_dbm(self.trace)
        lower = []
        if self.frequency_hz:
            at = self.bins[-1]
            lower = [each for each in found if (-levels[each], each) > (-levels[at], at)]
        if found:
            self._move((lower or found)[0])

    def add(self, within: Range) -> None:
        """Leave the markers where they are, and put another on the highest free peak."""
        if len(self.frequency_hz) < MAX_MARKERS:
            free = [each for each in self._peaks(within) if each not in self.bins]
            self.frequency_hz.append(sum(within) / 2)
            if free:
                self._move(free[0])

    def readout(self, level_dbm: int, unit: Unit) -> list[str]:
        """Give a line for each marker, with the share of time over `level_dbm` there."""
        statistics, bins, lines = self.statistics, self.bins, []
        levels = statistics.trace_dbm(self.trace)[bins]
        mhz = statistics.frequency_hz[bins] / MHZ
        columns = nearest_bin(statistics.columns.centre_hz, statistics.frequency_hz[bins])
        for n, share in enumerate(statistics.share_over(level_dbm)[columns]):
            parts = [f"M{n + 1}", f"{mhz[n]:.3f} MHz"]
            if np.isnan(levels[n]):
                parts.append("not measured")
            else:
                parts.append(f"{self.trace.value.lower()} {levels[n]:.1f} {unit}")
            if n and np.isfinite(change_db := levels[n] - levels[0]):
                parts.append(f"Δ {mhz[n] - mhz[0]:+.3f} MHz, {change_db:+.1f} dB")
            if statistics.sweep_count > 1 and np.isfinite(share):
                parts.append(f"over {level_dbm} for {share:.0%}")
            lines.append("   ".join(parts))
        return lines

    def _move(self, to_bin: int) -> None:
        self.frequency_hz[-1:] = [float(self.statistics.frequency_hz[to_bin])]

    def _peaks(self, within: Range) -> list[int]:
        """Find the bins of the trace's separate peaks, the highest first."""
        frequency_hz, levels = self.statistics.frequency_hz, self.statistics.trace_dbm(self.trace)
        inside = (within[0] <= frequency_hz) & (frequency_hz <= within[1]) & np.isfinite(levels)
        found: list[int] = []
        top, top_dbm, dip_dbm = None, -np.inf, -np.inf  # no top while between two peaks
        for index, dbm in zip(inside.nonzero()[0].tolist(), levels[inside].tolist(), strict=True):
            if top is None:
                dip_dbm = min(dip_dbm, dbm)
                if dbm >= dip_dbm + PEAK_EXCURSION_DB:
                    top, top_dbm = index, dbm
            elif dbm > top_dbm:
                top, top_dbm = index, dbm
            elif dbm <= top_dbm - PEAK_EXCURSION_DB:
                found.append(top)
                top, dip_dbm = None, dbm
        return sorted(found if top is None else [*found, top], key=lambda index: -levels[index])
