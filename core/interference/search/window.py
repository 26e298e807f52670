"""Runs the searches over one window."""

from collections.abc import Iterator, Sequence
from math import ceil, inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.search.bursts import (
    CHANNEL_MHZ,
    WIFI_RANGES_HZ,
    Cells,
    Patch,
    hopping,
    narrow_bursts,
    stretches,
)
from sightwalk.core.interference.search.carriers import Carriers
from sightwalk.core.interference.search.emissions import (
    WELL_OVER_DB,
    Emission,
    Levels,
    fewer,
    grouped,
)
from sightwalk.core.interference.search.outlines import plateaus, skirts_db
from sightwalk.core.interference.search.ovens import OVENS_HZ, oven
from sightwalk.core.interference.signature import MHZ, step_hz
from sightwalk.core.interference.unknowns import SURE_NATS, Kind
from sightwalk.core.measurements.channels import WIFI_CHANNELS

# Where Wi-Fi shares its band with other devices, each with the most duty that is believed.
SHARED_BANDS = [(2400 * MHZ, 2485 * MHZ, 1.0), (5725 * MHZ, 5875 * MHZ, 0.06)]
HOPPER_BINS = 20  # sparse hits over this many are taken for a hopper's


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

    def emissions(self, unlearned: NDArray[np.bool_]) -> list[Emission]:
        """`unlearned` marks the samples that the network gives to a device that it cannot name."""
        near_wifi = skirts_db(self._hz, self._peak_db()) > self._gate_db
        carriers = Carriers(
            self._left_db, self._looks, near_wifi, self._bin_hz, self._noise_db, self._gate_db
        )
        unlearned = self._credible(unlearned)
        found = [*carriers.take(), *self._outside_wifi()]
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
            for patch in [*narrow_bursts(cells), *hopping(cells), *plateaus(cells)]:
                found += self._take(bins, cells, patch, unlearned)
        return fewer(grouped([*found, *self._suspected(unlearned, found)], self._hz))

    def _credible(self, unlearned: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Keep the network's samples only where it is seldom misled by wide or crowded Wi-Fi."""
        kept = np.zeros_like(unlearned)
        for low_hz, high_hz, most_duty in SHARED_BANDS:
            bins = slice(*np.searchsorted(self._hz, [low_hz, high_hz]).tolist())
            if (hits := unlearned[:, bins].sum(axis=0)).any():
                duty = np.sum(hits * (hits - 1)) / hits.sum() / len(unlearned)
                if duty < most_duty and not _fills_a_channel(np.repeat(self._hz[bins], hits)):
                    kept[:, bins] = unlearned[:, bins]
        return kept

    def _cells(self, bins: slice, range_hz: tuple[float, float]) -> Cells:
        over_gate_db = self._left_db[:, bins] - np.float32(self._gate_db)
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

    def _peak_db(self) -> Levels:
        return np.asarray(np.nan_to_num(np.fmax.reduce(self._left_db), nan=0))

    def _outside_wifi(self) -> Iterator[Emission]:
        """Where there is no Wi-Fi, every hit that noise would not make is a source's."""
        left_db, peak_db = self._left_db, self._peak_db()
        wifi_db = skirts_db(self._hz, peak_db)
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
                hits_there = hits[bins]
                duty = np.average(hits_there, weights=hits_there) / len(left_db)
                kind = (
                    Kind.HOPPER if len(hits_there) >= HOPPER_BINS and duty < 0.07 else Kind.BURSTY
                )
                yield from self._taken(kind, bins, own, inf if sure else SURE_NATS)

    def _suspected(self, unlearned: NDArray[np.bool_], found: Sequence[Emission]) -> list[Emission]:
        """Take the network's word for what the tests here cannot tell from Wi-Fi."""
        own = unlearned & (self._left_db > self._gate_db)
        for each in (each for each in found if each.evidence >= SURE_NATS):
            low_hz, high_hz = self._hz[each.bins][[0, -1]]
            own[:, (self._hz > low_hz - 4 * MHZ) & (self._hz < high_hz + 4 * MHZ)] = False
        # Once it has found one device, the network gives it stray bursts of Wi-Fi too. If most of
        # its samples are accounted for, the rest count only as the channels of a hopper.
        strays = own.sum() < unlearned.sum() / 2
        suspected = []
        for bins in stretches(own.sum(axis=0) > 0, ceil(MHZ / self._bin_hz)):
            hits = own[:, bins].sum(axis=0)
            centre_hz = np.average(self._hz[bins], weights=hits)
            width_hz = 4 * np.sqrt(np.average((self._hz[bins] - centre_hz) ** 2, weights=hits))
            duty = np.average(hits, weights=hits) / len(own)
            kind = Kind.HOPPER if width_hz > 20 * MHZ and duty < 0.1 else Kind.BURSTY
            if width_hz > 10 * MHZ and duty >= 0.1 and OVENS_HZ[0] < centre_hz < OVENS_HZ[1]:
                kind = Kind.OVEN
            if kind is Kind.BURSTY and width_hz > CHANNEL_MHZ * MHZ:
                continue  # as wide as a channel and as busy, and no oven
            evidence = min(SURE_NATS / 4 * own[:, bins].any(axis=1).sum(), 1.5 * SURE_NATS)
            if strays and kind is Kind.BURSTY:
                evidence = min(evidence, 0.75 * SURE_NATS)
            suspected += self._taken(kind, bins, own[:, bins], evidence)
        return suspected


def _fills_a_channel(hits_hz: NDArray[np.float64]) -> bool:
    """Tell whether hits are spread evenly over the tones of one Wi-Fi channel, and no further."""
    shares = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    found_hz = np.quantile(hits_hz, shares)
    centre_hz, width_hz = np.array([(c.centre_hz, c.width_mhz * MHZ) for c in WIFI_CHANNELS]).T
    even_hz = centre_hz + np.outer(shares - 0.5, width_hz - 2 * MHZ)
    return bool((np.abs(found_hz[:, None] - even_hz) < 0.08 * width_hz).all(axis=0).any())
