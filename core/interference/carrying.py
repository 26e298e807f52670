"""Takes a template from the sweep that it was learned on to another, where that is sound."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.hits import bins_per_cell, cell_of_bins, pooled
from sightwalk.core.interference.signature import MHZ, describe_range, step_hz
from sightwalk.core.interference.template import Template
from sightwalk.core.measurements import to_dbm

MIN_POWER_INSIDE = 0.5
MAX_STEP_RATIO = 2.0  # within this, two sweeps see even a bare carrier much alike
MIN_RESOLVED_BINS = 2.5
DRIFTS_MHZ = (-3.6, -1.8, 1.8, 3.6)


def carried(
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


def cell_hz(frequency_hz: NDArray[np.float64]) -> float:
    return step_hz(frequency_hz) * bins_per_cell(len(frequency_hz))


def _peak_bins(shape: NDArray[np.float64]) -> int:
    """Count the bins of the strongest peak that lie within 6 dB of its top."""
    edges = np.flatnonzero(np.r_[True, shape < 0.25, True])
    after = np.searchsorted(edges, shape.argmax() + 1)
    return int(edges[after] - edges[after - 1] - 1)
