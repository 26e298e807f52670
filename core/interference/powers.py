"""Measures each device by weighted NNLS, once other sources' bursts are out of the way."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.hits import STEP_DB, Hits, Rates, cell_of_bins
from sightwalk.core.interference.nnls import Solver
from sightwalk.core.interference.template import Template
from sightwalk.core.measurements import to_mw

RIPPLE = 0.5  # by which echoes may leave a bin off its signature, as a fraction
FLOOR_ERROR = 0.05


def share_of_samples(hits: Hits, part: Rates, whole: Rates) -> NDArray[np.float32]:
    """Give the chance [sweep, bin] that each sample is a hit of `part`, out of rates `whole`."""
    share = np.minimum(part / whole, 1)[cell_of_bins(hits.level.shape[1]), hits.level]
    return np.asarray(share * (hits.level >= 0), np.float32)


class Unmixing:
    """A window as it would have looked with only some devices on.

    One burst of Wi-Fi can outweigh a weak device in a bin's mean. So each sample that is likely to
    be another source's gives way to the level that these devices are expected to have had under it.
    """

    def __init__(self, hits: Hits, templates: Sequence[Template], own: Rates, whole: Rates) -> None:
        self._floor, self._templates = hits.floor, templates
        foreign = share_of_samples(hits, np.maximum(whole - own, 0), whole)
        hidden_mw = _expected_under(own, hits.floor.gate_dbm)
        hidden_mw = hidden_mw[cell_of_bins(hits.level.shape[1]), hits.level] + hits.floor.mean_mw
        self._seen = np.isfinite(hits.power_mw)
        self._power_mw = np.nan_to_num((1 - foreign) * hits.power_mw + foreign * hidden_mw)
        self._clear = self._seen * (1 - foreign)

    def power_mw(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        """Give each device's mean power at its strongest bin, over some of the sweeps."""
        seen = self._seen[rows].sum(axis=0)
        looks = np.maximum(seen, 1)
        mean_mw = self._power_mw[rows].sum(axis=0) / looks
        clear = self._clear[rows].sum(axis=0) / looks
        floor_mw = self._floor.mean_mw
        shapes = np.array([template.shape for template in self._templates])
        flat_mw = np.full_like(floor_mw, self._floor.flat_mw)
        columns = np.array([*shapes, flat_mw, floor_mw - flat_mw]).T
        burstiness = np.array([2 * (1 / template.duty - 1) for template in self._templates])
        floor_variance = floor_mw**2 * (FLOOR_ERROR**2 + (self._floor.noise_db / 4.34) ** 2 / looks)

        # The floor is known from the quiet samples. Left free, it would take a hopper's flat share.
        known = np.eye(len(shapes) + 2)[-2:] / FLOOR_ERROR

        variance = mean_mw.max() * (mean_mw + floor_mw)
        for _ in range(3):
            weight = np.sqrt(clear / (variance + floor_variance))
            solver = Solver(np.r_[columns * weight[:, None], known])
            power_mw = solver.solve(np.r_[mean_mw * weight, known.sum(axis=1)])[: len(shapes)]
            variance = (RIPPLE * power_mw @ shapes) ** 2 + burstiness * power_mw**2 @ shapes / looks
        return power_mw


def _expected_under(rates: Rates, gate_dbm: float) -> NDArray[np.float64]:
    """Give the mean power [cell, level] of a source, given that it stayed under that level."""
    expected_mw = np.zeros(rates.shape)
    for level in range(1, rates.shape[1]):
        hit = -np.expm1(-rates[:, level - 1])
        level_mw = to_mw(gate_dbm + STEP_DB * (level - 0.5))
        expected_mw[:, level] = hit * level_mw + (1 - hit) * expected_mw[:, level - 1]
    return expected_mw
