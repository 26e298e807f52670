"""The opening page in its order, and its last answer: what could not be measured."""

from collections.abc import Iterator

from sightwalk.core.measurements.channels import MHZ
from sightwalk.core.report.data_quality import DATA_QUALITY, days_of
from sightwalk.core.report.evidence import Evidence
from sightwalk.core.report.findings import blockage, channels, reach, sources, trust
from sightwalk.core.report.interferers import not_looked_for
from sightwalk.core.report.parts import Answer, Caution, CrossReference, Heading, Part
from sightwalk.core.report.phrases import duration, joined, percent, sentences, short, span
from sightwalk.core.walks.assessment import Grade
from sightwalk.core.walks.campaign.campaign import totals
from sightwalk.core.walks.summary import covered_s
from sightwalk.core.wording import count, listed

_MOST_SITES = 2  # whose air is described
_NOTABLE_GAPS = 0.01  # of the time


def findings_page(evidence: Evidence) -> Iterator[Part]:
    """A question that nothing answers is not asked. The last answer says why."""
    yield Heading(short(evidence.title), level=1)
    yield from _scope(evidence)
    sites = evidence.air.sites[:_MOST_SITES]
    questions = {
        "Where is the link blocked?": blockage.findings(evidence),
        "What interferes, and where is it?": sources.findings(evidence, sites),
        "Does that touch the link's channel?": channels.on_the_link(evidence.air, sites),
        "Which channel should be used?": channels.to_use(evidence.air, sites),
        reach.question(evidence.fits): reach.findings(evidence.fits),
        "How far can the line-of-sight indicator be trusted?": trust.findings(evidence.indicator),
    }
    answered = {question: found for question, each in questions.items() if (found := list(each))}
    for question, found in answered.items():
        yield Heading(question, level=3)
        yield from found
    yield Heading("What could not be measured?", level=3)
    limits = sentences(*_unanswered(evidence), *_air_limits(evidence), *_losses(evidence))
    yield Answer("", limits, CrossReference(DATA_QUALITY, DATA_QUALITY))


def _scope(evidence: Evidence) -> Iterator[Part]:
    taken, tables = evidence.taken, len(evidence.selection.tables)
    walks = f"{count(len(taken), 'walk')}, {duration(totals(taken).seconds)} in all"
    inputs = [walks] if taken else []
    inputs += [f"{count(tables, 'table')} of readings"] if tables else []
    infos = [entry.info for entry in taken if entry.info]
    people = dict.fromkeys(filter(None, [evidence.plan.operator, *(e.operator for e in infos)]))
    days = f", recorded {days}" if (days := days_of(taken)) else ""
    by = f", by {listed(map(short, people), 2)}" if people else ""
    if inputs:
        yield f"Findings from {', and '.join(inputs)}{days}{by}."
    else:
        yield Caution("Every walk is excluded, so there are no findings.")
    if simulated := sum(info.simulated for info in infos):
        yield Caution(f"Simulated, not measured: {simulated} of {count(len(infos), 'walk')}.")
    if replayed := sum(info.replayed for info in infos):
        yield Caution(f"Recorded from a replay: {replayed} of {count(len(infos), 'walk')}.")


def _unanswered(evidence: Evidence) -> Iterator[str]:
    if not (evidence.taken or evidence.selection.tables):
        return
    yield from blockage.limits(evidence)
    if not evidence.air.sites:
        why = "the sweeps could not be used" if evidence.air.left_out else "there are no sweeps"
        yield f"Interference and the choice of channel are not known: {why}."
    yield from reach.limits(evidence.fits)


def _air_limits(evidence: Evidence) -> Iterator[str]:
    air = evidence.air
    if not air.sites:
        return
    swept = joined(walk.sweeps.frequency_hz[[0, -1]] / MHZ for walk, _ in air.surveys)
    ranges = listed((span(each, " MHz") for each in swept), 3)
    yield f"The analyzer saw only {ranges}, and only while the walks lasted."
    if not any(history.link for _, history in air.surveys):
        yield "The link's channel was not recorded."
    if doubted := sum(len(site.sources) - len(site.confirmed) for site in air.sites):
        yield f"{count(doubted, 'other signal')} showed too briefly or faintly to be confirmed."
    if missed := [short(device) for device, *_ in not_looked_for(evidence.library, air)]:
        yield f"Some sweeps did not cover {listed(missed, 3)}."
    if not evidence.floors and any(site.confirmed for site in air.sites):
        yield "With no route on a floor plan, no interferer can be placed."
    if (more := len(air.sites) - _MOST_SITES) > 0:
        yield f"This page leaves out the sweeps of {count(more, 'more site')}."


def _losses(evidence: Evidence) -> Iterator[str]:
    taken = evidence.taken
    if left_out := evidence.listing.left_out:
        yield f"Left out of all results: {count(len(left_out), 'file')}."
    if redo := [e.name for e in taken if e.assessment and e.assessment.grade is Grade.REDO]:
        yield f"These should be walked again: {listed(map(short, redo), 3)}."
    summaries = [entry.summary for entry in taken if entry.summary]
    lost_s = sum(covered_s(g for g in each.gaps if g.cause != g.NOT_HEARD) for each in summaries)
    if lost_s > _NOTABLE_GAPS * (seconds := totals(taken).seconds) > 0:
        yield f"An instrument gave nothing for {percent(lost_s / seconds)} of the time."
    yield "Levels are as the instruments gave them, with no calibration. Throughput was not tested."
