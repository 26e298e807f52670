"""The analyzer's floor, and how often each level over it was hit at each frequency.

A sample reads the loudest source that is sending, so the chance that it stays under a level is the
product of the sources' chances. Rates of hits (reversed hazards) therefore add across sources, as
powers do in milliwatts. Unlike a mean spectrum, they keep duty cycle and hopping.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sightwalk.core.interference.signature import MHZ, WIFI, Signature
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

# These are judgements.
MIN_NOISE_DB = 0.8  # keeps the gate clear of the 0.5 dB steps of a smoothed trace
MAX_NOISE_DB = 15.0
GATE_SIGMAS = 3.0
LINE_DB = 3.0  # a steady level this far over the floor is more than an uneven floor
SAME_LINE_DB = 2.0
SAMPLES_FOR_FLOOR = 20_000
STEP_DB = 3.0
MIN_LEVELS, MAX_LEVELS = 8, 44
MAX_CELLS = 160  # finer bins are pooled, so that the cost does not grow with the analyzer
LOUD_LEVELS = 5  # from the top of a reference down, that are surely the device's
SHELF_HITS = 25
FLAT_MHZ, EDGE_MHZ, SKIRT_MHZ = 7.5, 12, 20  # from the centre of a Wi-Fi channel

Rates = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class NoiseFloor:
    level_dbm: float
    noise_db: float
    spur_db: NDArray[np.float64]  # [bin]: spurs, and whatever else is always there

    @classmethod
    def under(cls, sweeps: Sweeps, spur_db: NDArray[np.float64]) -> Self:
        """Find the lowest cluster of levels. Its lower side is pure noise, and gives the spread."""
        levels = sweeps.power_dbm - spur_db
        levels = levels[:: ceil(levels.size / SAMPLES_FOR_FLOOR)]
        levels = np.sort(levels[np.isfinite(levels)])
        count = len(levels) // 4 + 1
        for _ in range(6):
            centre = levels[count // 2]
            noise_db = max((centre - levels[int(count * 0.16)]), MIN_NOISE_DB)
            count = int(np.searchsorted(levels, centre + 2.5 * noise_db, side="right"))
        lower = levels[: count // 2 + 1]
        noise_db = float(np.sqrt(np.mean((lower - centre) ** 2)))
        return cls(
            float(levels[:count].mean()), min(max(noise_db, MIN_NOISE_DB), MAX_NOISE_DB), spur_db
        )

    @property
    def flat_mw(self) -> float:
        """The mean linear power of the noise, which lies a little over its mean in dB."""
        return float(to_mw(self.level_dbm + np.log(10) / 20 * self.noise_db**2))

    @property
    def mean_mw(self) -> NDArray[np.float64]:
        return self.flat_mw * to_mw(self.spur_db)

    @property
    def gate_dbm(self) -> float:
        """The weakest signal that lifts a single sample clear of the noise."""
        return float(to_dbm(to_mw(self.level_dbm + GATE_SIGMAS * self.noise_db) - self.flat_mw))


def steady_db(sweeps: Sweeps) -> NDArray[np.float64]:
    """Give each bin's median over the flat floor; 0 where it was never measured."""
    ordered = np.sort(sweeps.power_dbm, axis=0)
    middle = np.isfinite(ordered).sum(axis=0) // 2
    median_dbm = ordered[middle, np.arange(len(middle))].astype(np.float64)
    floor = NoiseFloor.under(sweeps, np.zeros(len(middle)))
    return np.asarray(np.nan_to_num(median_dbm - floor.level_dbm))


def spurs_of(backgrounds: Sequence[Sweeps]) -> NDArray[np.float64]:
    """Give what stands over the floor in every one of some recordings of one range."""
    spur_db = np.min([steady_db(sweeps) for sweeps in backgrounds], axis=0)
    return np.where(spur_db > MIN_NOISE_DB, spur_db, 0.0)


