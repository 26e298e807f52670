"""A hand-over's tables of results, over all its walks. A cell with no value is blank."""

from collections.abc import Iterator
from math import isfinite, nan

import numpy as np

from sightwalk.core.formats.text.writing import small_table
from sightwalk.core.interference.channel_use import ranked
from sightwalk.core.interference.results import DevicePower
from sightwalk.core.interference.unknowns import Unknown
from sightwalk.core.los.looks import stretches_of
from sightwalk.core.maps.stops import notes_by_stop
from sightwalk.core.measurements import Stop, Walk, blocks_without_csi, to_dbm, to_mw
from sightwalk.core.pathloss.link import LinkMeter
from sightwalk.core.pathloss.readings import Spans
from sightwalk.core.pathloss.results import Requirement
from sightwalk.core.report.evidence import Evidence
from sightwalk.core.report.path_loss import COVERAGES, GOOD_DBM
from sightwalk.core.walks.paths import RESULT_TABLES

Row = list[object]

_STRETCH = ["file", "start_s", "end_s", "los_share", "model_verdict", "looks"]
_COLUMNS = {
    "verdicts.csv": _STRETCH,
    "devices.csv": [
        *("file", "device", "kind", "low_hz", "high_hz", "power_dbm", "highest_dbm", "unit"),
        *("share_of_time", "confirmed"),
    ],
    "channels.csv": [
        *("site", "band", "channel", "rank", "busy_share", "interference_dbm", "floor_dbm", "unit"),
    ],
    "stops.csv": [*_STRETCH, "floor", "x_m", "y_m", "distance_m", "rssi_dbm", "unit", "notes"],
    "fits.csv": [
        *("source", "group", "fit", "exponent", "exponent_low", "exponent_high"),
        *("power_at_1m_dbm", "unit", "shadowing_db", "points", "censored", "nearest_m"),
        *("farthest_m", "level_dbm", "coverage", "range_m", "range_low_m", "range_high_m", "reach"),
    ],
}


def result_tables(evidence: Evidence) -> Iterator[tuple[str, bytes]]:
    """Give each file's name and content. One with no rows still has its heading."""
    makers = _verdicts, _devices, _channels, _stops, _fits
    for name, rows in zip(RESULT_TABLES, makers, strict=True):
        yield name, small_table(_COLUMNS[name], ([*map(_rounded, row)] for row in rows(evidence)))


def _file(evidence: Evidence, walk: Walk) -> str:
    """Name it as the hand-over's index does: walks in two folders may have one name."""
    return walk.path.relative_to(evidence.source).as_posix() if walk.path else walk.name


def _verdicts(evidence: Evidence) -> Iterator[Row]:
    for walk in (walk for walk in evidence.selection if len(walk.packets)):
        yield from (_stretch(evidence, walk, *each) for each in stretches_of(walk))


def _stretch(evidence: Evidence, walk: Walk, start_s: float, end_s: float) -> Row:
    share, word, looks = walk.labels.los_share(start_s, end_s), "", nan
    if evidence.indicator and len(walk.packets):
        scored = evidence.indicator.scored(walk)
        verdict = scored.looks.verdict(start_s, end_s, scored.record)
        word, looks = verdict.word, verdict.looks
    return [_file(evidence, walk), start_s, end_s, share, word, looks]


def _devices(evidence: Evidence) -> Iterator[Row]:
    for site in evidence.air.sites:
        for source in site.sources:
            for walk, _, found, power_dbm in source.sightings:
                share = (
                    found.share_of_time
                    if isinstance(found, Unknown)
                    else np.isfinite(power_dbm).mean()
                )
                yield [
                    *(_file(evidence, walk), source.name, _kind(found), *map(round, found.band_hz)),
                    *(found.power_dbm, power_dbm.max(), site.unit, share, int(not source.doubt)),
                ]


def _kind(found: DevicePower | Unknown) -> str:
    if isinstance(found, Unknown):
        return found.kind
    return "generic" if found.generic else "learned"


def _channels(evidence: Evidence) -> Iterator[Row]:
    for site in evidence.air.sites:
        for rank, use in enumerate(ranked(site.channels), 1):
            levels = use.busy_share, use.interference_dbm, use.floor_dbm
            yield [site.site, use.channel.band, use.channel.number, rank, *levels, site.unit]


def _stops(evidence: Evidence) -> Iterator[Row]:
    for walk in evidence.selection:
        if not (stops := walk.route.stops() or _dwells(walk)):
            continue
        spans, notes = _link_spans(walk), notes_by_stop(walk, stops)
        middle_s = (spans.start_s + spans.end_s) / 2
        for stop in stops:
            start_s, end_s, x_m, y_m = stop
            heard_dbm = spans.power_dbm[(start_s <= middle_s) & (middle_s <= end_s) & ~spans.silent]
            rssi_dbm = float(to_dbm(to_mw(heard_dbm).mean())) if len(heard_dbm) else nan
            yield [
                *_stretch(evidence, walk, start_s, end_s),
                *(walk.info.floor, x_m, y_m, float(walk.marks.distance_at((start_s + end_s) / 2))),
                *(rssi_dbm, walk.info.rssi_unit, notes.get(stop, "")),
            ]


def _dwells(walk: Walk) -> list[Stop]:
    """Give the stands at a marked distance, as stops with no place."""
    time_s, distance_m = walk.marks.time_s, walk.marks.distance_m
    rows = np.flatnonzero((np.diff(distance_m) == 0) & (np.diff(time_s) > 0))
    return [Stop(time_s[row], time_s[row + 1], nan, nan) for row in rows]


def _link_spans(walk: Walk) -> Spans:
    """Take the transmitter that was heard most."""
    meter = LinkMeter()
    for block in blocks_without_csi(walk.packets):
        meter.add(block)
    found = meter.spans((0, walk.duration_s), walk.gaps).values()
    return max(found, key=lambda spans: int((~spans.silent).sum()), default=Spans.join([]))


def _fits(evidence: Evidence) -> Iterator[Row]:
    for fitted in evidence.fits:
        levels = [None] if fitted.is_device else [GOOD_DBM, None]
        wanted = [Requirement(level, coverage) for level in levels for coverage in COVERAGES]
        for group in fitted.result.groups if fitted.result else ():
            for name, fit in group.fits.items():
                law = [
                    *(fitted.title, group.name, name, fit.exponent, *fit.exponent_ci),
                    *(fit.power_at_1m_dbm, group.conditions.unit, fit.shadowing_db),
                    *(fit.points, fit.censored, *fit.span_m),
                ]
                for each in wanted:
                    reach = group.reach(fit, each)
                    ranges_m = reach.range_m, *(reach.range_ci or (nan, nan))
                    yield [*law, group.target_dbm(each), each.coverage, *ranges_m, reach.words]


def _rounded(value: object) -> object:
    if isinstance(value, float | np.floating):
        return round(float(value), 3) if isfinite(value) else nan
    return value
