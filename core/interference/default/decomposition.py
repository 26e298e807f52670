"""Shares a window's power out among devices, background and unknown, by weighted NNLS."""

from collections.abc import Sequence
from math import ceil, inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.default.components import Role
from sightwalk.core.interference.default.mixture import HitMixture
from sightwalk.core.interference.default.presence import Presence, trust
from sightwalk.core.interference.default.template import LOUD, Template
from sightwalk.core.interference.hits import STEP_DB, Hits, Rates, cell_of_bins
from sightwalk.core.interference.nnls import NnlsSolver
from sightwalk.core.interference.results import RECENT_S
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

HITS_TO_MEASURE = 10
# A device must be worth this many thresholds, since the background gives way to explain part of it.
SEEN_MARGIN = 3.0
BROAD_MARGIN = 12.0  # and these more if it is spread as Wi-Fi is
RIPPLE = 0.5  # by which echoes may leave a bin off its signature, as a fraction
FLOOR_ERROR = 0.05


class Decomposition:
    def __init__(self, sweeps: Sweeps, mixture: HitMixture, presence: Presence) -> None:
        self._sweeps, self._mixture, self._bank = sweeps, mixture, mixture.bank
        self._hits = mixture.hits
        self.presence, self.present = presence, presence.present
        self._whole = mixture.rates(presence.weights) + mixture.stray
        self._unmixings: dict[tuple[int, ...], Unmixing] = {}
        self._room = self._room_for(None)

    def template(self, device: int) -> Template:
        """Give the form that a device has taken."""
        forms = np.flatnonzero(self._bank.owner == device)
        made = self.presence.weights[forms] * self._mixture.whole.exposure[forms]
        return self._bank.templates[int(forms[made.sum(axis=1).argmax()])]

    def power_dbm(self, device: int, rows: slice = slice(None)) -> float:
        """Solve for a device. Steady ones add in every sample, so they are solved together."""
        steady = tuple(other for other in self.present if self.template(other).steady)
        for group in [steady, (device,)] if device in steady else [(device,)]:
            if group not in self._unmixings:
                templates = [self.template(member) for member in group]
                own = self._rates(group)
                self._unmixings[group] = Unmixing(self._hits, templates, own, self._whole)
            if power_mw := self._unmixings[group].power_mw(rows)[group.index(device)]:
                return float(to_dbm(power_mw))
        return -inf

    def sweeps_to_measure(self, device: int) -> int:
        """Count the sweeps of a short reading: a second's worth, or more for a sparse hopper."""
        template, sweeps = self.template(device), self._sweeps
        bins_per_cell = len(template.shape) / len(template.rates)
        per_sweep = -np.expm1(-template.rates[:, LOUD].sum(axis=1)).sum() * bins_per_cell
        sweep_s = np.ptp(sweeps.time_s) / max(len(sweeps) - 1, 1)
        in_a_second = round(RECENT_S / sweep_s) if sweep_s else len(sweeps)
        return max(in_a_second, ceil(HITS_TO_MEASURE / per_sweep))

    def weakest_dbm(self, device: int, threshold: float) -> float:
        """Give the least power at which a device is expected to pass the threshold."""
        rest, at_risk = self._room_for(device) if device in self.present else self._room
        form = int(np.searchsorted(self._bank.owner, device))
        template = self._bank.templates[form]
        nats = np.maximum.accumulate(self._mixture.expected_nats(form, rest, at_risk))
        top_dbm = np.interp(
            (SEEN_MARGIN + BROAD_MARGIN * template.breadth) * threshold,
            nats,
            self._mixture.top_dbm,
            right=inf,
        )
        return float(top_dbm - template.crest_db)

    def _rates(self, components: Sequence[int]) -> Rates:
        return self._mixture.rates(self.presence.weights * self._bank.mask(components))

    def _share(self, components: Sequence[int]) -> NDArray[np.float32]:
        return share_of_samples(self._hits, self._rates(components), self._whole)

    def _room_for(self, device: int | None) -> tuple[Rates, Rates]:
        """Give the rates [cell, level] of all else, and the trusted samples left at risk."""
        rest = self.presence.weights * (1 - self._bank.mask([] if device is None else [device]))
        rates = self._mixture.rates(rest) + self._mixture.stray
        clear = np.exp(-np.cumsum(rates[:, ::-1], axis=1)[:, ::-1] + rates / 2) * self._hits.open
        trusted = trust(self._mixture, rest * self._bank.mask(self._bank.having(Role.DEVICE)))
        return rates, self._mixture.sample_weight * self._hits.samples[:, None] * clear * trusted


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
            solver = NnlsSolver(np.r_[columns * weight[:, None], known])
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