def shared_lines(references: Sequence[Sweeps]) -> NDArray[np.float64]:
    """Give the steady lines that stand at one level in the references of several devices.

    Those belong to the analyzer or the room, though no background says so.
    """
    steady = np.array([steady_db(sweeps) for sweeps in references])
    lowest = steady.min(axis=0)
    alike = (steady < lowest + SAME_LINE_DB).sum(axis=0) > max(len(references) // 2, 1)
    return np.where(alike & (lowest > LINE_DB), lowest, 0.0)


def bins_per_cell(bins: int) -> int:
    return ceil(bins / MAX_CELLS)


def cell_of_bins(bins: int) -> NDArray[np.intp]:
    return np.arange(bins) // bins_per_cell(bins)


def pooled(by_bin: NDArray[np.floating]) -> Rates:
    """Average [bin, level] over the bins of each cell."""
    first = np.arange(0, len(by_bin), bins_per_cell(len(by_bin)))
    bins = np.diff(first, append=len(by_bin))
    return np.asarray(np.add.reduceat(by_bin, first) / bins[:, None], np.float32)


@dataclass(frozen=True, eq=False)
class Hits:
    floor: NoiseFloor
    power_mw: NDArray[np.float64]  # [sweep, bin]; NaN where missing
    level: NDArray[np.intp]  # [sweep, bin]: steps over the gate; -1 under it, or missing
    counts: Rates  # [cell, level]
    at_risk: Rates  # [cell, level]: the samples that nothing louder had already taken
    samples: Rates  # [cell]
    open: Rates  # [cell, level]: the share of its bins in which the floor does not reach so high

    @classmethod
    def of(cls, sweeps: Sweeps, floor: NoiseFloor) -> Self:
        power_mw = to_mw(sweeps.power_dbm)
        over_db = to_dbm(np.fmax(power_mw - floor.mean_mw, 0)) - floor.gate_dbm
        level = np.clip(over_db / STEP_DB + 1, 0, MAX_LEVELS).astype(np.intp) - 1
        lowest = np.round(floor.spur_db / STEP_DB)
        level[level < lowest] = -1

        cell = cell_of_bins(len(lowest))
        shape = (cell[-1] + 1, max(level.max() + 1, MIN_LEVELS))
        flat = np.bincount((cell * shape[1] + level)[level >= 0], minlength=shape[0] * shape[1])
        counts = flat.reshape(shape).astype(np.float32)
        seen = np.isfinite(power_mw).sum(axis=0)
        samples = np.bincount(cell, seen).astype(np.float32)
        is_open = pooled((np.arange(shape[1]) >= lowest[:, None]).astype(np.float32))
        at_risk = np.maximum(samples_at_risk(counts, samples) * is_open, counts / 2)
        return cls(floor, power_mw, level, counts, at_risk, samples, is_open)

    def clumping(self) -> float:
        """Give how many hits one burst makes, on average, as it spans neighbouring bins."""
        hit = (self.level >= 0).astype(np.float32)
        duty = hit.mean(axis=0)
        unexpected = np.where(duty < 0.5, hit - duty, 0)
        variance = float(np.sum(unexpected**2)) + 1
        clumping = 1.0
        for lag in range(1, min(4 * bins_per_cell(len(duty)), len(duty))):
            correlation = float(np.sum(unexpected[:, lag:] * unexpected[:, :-lag])) / variance
            if correlation < 0.05:
                break
            clumping += 2 * correlation
        return clumping


def top_level(counts: Rates) -> int:
    """Give the level of the strongest hits, a few strays apart."""
    above = np.cumsum(counts.sum(axis=0)[::-1])[::-1]
    enough = min(max(0.005 * above[0], 4), above[0] / 4)
    return int(np.flatnonzero(above >= enough)[-1]) if enough else 0


def samples_at_risk(counts: Rates, samples: Rates) -> Rates:
    """Count the samples under the middle of each level."""
    above = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1] - counts / 2
    return np.asarray(np.maximum(samples[:, None] - above, 0), np.float32)


