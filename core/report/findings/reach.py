"""How far the link reaches or, where it was not walked, how far an interferer does."""

from collections.abc import Iterator, Sequence
from math import isfinite

from sightwalk.core.measurements import Label, Unit
from sightwalk.core.pathloss.law import MIN_EXPONENT, Fit, Reach
from sightwalk.core.pathloss.results import Group, Requirement
from sightwalk.core.report.parts import Answer, CrossReference
from sightwalk.core.report.path_loss import GOOD_DBM, Fitted
from sightwalk.core.report.phrases import capitalised, percent, sentences, short, span
from sightwalk.core.wording import count, metres

# A client needs the link nearly everywhere, and is troubled by a device wherever it is usual.
_LINK_COVERAGE, _DEVICE_COVERAGE = 0.9, 0.5
_MOST_FITS = 3  # on the page
_GOOD = f"a good Wi-Fi signal ({GOOD_DBM:.0f} dBm)"
_WHERE = {Label.LOS: "with a clear path, ", Label.NLOS: "where it is blocked, "}


def question(fits: Sequence[Fitted]) -> str:
    return f"How far does {'the link' if _of_link(fits) else 'the interference'} reach?"


def findings(fits: Sequence[Fitted]) -> Iterator[Answer]:
    found = [
        _finding(fitted, group, label, fit)
        for fitted in _of_link(fits) or fits
        for group in (fitted.result.groups if fitted.result else ())
        for label, fit in group.leading.items()
    ]
    yield from found[:_MOST_FITS]
    if more := found[_MOST_FITS:]:
        yield Answer("", f"Left off this page: {count(len(more), 'more fit')}.", more[0].link)


def limits(fits: Sequence[Fitted]) -> Iterator[str]:
    if not _of_link(fits):
        tried = any(not fitted.is_device for fitted in fits)
        why = "its readings give no fit" if tried else "no distance from its transmitter was marked"
        yield f"The link's reach is not known: {why}."


def _of_link(fits: Sequence[Fitted]) -> list[Fitted]:
    return [fitted for fitted in fits if fitted.result and not fitted.is_device]


def _finding(fitted: Fitted, group: Group, label: Label, fit: Fit) -> Answer:
    where = (f"for {short(group.name)}, " if group.name else "") + _WHERE.get(label, "")
    answer, grounds = _answer(fitted, group, label, fit)
    return Answer(capitalised(where + answer), grounds, CrossReference("Fit", fitted.key))


def _answer(fitted: Fitted, group: Group, label: Label, fit: Fit) -> tuple[str, str]:
    unit, (nearest_m, farthest_m) = group.conditions.unit, fit.span_m
    between = f"from {metres(nearest_m).removesuffix(' m')} to {metres(farthest_m)}"
    signal = f"the signal of {short(fitted.title)}" if fitted.is_device else "the signal"
    can_be_good = not fitted.is_device and unit is Unit.DBM
    if fit.exponent_ci[0] <= 0 or fit.exponent < MIN_EXPONENT:
        if not can_be_good:
            return (
                f"{signal} does not fall clearly with distance,",
                f"{between}: no reach is known.",
            )
        own = group.readings[group.readings.label == label] if group.apart else group.readings
        good = percent(((own.power_dbm >= GOOD_DBM) & ~own.censored).mean())
        grounds = "They do not fall clearly with distance, so no reach can be given."
        return f"{good} of the readings {between} had {_GOOD}.", grounds
    levels_dbm: dict[str, float | None] = (
        {f"nine places in ten have {_GOOD}": GOOD_DBM} if can_be_good else {}
    )
    if isfinite(group.lost_dbm):
        holds = f"{signal} is heard" if fitted.is_device else "nine in ten keep the link"
        levels_dbm[f"{holds} ({group.lost_dbm:.0f} {unit})"] = None
    if not levels_dbm:
        interval = span((10 * end for end in fit.exponent_ci), " dB")
        grounds = f"(95% interval {interval}), {between}. Uncalibrated levels give no reach."
        return f"{signal} falls {10 * fit.exponent:.0f} dB for each tenfold distance", grounds
    reaches: dict[str, tuple[str, Reach]] = {}  # a second level with the same reach adds nothing
    coverage = _DEVICE_COVERAGE if fitted.is_device else _LINK_COVERAGE
    for subject, level_dbm in levels_dbm.items():
        reach = group.reach(fit, Requirement(level_dbm, coverage))
        reaches.setdefault(reach.words, (subject, reach))
    (answer, more), *rest = (_how_far(*each, farthest_m) for each in reaches.values())
    others = (capitalised(sentences(*each)) for each in rest)
    return answer, sentences(more, *others, f"The readings run {between}.")


def _how_far(subject: str, reach: Reach, farthest_m: float) -> tuple[str, str]:
    """Give a sentence in two parts: the distance, and how well that is known."""
    if reach.range_ci:
        extrapolated = "extrapolated; " if reach.range_m > farthest_m else ""
        interval = f"({extrapolated}95% interval {reach.words.partition('(')[2]}."
        return f"{subject} out to {metres(reach.range_m)}", interval
    if not isfinite(reach.beyond_m):
        return f"the distance to which {subject} is {reach}.", ""
    if reach.beyond_m <= farthest_m:
        return f"{subject} to at least {metres(reach.beyond_m)}.", ""
    beyond = f"and by extrapolation to at least {metres(reach.beyond_m)}."
    return f"{subject} as far as the readings go,", beyond
