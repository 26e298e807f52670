"""Tests for bursts inside a Wi-Fi band that Wi-Fi would not make."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.signature import MHZ, step_hz
from sightwalk.core.interference.unknowns import SURE_NATS, Kind

# The channels of each band, with a little room for their skirts. Channel 14 is in use nowhere.
WIFI_RANGES_HZ = [
    (low * MHZ, high * MHZ)
    for low, high in [(2399, 2485), (5165, 5335), (5485, 5900), (5925, 7130)]
]
OVENS_HZ = (2420 * MHZ, 2485 * MHZ)
# What channels 1, 6 and 11 leave free.
GAPS_MHZ = [(2421.5, 2427.5), (2446.5, 2452.5), (2471.5, 2483)]
CELL_HZ = 0.5 * MHZ  # finer bins are pooled
STEP_DB = 3.0
MAX_LEVELS = 40
# These were chosen on simulated sites.
WIDTHS_MHZ = (0.7, 1.5, 3, 5, 8)
FLANK_MHZ = 6.0
RIPPLE_STEPS = 3  # by which echoes may lift one part of a channel over the next
RHYTHM_SIGMAS = 5.0

Table = NDArray[np.float32]


def stretches(marked: NDArray[np.bool_], join: int = 0) -> list[slice]:
    """List the runs of marked places, joining those that have at most `join` places between."""
    places = np.flatnonzero(marked)
    if not len(places):
        return []
    breaks = np.flatnonzero(np.diff(places) > join + 1)
    starts, ends = places[np.r_[0, breaks + 1]], places[np.r_[breaks, -1]]
    return [
        slice(start, end + 1) for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Patch:
    """The cells and levels at which a source's hits lie."""

    kind: Kind
    own: NDArray[np.bool_]  # [level, cell]
    evidence: float


class Cells:
    """A window's hits in one Wi-Fi band, by level over the gate and by frequency."""

    def __init__(
        self,
        frequency_hz: NDArray[np.float64],
        over_db: Table,
        gate_db: float,
        range_hz: tuple[float, float],
    ) -> None:
        bin_hz = step_hz(frequency_hz) or 20 * MHZ
        self._pooled = ceil(CELL_HZ / bin_hz)
        self._cell_of_bins = np.arange(len(frequency_hz)) // self._pooled
        first = np.arange(0, len(frequency_hz), self._pooled)
        self.range_hz, self.hz, self.step_hz = range_hz, frequency_hz[first], bin_hz * self._pooled
        over_db = np.fmax.reduceat(over_db, first, axis=1) if self._pooled > 1 else over_db
        self.seen = np.isfinite(over_db)
        steps = np.where(self.seen, (over_db - gate_db) / STEP_DB + 1, 0)
        self.level = np.clip(steps, 0, MAX_LEVELS).astype(np.intp) - 1  # -1 under the gate
        self.levels = int(self.level.max()) + 2
        self.looks = self.seen.sum(axis=0).astype(np.float32)
        self.hits = self._reaching(self.level)  # [level, cell]: at that level or over it
        # One burst often covers neighbouring cells of a sweep. These hits only carry one on.
        carried = np.minimum(self.level, np.roll(self.level, 1, axis=1))
        carried[:, 0] = -1
        self.carried = self._reaching(carried)

    def _reaching(self, level: NDArray[np.intp]) -> Table:
        cells = level.shape[1]
        places = ((level + 1) * cells + np.arange(cells)).ravel()
        counts = np.bincount(places, minlength=(self.levels + 1) * cells).reshape(-1, cells)
        return np.cumsum(counts[:0:-1], axis=0, dtype=np.float32)[::-1]

    def count(self, mhz: float) -> int:
        return max(round(mhz * MHZ / self.step_hz), 1)

    def samples_of(self, patch: Patch) -> tuple[slice, NDArray[np.bool_]]:
        """Give a patch's bins, and which of their samples [sweep, bin] lie in it."""
        first, last = np.flatnonzero(patch.own.any(axis=0))[[0, -1]].tolist()
        bins = slice(first * self._pooled, min((last + 1) * self._pooled, len(self._cell_of_bins)))
        cell = self._cell_of_bins[bins]
        return bins, patch.own[self.level[:, cell], cell] & (self.level[:, cell] >= 0)


def _lowered(table: Table, steps: int) -> Table:
    """Give each level the row of some levels under it."""
    return table[np.maximum(np.arange(len(table)) - steps, 0)]