@dataclass(frozen=True, eq=False)
class ReferenceHits:
    """The hits of a reference recording, and which of them are the device's own."""

    hits: Hits
    cell_mhz: NDArray[np.float64]
    own: Rates  # [cell, level]: the share of the hits that the device made

    @classmethod
    def of(cls, signature: Signature, spur_db: NDArray[np.float64]) -> Self:
        floor = NoiseFloor.under(signature.sweeps, spur_db)
        hits = Hits.of(signature.sweeps, floor)
        cell_mhz = pooled(signature.sweeps.frequency_hz[:, None] / MHZ)[:, 0].astype(np.float64)
        own = np.ones_like(hits.counts)
        own[:, 0] = hits.counts[:, 0] > 0.02 * hits.samples + 1  # else the tail of the noise
        if len(signature.off):
            own *= _new_share(hits, Hits.of(signature.off, floor))
        return cls(hits, cell_mhz, own * ~_traffic(hits, cell_mhz))

    @property
    def counts(self) -> Rates:
        return self.hits.counts * self.own

    def wifi_channel(self) -> str:
        """Name the device's channel if its bursts have Wi-Fi's width, all at about one level."""
        first = max(top_level(self.counts) - LOUD_LEVELS + 1, 0)
        loud = self.counts[:, first:].sum(axis=1)
        low, middle, high = np.interp([0.25, 0.5, 0.75], loud.cumsum() / loud.sum(), self.cell_mhz)
        key = min(WIFI, key=lambda key: abs(WIFI[key].centre_mhz - middle))
        offset_mhz = np.abs(self.cell_mhz - WIFI[key].centre_mhz)
        flat = offset_mhz < FLAT_MHZ
        if not 5.5 < high - low < 13 or loud[offset_mhz < EDGE_MHZ].sum() < 0.85 * loud.sum():
            return ""
        duty = loud[flat].sum() / self.hits.samples[flat].sum()
        even = np.mean(loud[flat] >= loud[flat].mean() / 2 - 1) > 0.8
        # An oven is as wide, but as it wanders its skirts fill the levels under its top.
        hollow = self.counts[flat, max(first - LOUD_LEVELS, 0) : first].sum() < loud[flat].sum() / 5
        return key if even and (duty < 0.1 or (hollow and duty < 0.55)) else ""

    def ambient_wifi_dbm(self, channel: str) -> float:
        """Give the level that the faint hits in a Wi-Fi channel stay under."""
        flat = np.abs(self.cell_mhz - WIFI[channel].centre_mhz) < FLAT_MHZ
        faint = self.hits.counts[flat, : max(top_level(self.counts) - LOUD_LEVELS, 0)].sum(axis=0)
        if faint[1:].sum() < 3:
            return -np.inf
        return self.hits.floor.gate_dbm + STEP_DB * float(np.flatnonzero(faint)[-1] + 2)


def _new_share(hits: Hits, off: Hits) -> Rates:
    before = np.zeros_like(hits.counts)
    levels = min(before.shape[1], off.counts.shape[1])
    before[:, :levels] = off.counts[:, :levels] / np.maximum(off.samples, 1)[:, None]
    during = np.asarray(hits.counts / np.maximum(hits.samples, 1)[:, None], np.float32)
    return np.asarray(np.clip(1 - 2 * _nearby(before, 3) / (_nearby(during, 3) + 1e-9), 0, 1))


def _nearby(rates: Rates, cells: int) -> Rates:
    """Sum over some cells, and one level, to each side."""
    around = sliding_window_view(np.pad(rates, ((cells, cells), (1, 1))), (2 * cells + 1, 3))
    return np.asarray(around.sum(axis=(2, 3)))


def _traffic(hits: Hits, cell_mhz: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the Wi-Fi that was overheard: a shelf of hits across a channel, well under the top."""
    marked = np.zeros(hits.counts.shape, np.bool_)
    faint = top_level(hits.counts) - LOUD_LEVELS + 1
    bursty = hits.counts.sum(axis=1) < 0.6 * hits.samples
    near = _nearby(hits.counts * bursty[:, None], 1)
    under = np.pad(near, ((0, 0), (3, 0)))[:, :-6]
    stands_out = near[:, :-3] > np.maximum(2.5 * near[:, 3:] + 1, 1.5 * under)
    for standard in WIFI.values():
        offset_mhz = np.abs(cell_mhz - standard.centre_mhz)
        flat = bursty & (offset_mhz < FLAT_MHZ)
        if faint > 0 and flat.sum() > np.sum(offset_mhz < FLAT_MHZ) / 2:
            shelf = (stands_out[flat].mean(axis=0) > 0.7) & (
                near[flat, :-3].sum(0) > 3 * SHELF_HITS
            )
            for level in np.flatnonzero(shelf[:faint])[-1:]:
                marked[bursty & (offset_mhz < EDGE_MHZ), : min(level + 2, faint + 1)] = True
                marked[bursty & (offset_mhz < SKIRT_MHZ), : max(level - 3, 0)] = True
    return marked
