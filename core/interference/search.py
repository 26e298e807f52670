"""Picks out of a window the sources that cannot be Wi-Fi, with no signature to go by.

A swept analyzer cuts Wi-Fi's bursts into scattered hits, so its outline seldom shows. What holds at
any width and load is that it lies in its own bands, pauses, keeps no rhythm, and hits about equally
often over 16 MHz or more. Each search looks for what breaks one of those, and takes its samples.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.not_wifi import (
    WIFI_RANGES_HZ,
    Cells,
    Patch,
    hopping,
    mains_rhythm,
    narrow_bursts,
    stretches,
)
from sightwalk.core.interference.signature import MHZ, step_hz
from sightwalk.core.interference.unknowns import SURE_NATS, Kind

WELL_OVER_DB = 20.0  # energy this far over the floor is shown whatever the noise is thought to be
# These are judgements.
STEADY_SHARE = 0.9  # of the sweeps. Wi-Fi must pause for its acknowledgements and its backoff
HELD_SWEEPS = 8
RUN_NATS = 22.0  # against a run of hits being luck
STEADY_DB = 6.0
VALLEY_DB = 12.0  # between two carriers
SAME_LEVEL_DB = 10.0  # between the channels of one hopper
HOP_HZ = 45 * MHZ  # the most between two of them
SKIRT_HZ = 30 * MHZ  # of Wi-Fi, beyond its band

Levels = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Emission:
    kind: Kind
    bins: slice
    over_db: Levels  # [sweep, bin of `bins`]: its own samples over the floor, and elsewhere NaN
    evidence: float

    @property
    def burst_db(self) -> float:
        """The level at which it usually arrives."""
        tops_db = np.fmax.reduce(self.over_db, axis=1)
        tops_db = np.sort(tops_db[np.isfinite(tops_db)])
        return float(tops_db[len(tops_db) * 2 // 3])


class Search:
    """Takes the sources out of one window, the plainest first."""

    def __init__(self, frequency_hz: NDArray[np.float64], over_db: Levels, noise_db: float) -> None:
        self._hz, self._noise_db = frequency_hz, noise_db
        self._left_db = over_db.copy()  # NaN where missing, or already taken
        self._gate_db = min(3 * noise_db, WELL_OVER_DB - 5)

    def sources(self, suspect: NDArray[np.bool_]) -> list[Emission]:
        """`suspect` marks the bins in which the network hears a device that it was not taught."""
        found, bursts = list(self._steady()), list(self._outside_wifi())
        for low_hz, high_hz in WIFI_RANGES_HZ:
            bins = slice(*np.searchsorted(self._hz, [low_hz, high_hz]).tolist())
            if bins.stop == bins.start:
                continue
            cells = Cells(self._hz[bins], self._left_db[:, bins], self._gate_db, (low_hz, high_hz))
            if ovens := [self._take(bins, cells, patch) for patch in mains_rhythm(cells)]:
                found += filter(None, ovens)
                cells = Cells(self._hz[bins], self._left_db[:, bins], self._gate_db, cells.range_hz)
            patches = [*narrow_bursts(cells), *hopping(cells)]
            bursts += filter(None, (self._take(bins, cells, patch) for patch in patches))
        found += _grouped(bursts, self._hz)
        return [*found, *self._suspected(suspect, found)]

    def _take(self, bins: slice, cells: Cells, patch: Patch) -> Emission | None:
        own, mask = cells.samples_of(patch)
        own = slice(bins.start + own.start, bins.start + own.stop)
        return self._taken(patch.kind, own, mask, patch.evidence)

    def _taken(
        self, kind: Kind, bins: slice, own: NDArray[np.bool_], evidence: float
    ) -> Emission | None:
        left_db = self._left_db[:, bins]
        if not (own := own & (left_db > self._gate_db)).any():
            return None
        source = Emission(kind, bins, np.where(own, left_db, np.float32(np.nan)), evidence)
        left_db[own] = np.nan
        return source

    def _steady(self) -> Iterator[Emission]:
        """Find what is there in nearly every sweep, or in a run too long for luck."""
        left_db, count = self._left_db, len(self._left_db)
        least_db = max(STEADY_DB, min(self._noise_db * (2 + 3 / count), WELL_OVER_DB - 2))
        on = left_db > np.maximum(_held_db(left_db) - VALLEY_DB, least_db / 2)
        seen = np.isfinite(left_db)
        hits, looks = on.sum(axis=0), seen.sum(axis=0)
        low_db, usual_db = _quantiles(np.where(on, left_db, np.float32(np.nan)), hits, (0.1, 0.4))
        total = np.cumsum(on, axis=0)
        run = (total - np.maximum.accumulate(total * (seen & ~on), axis=0)).max(axis=0)
        run_nats = run * np.log((looks - run + 2) / (hits - run + 1))
        enough = looks >= min(looks.max() / 2, HELD_SWEEPS)  # else what a named device left over
        steady = enough & (usual_db > least_db)
        steady &= (hits >= STEADY_SHARE * looks) | (run_nats > RUN_NATS)
        # Louder samples are other sources' bursts. The limit widens as this one fades or moves.
        most_db = usual_db + 5 * (usual_db - low_db) + 4
        for bins in self._carriers(steady, steady | enough & (hits > 0.7 * looks), usual_db):
            theirs = left_db[:, bins] > most_db[bins]
            top = int(np.argmax(np.where(steady[bins], usual_db[bins], 0)))
            own = on[:, bins] & (on[:, bins].mean(axis=1) > 0.5)[:, None] | on[:, bins][:, [top]]
            over_db = np.where(theirs, usual_db[bins], left_db[:, bins])
            over_db[~own] = np.nan
            left_db[:, bins][own & ~theirs] = np.nan
            sure = usual_db[bins][top] >= WELL_OVER_DB - 5
            yield Emission(Kind.STEADY, bins, over_db, inf if sure else SURE_NATS)

    def _carriers(
        self, steady: NDArray[np.bool_], skirts: NDArray[np.bool_], level_db: Levels
    ) -> Iterator[slice]:
        """Cut each stretch of steady bins at its deep valleys."""
        for bins in stretches(skirts):
            if not steady[bins].any():
                continue
            cuts, peak_db, valley, levels_db = [0], -inf, 0, level_db[bins].tolist()
            depth_db = max(VALLEY_DB, 3 * self._noise_db)
            for n, each_db in enumerate(levels_db):
                if min(peak_db, each_db) > levels_db[valley] + depth_db:
                    cuts.append(valley)
                    peak_db = -inf
                if each_db > peak_db:
                    peak_db, valley = each_db, n
                elif each_db < levels_db[valley]:
                    valley = n
            parts = (slice(bins.start + a, bins.start + b) for a, b in pairwise([*cuts, n + 1]))
            yield from (part for part in parts if steady[part].any())

    def _outside_wifi(self) -> Iterator[Emission]:
        """Where there is no Wi-Fi, every hit that noise would not make is a source's."""
        hz, left_db = self._hz, self._left_db
        peak_db = np.nan_to_num(np.fmax.reduce(left_db), nan=0)
        wifi_db = np.zeros(len(hz))
        for low_hz, high_hz in WIFI_RANGES_HZ:
            for edge_hz in (low_hz, high_hz):
                near = np.abs(hz - edge_hz) < SKIRT_HZ
                inside = near & (hz >= low_hz) & (hz < high_hz)
                wifi_db[near] = np.maximum(wifi_db[near], peak_db[inside].max(initial=0) - 10)
            wifi_db[(hz >= low_hz) & (hz < high_hz)] = inf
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
                if source := self._taken(Kind.BURSTY, bins, own, inf if sure else SURE_NATS):
                    yield source

    def _suspected(
        self, suspect: NDArray[np.bool_], found: Sequence[Emission]
    ) -> Iterator[Emission]:
        """Take the network's word for a source that the tests here cannot tell from Wi-Fi."""
        join = round(HOP_HZ / 3 / (step_hz(self._hz) or inf))
        for bins in stretches(suspect, join):
            if any(suspect[source.bins].any() and _share(source.bins, bins) for source in found):
                continue
            own = np.broadcast_to(suspect[bins], self._left_db[:, bins].shape)
            wide = np.ptp(self._hz[bins]) > 30 * MHZ or len(stretches(suspect[bins])) > 2
            if source := self._taken(Kind.HOPPER if wide else Kind.BURSTY, bins, own, SURE_NATS):
                yield source


