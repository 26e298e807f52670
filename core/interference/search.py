"""Picks out of a window the sources that cannot be Wi-Fi, with no signature to go by.

A swept analyzer cuts Wi-Fi's bursts into scattered hits, so its outline seldom shows. What holds at
any width and load is that it lies in its own bands, pauses, keeps no rhythm, and hits about equally
often over 16 MHz or more. Each search looks for what breaks one of those, and takes its samples.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil, inf
from statistics import median

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import (
    binary_opening,
    binary_propagation,
    grey_closing,
    grey_opening,
    median_filter,
)

from sightwalk.core.interference.not_wifi import (
    CELL_HZ,
    OVENS_HZ,
    WIFI_RANGES_HZ,
    Cells,
    Patch,
    hopping,
    narrow_bursts,
    oven,
    stretches,
    surprise,
)
from sightwalk.core.interference.signature import MHZ, step_hz
from sightwalk.core.interference.unknowns import SURE_NATS, Kind

WELL_OVER_DB = 20.0  # energy this far over the floor is shown whatever the noise is thought to be
MAX_EMISSIONS = 100  # in a window. Past this, close neighbours are listed as one
# These are judgements.
STEADY_SHARE = 0.8  # of the sweeps
BUSIEST = 0.85  # Wi-Fi must pause for its acknowledgements and its backoff
FEW_SWEEPS = 5
HELD_SWEEPS = 8
RUN_NATS = 22.0  # against a run of hits being luck
STEADY_DB = 6.0
VALLEY_DB = 12.0  # between two carriers
SAME_LEVEL_DB = 10.0  # between the channels of one hopper
HOP_HZ = 45 * MHZ  # the most between two of them
SKIRT_HZ = 30 * MHZ  # of Wi-Fi, beyond its band

Levels = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Emission:
    kind: Kind
    bins: slice
    over_db: Levels  # [sweep, bin of `bins`]: its own samples over the floor, and elsewhere NaN
    evidence: float

    @property
    def duty(self) -> float:
        """The share of the sweeps that met it in its busiest bin."""
        return float((self.over_db > self.burst_db - SAME_LEVEL_DB).mean(axis=0).max())

    @cached_property
    def burst_db(self) -> float:
        """The level at which it usually arrives."""
        tops_db = np.fmax.reduce(self.over_db, axis=1)
        tops_db = np.sort(tops_db[np.isfinite(tops_db)])
        return float(tops_db[len(tops_db) * 2 // 3])


class Search:
    """Takes the sources out of one window, the plainest first."""

    def __init__(
        self,
        frequency_hz: NDArray[np.float64],
        over_db: Levels,
        named: NDArray[np.bool_],
        noise_db: float,
    ) -> None:
        self._hz, self._noise_db = frequency_hz, noise_db
        self._bin_hz = step_hz(frequency_hz) or MHZ
        self._looks = np.isfinite(over_db).sum(axis=0)
        self._left_db = np.where(named, np.float32(np.nan), over_db)  # NaN once it is taken
        self._gate_db = min(3 * noise_db, WELL_OVER_DB - 5)
        self._in_wifi = np.searchsorted(np.ravel(WIFI_RANGES_HZ), frequency_hz, "right") % 2 == 1

    def emissions(self, unlearned: NDArray[np.bool_]) -> list[Emission]:
        """`unlearned` marks the samples that the network gives to a device that it cannot name."""
        found = [*self._steady(), *self._outside_wifi()]
        for range_hz in WIFI_RANGES_HZ:
            bins = slice(*np.searchsorted(self._hz, range_hz).tolist())
            if bins.stop == bins.start:
                continue
            cells = self._cells(bins, range_hz)
            if patch := oven(cells):
                for each in self._take(bins, cells, patch):
                    found.append(each)
                    self._left_db[:, each.bins] = np.nan  # it took Wi-Fi's hits there too
                cells = self._cells(bins, range_hz)
            for patch in [*narrow_bursts(cells), *hopping(cells)]:
                found += self._take(bins, cells, patch, unlearned)
        return _fewer(_grouped([*found, *self._suspected(unlearned, found)], self._hz))

    def _cells(self, bins: slice, range_hz: tuple[float, float]) -> Cells:
        over_gate_db = self._left_db[:, bins] - self._gate_db
        return Cells(self._hz[bins], over_gate_db, self._looks[bins], range_hz)

    def _take(
        self, band: slice, cells: Cells, patch: Patch, unlearned: NDArray[np.bool_] | None = None
    ) -> list[Emission]:
        bins, own = cells.samples_of(patch)
        bins = slice(band.start + bins.start, band.start + bins.stop)
        seconded = unlearned is not None and unlearned[:, bins][own].sum() > own.sum() / 3
        evidence = max(patch.evidence, SURE_NATS) if seconded else patch.evidence
        return self._taken(patch.kind, bins, own, evidence)

    def _taken(
        self, kind: Kind, bins: slice, own: NDArray[np.bool_], evidence: float
    ) -> list[Emission]:
        """Take those of some samples that are hits and still free, if there are any."""
        left_db = self._left_db[:, bins]
        own = own & (left_db > self._gate_db)
        emission = Emission(kind, bins, np.where(own, left_db, np.float32(np.nan)), evidence)
        left_db[own] = np.nan
        return [emission] if own.any() else []

    def _steady(self) -> Iterator[Emission]:
        """Find what is there in nearly every sweep, or in a run too long for luck."""
        left_db = self._left_db
        least_db = max(STEADY_DB, min(self._noise_db * (2 + 3 / len(left_db)), WELL_OVER_DB - 2))
        (lowest_db,) = _quantiles(left_db, [0.04])
        held_db = np.where(lowest_db > least_db, lowest_db, _held_db(left_db))
        on = left_db > np.maximum(held_db - VALLEY_DB, least_db / 2)
        hits = on.sum(axis=0)
        (usual_db,) = _quantiles(np.where(on, left_db, np.float32(np.nan)), [0.4])
        total = np.cumsum(on, axis=0)
        off = np.isfinite(left_db) & ~on
        run = (total - np.maximum.accumulate(total * off, axis=0)).max(axis=0)
        looks = hits + off.sum(axis=0)
        comes_and_goes = run * np.log((looks - run + 2) / (hits - run + 1)) > RUN_NATS
        steady = (hits >= STEADY_SHARE * looks) | comes_and_goes
        steady &= (usual_db > least_db) & (hits >= np.minimum(self._looks / 2, HELD_SWEEPS))
        free = np.ones(len(hits), np.bool_)
        for top in sorted(np.flatnonzero(steady).tolist(), key=lambda top: -usual_db[top]):
            if not free[top]:
                continue
            rows = on[:, top]
            if comes_and_goes[top]:
                rows = binary_opening(rows, np.ones(3), border_value=1)
            elif self._is_busy_wifi(top, steady, usual_db[top]):
                continue
            if rows.any():
                yield self._carrier(top, rows, free, least_db / 2)

    def _is_busy_wifi(self, top: int, steady: NDArray[np.bool_], level_db: float) -> bool:
        """Tell whether a bin is hit in most sweeps only by the luck of a busy channel."""
        width = round(16 * MHZ / self._bin_hz)
        if not self._in_wifi[top] or width < 2 or self._looks[top] < FEW_SWEEPS:
            return False
        near = slice(max(top - width + 1, 0), top + width)
        hits = (self._left_db[:, near] > max(level_db - VALLEY_DB, self._gate_db)).sum(axis=0)
        looks = np.isfinite(self._left_db[:, near]).sum(axis=0)
        own = next(run for run in stretches(steady[near]) if run.stop > top - near.start)
        count, duty = own.stop - own.start, hits / np.maximum(looks, 1)
        others = duty[~steady[near]] if 3 * count < width else duty
        busy = np.convolve(np.r_[0, others], np.ones(width) / width).max()
        nats = surprise(hits[own].sum(), looks[own].sum(), min(1.15 * busy + 0.005, BUSIEST))
        alike = np.clip(CELL_HZ / self._bin_hz, 1, count)  # such fine bins share their luck
        return bool(busy < BUSIEST and nats / alike < 1.6 * SURE_NATS)

    def _carrier(
        self, top: int, rows: NDArray[np.bool_], free: NDArray[np.bool_], least_db: float
    ) -> Emission:
        """Take a steady source, from its strongest bin down to the floor or to a deep valley."""
        reach, spread_db = 32, 3 * self._noise_db / np.sqrt(rows.sum())
        while True:  # look ever wider, so that many carriers in a wide sweep cost little each
            near = slice(max(top - reach, 0), min(top + reach + 1, len(free)))
            (lower_db,) = _quantiles(self._left_db[rows, near], [0.35])
            if rows.sum() < FEW_SWEEPS:  # one bin of noise-like modulation may read very low
                lower_db = grey_closing(lower_db, 3)
            profile_db, place = (lower_db * free[near]).tolist(), top - near.start
            before = _foot(profile_db[place::-1], least_db, VALLEY_DB + spread_db)
            after = _foot(profile_db[place:], least_db, VALLEY_DB + spread_db)
            if max(before, after) < reach:
                break
            reach *= 4
        bins = slice(top - before, top + after + 1)
        free[bins] = False
        lower_db = lower_db[place - before : place + after + 1]
        left_db = self._left_db[:, bins]
        # It may have been there all along but fainter, as when the technician walks up to it.
        core = lower_db > lower_db.max() - VALLEY_DB / 2
        (gain_db,) = _quantiles((left_db - lower_db)[:, core].T, [0.5])
        lasting_db = np.maximum(grey_opening(gain_db, HELD_SWEEPS), 0)  # a brief rise is a burst
        gain_db = np.minimum(median_filter(gain_db, FEW_SWEEPS), lasting_db)[:, None]
        rows = binary_propagation(rows, mask=rows | (gain_db[:, 0] + lower_db.max() > 2 * least_db))
        off_db = left_db - lower_db - gain_db
        own = rows[:, None] & (off_db > -2 * VALLEY_DB) & (left_db > 0)
        # Louder samples are other sources' bursts. The limit widens as this one fades.
        low_db, middle_db = _quantiles(np.where(own, off_db, np.float32(np.nan)), [0.08, 0.35])
        theirs = own & (off_db > middle_db + 3 * (middle_db - low_db) + 4)
        over_db = np.where(theirs, np.maximum(left_db - off_db + middle_db, 0), left_db)
        over_db[~own] = np.nan
        left_db[own & ~theirs] = np.nan
        sure = lower_db.max() >= WELL_OVER_DB - 5
        return Emission(Kind.STEADY, bins, over_db, inf if sure else SURE_NATS)

    def _outside_wifi(self) -> Iterator[Emission]:
        """Where there is no Wi-Fi, every hit that noise would not make is a source's."""
        hz, left_db = self._hz, self._left_db
        peak_db = np.nan_to_num(np.fmax.reduce(left_db), nan=0)
        wifi_db = np.zeros(len(hz))
        for low_hz, high_hz in WIFI_RANGES_HZ:
            for edge_hz in (low_hz, high_hz):
                near = np.abs(hz - edge_hz) < SKIRT_HZ
                inside = near & self._in_wifi
                wifi_db[near] = np.maximum(wifi_db[near], peak_db[inside].max(initial=0) - 10)
        wifi_db[self._in_wifi] = inf
        clear_db = np.maximum(wifi_db, self._gate_db + 3)
        hits = (left_db > clear_db).sum(axis=0)
        if not hits.any():
            return
        loud_db = np.maximum(wifi_db, min(self._gate_db + 4 * self._noise_db + 3, WELL_OVER_DB - 1))
        often = hits >= max(0.1 * len(left_db), 5)
        for bins in stretches(hits > 0, join=1):
            if (peak_db[bins] > loud_db[bins]).any() or often[bins].any():
                own = left_db[:, bins] > wifi_db[bins]
                sure = peak_db[bins].max() >= WELL_OVER_DB - 1
                yield from self._taken(Kind.BURSTY, bins, own, inf if sure else SURE_NATS)

    def _suspected(self, unlearned: NDArray[np.bool_], found: Sequence[Emission]) -> list[Emission]:
        """Take the network's word for what the tests here cannot tell from Wi-Fi."""
        own = unlearned & (self._left_db > self._gate_db)
        for each in (each for each in found if each.evidence >= SURE_NATS):
            low_hz, high_hz = self._hz[each.bins][[0, -1]]
            own[:, (self._hz > low_hz - 4 * MHZ) & (self._hz < high_hz + 4 * MHZ)] = False
        suspected = []
        for bins in stretches(own.any(axis=0), ceil(MHZ / self._bin_hz)):
            hits = own[:, bins].sum(axis=0)
            centre_hz = np.average(self._hz[bins], weights=hits)
            width_hz = 4 * np.sqrt(np.average((self._hz[bins] - centre_hz) ** 2, weights=hits))
            duty = np.average(hits, weights=hits) / len(own)
            kind = Kind.HOPPER if width_hz > 20 * MHZ and duty < 0.1 else Kind.BURSTY
            if width_hz > 10 * MHZ and duty >= 0.1 and OVENS_HZ[0] < centre_hz < OVENS_HZ[1]:
                kind = Kind.OVEN
            evidence = min(SURE_NATS / 4 * own[:, bins].any(axis=1).sum(), 1.5 * SURE_NATS)
            suspected += self._taken(kind, bins, own[:, bins], evidence)
        return suspected


