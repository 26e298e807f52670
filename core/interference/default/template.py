"""What to expect of a source on one analyzer at any distance, and on another sweep range."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d, gaussian_filter, maximum_filter1d

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.hits import (
    STEP_DB,
    Hits,
    Rates,
    bins_per_cell,
    cell_of_bins,
    pooled,
    samples_at_risk,
    top_level,
)
from sightwalk.core.interference.signature import MHZ, describe_range, step_hz
from sightwalk.core.measurements import to_dbm, to_mw

LEVELS = 28
TOP = 24  # the level of a source's strongest hits
LOUD = slice(TOP - 5, None)
# The share of samples that fading moves by -12, -9, ... +12 dB.
FADING = np.array([0.015, 0.03, 0.08, 0.22, 0.40, 0.22, 0.035, 0, 0])
SKIRT_CELLS = 12
STEADY_DUTY = 0.75
BURST_SPREAD = 0.9  # in levels, of the bursts of one transmitter
# The share, mean and spread of its clear bursts, and of those that a fade has caught.
BURST_LEVELS = [(0.88, 0.0, BURST_SPREAD), (0.12, -2.2, 1.6)]
MIN_POWER_INSIDE = 0.5
MAX_STEP_RATIO = 2.0  # within this, two sweeps see even a bare carrier much alike
MIN_RESOLVED_BINS = 2.5
DRIFTS_MHZ = (-3.6, -1.8, 1.8, 3.6)

Widths = tuple[float, float]  # in cells, and in levels
SMOOTHINGS: list[Widths] = [
    (0, 0),
    (0.7, 0),
    (2, 0),
    (6, 0),
    (18, 0),
    (0, 2.5),
    (3, 2.5),
    (18, 2.5),
]


@dataclass(frozen=True, eq=False)
class Template:
    rates: Rates  # [cell, level]: of hits, with the strongest at level TOP
    shape: NDArray[np.float64]  # [bin]: mean power, about 1 at the strongest bin
    crest_db: float  # from the mean power in that bin up to level TOP
    depth: int = LEVELS  # the levels under TOP that its reference showed; the floor hid the rest

    @classmethod
    def learn(cls, hits: Hits, own: Rates) -> Self:
        """Learn from the share `own` [cell, level] of a reference's hits."""
        cell = cell_of_bins(hits.level.shape[1])
        kept = (hits.level >= 0) * own[cell, hits.level]
        excess_mw = np.nansum(kept * (hits.power_mw - hits.floor.mean_mw), axis=0)
        mean_mw = excess_mw / np.maximum(np.isfinite(hits.power_mw).sum(axis=0), 1)
        smoothing = _choose_smoothing(hits.counts * own).items()
        width = bins_per_cell(len(cell))
        mean_mw = np.sum([w * gaussian_filter(mean_mw, by[0] * width) for by, w in smoothing], 0)
        counts = np.sum([w * gaussian_filter(hits.counts * own, by) for by, w in smoothing], 0)

        peak_mw = _peak_mw(mean_mw, kept * hits.power_mw)

        top = top_level(counts)
        counts = np.pad(counts.astype(np.float32), ((0, 0), (TOP, LEVELS)))[:, top : top + LEVELS]
        counts = convolve1d(counts, FADING, axis=1, mode="constant")
        # The few spare samples stand for a dropout or a deep fade that no reference shows.
        at_risk = samples_at_risk(counts, hits.samples) + 0.02 * hits.samples[:, None] + 1e-3
        crest_db = hits.floor.gate_dbm + STEP_DB * (top + 0.5) - float(to_dbm(peak_mw))
        return cls(_tidy(counts / at_risk), mean_mw / peak_mw, crest_db, _depth(hits, own, top))

    @classmethod
    def of_bursts(cls, levels_db: NDArray[np.float64], duty: float) -> Self:
        """Describe a source whose bursts are each, as likely as not, one row of [burst, bin]."""
        apart = np.arange(LEVELS) - TOP - levels_db[:, :, None] / STEP_DB
        density = (
            duty
            * sum(
                share * np.exp(-0.5 * ((apart - mean) / spread) ** 2).mean(axis=0) / spread
                for share, mean, spread in BURST_LEVELS
            )
            / np.sqrt(2 * np.pi)
        )
        rates = _tidy(pooled(density))
        mean_mw = duty * to_mw(levels_db).mean(axis=0)
        return cls(rates, mean_mw / mean_mw.max(), -float(to_dbm(mean_mw.max())))

    @cached_property
    def duty(self) -> float:
        """The share of sweeps in which it fills its busiest cell."""
        return float(1 - np.exp(-self.rates[:, LOUD].sum(axis=1).max()))

    @cached_property
    def reach(self) -> NDArray[np.bool_]:
        """The cells that its skirts may spread to, once they stand over the floor."""
        busy = self.rates.sum(axis=1)
        return np.asarray(maximum_filter1d(busy > busy.max() / 10, 2 * SKIRT_CELLS + 1))

    @cached_property
    def breadth(self) -> float:
        """Near 1 if its hits are spread as widely and evenly as Wi-Fi's; near 0 if they are not."""
        busy = self.rates[:, LOUD].sum(axis=1)
        return float(np.sqrt(busy * gaussian_filter(busy, 5)).sum() / busy.sum()) ** 12

    @property
    def wanders(self) -> bool:
        """Tell whether it is an oven's: broad and busy, with skirts all the way under its top."""
        loud = self.rates[:, LOUD].sum(axis=1)
        under = self.rates[loud > loud.max() / 2, TOP - 10 : TOP - 5].sum()
        hollow = under < loud[loud > loud.max() / 2].sum() / 5
        return bool(self.breadth > 0.3 and 0.15 < self.duty < STEADY_DUTY and not hollow)

    @property
    def steady(self) -> bool:
        return self.duty > STEADY_DUTY


