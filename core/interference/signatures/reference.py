"""Which hits of a reference recording are the device's own, and whether the device is Wi-Fi."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sightwalk.core.interference.signatures.hits import (
    STEP_DB,
    Floor,
    Hits,
    Rates,
    pooled,
    top_level,
)
from sightwalk.core.interference.signatures.signature import MHZ, Signature
from sightwalk.core.interference.signatures.standards import WIFI

LOUD_LEVELS = 5  # from the top of a reference down, that are surely the device's
SHELF_HITS = 25
FLAT_MHZ, EDGE_MHZ, SKIRT_MHZ = 7.5, 12, 20  # from the centre of a Wi-Fi channel


@dataclass(frozen=True, eq=False)
class ReferenceHits:
    hits: Hits
    cell_mhz: NDArray[np.float64]
    own: Rates  # [cell, level]: the share of the hits that the device made

    @classmethod
    def of(cls, signature: Signature, spur_db: NDArray[np.float64]) -> Self:
        floor = Floor.under(signature.sweeps, spur_db)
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