def _foot(profile_db: Sequence[float], least_db: float, depth_db: float) -> int:
    """Count the bins from a peak to the floor, or to the valley before another peak."""
    valley = 0
    for n, level_db in enumerate(profile_db[1:], 1):
        if level_db <= least_db:
            return n - 1
        if level_db > profile_db[valley] + depth_db:
            return valley
        valley = n if level_db < profile_db[valley] else valley
    return len(profile_db) - 1


def _held_db(over_db: Levels) -> Levels:
    """Give the highest level that each bin kept up for some sweeps on end."""
    length = min(HELD_SWEEPS, len(over_db))
    last = len(over_db) - length + 1
    lowest_db = np.fmin.reduce([over_db[n : n + last] for n in range(length)])
    return np.asarray(np.nan_to_num(np.fmax.reduce(lowest_db)))


def _quantiles(values: Levels, shares: Sequence[float]) -> Levels:
    """Give quantiles [share, bin] of each bin's finite values; 0 where it has none."""
    rows = (np.array(shares)[:, None] * np.isfinite(values).sum(axis=0)).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(np.sort(values, axis=0), rows, axis=0))


def _grouped(emissions: Sequence[Emission], frequency_hz: NDArray[np.float64]) -> list[Emission]:
    """Make one hopper of bursts that arrive at about one level on three channels or more.

    Whatever is then still short of evidence is dropped.
    """
    found = [each for each in emissions if each.kind in {Kind.STEADY, Kind.OVEN}]
    groups: list[list[Emission]] = []
    for each in sorted(set(emissions) - set(found), key=lambda e: (e.bins.start, e.burst_db)):
        for group in reversed(groups[-20:]):
            end_hz = frequency_hz[max(other.bins.stop for other in group) - 1]
            usual_db = median(other.burst_db for other in group[-9:])
            near = frequency_hz[each.bins.start] - end_hz < HOP_HZ
            if near and abs(each.burst_db - usual_db) < SAME_LEVEL_DB:
                group.append(each)
                break
        else:
            groups.append([each])
    for group in groups:
        # One radio is on one channel at a time, so its shares of time cannot add up to much over 1.
        duties = [each.duty for each in group]
        hops = len(group) >= 3 and sum(duties) - 0.1 * len(group) < 1
        hops &= sum(each.evidence for each in group) > 2 * SURE_NATS
        one = hops or any(each.kind is Kind.HOPPER for each in group)
        found += [joined(Kind.HOPPER, group)] if one else group
    return [each for each in found if each.evidence >= SURE_NATS]


def _fewer(emissions: list[Emission]) -> list[Emission]:
    """Join the closest neighbours until the list is short enough. Nothing is left out."""
    if len(emissions) <= MAX_EMISSIONS:
        return emissions
    emissions = sorted(emissions, key=lambda each: each.bins.start)
    gaps = np.diff([each.bins.start for each in emissions])
    cuts = sorted((np.argsort(-gaps, kind="stable")[: MAX_EMISSIONS - 1] + 1).tolist())
    groups = (emissions[first:stop] for first, stop in pairwise([0, *cuts, len(emissions)]))
    return [joined(max(group, key=lambda each: each.burst_db).kind, group) for group in groups]


def joined(kind: Kind, parts: Sequence[Emission]) -> Emission:
    first, stop = min(p.bins.start for p in parts), max(p.bins.stop for p in parts)
    over_db = np.full((len(parts[0].over_db), stop - first), np.nan, np.float32)
    for part in parts:
        place = over_db[:, part.bins.start - first : part.bins.stop - first]
        np.fmax(place, part.over_db, out=place)
    return Emission(kind, slice(first, stop), over_db, sum(part.evidence for part in parts))
