"""Whether interferers touch the link's channel, and which channel to use."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from sightwalk.core.interference.channel_use import GOOD_COST, ChannelUse, ranked, recommended
from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.channels import MHZ, Channel, WifiBand, is_usual, needs_dfs
from sightwalk.core.report.air import Air, SiteAir
from sightwalk.core.report.findings.sources import all_called, at_site
from sightwalk.core.report.interferers import channels_key, sources_key
from sightwalk.core.report.parts import Answer, CrossReference
from sightwalk.core.report.phrases import capitalised, duration, sentences, span
from sightwalk.core.wording import listed

# These are judgements.
_AS_GOOD = 0.03  # costs this close swap places from one minute to the next
_LEAST_SWEPT_S = 4.0  # under this, traffic is mostly luck
_MOST_LINKS = 2  # channels, on the page
_SAMPLED_PACKETS = 20


def on_the_link(air: Air, sites: Sequence[SiteAir]) -> Iterator[Answer]:
    for site in sites:
        links = Counter(history.link for _, history in site.surveys if history.link)
        for channel, _ in links.most_common(_MOST_LINKS // len(sites)):
            yield _on_channel(site, channel, at_site(air, site))


def to_use(air: Air, sites: Sequence[SiteAir]) -> Iterator[Answer]:
    for site in sites:
        bands = [band for band in WifiBand if recommended(_in_band(site.channels, band))]
        for band in bands[: len(WifiBand) // len(sites)]:
            yield _best(site, band, at_site(air, site))


def _on_channel(site: SiteAir, channel: Channel, at: str) -> Answer:
    use = next((each for each in site.channels if each.channel == channel), None)
    link = (
        CrossReference("Channels", channels_key(site))
        if use
        else CrossReference("Spectrum", sources_key(site))
    )
    subject = f"{at}the link's channel {channel.number}"
    state = f"It was {_state(site, use)}." if use else ""
    if over := [each for each in site.confirmed if channel.overlaps(*each.found.band_hz)]:
        return Answer(f"Yes: {subject} is overlapped by {all_called(over)}.", state, link)
    if not use:
        return Answer(f"Not known: {subject} at {channel.band} was not wholly swept.", "", link)
    if any(_is_wide(walk) for walk, history in site.surveys if history.link == channel):
        state += " The link is wider than these 20 MHz, and the rest of it was not checked."
    return Answer(f"No: {subject} is clear of every confirmed interferer.", state, link)


def _is_wide(walk: Walk) -> bool:
    layouts = walk.packets[:: 1 + len(walk.packets) // _SAMPLED_PACKETS].layouts.in_use()
    return any(np.ptp(each.subcarriers) * each.spacing_hz > 20 * MHZ for each in layouts)


def _best(site: SiteAir, band: WifiBand, at: str) -> Answer:
    best, *rivals = (use for use in ranked(_in_band(site.channels, band)) if is_usual(use.channel))
    link, agreed, swept_s = (
        CrossReference("Channels", channels_key(site)),
        *_by_walk(site, best.channel),
    )
    if swept_s < _LEAST_SWEPT_S:
        answer = f"{at}{band} was swept too briefly to choose a channel:"
        return Answer(capitalised(answer), f"{duration(swept_s)} in all.", link)
    number = f"channel {best.channel.number}" + (" (DFS)" if needs_dfs(best.channel) else "")
    if not rivals:
        answer = f"{at}only {number} was swept at {band}, so there is no choice to make."
    elif best.cost >= GOOD_COST:
        answer = f"{at}no usual channel at {band} is good; {number} is the least bad."
    else:
        is_own = any(history.link == best.channel for _, history in site.surveys)
        answer = f"{at}{'stay on' if is_own else 'use'} {number} at {band}."
    grounds = [f"It was {_state(site, best)}."]
    if close := sorted(use.channel.number for use in rivals if use.cost - best.cost < _AS_GOOD):
        grounds.append(f"Channel {listed(close).replace(' and ', ' or ')} would do as well.")
    if len(agreed) < 2:
        grounds.append(f"That rests on one recording of {duration(swept_s)}.")
    elif rivals:
        grounds.append(f"Taken singly, {sum(agreed):,} of {len(agreed):,} walks agree.")
    return Answer(capitalised(answer), sentences(*grounds), link)


def _state(site: SiteAir, use: ChannelUse) -> str:
    uses = (each for _, history in site.surveys for each in history.channels)
    by_walk = [100 * each.busy_share for each in uses if each.channel == use.channel]
    spread = f" ({span([min(by_walk), max(by_walk)], '%')} by walk)" if len(by_walk) > 1 else ""
    busy, over_db = f"busy {use.busy_share:.0%} of the time", use.interference_dbm - use.floor_dbm
    if over_db < 1:
        return f"{busy}{spread}, with nothing but Wi-Fi over the noise"
    return f"{busy}{spread}, with interference averaging {over_db:.0f} dB over the noise"


def _by_walk(site: SiteAir, channel: Channel) -> tuple[list[bool], float]:
    """Say if each walk that swept a channel found it about the best, and give their seconds."""
    agreed, swept_s = [], 0.0
    for _, history in site.surveys:
        uses = _in_band(history.channels, channel.band)
        own, best = next((use for use in uses if use.channel == channel), None), recommended(uses)
        if own and best:
            agreed.append(own.cost - best.cost < _AS_GOOD)
            swept_s += float(np.diff(history.spans_s).sum())
    return agreed, swept_s


def _in_band(uses: Sequence[ChannelUse], band: WifiBand) -> list[ChannelUse]:
    return [use for use in uses if use.channel.band is band]