def likeness(some: Sequence[Template], others: Sequence[Template]) -> NDArray[np.float32]:
    """Give the overlap [some, others] of their strong hits at the best level: 1 if alike."""

    def roots(templates: Sequence[Template], shift: int) -> Rates:
        strong = np.array([t.rates[:, TOP - 7 + shift : LEVELS] for t in templates])
        strong = np.pad(strong, ((0, 0), (0, 0), (0, 2 + shift))).reshape(len(templates), -1)
        return np.asarray(np.sqrt(strong / (strong.sum(axis=1, keepdims=True) + 1e-9)))

    fixed = roots(some, 0)
    return np.asarray(np.max([fixed @ roots(others, shift).T for shift in range(-2, 3)], axis=0))


def _peak_mw(mean_mw: NDArray[np.float64], samples_mw: NDArray[np.float64]) -> float:
    """Average the bins that tie for strongest: of a hopper's, the very strongest is just lucky."""
    strongest = np.nan_to_num(samples_mw[:, mean_mw.argmax()])
    error = strongest.std() / (strongest.mean() + 1e-30) / np.sqrt(len(strongest))
    return float(mean_mw[mean_mw >= mean_mw.max() * np.exp(-3 * error)].mean())


def _tidy(rates: Rates) -> Rates:
    """Drop the far tails, whose products would be slow subnormal numbers."""
    return np.where(rates > 1e-7, rates, np.float32(0))


def _depth(hits: Hits, own: Rates, top: int) -> int:
    """Count the levels under a device's top that were clear of other sources, where it sends."""
    busy = (hits.counts * own).sum(axis=1)
    near = maximum_filter1d(busy > busy.max() / 10, 5)
    foreign = (hits.counts * (1 - own))[near, 1:top].sum(axis=0)
    crowded = np.flatnonzero(foreign > 0.3 * hits.counts[near, 1:top].sum(axis=0) + 2)
    return top - (int(crowded[-1]) + 2 if len(crowded) else 0)


def _choose_smoothing(counts: Rates) -> dict[Widths, float]:
    """Weigh each smoothing by how well it predicts a hit from all the others.

    A hopper leaves only a few hits in a bin, and needs smoothing; a carrier must stay sharp.
    """
    hit = counts > 0.5
    impulse = np.pad([[1.0]], ((80, 80), (12, 12)))
    others = np.empty((len(SMOOTHINGS), hit.sum()))
    for row, widths in zip(others, SMOOTHINGS, strict=True):
        faded = (widths[0], np.hypot(widths[1], BURST_SPREAD))
        itself = gaussian_filter(impulse, faded).max()
        row[:] = np.maximum(gaussian_filter(counts, faded)[hit] - itself, 1e-4)
    weights = np.ones(len(SMOOTHINGS))
    for _ in range(60):
        weights *= others @ (counts[hit] / (weights @ others)) + 1e-9
        weights /= weights.sum()
    weights[weights < 0.05] = 0
    return {widths: w for widths, w in zip(SMOOTHINGS, weights / weights.sum(), strict=True) if w}


def resampled(
    template: Template, old_hz: NDArray[np.float64], new_hz: NDArray[np.float64]
) -> Template:
    """Interpolate a template. The refusal is worded to follow the device's name."""
    inside = (new_hz[0] <= old_hz) & (old_hz <= new_hz[-1])
    if template.shape[inside].sum() < MIN_POWER_INSIDE * template.shape.sum():
        peak_mhz = old_hz[template.shape.argmax()] / MHZ
        raise MismatchError(
            f"is strongest at {peak_mhz:.0f} MHz and lies mostly outside this sweep of "
            f"{describe_range(new_hz)}. Sweep a range that holds it."
        )
    fine_hz, coarse_hz = sorted([step_hz(old_hz), step_hz(new_hz)])
    width_hz = _peak_bins(template.shape) * step_hz(old_hz)
    unresolved = coarse_hz > MAX_STEP_RATIO * fine_hz and width_hz < MIN_RESOLVED_BINS * coarse_hz
    if unresolved or np.interp(new_hz, old_hz, template.shape, left=0, right=0).max() < 0.1:
        raise MismatchError(
            f"is too narrow to carry from bins of {step_hz(old_hz) / 1e3:.0f} kHz to bins of "
            f"{step_hz(new_hz) / 1e3:.0f} kHz. Learn it again with this sweep."
        )
    return _interpolated(template, old_hz, new_hz)


def drifted(template: Template, frequency_hz: NDArray[np.float64]) -> list[Template]:
    """Give an oven's other forms: a magnetron's frequency moves with its load and its heat."""
    if not template.wanders:
        return []
    return [_interpolated(template, frequency_hz + mhz * MHZ, frequency_hz) for mhz in DRIFTS_MHZ]


def _interpolated(
    template: Template, old_hz: NDArray[np.float64], new_hz: NDArray[np.float64]
) -> Template:
    shape = np.interp(new_hz, old_hz, template.shape, left=0, right=0)
    by_bin = template.rates[cell_of_bins(len(old_hz))]
    rates = np.array([np.interp(new_hz, old_hz, level, left=0, right=0) for level in by_bin.T]).T
    peak = np.clip(shape.max(), 1e-3, 1)
    crest_db = template.crest_db - float(to_dbm(peak))
    return Template(pooled(rates), shape / peak, crest_db, template.depth)


def _peak_bins(shape: NDArray[np.float64]) -> int:
    """Count the bins of the strongest peak that lie within 6 dB of its top."""
    edges = np.flatnonzero(np.r_[True, shape < 0.25, True])
    after = np.searchsorted(edges, shape.argmax() + 1)
    return int(edges[after] - edges[after - 1] - 1)
