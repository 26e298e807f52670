"""What was on the air at each site, over all its walks, and which of it is beyond doubt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.channel_use import ChannelUse, MeanUse
from sightwalk.core.interference.detecting import surveyor
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import DevicePower, History
from sightwalk.core.interference.unknowns import SURE_NATS, Unknown
from sightwalk.core.interference.windows import MIN_SWEEPS
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.measurements.channels import MHZ
from sightwalk.core.report.parts import Caution

_SAME_BAND = 0.6  # a judgement: the share of two bands' joint span that both cover


class Sighting(NamedTuple):
    """A source in one walk."""

    walk: Walk
    history: History
    found: DevicePower | Unknown
    power_dbm: NDArray[np.float64]  # [window]; minus infinity where it was not heard


@dataclass(eq=False)
class SiteSource:
    """A device or an unknown that is not Wi-Fi, in every walk of a site that heard it."""

    sightings: list[Sighting] = field(default_factory=list)  # the strongest first
    windows: int = 0  # of the site's, whose sweeps could have held it
    doubt: str = ""  # why it may not be there at all

    @property
    def found(self) -> DevicePower | Unknown:
        return self.sightings[0].found

    @property
    def name(self) -> str:
        """As its map is titled."""
        return self.found.description if isinstance(self.found, Unknown) else self.found.name

    @property
    def band(self) -> str:
        if isinstance(self.found, Unknown):
            return self.found.where
        return "{:.0f} to {:.0f} MHz".format(*(hz / MHZ for hz in self.found.band_hz))

    @property
    def share(self) -> float:
        return len(self.heard_dbm) / self.windows

    @cached_property
    def heard_dbm(self) -> NDArray[np.float64]:
        """Its power in each window that held it."""
        power_dbm = np.concatenate([each.power_dbm for each in self.sightings])
        return np.asarray(power_dbm[np.isfinite(power_dbm)])


@dataclass(frozen=True)
class SiteAir:
    """The surveys of one site whose levels can be compared."""

    site: str
    unit: Unit
    surveys: Sequence[tuple[Walk, History]]

    @cached_property
    def windows(self) -> int:
        return sum(len(history.spans_s) for _, history in self.surveys)

    @cached_property
    def channels(self) -> list[ChannelUse]:
        mean = MeanUse()
        for _, history in self.surveys:
            mean.add(history.channels, len(history.spans_s))
        return mean.uses()

    @cached_property
    def sources(self) -> list[SiteSource]:
        """All that any walk heard, the strongest first."""
        sources: list[SiteSource] = []
        for sighting in sorted(self._sightings(), key=lambda each: -each.found.power_dbm):
            source = max(sources, key=lambda each: _likeness(each, sighting), default=None)
            if source is None or not _likeness(source, sighting):
                sources.append(source := SiteSource())
            source.sightings.append(sighting)
        for source in sorted(sources, key=lambda each: isinstance(each.found, Unknown)):
            source.windows = sum(len(h.spans_s) for w, h in self.surveys if _covers(w, h, source))
            source.doubt = self._doubt(source, sources)
        return sorted(sources, key=lambda each: -each.heard_dbm.max())

    @property
    def confirmed(self) -> list[SiteSource]:
        return [source for source in self.sources if not source.doubt]

    def _sightings(self) -> Iterator[Sighting]:
        for walk, history in self.surveys:
            powers = dict(zip(history.devices, history.power_dbm.T, strict=True))
            unknowns = dict(zip(history.unknowns, history.unknown_dbm.T, strict=True))
            for found in history.interferers:
                power_dbm = unknowns[found] if isinstance(found, Unknown) else powers[found]
                yield Sighting(walk, history, found, power_dbm)

    def _doubt(self, source: SiteSource, sources: Sequence[SiteSource]) -> str:
        """Many walks are many chances of a false alarm, as many windows are within one."""
        found = source.found
        evidence = max(each.found.evidence for each in source.sightings)
        if isinstance(found, Unknown):
            if all(len(each.walk.sweeps) < MIN_SWEEPS for each in source.sightings):
                return "there are too few sweeps to tell it from Wi-Fi"
            if device := next((each for each in sources if _stands_in(source, each)), None):
                return f"it is probably {device.name}, which was missed at those moments"
            if len(source.heard_dbm) == 1 and source.windows > 2:
                return "it was heard only once"
            is_clear = source.share >= 1 / 5 or evidence >= SURE_NATS + 3 * log(source.windows)
        else:
            is_clear = source.share >= 1 / 4 or evidence >= self._named_nats
        return "" if is_clear else "it was heard too seldom and too faintly to rule out chance"

    @cached_property
    def _named_nats(self) -> float:
        from sightwalk.core.interference.detector import threshold_for  # brings scipy with it

        devices = max(len(history.devices) for _, history in self.surveys)
        return threshold_for(devices) + log(self.windows)


class Air(NamedTuple):
    sites: list[SiteAir]  # the longest swept first
    left_out: list[Caution]

    @property
    def surveys(self) -> list[tuple[Walk, History]]:
        return [survey for site in self.sites for survey in site.surveys]


def survey(library: Library, walks: Sequence[Walk]) -> Air:
    history_of, left_out = surveyor(library), []
    alike: dict[tuple[str, Unit], list[tuple[Walk, History]]] = {}
    for walk in (walk for walk in walks if len(walk.sweeps)):
        try:
            history = history_of(walk)
        except SightwalkError as lack:
            left_out.append(Caution(f"{walk.name} is left out. {explain(lack)}"))
        else:
            alike.setdefault((walk.info.site, history.unit), []).append((walk, history))
    sites = (SiteAir(site, unit, surveys) for (site, unit), surveys in alike.items())
    return Air(sorted(sites, key=lambda each: -each.windows), left_out)


def _covers(walk: Walk, history: History, source: SiteSource) -> bool:
    if not isinstance(source.found, Unknown):
        return source.name not in history.left_out
    low_hz, high_hz = walk.sweeps.frequency_hz[[0, -1]]
    is_heard = any(each.history is history for each in source.sightings)
    return is_heard or bool(low_hz <= np.mean(source.found.band_hz) <= high_hz)


def _likeness(source: SiteSource, sighting: Sighting) -> float:
    one, other = source.found, sighting.found
    if isinstance(one, Unknown) and isinstance(other, Unknown):
        is_told_apart = any(each.history is sighting.history for each in source.sightings)
        return 0 if is_told_apart else one.likeness(other)
    return float(type(one) is type(other) and one.name == other.name)


def _stands_in(unknown: SiteSource, device: SiteSource) -> bool:
    """A device that a window fails to name leaves its energy there as an unknown."""
    if isinstance(device.found, Unknown) or device.doubt:
        return False
    lows_hz, highs_hz = zip(unknown.found.band_hz, device.found.band_hz, strict=True)
    if min(highs_hz) - max(lows_hz) < _SAME_BAND * (max(highs_hz) - min(lows_hz)):
        return False
    named = {each.history: np.isfinite(each.power_dbm) for each in device.sightings}
    beside = (np.isfinite(e.power_dbm) & named.get(e.history, False) for e in unknown.sightings)
    return len(unknown.heard_dbm) < len(device.heard_dbm) and not any(map(np.any, beside))
