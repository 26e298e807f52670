"""What a reference recording shows of a device at any distance, and which hits fit that.

A sample reads the loudest source that is sending. So, among the samples that nothing louder has
taken, the sources' rates of hits at a level add up, and a hit is each one's in proportion.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d, gaussian_filter, gaussian_filter1d

from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.interference.results import RECENT_S
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

STEP_DB = 3.0  # between the levels at which hits are counted
MAX_OVER_DB = 150.0  # beyond any analyzer's range, so that a damaged sample costs no memory
# These are judgements.
LEVELS, BURST_LEVEL = 24, 19  # of a device's table of hits, and that of its bursts among them
FADING = (0.015, 0.03, 0.08, 0.22, 0.40, 0.22, 0.035, 0, 0)  # moves a hit by -4 to 4 levels
LOUD_DB = 12.0  # under its bursts' level, down to which a sample is one of its bursts
SMOOTHINGS = (0.2, 0.7, 2.0, 6.0, 18.0)  # in bins
STEADY_DUTY = 0.75
MAX_DUTY = 0.9  # even a steady device drops out, or fades deeply
BURSTS_TO_MEASURE = 10
OTHERS_SMOOTHING = (2.5, 0.6)  # in bins and levels, of the hits of all other sources
STRAY_RATE = 1e-4  # of hits that neither a device nor the usual others explain
MIN_ACTIVITY = 0.1  # times its reference's duty
# The others could always explain a sparse device's hits, so each that it explains earns this much.
SPARSE_NATS, SPARSE_DUTY = 2.2, 0.04
WALK_LEVELS, JUMP_CHANCE = 1.5, 0.01  # how a device's level moves from one reading to the next

Spectrum = NDArray[np.float64]
Share = NDArray[np.float32]  # [sweep, bin]: the chance that each sample is a device's


@dataclass(frozen=True, eq=False)
class Profile:
    shape: Spectrum  # [bin]: mean power, about 1 at the strongest bin
    duty: Spectrum  # [bin]: the share of sweeps that catch one of its bursts
    crest_db: float  # from its mean power at the strongest bin up to its bursts
    bins: slice  # that it reaches
    rates: NDArray[np.float32]  # [bin, level] of its hits, in those bins

    @classmethod
    def learn(cls, sweeps: Sweeps, floor: NoiseFloor, share: Share) -> Self:
        excess_mw = np.fmax(to_mw(sweeps.power_dbm) - floor.mean_mw, 0)
        excess_mw *= sweeps.power_dbm > floor.hit_dbm
        if np.any(own := (share > 0.5) & (excess_mw > 0)):
            excess_mw *= own
        # The level that half of its power comes in louder than: a few strays do not move it.
        rising_mw = np.sort(excess_mw[excess_mw > 0])
        burst_mw = rising_mw[np.searchsorted(rising_mw.cumsum(), rising_mw.sum() / 2)]
        loud = excess_mw > burst_mw * to_mw(-LOUD_DB)
        looks, width = np.maximum(np.isfinite(sweeps.power_dbm).sum(axis=0), 1), _smoothing(loud)
        mean_mw = gaussian_filter1d(excess_mw.sum(axis=0) / looks, width)
        duty = gaussian_filter1d(loud.sum(axis=0) / looks, width)
        # Of a hopper's bins, the very strongest is just lucky: take all that tie with it.
        busiest = min(duty[mean_mw.argmax()], 1)
        error = np.sqrt((1 - busiest) / (busiest * len(sweeps) * max(3.5 * width, 1) + 1))
        peak_mw = mean_mw[mean_mw >= mean_mw.max() * np.exp(-3 * error)].mean()

        level = np.rint(to_dbm(excess_mw[excess_mw > 0] / burst_mw) / STEP_DB) + BURST_LEVEL
        hits = _counted(np.nonzero(excess_mw)[1], level.clip(0, LEVELS - 1), len(duty), LEVELS)
        hits = gaussian_filter1d(hits / looks[:, None], max(width, 0.5), axis=0)
        hits = convolve1d(hits, FADING, mode="constant")
        hits /= np.maximum(hits.sum(axis=1, keepdims=True) / MAX_DUTY, 1)
        first, last = np.flatnonzero(mean_mw)[[0, -1]]
        rates = _rates(hits[first : last + 1]).astype(np.float32)
        crest_db = float(to_dbm(burst_mw / peak_mw))
        return cls(mean_mw / peak_mw, duty, crest_db, slice(first, last + 1), rates)

    @cached_property
    def top_duty(self) -> float:
        return float(self.duty.max())

    @property
    def steady(self) -> bool:
        return self.top_duty > STEADY_DUTY

    def readings(self, sweeps: Sweeps) -> NDArray[np.intp]:
        """Give the rows that cut a window into seconds, or longer spans for a sparse hopper."""
        sweep_s = float(sweeps.time_s[-1] - sweeps.time_s[0]) / max(len(sweeps) - 1, 1)
        in_a_second = round(RECENT_S / sweep_s) if sweep_s else len(sweeps)
        count = len(sweeps) // max(in_a_second, ceil(BURSTS_TO_MEASURE / self.duty.sum())) or 1
        return np.asarray(np.rint(np.arange(count + 1) * (len(sweeps) / count)), np.intp)

    def claim(self, sweeps: Sweeps, floor: NoiseFloor, share: Share) -> Share:
        """Sharpen the network's `share`, which takes a device to have one level all through.

        Its level is followed from reading to reading, so that Wi-Fi is not counted as the device
        while that is faint or off.
        """
        power_dbm, edges = sweeps.power_dbm[:, self.bins], self.readings(sweeps)
        hit, seen = power_dbm > floor.hit_dbm[self.bins], np.isfinite(power_dbm)
        claimed = np.zeros_like(share)
        if not hit.any():
            return claimed
        rows, bins = np.divmod(np.flatnonzero(hit), hit.shape[1])
        over_db = np.minimum(power_dbm[hit] - floor.hit_dbm.min(), MAX_OVER_DB)
        level = (over_db / STEP_DB).astype(np.intp)
        levels, looks = int(level.max()) + 2, np.maximum(seen.sum(axis=0), 1)[:, None]
        quiet = np.add.reduceat(seen & ~hit, edges[:-1], dtype=np.float32)  # [reading, bin]
        in_reading = np.diff(rows < edges[:, None], axis=0).astype(np.float32)  # [reading, hit]

        def of_hits(table: NDArray[np.float32]) -> NDArray[np.float32]:
            """Look each hit up in [bin, level, state]."""
            return np.asarray(table.reshape(-1, table.shape[2]).take(bins * levels + level, axis=0))

        def others(weights: NDArray[np.floating]) -> NDArray[np.float32]:
            hits = _counted(bins, level, len(looks), levels, weights) / looks
            rates = _rates(gaussian_filter(hits, OTHERS_SMOOTHING)) + STRAY_RATE
            return np.asarray(rates[..., None], np.float32)

        # It may be far less busy than in its reference. Of a sparse device's bursts, the network
        # finds under half.
        chance = share[:, self.bins][hit]
        up_to_level = np.bincount(level, chance + 1e-6).cumsum()
        top = up_to_level.searchsorted(0.9 * up_to_level[-1])
        bursts = chance[level > top - LOUD_DB / STEP_DB].sum()
        bursts *= 1 + 2 * _sparseness(self.top_duty)
        activity = np.clip(bursts / (self.duty[self.bins] @ looks[:, 0] + 1), MIN_ACTIVITY, 1)
        own = np.float32(activity) * self._at_each_state(levels)

        # A state is unlikely as far as it needs more hits than the window's others make room for.
        room = others(1 - chance / 2)
        extra = np.maximum(own - room, 0)
        louder = extra[:, ::-1].cumsum(axis=1)[:, ::-1] - extra / 2
        own, whole = of_hits(own), of_hits(extra + room)
        reward = SPARSE_NATS * _sparseness(activity * self.top_duty) * chance[:, None]
        nats = in_reading @ (np.log(whole) - of_hits(louder) + reward * own / whole)
        states = in_reading.T @ _followed(nats - quiet @ extra.sum(axis=1))  # [hit, state]
        # The sparser it is, the more of its hits the others would go on to take.
        least = chance * min(1.5 * _sparseness(self.top_duty), 1)
        for _ in range(2):
            chance = np.maximum(np.vecdot(states, own / whole), least)
            whole = own + of_hits(others(1 - chance))
        claimed[:, self.bins][hit] = np.vecdot(states, own / whole)
        # Where no level of its reference fits, the network is the better judge.
        likely = share > 0.5
        return claimed if 3 * claimed[likely].sum() >= share[likely].sum() else share * likely

    def _at_each_state(self, levels: int) -> NDArray[np.float32]:
        """Give rates [bin, level, state], with its bursts from under the gate to over every hit."""
        rates = np.zeros((len(self.rates), 2 * (levels + LEVELS)), np.float32)
        rates[:, levels : levels + LEVELS] = self.rates
        at_gate = np.arange(levels + LEVELS, BURST_LEVEL - 1, -1)
        return rates.take(np.arange(levels)[:, None] + at_gate, axis=1)


def _sparseness(duty: float) -> float:
    """Give near 1 for a hopper over a whole band, and near 0 for a device on one channel."""
    return 1 / (1 + duty / SPARSE_DUTY)


def _counted(
    bins: NDArray[np.intp],
    level: NDArray[np.number],
    width: int,
    levels: int,
    weights: NDArray[np.floating] | None = None,
) -> NDArray[np.float64]:
    counts = np.bincount(bins * levels + level.astype(np.intp), weights, width * levels)
    return counts.reshape(width, levels).astype(np.float64)


def _rates(hits: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn the share [bin, level] of all samples into that of those that nothing louder took."""
    left = 1 - hits[:, ::-1].cumsum(axis=1)[:, ::-1] + hits / 2
    return np.asarray(hits / np.maximum(left, 1 - MAX_DUTY))


