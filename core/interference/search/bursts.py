"""Tests for bursts inside a Wi-Fi band that Wi-Fi would not make."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.interference.signature import MHZ, step_hz
from sightwalk.core.interference.unknowns import SURE_NATS, Kind

# The channels of each band, with a little room for their skirts. Channel 14 is too rare to count.
WIFI_RANGES_HZ = [
    (low * MHZ, high * MHZ)
    for low, high in [(2399, 2485), (5165, 5335), (5485, 5900), (5925, 7130)]
]
# What channels 1, 6 and 11 leave free.
GAPS_MHZ = [(2422, 2427), (2447, 2452), (2472, 2483)]
CELL_HZ = 0.5 * MHZ  # finer bins are pooled
CHANNEL_MHZ = 16.25  # between the outermost tones of the narrowest channel
STEP_DB = 3.0
MAX_LEVELS = 40
# These were chosen on simulated sites.
FLANK_MHZ = 6.0
# Widths in MHz, each with the levels by which Wi-Fi may top its flanks there, through echoes or the
# dome of 802.11b, and the factor by which it may be hit more often, where two channels overlap.
NARROW = [
    (0.7, 3, 1.5),
    (1.5, 3, 1.5),
    (3, 3, 1.5),
    (5, 3, 1.5),
    (8, 3, 1.7),
    (11, 7, 1.7),
    (14, 9, 1.7),
    (1.5, 1, 3),
    (3, 1, 3),
]
HOPPER_RATE = 0.045  # in any one cell, since it is in one place at a time

Counts = NDArray[np.float32]


def stretches(marked: NDArray[np.bool_], join: int = 0) -> list[slice]:
    """List the runs of marked places, joining those that have at most `join` places between."""
    places = np.flatnonzero(marked)
    if not len(places):
        return []
    before, after = places[:-1], places[1:]
    apart = after - before > join + 1
    starts = [places.item(0), *after[apart].tolist()]
    ends = [*before[apart].tolist(), places.item(-1)]
    return [slice(start, end + 1) for start, end in zip(starts, ends, strict=True)]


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
        over_db: Counts,
        samples: NDArray[np.intp],
        range_hz: tuple[float, float],
    ) -> None:
        """`over_db` is NaN where a sample is another source's; `samples` counts those too."""
        bin_hz = step_hz(frequency_hz) or 20 * MHZ
        self._pooled = ceil(CELL_HZ / bin_hz)
        self._cell_of_bins = np.arange(len(frequency_hz)) // self._pooled
        first = np.arange(0, len(frequency_hz), self._pooled)
        self.range_hz, self.hz, self.step_hz = range_hz, frequency_hz[first], bin_hz * self._pooled
        over_db = np.fmax.reduceat(over_db, first, axis=1) if self._pooled > 1 else over_db
        self.seen = np.isfinite(over_db)
        steps = np.where(self.seen, over_db / STEP_DB + 1, 0)
        self.level = np.clip(steps, 0, MAX_LEVELS).astype(np.intp) - 1  # -1 under the gate
        self.levels = int(self.level.max()) + 2
        self.looks = self.seen.sum(axis=0).astype(np.float32)
        self.samples = np.maximum.reduceat(samples, first).astype(np.float32)
        self.hits = self._reaching(self.level)  # [level, cell]: at that level or over it
        # One burst often covers neighbouring cells of a sweep. These hits only carry one on.
        carried = np.minimum(self.level, np.roll(self.level, 1, axis=1))
        carried[:, 0] = -1
        self.carried = self._reaching(carried)

    def _reaching(self, level: NDArray[np.intp]) -> Counts:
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


def around(table: Counts, reach: int) -> Counts:
    """Sum each cell with some to either side."""
    total = table.cumsum(axis=-1)
    sums = total.take(np.arange(reach, table.shape[-1] + reach), axis=-1, mode="clip")
    sums[..., reach + 1 :] -= total[..., : -reach - 1]
    return sums


def surprise(hits: ArrayLike, looks: ArrayLike, rate: ArrayLike) -> Counts:
    """Give the log-likelihood ratio of more hits than a rate would make; 0 if they are fewer."""
    hits, looks, rate = (np.asarray(each, np.float32) for each in (hits, looks, rate))
    found = np.clip(hits / np.maximum(looks, 1), rate, 1 - 1e-6)
    nats = found * np.log(found / rate) + (1 - found) * np.log((1 - found) / (1 - rate))
    return np.asarray(looks * nats)


