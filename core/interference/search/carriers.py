"""Finds what is there in nearly every sweep, or in a run of them too long for luck."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from sightwalk.core.interference.search.bursts import CELL_HZ, stretches, surprise
from sightwalk.core.interference.search.emissions import WELL_OVER_DB, Emission, Levels
from sightwalk.core.interference.signature import MHZ
from sightwalk.core.interference.unknowns import SURE_NATS, Kind

# These are judgements.
STEADY_SHARE = 0.8  # of the sweeps
BUSIEST = 0.8  # Wi-Fi must pause for its acknowledgements and its backoff
FEW_SWEEPS = 5
HELD_SWEEPS = 8
RUN_NATS = 22.0  # against a run of hits being luck
STEADY_DB = 6.0
VALLEY_DB = 12.0  # between two carriers


@dataclass(frozen=True, eq=False)
class Carriers:
    left_db: Levels  # [sweep, bin] over the floor; NaN where missing or taken
    looks: NDArray[np.intp]  # [bin]: its samples, taken or not
    near_wifi: NDArray[np.bool_]  # [bin]: in its bands, or under its skirts
    bin_hz: float
    noise_db: float
    gate_db: float

    def take(self) -> Iterator[Emission]:
        """Give each carrier, and leave NaN in place of its samples."""
        left_db = self.left_db
        least_db = max(STEADY_DB, min(self.noise_db * (2 + 3 / len(left_db)), WELL_OVER_DB - 2))
        (lowest_db,) = _quantiles(left_db, [0.04])
        held_db = np.where(lowest_db > least_db, lowest_db, _held_db(left_db))
        on = left_db > np.maximum(held_db - VALLEY_DB, least_db / 2)
        hits = on.sum(axis=0)
        (usual_db,) = _quantiles(np.where(on, left_db, np.float32(np.nan)), [0.4])
        total = np.cumsum(on, axis=0)
        off = np.isfinite(left_db) & ~on
        run: NDArray[np.intp] = (total - np.maximum.accumulate(total * off, axis=0)).max(axis=0)
        looks = hits + off.sum(axis=0)
        comes_and_goes = run * np.log((looks - run + 2) / (hits - run + 1)) > RUN_NATS
        steady = (hits >= STEADY_SHARE * looks) | comes_and_goes
        steady &= (usual_db > least_db) & (hits >= np.minimum(self.looks / 2, HELD_SWEEPS))
        free = np.ones(len(hits), np.bool_)
        for top in sorted(np.flatnonzero(steady).tolist(), key=lambda top: -usual_db[top]):
            if not free[top]:
                continue
            rows = on[:, top]
            if comes_and_goes[top]:
                rows = rows & ndimage.binary_opening(~off[:, top], np.ones(3))
            elif self._is_busy_wifi(top, steady, usual_db[top]):
                continue
            if rows.any():
                yield self._carrier(top, rows, free, least_db / 2)

    def _is_busy_wifi(self, top: int, steady: NDArray[np.bool_], level_db: float) -> bool:
        """Tell whether a bin is hit in most sweeps only by the luck of a busy channel."""
        width = round(16 * MHZ / self.bin_hz)
        if not self.near_wifi[top] or width < 2 or self.looks[top] < FEW_SWEEPS:
            return False
        near = slice(max(top - width + 1, 0), top + width)
        hits = (self.left_db[:, near] > max(level_db - VALLEY_DB, self.gate_db)).sum(axis=0)
        looks = np.isfinite(self.left_db[:, near]).sum(axis=0)
        own = next(each for each in stretches(steady[near]) if each.stop > top - near.start)
        count, duty = own.stop - own.start, hits / np.maximum(looks, 1)
        others = duty[~steady[near]] if 3 * count < width else duty
        busy = np.convolve(np.r_[0, others], np.ones(width) / width).max()
        nats = surprise(hits[own].sum(), looks[own].sum(), min(1.15 * busy + 0.005, BUSIEST))
        alike = np.clip(CELL_HZ / self.bin_hz, 1, count)  # such fine bins share their luck
        return bool(busy < BUSIEST and nats / alike < 1.6 * SURE_NATS)

    def _carrier(
        self, top: int, rows: NDArray[np.bool_], free: NDArray[np.bool_], least_db: float
    ) -> Emission:
        """Take a steady source, from its strongest bin down to the floor or to a deep valley."""
        reach, spread_db = 32, 3 * self.noise_db / np.sqrt(rows.sum())
        while True:  # look ever wider, so that many carriers in a wide sweep cost little each
            near = slice(max(top - reach, 0), min(top + reach + 1, len(free)))
            (lower_db,) = _quantiles(self.left_db[rows, near], [0.35])
            if rows.sum() < FEW_SWEEPS:  # one bin of noise-like modulation may read very low
                lower_db = ndimage.grey_closing(lower_db, 3)
            profile_db, place = (lower_db * free[near]).tolist(), top - near.start
            before = _foot(profile_db[place::-1], least_db, VALLEY_DB + spread_db)
            after = _foot(profile_db[place:], least_db, VALLEY_DB + spread_db)
            if max(before, after) < reach:
                break
            reach *= 4
        bins = slice(top - before, top + after + 1)
        free[bins] = False
        lower_db = lower_db[place - before : place + after + 1]
        left_db = self.left_db[:, bins]
        # It may have been there all along but fainter, as when the technician walks up to it.
        core = lower_db > lower_db.max() - VALLEY_DB / 2
        (gain_db,) = _quantiles((left_db - lower_db)[:, core].T, [0.5])
        lasting_db = np.maximum(
            ndimage.grey_opening(gain_db, HELD_SWEEPS), 0
        )  # a brief rise is a burst
        gain_db = np.minimum(ndimage.median_filter(gain_db, FEW_SWEEPS), lasting_db)[:, None]
        rows = ndimage.binary_propagation(
            rows, mask=rows | (gain_db[:, 0] + lower_db.max() > 2 * least_db)
        )
        off_db = left_db - lower_db - gain_db
        its_top = np.arange(bins.start, bins.stop) == top  # however far under its neighbours
        own = rows[:, None] & ((off_db > -2 * VALLEY_DB) | its_top) & (left_db > 0)
        # Louder samples are other sources' bursts. The limit widens as this one fades.
        low_db, middle_db = _quantiles(np.where(own, off_db, np.float32(np.nan)), [0.08, 0.35])
        theirs = own & (off_db > middle_db + 3 * (middle_db - low_db) + 4)
        over_db = np.where(theirs, np.maximum(left_db - off_db + middle_db, 0), left_db)
        over_db[~own] = np.nan
        left_db[own & ~theirs] = np.nan
        sure = lower_db.max() >= WELL_OVER_DB - 5
        return Emission(Kind.STEADY, bins, over_db, inf if sure else SURE_NATS)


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
    counts = np.isfinite(values).sum(axis=0)
    rows = (np.array(shares)[:, None] * counts).astype(np.intp)
    return np.where(counts, np.sort(values, axis=0)[rows, np.arange(len(counts))], 0)
