"""Where the link is blocked: on a floor, at a distance, or at a moment, whichever is known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from sightwalk.core.measurements import Label, Labels, Marks, Walk
from sightwalk.core.report.data_quality import CLASS_BALANCE
from sightwalk.core.report.evidence import Evidence
from sightwalk.core.report.parts import Answer, CrossReference
from sightwalk.core.report.path_loss import Fitted
from sightwalk.core.report.phrases import duration, joined, percent, sentences, short, span
from sightwalk.core.report.walks import THE_WALKS
from sightwalk.core.walks.campaign.campaign import totals
from sightwalk.core.wording import clock, count, listed

_MOST_FLOORS, _MOST_SPANS = 2, 3
_STEP_S = 0.25  # at which a walk's distances are read
_SETTLING_S = 1.0  # a judgement: a press may be this late, so the distance then is of neither label


class _Sight(NamedTuple):
    """What is known of the line of sight along one walk."""

    name: str
    site: str
    labels: Labels
    marks: Marks  # from the link's transmitter


def findings(evidence: Evidence) -> Iterator[Answer]:
    found, sights = _on_floors(evidence), (floor.sight for floor in evidence.floors)
    mapped = {walk.path for sight in sights if sight for walk in sight.walks}
    labelled, judged, indicator = [], [], evidence.indicator
    for walk in (walk for walk in evidence.selection if walk.path not in mapped):
        if len(walk.labels):
            labelled.append(_sight(walk, walk.labels))
        elif _is_trusted(evidence, walk) and indicator and len(indicator.scored(walk).verdicts):
            judged.append(_sight(walk, indicator.scored(walk).verdicts))
    if labelled:
        walks = f"In the {count(len(labelled), 'walk')} with no route, the" if found else "The"
        link = CrossReference("Walks", CLASS_BALANCE if len(labelled) > 1 else THE_WALKS)
        found.append(_along(labelled, walks, "the technician's labels", link))
    if judged:
        walks = f"In the {count(len(judged), 'walk')} with no labels, the" if found else "The"
        whose = "the indicator, where it was sure"
        found.append(_along(judged, walks, whose, CrossReference("Walks", THE_WALKS)))
    yield from found
    yield from _cost(evidence.fits)


def limits(evidence: Evidence) -> Iterator[str]:
    total = totals(evidence.taken)
    if not (total.labelled_s or total.with_csi):
        yield "Where the link is blocked is not known: there are no labels and no Wi-Fi packets."
    elif unknown := sum(
        len(walk.packets) > 0 and not (len(walk.labels) or _is_trusted(evidence, walk))
        for walk in evidence.selection
    ):
        some = f" in {count(unknown, 'walk')}" if unknown < total.walks else ""
        yield (
            f"Where the link is blocked is not known{some}: the technician gave no labels, and the "
            "indicator has no track record to go by."
        )
    if evidence.floors:
        from sightwalk.core.report.findings.places import unvisited

        yield from unvisited(evidence.floors)


def _is_trusted(evidence: Evidence, walk: Walk) -> bool:
    if not ((indicator := evidence.indicator) and len(walk.packets)):
        return False
    return not indicator.record.of_walk(indicator.model.card, walk).is_guess


def _on_floors(evidence: Evidence) -> list[Answer]:
    if not evidence.floors:
        return []
    from sightwalk.core.report.findings.places import blocked_on

    found = [blocked_on(floor, floor.sight) for floor in evidence.floors if floor.sight]
    if more := len(found[_MOST_FLOORS:]):
        last, words = found[_MOST_FLOORS - 1], f"The maps have {count(more, 'more floor')}."
        found[_MOST_FLOORS - 1 :] = [replace(last, grounds=f"{last.grounds} {words}")]
    return found


def _sight(walk: Walk, labels: Labels) -> _Sight:
    from_device = walk.info.marks_from and walk.info.marks_from.device
    marks = walk.marks if len(walk.packets) and not from_device else Marks()
    return _Sight(walk.name, walk.site, labels, marks)


def _along(sights: Sequence[_Sight], the: str, whose: str, link: CrossReference) -> Answer:
    blocked_s, judged_s = _seconds(sights)
    if not blocked_s:
        distances = _distances(sights)
        return Answer(
            f"{the} direct path was clear throughout {duration(judged_s)},",
            sentences(f"by {whose}.", distances),
            link,
        )
    share = f"{percent(blocked_s / judged_s)} of {duration(judged_s)}"
    distances = _distances(sights) or "No distance or place was recorded."
    where = sentences(_by_site(sights), _moments(sights), distances)
    return Answer(f"{the} direct path was blocked for {share},", f"by {whose}. {where}", link)


def _seconds(sights: Sequence[_Sight]) -> tuple[float, float]:
    """Give the time that was blocked, and all that has a label."""
    blocked_s = sum(each.labels.seconds(Label.NLOS) for each in sights)
    return blocked_s, blocked_s + sum(each.labels.seconds(Label.LOS) for each in sights)


def _distances(sights: Sequence[_Sight]) -> str:
    said = []
    for label, word in (Label.NLOS, "blocked"), (Label.LOS, "clear"):
        if len(spans := _spans_m(sights, label)) > _MOST_SPANS:
            said.append(f"{word} in places at {span([spans[0][0], spans[-1][1]])} m")
        elif spans:
            said.append(f"{word} at {listed(map(span, spans))} m")
    return f"It was {', and '.join(said)} from the transmitter." if said else ""


def _spans_m(sights: Sequence[_Sight], label: Label) -> list[list[float]]:
    """Give the distances that a label's stretches cover, joined where they meet."""
    found = []
    for sight in (each for each in sights if len(each.marks)):
        for start_s, end_s, _ in (each for each in sight.labels if each[2] == label):
            guard_s = min(_SETTLING_S, (end_s - start_s) / 4)
            distance_m = sight.marks.distance_at(np.arange(start_s, end_s - guard_s, _STEP_S))
            if np.isfinite(distance_m).any():
                found.append([float(np.nanmin(distance_m)), float(np.nanmax(distance_m))])
    return joined(found)