def _around(table: Table, reach: int) -> Table:
    """Sum each cell with some to either side."""
    total = np.cumsum(table, axis=-1)
    ends = np.arange(table.shape[-1])
    before = np.where(ends > reach, total[..., np.maximum(ends - reach - 1, 0)], 0)
    return np.asarray(total[..., np.minimum(ends + reach, ends[-1])] - before)


def _surprise(hits: Table, looks: Table, rate: Table) -> Table:
    """Give the log-likelihood ratio of more hits than a rate would make; 0 if they are fewer."""
    found = np.clip(hits / np.maximum(looks, 1), rate, 1 - 1e-6)
    nats = found * np.log(found / rate) + (1 - found) * np.log((1 - found) / (1 - rate))
    return np.asarray(looks * nats)


def narrow_bursts(cells: Cells) -> Iterator[Patch]:
    """Find stretches narrower than a channel that are hit far more often than both their flanks."""
    count, guard, flank = len(cells.hz), cells.count(0.7), cells.count(FLANK_MHZ)
    if cells.step_hz > FLANK_MHZ * MHZ:
        return
    widths = np.array(sorted({min(cells.count(mhz), count) for mhz in WIDTHS_MHZ}))[:, None]
    pad = guard + flank + int(widths.max())
    # Beyond the band there is no Wi-Fi, but where the sweep stops short of that there may be.
    beyond_hz = cells.hz[0] + cells.step_hz * np.arange(-pad, count + pad)
    looks = np.zeros(len(beyond_hz), np.float32)
    looks[(beyond_hz < cells.range_hz[0] + 3 * MHZ) | (beyond_hz > cells.range_hz[1] - 3 * MHZ)] = (
        len(cells.level)
    )
    looks[pad:-pad] = cells.looks
    hits, carried = np.zeros((2, cells.levels, len(looks)), np.float32)
    hits[:, pad:-pad], carried[:, pad:-pad] = cells.hits, cells.carried
    hits, carried, looks = (np.cumsum(each, axis=-1) for each in (hits, carried, looks))

    def between(total: Table, start: NDArray[np.intp], stop: NDArray[np.intp]) -> Table:
        return total[..., stop - 1] - total[..., start - 1]

    start = pad + np.arange(count) + 0 * widths  # [width, cell]
    stop = start + widths
    inside, inside_looks = between(hits, start, stop), between(looks, start, stop)
    clump = (inside + 1) / (inside - between(carried, start + 1, stop) + 1)
    flanks = (start - guard - flank, start - guard), (stop + guard, stop + guard + flank)
    rate = np.maximum(*((between(hits, *f) + 0.5) / (between(looks, *f) + 1) for f in flanks))
    rate = _lowered(rate, RIPPLE_STEPS)
    allowed = np.minimum(1 - (1 - rate) ** 1.6, np.float32(0.999))
    nats = _surprise(inside, inside_looks, allowed) / clump
    nats[:2] = 0  # so near the gate, the crest of a faint channel shows alone
    best, levels = nats.max(axis=0), nats.argmax(axis=0)
    while best.max() > SURE_NATS:
        width, cell = np.unravel_index(best.argmax(), best.shape)
        level, reaching = levels[width, cell], inside[:, width, cell]
        share = reaching / inside_looks[width, cell]
        usual = int(np.flatnonzero(reaching >= (reaching[level] - 1) / 2)[-1])
        order = np.arange(cells.levels)
        its = (order >= min(level, usual - 4)) & (
            (order <= usual + 1) | (share > 2 * rate[:, width, cell])
        )
        first, last = cell - 2 * guard, cell + widths[width, 0] + 2 * guard
        own = np.zeros(cells.hits.shape, np.bool_)
        own[its, max(first, 0) : last] = True
        steady = (cells.hits[level] > 0.75 * cells.looks)[cell : cell + widths[width, 0]].any()
        yield Patch(Kind.STEADY if steady else Kind.BURSTY, own, float(best[width, cell]))
        best[(stop - pad > first + guard) & (start - pad < last - guard)] = 0


