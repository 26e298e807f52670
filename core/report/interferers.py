"""The report's section on interferers, Wi-Fi channels and the spectrum."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.interference.channel_use import EXPLANATION, MAX_ROWS, advice, channels_table
from sightwalk.core.interference.detecting import FEW_SWEEPS
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import SHARE_OF_TIME_HELP, WINDOW_S, devices_table
from sightwalk.core.interference.spectrum import SpectrumStatistics, sweep_blocks
from sightwalk.core.interference.windows import MIN_SWEEPS
from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.channels import MHZ
from sightwalk.core.report.air import Air, SiteAir
from sightwalk.core.report.parts import Anchor, Caution, Heading, Part
from sightwalk.core.report.phrases import capitalised, percent
from sightwalk.core.wording import count, listed

INTERFERERS = "Interferers"
_MOST_SPECTRA = 4  # of one site


def sources_key(site: SiteAir) -> str:
    return f"sources {site.site} {site.unit}"


def channels_key(site: SiteAir) -> str:
    return f"channels {site.site} {site.unit}"


def interferers(library: Library, air: Air) -> Iterator[Part]:
    if not (air.sites or air.left_out):
        return
    yield Heading(INTERFERERS)
    yield from air.left_out
    yield from _doubts(library, air)
    for site in air.sites:
        where = f": {site.site or 'no site stated'}, in {site.unit}" if len(air.sites) > 1 else ""
        yield from (Anchor(sources_key(site)), Heading(f"What was heard{where}", 3))
        yield from _sources(site)
        yield from _spectra(site)
        if site.channels:
            yield from (Anchor(channels_key(site)), Heading(f"Wi-Fi channels{where}", 3))
            walks = count(len(site.surveys), "walk") + (f" at {site.site}" if site.site else "")
            yield f"The mean over {walks}. {advice(site.channels)}".strip()
            yield channels_table(site.channels, site.unit, MAX_ROWS)
            yield f"{EXPLANATION} The link's own traffic counts as busy too."
    if air.sites:
        yield Heading("Walk by walk", 3)
        yield (
            "Each power is from NNLS: the mean over time at the strongest bin, for an unknown "
            f"only while it was there. {SHARE_OF_TIME_HELP} Unknowns are numbered within each walk."
        )
        yield devices_table((walk.name, history) for walk, history in air.surveys)


def not_looked_for(library: Library, air: Air) -> Iterator[tuple[str, list[str], str]]:
    """Give each learned device that a sweep's range leaves out, with those walks and the reason."""
    for device in (each.name for each in library.signatures if not each.generic):
        if missed := [history for _, history in air.surveys if device in history.left_out]:
            yield device, [each.name for each in missed], missed[0].left_out[device]


def _sources(site: SiteAir) -> Iterator[Part]:
    if not site.sources:
        yield "Nothing but Wi-Fi was heard."
        return
    rows = [
        [
            source.name if source.found.name != source.name else source.found.title,
            source.band,
            f"{np.median(source.heard_dbm):.0f} {site.unit}",
            f"{source.heard_dbm.max():.0f} {site.unit}",
            percent(source.share),
        ]
        for source in site.confirmed
    ]
    if rows:
        yield Table(["Interferer", "Band", "Median", "Highest", "Heard in"], rows)
        yield (
            f"The sweeps were judged in {count(site.windows, 'window')} of {WINDOW_S:.0f} s or "
            "less. The powers are of those that held it. An unknown is energy that is not Wi-Fi "
            "and that no signature explains. A generic signature is computed from a standard."
        )
    doubted = [[each.name, capitalised(f"{each.doubt}.")] for each in site.sources if each.doubt]
    if doubted:
        yield Table(["Not confirmed, and not mapped", "Why"], doubted)


def _spectra(site: SiteAir) -> Iterator[Part]:
    ranges: dict[bytes, list[Walk]] = {}
    for walk, _ in site.surveys:
        ranges.setdefault(walk.sweeps.frequency_hz.tobytes(), []).append(walk)
    for walks in sorted(ranges.values(), key=len, reverse=True)[:_MOST_SPECTRA]:
        statistics = SpectrumStatistics(walks[0].sweeps.frequency_hz)
        for block in (block for walk in walks for block in sweep_blocks(walk.sweeps)):
            statistics.add(block)
        low, high = statistics.frequency_hz[[0, -1]] / MHZ
        over = walks[0].name if len(walks) == 1 else count(len(walks), "walk")
        title = f"Spectrum from {low:.0f} to {high:.0f} MHz, over {over}"
        yield replace(statistics.chart(site.unit), title=title)
    if (more := len(ranges) - _MOST_SPECTRA) > 0:
        yield f"The spectrum is not pictured for {count(more, 'more range')}."


def _doubts(library: Library, air: Air) -> Iterator[Caution]:
    for device, walks, reason in not_looked_for(library, air):
        yield Caution(
            f"{device} could not be looked for in the sweeps of {listed(walks)}. {reason}"
        )
    short = [w.name for w, found in air.surveys if found.unknowns and len(w.sweeps) < MIN_SWEEPS]
    if short:
        yield Caution(f"{listed(short)}: {FEW_SWEEPS}")
