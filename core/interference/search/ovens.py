"""Tells a microwave oven from a busy Wi-Fi channel, which is as wide and as often on."""

import numpy as np

from sightwalk.core.interference.search.bursts import Cells, Counts, Patch, around, stretches
from sightwalk.core.interference.signature import MHZ
from sightwalk.core.interference.unknowns import SURE_NATS, Kind
from sightwalk.core.measurements.channels import wifi_channels

OVENS_HZ = (2436 * MHZ, 2485 * MHZ)
ALIKE_SHARE = 0.39  # Wi-Fi has more pairs of hits at one level than this; chosen on simulated sites


def oven(cells: Cells) -> Patch | None:
    """Find a wide, busy source near 2455 MHz that keeps the mains' rhythm or wanders."""
    band = slice(*np.searchsorted(cells.hz, OVENS_HZ).tolist())
    if (band.stop - band.start) < 3 * cells.count(4) or len(cells.level) < 5:
        return None
    nats, level, centre = max(_rhythm(cells, band), _wander(cells, band))
    if nats < SURE_NATS:
        return None
    block = cells.count(4)
    rate = around(cells.hits[level], 1) / np.maximum(around(cells.looks, 1), 1)
    near = rate > rate[max(centre - block, 0) : centre + block].max() / 8
    near &= np.abs(cells.hz - cells.hz[centre]) < 18 * MHZ
    near[centre] = True
    core = next(each for each in stretches(near, block // 2) if each.start <= centre < each.stop)
    own = np.zeros(cells.hits.shape, np.bool_)
    own[:, max(core.start - block, 0) : core.stop + block] = True
    return Patch(Kind.OVEN, own, nats)


def _rhythm(cells: Cells, band: slice) -> tuple[float, int, int]:
    """Give the evidence for a source that sends for half of each mains cycle, its level and cell.

    The sweep moves on as time passes, so a hit makes another less likely half a cycle later: some
    cells on, or some sweeps on. Wi-Fi's bursts only ever make their neighbours likelier.
    """
    block, (sweeps, count) = cells.count(4), cells.level[:, band].shape
    duty = cells.hits[:, band] / np.maximum(cells.looks[band], 1)
    levels = np.flatnonzero(around(duty, block).max(axis=1) > 0.12 * 2 * block)[::2]
    if not len(levels):
        return 0, 0, 0
    excess = (cells.level[:, band] >= levels[:, None, None]) - duty[levels, None]
    excess *= cells.seen[:, band]
    spread = duty[levels] * (1 - duty[levels])
    # Each column sums the cells of one stretch of 16 MHz.
    offset = np.arange(count)[:, None] // block - np.arange(count // block - 2)
    sums = ((offset >= 0) & (offset < 4)).astype(np.float32)
    sigmas = np.zeros((len(levels), sums.shape[1]))
    for rows, k in [(0, k) for k in (2, 3, 4, 5, 6, 8, 11) if k < count] + [(1, 0), (2, 0), (3, 0)]:
        stop = count - k
        pairs = (excess[:, rows:, k:] * excess[:, : sweeps - rows, :stop]) @ sums[k // 2 :][:stop]
        by_chance = (spread[:, k:] * spread[:, :stop]) @ sums[k // 2 :][:stop]
        total, looks = pairs.sum(axis=1), sweeps - rows
        scatter = np.square(pairs - total[:, None] / looks).sum(axis=1)
        sigmas = np.maximum(sigmas, -total / np.sqrt(np.maximum(scatter, by_chance * looks) + 1))
    # The highest level that keeps the rhythm is clear of the traffic, and shows where it lies.
    row = int(np.flatnonzero(sigmas.max(axis=1) >= 0.7 * sigmas.max())[-1])
    centre = band.start + min((int(sigmas[row].argmax()) + 2) * block, count - 1)
    return float(sigmas.max() ** 2 / 2), int(levels[row]), centre


def _wander(cells: Cells, band: slice) -> tuple[float, int, int]:
    """Give the evidence for a source whose frequency never holds still, its level and cell.

    The analyzer catches it now on its top and now far down a skirt, so its hits fill every level.
    A Wi-Fi station arrives at one level, and many stations together still end at a channel's edges.
    """
    reach, hits = cells.count(6), cells.hits
    counts = hits - np.r_[hits[1:], 0 * hits[:1]]
    nearby = around(counts.T, 1).T
    # Of two hits in one cell, and of two close together in one sweep, how many are of one level?
    alike, pairs = (counts * (nearby - 1)).sum(axis=0), hits[0] * (hits[0] - 1)
    alike = around(alike, reach) / np.maximum(around(pairs, reach), 1)
    level = np.where(cells.level >= 0, cells.level, np.nan)
    apart = np.abs(np.array([level - np.roll(level, k, axis=1) for k in (1, 2)]))
    together = around(np.isfinite(apart).sum(axis=(0, 1)), reach)
    alike = np.maximum(alike, (around((apart <= 1).sum(axis=(0, 1)), reach) + 1) / (together + 1))
    rate = around(hits, reach) / np.maximum(around(cells.looks, reach), 1)
    nats = (ALIKE_SHARE - alike) * 10 * np.sqrt(together) * (rate[0] > 0.15)
    centre = band.start + int(nats[band].argmax())
    if nats[centre] <= 0:
        return 0, 0, 0
    middle = int(np.flatnonzero(rate[:, centre] >= rate[0, centre] / 3)[-1])
    if _ends_as_a_channel(cells, middle, centre):
        return 0, 0, 0
    return float(min(nats[centre], 2 * SURE_NATS)), middle, centre


def _ends_as_a_channel(cells: Cells, level: int, cell: int) -> bool:
    """Tell whether the hits at a level are even over a channel that holds a cell, and then stop."""
    centres_hz = [each.centre_hz for each in wifi_channels(*cells.hz[cell] + [-9 * MHZ, 9 * MHZ])]
    offset_mhz = (cells.hz - np.array(centres_hz)[:, None]) / MHZ

    def rate(low_mhz: float, high_mhz: float) -> Counts:
        inside = (offset_mhz >= low_mhz) & (offset_mhz < high_mhz)
        return np.asarray(inside @ cells.hits[level] / np.maximum(inside @ cells.looks, 1))

    edges = np.minimum(rate(-8, -4), rate(4, 8))
    beyond = np.minimum(rate(-14, -10.5), rate(10.5, 14))
    return bool(((edges > 0.6 * rate(-4, 4)) & (beyond < 0.35 * edges)).any())