def hopping(cells: Cells) -> Iterator[Patch]:
    """Find sparse bursts of one level that are spread over the band, gaps between channels too."""
    mhz = cells.hz / MHZ
    gaps = np.array([(mhz > low) & (mhz < high) for low, high in GAPS_MHZ], np.float32)
    if gaps.any(axis=1).sum() < 2 or cells.levels < 5:
        return
    bursts = cells.hits - cells.carried
    over = np.r_[cells.hits[3:], np.zeros((3, len(mhz)), np.float32)]
    reach = cells.count(5)
    looks = np.maximum(_around(cells.looks, reach), 1)
    # Near louder traffic, a hit may be the skirt of that.
    clear = _around(over, reach) < 0.003 * looks + 1
    counts = (bursts * clear) @ gaps.T  # [level, gap]
    nats = 3 * (np.minimum(counts, 4).sum(axis=1) - np.minimum(counts, 4).max(axis=1))
    in_gaps = gaps.any(axis=0)
    gap_rate = (cells.hits * clear) @ in_gaps / np.maximum((clear * cells.looks) @ in_gaps, 1)
    rate = _around(cells.hits, reach) / looks
    even = clear & (rate > gap_rate[:, None] / 4) & (rate < 3 * gap_rate[:, None])
    wide = even.sum(axis=1) * cells.step_hz > 30 * MHZ
    nats = nats * wide * (gap_rate < 0.1)
    nats[:2] = 0
    if nats.max() >= SURE_NATS:
        level = int(len(nats) - 1 - nats[::-1].argmax())
        own = np.zeros(cells.hits.shape, np.bool_)
        own[max(level - 1, 0) : level + 4] = rate[level] < 3 * gap_rate[level]
        yield Patch(Kind.HOPPER, own, float(nats[level] + counts[level].sum()))


def mains_rhythm(cells: Cells) -> Iterator[Patch]:
    """Find a wide source that sends for half of each mains cycle, as a magnetron does.

    The sweep moves on as time passes, so a hit makes another less likely half a cycle later: some
    cells on, or some sweeps on. Wi-Fi's bursts only ever make their neighbours likelier.
    """
    band = slice(*np.searchsorted(cells.hz, OVENS_HZ).tolist())
    block, sweeps = cells.count(4), len(cells.level)
    blocks = (band.stop - band.start) // block
    if blocks < 3 or sweeps < 5:
        return
    duty = cells.hits[:, band] / np.maximum(cells.looks[band], 1)
    levels = np.flatnonzero(_around(duty, block).max(axis=1) > 0.12 * 2 * block)[::2]
    if not len(levels):
        return
    level, seen = cells.level[:, band], cells.seen[:, band]
    excess = ((level >= levels[:, None, None]) - duty[levels, None]) * seen
    spread = duty[levels] * (1 - duty[levels])
    # Each column sums the cells of one stretch of 16 MHz.
    offset = np.arange(level.shape[1])[:, None] // block - np.arange(max(blocks - 2, 1))
    sums = ((offset >= 0) & (offset < 4)).astype(np.float32)
    lags = [(0, k) for k in (2, 3, 4, 5, 6, 8, 11) if k < level.shape[1]] + [(1, 0), (2, 0), (3, 0)]
    sigmas = np.zeros((len(levels), sums.shape[1]))
    for rows, k in lags:
        stop = level.shape[1] - k
        pairs = (excess[:, rows:, k:] * excess[:, : sweeps - rows, :stop]) @ sums[k // 2 :][:stop]
        by_chance = (spread[:, k:] * spread[:, :stop]) @ sums[k // 2 :][:stop]
        variance = np.maximum(pairs.var(axis=1), by_chance) * (sweeps - rows) + 1
        sigmas = np.maximum(sigmas, -pairs.sum(axis=1) / np.sqrt(variance))
    if sigmas.max() < RHYTHM_SIGMAS:
        return
    # The highest level that keeps the rhythm is clear of the traffic, and shows where it lies.
    row = int(np.flatnonzero(sigmas.max(axis=1) > 0.7 * sigmas.max())[-1])
    centre = band.start + min((int(sigmas[row].argmax()) + 2) * block, level.shape[1] - 1)
    rate = _around(cells.hits, 1) / np.maximum(_around(cells.looks, 1), 1)
    near = rate[levels[row]] > rate[levels[row], max(centre - block, 0) : centre + block].max() / 8
    near &= np.abs(cells.hz - cells.hz[centre]) < 20 * MHZ
    near[centre] = True
    core = next(each for each in stretches(near, block // 2) if each.start <= centre < each.stop)
    own = np.zeros(cells.hits.shape, np.bool_)
    own[:, max(core.start - block, 0) : core.stop + block] = True
    yield Patch(Kind.OVEN, own, float(sigmas.max() ** 2 / 2))