def _by_site(sights: Sequence[_Sight]) -> str:
    sites = dict.fromkeys(each.site for each in sights)
    seconds = {site: _seconds([each for each in sights if each.site == site]) for site in sites}
    shares = [
        f"{percent(part / all_s)} at {short(site)}" for site, (part, all_s) in seconds.items()
    ]
    return f"That is {listed(shares)}." if len(sites) > 1 else ""


def _moments(sights: Sequence[_Sight]) -> str:
    blocked = [each for each in sights if each.labels.seconds(Label.NLOS)]
    if not any(each.labels.seconds(Label.LOS) for each in blocked):
        throughout = f"{len(blocked):,} of {len(sights):,} walks were blocked throughout."
        return throughout if len(sights) > 1 else ""
    spans = [(e.name, *span[:2]) for e in blocked for span in e.labels if span[2] == Label.NLOS]
    name, start_s, end_s = max(spans, key=lambda each: each[2] - each[1])
    which = f"The longest of {len(spans):,} stretches" if len(spans) > 1 else "That"
    return f"{which} is from {clock(start_s)} to {clock(end_s)} in “{short(name)}”."


def _cost(fits: Sequence[Fitted]) -> Iterator[Answer]:
    """Compare the two labels' lines in the middle of the distances that both were read at."""
    for fitted in (each for each in fits if not each.is_device):
        apart = fitted.result.apart if fitted.result else {}
        if not ((clear := apart.get(Label.LOS)) and (blocked := apart.get(Label.NLOS))):
            continue
        nearest, farthest = zip(clear.span_m, blocked.span_m, strict=True)
        if max(nearest) >= min(farthest):
            continue
        at_m = sqrt(max(nearest) * min(farthest))
        loss_db = float((clear.power_dbm(at_m) - blocked.power_dbm(at_m))[0])
        doubt_db = float(np.hypot(clear.half_band_db(at_m), blocked.half_band_db(at_m))[0])
        interval = f"95% interval {span([loss_db - doubt_db, loss_db + doubt_db], ' dB')}"
        if loss_db > doubt_db:
            answer = f"Being blocked costs about {loss_db:.0f} dB"
        else:
            answer = "The readings do not show what being blocked costs"
        grounds = f"at {at_m:.0f} m from the transmitter ({interval})."
        yield Answer(answer, grounds, CrossReference("Fit", fitted.key))