def _followed(nats: NDArray[np.float32]) -> NDArray[np.float32]:
    """Give the chance [reading, state] from log-likelihoods, for a level that walks and jumps."""
    likelihood = np.exp(np.maximum(nats - nats.max(axis=1, keepdims=True), -50), dtype=np.float64)
    states = np.arange(nats.shape[1])
    step = np.exp(-0.5 * ((states[:, None] - states) / WALK_LEVELS) ** 2)
    step = step / step.sum(axis=1, keepdims=True) + JUMP_CHANCE / len(states)
    chance = likelihood.copy()
    for order in (range(len(nats)), reversed(range(len(nats)))):
        prior = np.ones(len(states))
        for n in order:
            chance[n] *= prior
            prior = prior * likelihood[n] @ step
            prior /= prior.sum()
    return np.asarray(chance / chance.sum(axis=1, keepdims=True), np.float32)


def _smoothing(loud: NDArray[np.bool_]) -> float:
    """Choose the width at which half of the sweeps best predict the bursts of the other half.

    A hopper leaves only a few bursts in a bin, and needs smoothing; a carrier must stay sharp.
    """
    halves = np.array([part.sum(axis=0) for part in (loud[::2], loud[1::2])], np.float64)
    guesses = np.array([gaussian_filter1d(halves, bins) for bins in SMOOTHINGS]) + 0.2
    errors = np.sum(guesses - halves[::-1] * np.log(guesses), axis=(1, 2))  # by Poisson's law
    return SMOOTHINGS[int(np.argmin(errors))]
