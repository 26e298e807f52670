"""What interferes, and where it is."""

from collections.abc import Iterator, Sequence
from math import inf, isfinite

import numpy as np

from sightwalk.core.interference.results import WINDOW_S
from sightwalk.core.interference.signature import step_hz
from sightwalk.core.interference.unknowns import Kind, Unknown
from sightwalk.core.measurements import Unit
from sightwalk.core.report.air import Air, SiteAir, SiteSource
from sightwalk.core.report.evidence import Evidence
from sightwalk.core.report.interferers import sources_key
from sightwalk.core.report.parts import Answer, CrossReference
from sightwalk.core.report.phrases import capitalised, duration, percent, sentences, short
from sightwalk.core.wording import clock, count, listed

_MOST_SOURCES = 4  # on the page
# These are judgements.
_SPUR_BINS, _SPUR_SPREAD_DB, _SPUR_WINDOWS = 2.5, 3.0, 3
_KINDS = {
    Kind.STEADY: "an unidentified steady signal",
    Kind.HOPPER: "an unidentified frequency hopper",
    Kind.OVEN: "something like a microwave oven",
    Kind.BURSTY: "an unidentified source of bursts",
}


def findings(evidence: Evidence, sites: Sequence[SiteAir]) -> Iterator[Answer]:
    for site in sites:
        most, at = _MOST_SOURCES // len(sites), at_site(evidence.air, site)
        link = CrossReference("Spectrum", sources_key(site))
        for source in site.confirmed[:most]:
            yield _finding(evidence, site, source, link)
        if weaker := site.confirmed[most:]:
            answer = capitalised(f"{at}{count(len(weaker), 'weaker source')}")
            top = f"{weaker[0].heard_dbm.max():.0f} {site.unit}"
            yield Answer(answer, f"reached {top} at most: {all_called(weaker)}.", link)
        if not site.confirmed:
            said = "no interferer was confirmed" if site.sources else "nothing but Wi-Fi was heard"
            swept = duration(sum(np.diff(history.spans_s).sum() for _, history in site.surveys))
            yield Answer(capitalised(at + said), f"in {swept} of sweeps. {_absent(site)}", link)


def at_site(air: Air, site: SiteAir) -> str:
    """Begin a sentence with the site, if there is another."""
    if len({each.site for each in air.sites}) > 1:
        return f"at {short(site.site) or 'the unnamed site'}, "
    return "in the uncalibrated sweeps, " if len(air.sites) > 1 and site.unit is Unit.DB else ""


def all_called(sources: Sequence[SiteSource]) -> str:
    """Name the devices, and count the unknowns if there are several."""
    unknowns = [each for each in sources if isinstance(each.found, Unknown)]
    if len(unknowns) < 2:
        return listed(map(_called, sources), 3)
    devices = [_called(each) for each in sources if each not in unknowns]
    devices[2:] = [count(len(devices) - 2, "more device")] if len(devices) > 3 else devices[2:]
    return listed([*devices, count(len(unknowns), "unidentified signal")])


def _called(source: SiteSource) -> str:
    found = source.found
    if isinstance(found, Unknown):
        return _KINDS[found.kind]
    return f"something like {found.name}" if found.generic else short(found.name)


def _finding(evidence: Evidence, site: SiteAir, source: SiteSource, link: CrossReference) -> Answer:
    heard_dbm, where, sure = source.heard_dbm, "", ""
    if evidence.floors:
        from sightwalk.core.report.findings.places import located

        where, sure, link = located(evidence.floors, source) or ("", "", link)
    usual, top = (f"{level:.0f} {site.unit}" for level in (np.median(heard_dbm), heard_dbm.max()))
    level = (
        f"at {top}" if usual == top else f"usually at {usual} and up to {top} over {WINDOW_S:.0f} s"
    )
    heard = f"on {source.band}, {level}" + (" (uncalibrated)." if site.unit is Unit.DB else ".")
    often = "throughout" if source.share == 1 else f"{percent(source.share)} of the time"
    name = at_site(evidence.air, site) + _called(source)
    name = name if name == short(source.found.name) else capitalised(name)
    if _is_like_a_spur(source):
        spur = "It never changed, so it may be the analyzer's own: sweep with the antenna off."
        return Answer(f"{name} was heard {often},", sentences(heard, spur), link)
    if where:
        grounds = sentences(sure, f"It was heard {often}, {heard}")
        return Answer(f"{name} is most likely {where}.", grounds, link)
    return Answer(f"{name} was heard {often},", sentences(heard, sure or _loudest(source)), link)


def _is_like_a_spur(source: SiteSource) -> bool:
    walk, _, found, _ = source.sightings[0]
    if not (isinstance(found, Unknown) and found.kind is Kind.STEADY and source.share == 1):
        return False
    is_narrow = found.high_hz - found.low_hz < _SPUR_BINS * step_hz(walk.sweeps.frequency_hz)
    is_even = np.ptp(source.heard_dbm) < _SPUR_SPREAD_DB
    return bool(is_narrow and is_even and source.windows >= _SPUR_WINDOWS)


def _loudest(source: SiteSource) -> str:
    if source.windows == 1:
        return ""
    walk, history, _, power_dbm = max(source.sightings, key=lambda each: each.power_dbm.max())
    start_s, end_s = history.spans_s[power_dbm.argmax()]
    when = f" from {clock(start_s)} to {clock(end_s)}" if len(power_dbm) > 1 else ""
    notes = (note.text for note in walk.notes if start_s <= note.time_s <= end_s)
    noted = next((f", where a note says “{short(text)}”" for text in notes), "")
    return f"It was loudest{when} in “{short(walk.name)}”{noted}."


def _absent(site: SiteAir) -> str:
    """Say how weak a learned device would have had to be, to go unheard."""
    weakest_dbm: dict[str, float] = {}
    for device in (each for _, history in site.surveys for each in history.devices):
        if not (device.generic or any(device.name == each.name for each in site.sources)):
            weakest_dbm[device.name] = max(device.weakest_dbm, weakest_dbm.get(device.name, -inf))
    if not (known := {name: dbm for name, dbm in weakest_dbm.items() if isfinite(dbm)}):
        return "A source that was off then, or under the noise, is not ruled out."
    level = f"{max(known.values()):.0f} {site.unit}"
    return f"Off, or under {level}: {listed(map(short, known), 3)}."