def _share(one: slice, other: slice) -> bool:
    return bool(one.start < other.stop and other.start < one.stop)


def _held_db(over_db: Levels) -> Levels:
    """Give the highest level that each bin kept up for some sweeps on end."""
    length = min(HELD_SWEEPS, len(over_db))
    last = len(over_db) - length + 1
    lowest_db = np.fmin.reduce([over_db[n : n + last] for n in range(length)])
    return np.asarray(np.nan_to_num(np.fmax.reduce(lowest_db)))


def _quantiles(values: Levels, counts: NDArray[np.intp], shares: Sequence[float]) -> Levels:
    """Give quantiles [share, bin] of each bin's `counts` finite values; 0 where it has none."""
    rows = (np.array(shares)[:, None] * counts).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(np.sort(values, axis=0), rows, axis=0))


def _grouped(bursts: Sequence[Emission], frequency_hz: NDArray[np.float64]) -> list[Emission]:
    """Make one hopper of bursts that arrive at about one level on three channels or more."""
    groups: list[list[Emission]] = []
    level_db = {source: source.burst_db for source in bursts}
    for source in sorted(bursts, key=lambda source: source.bins.start):
        for group in reversed(groups[-20:]):
            end_hz = frequency_hz[max(each.bins.stop for each in group) - 1]
            usual_db = np.median([level_db[each] for each in group])
            if (
                frequency_hz[source.bins.start] - end_hz < HOP_HZ
                and abs(level_db[source] - usual_db) < SAME_LEVEL_DB
                and Kind.STEADY not in (source.kind, group[0].kind)
            ):
                group.append(source)
                break
        else:
            groups.append([source])
    found = []
    for group in groups:
        hops = len(group) >= 3 or any(each.kind is Kind.HOPPER for each in group)
        found += [joined(Kind.HOPPER, group)] if hops else group
    return found


def joined(kind: Kind, parts: Sequence[Emission]) -> Emission:
    first, stop = min(p.bins.start for p in parts), max(p.bins.stop for p in parts)
    over_db = np.full((len(parts[0].over_db), stop - first), np.nan, np.float32)
    for part in parts:
        place = over_db[:, part.bins.start - first : part.bins.stop - first]
        np.fmax(place, part.over_db, out=place)
    return Emission(kind, slice(first, stop), over_db, sum(part.evidence for part in parts))