def narrow_bursts(cells: Cells) -> Iterator[Patch]:
    """Find stretches narrower than a channel that are hit far more often than both their flanks.

    Those with only half the evidence are given too, since several may be one hopper's channels.
    """
    count, guard = len(cells.hz), cells.count(0.7)
    if cells.step_hz > FLANK_MHZ * MHZ:
        return
    widths_mhz, steps, factors = np.transpose(NARROW)
    widths = np.array([min(cells.count(mhz), count) for mhz in widths_mhz])[:, None]
    # Wherever a stretch lies in a channel, one of its flanks must lie wholly in that too.
    room = (int(CHANNEL_MHZ * MHZ / cells.step_hz) - widths + 1) // 2
    skip = np.where(room > 2 * guard, guard, 0)
    flank = np.clip(room - skip, 1, cells.count(FLANK_MHZ))
    pad = int(np.max(skip + flank + widths)) + 1
    # Beyond the band there is no Wi-Fi, but where the sweep stops short of that there may be.
    beyond_hz = cells.hz[0] + cells.step_hz * np.arange(-pad, count + pad)
    looks = np.zeros(len(beyond_hz), np.float32)
    looks[(beyond_hz < cells.range_hz[0] + 3 * MHZ) | (beyond_hz > cells.range_hz[1] - 3 * MHZ)] = (
        len(cells.level)
    )
    # Where another source took many samples, it took some of Wi-Fi's with them.
    telling = cells.looks > 0.85 * cells.samples
    looks[pad:-pad] = cells.looks * telling
    tables = np.zeros((3, cells.levels, len(looks)), np.float32)
    tables[..., pad:-pad] = cells.hits, cells.carried, cells.hits * telling
    (hits, carried, flank_hits), looks = np.cumsum(tables, axis=-1), np.cumsum(looks)

    def between(total: Counts, start: NDArray[np.intp], stop: NDArray[np.intp]) -> Counts:
        return total.take(stop - 1, axis=-1) - total.take(start - 1, axis=-1)

    start = pad + np.arange(count) + 0 * widths  # [width, cell]
    stop = start + widths
    inside = between(hits, start, stop)
    inside_looks = between(np.cumsum(np.pad(cells.samples, pad)), start, stop)
    clump = (inside + 1) / (inside - between(carried, start + 1, stop) + 1)
    flanks = (start - skip - flank, start - skip), (stop + skip, stop + skip + flank)
    # A short flank may be empty by luck, so it is granted a few more hits.
    granted = np.where(flank < cells.count(FLANK_MHZ / 2), 2, 0.5).astype(np.float32)
    rates = (
        (between(flank_hits, *f) + granted) / (between(looks, *f) + 2 * granted) for f in flanks
    )
    rate = np.maximum(*rates).clip(max=1)
    lower = np.arange(cells.levels)[:, None] - steps.astype(np.intp)
    rate = rate[np.maximum(lower, 0), np.arange(len(steps))]
    allowed = np.minimum(1 - (1 - rate) ** factors[:, None].astype(np.float32), 0.999)
    nats = surprise(inside, inside_looks, allowed) / clump
    # A few long bursts of Wi-Fi may fall close together by luck, and the wider the likelier.
    nats = np.minimum(nats, 3 * inside / clump) - widths_mhz[:, None] / 4
    # So near the gate, the crest of a faint channel shows alone.
    nats[(lower < -1) | (np.arange(cells.levels) < 2)[:, None] | (room.T < 1)] = 0
    best, levels = nats.max(axis=0), nats.argmax(axis=0)
    while best.max() > SURE_NATS / 2:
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
        steady = (cells.hits[level] > 0.7 * cells.samples)[cell : cell + widths[width, 0]].any()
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
    looks = np.maximum(around(cells.looks, reach), 1)
    # Near louder traffic, a hit may be the skirt of that.
    clear = around(over, reach) < 0.005 * looks + 1
    # Nor may it be merely the loudest of many.
    under = cells.hits[np.maximum(np.arange(cells.levels) - 1, 0)]
    clear &= around(under, reach) < 1.5 * around(cells.hits, reach) + 0.025 * looks
    counts = (bursts * clear) @ gaps.T  # [level, gap]
    in_gaps = gaps.any(axis=0)
    gap_rate = (cells.hits * clear) @ in_gaps / np.maximum((clear * cells.looks) @ in_gaps, 1)
    rate = around(cells.hits, reach) / looks
    even = clear & (rate > gap_rate[:, None] / 4) & (rate < 3 * gap_rate[:, None])
    even_mhz = even.sum(axis=1) * cells.step_hz / MHZ
    # An unusual channel can fill one gap, and one of 40 MHz two, but then little else.
    counts = np.minimum(counts, np.where(even_mhz > 45, 4, 3)[:, None])
    nats = 2.5 * (counts.sum(axis=1) - counts.max(axis=1))
    # To fill all the band evenly, four networks would need one level and one load.
    nats += np.maximum(even_mhz - 55, 0) / 2.5 * (counts[:, -1] >= 2)
    nats *= (even_mhz > 30) & (gap_rate < HOPPER_RATE)
    nats[:2] = 0
    if nats.max() >= SURE_NATS:
        level = int(len(nats) - 1 - nats[::-1].argmax())
        own = np.zeros(cells.hits.shape, np.bool_)
        own[max(level - 1, 0) : level + 4] = rate[level] < 3 * gap_rate[level]
        yield Patch(Kind.HOPPER, own, float(nats[level]))
