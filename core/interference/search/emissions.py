"""The samples that one source made in a window, and which finds are of one source."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.signature import MHZ
from sightwalk.core.interference.unknowns import SURE_NATS, Kind

WELL_OVER_DB = 20.0  # energy this far over the floor is shown whatever the noise is thought to be
MAX_EMISSIONS = 100  # in a window. Past this, close neighbours are listed as one
# These are judgements.
SAME_LEVEL_DB = 10.0  # between the channels of one hopper
HOP_HZ = 45 * MHZ  # the most between two of them

Levels = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Emission:
    kind: Kind
    bins: slice
    over_db: Levels  # [sweep, bin of `bins`]: its own samples over the floor, and elsewhere NaN
    evidence: float

    @property
    def duty(self) -> float:
        """The share of the sweeps that met it in its busiest bin."""
        return float((self.over_db > self.burst_db - SAME_LEVEL_DB).mean(axis=0).max())

    @cached_property
    def burst_db(self) -> float:
        """The level at which it usually arrives."""
        tops_db = np.fmax.reduce(self.over_db, axis=1)
        tops_db = np.sort(tops_db[np.isfinite(tops_db)])
        return float(tops_db[len(tops_db) * 2 // 3])


def grouped(emissions: Sequence[Emission], frequency_hz: NDArray[np.float64]) -> list[Emission]:
    """Make one hopper of bursts that arrive at about one level on three channels or more.

    Whatever is then still short of evidence is dropped.
    """
    whole = {Kind.STEADY, Kind.OVEN}
    found = [each for each in emissions if each.kind in whole]
    groups: list[list[Emission]] = []
    for each in sorted((e for e in emissions if e.kind not in whole), key=lambda e: e.bins.start):
        for group in reversed(groups[-20:]):
            end_hz = frequency_hz[max(other.bins.stop for other in group) - 1]
            usual_db = median(other.burst_db for other in group[-9:])
            near = frequency_hz[each.bins.start] - end_hz < HOP_HZ
            if near and abs(each.burst_db - usual_db) < SAME_LEVEL_DB:
                group.append(each)
                break
        else:
            groups.append([each])
    for group in groups:
        # One radio is on one channel at a time, so its shares of time cannot add up to much over 1.
        duties = [each.duty for each in group]
        hops = len(group) >= 3 and sum(duties) - 0.1 * len(group) < 1
        hops &= sum(each.evidence for each in group) > 2 * SURE_NATS
        one = hops or any(each.kind is Kind.HOPPER for each in group)
        found += [joined(Kind.HOPPER, group)] if one else group
    return [each for each in found if each.evidence >= SURE_NATS]


def fewer(emissions: list[Emission]) -> list[Emission]:
    """Join the closest neighbours until the list is short enough. Nothing is left out."""
    if len(emissions) <= MAX_EMISSIONS:
        return emissions
    emissions = sorted(emissions, key=lambda each: each.bins.start)
    gaps = np.diff([each.bins.start for each in emissions])
    cuts = sorted((np.argsort(-gaps, kind="stable")[: MAX_EMISSIONS - 1] + 1).tolist())
    groups = (emissions[first:stop] for first, stop in pairwise([0, *cuts, len(emissions)]))
    return [joined(max(group, key=lambda each: each.burst_db).kind, group) for group in groups]


def joined(kind: Kind, parts: Sequence[Emission]) -> Emission:
    first, stop = min(p.bins.start for p in parts), max(p.bins.stop for p in parts)
    over_db = np.full((len(parts[0].over_db), stop - first), np.nan, np.float32)
    for part in parts:
        place = over_db[:, part.bins.start - first : part.bins.stop - first]
        np.fmax(place, part.over_db, out=place)
    return Emission(kind, slice(first, stop), over_db, sum(part.evidence for part in parts))
