"""How far the line-of-sight indicator can be trusted."""

from collections.abc import Iterator

from sightwalk.core.los.evaluation.metrics import Scores
from sightwalk.core.los.evaluation.results import Evaluation
from sightwalk.core.report.line_of_sight import (
    LINE_OF_SIGHT,
    ON_THESE_WALKS,
    TRACK_RECORD,
    CheckedModel,
)
from sightwalk.core.report.parts import Answer, CrossReference
from sightwalk.core.report.phrases import percent, sentences, span
from sightwalk.core.wording import count

_RELIABLE = 0.8  # a judgement, of the interval's lower end


def findings(indicator: CheckedModel | None) -> Iterator[Answer]:
    """Go by these walks or by the track record, whichever has more walks that were new to it."""
    if not indicator:
        return
    card, evaluation = indicator.model.card, indicator.evaluation
    record = max(indicator.records, key=lambda each: each.walks if each.scores else 0, default=None)
    caveats = ["It was trained on simulation alone."] if card.simulated else []
    if (radios := len(indicator.records)) > 1:
        caveats.append(
            f"These walks are from {radios} kinds of radio, and it may do worse on some."
        )
    scored_here = len(evaluation.by_walk) if isinstance(evaluation, Evaluation) else 0
    if record and record.scores and record.walks > scored_here:
        grounds = sentences(_scored(record.scores, record.walks), *caveats)
        yield Answer(_verdict(record.scores), grounds, CrossReference("Scores", TRACK_RECORD))
    elif isinstance(evaluation, Evaluation):
        if evaluation.scores.interval[0] > 0.5 and any(r.is_guess for r in indicator.records):
            caveats.append("Its verdicts are marked as guesses until it has a track record.")
        grounds = sentences(_scored(evaluation.scores, scored_here), _rival(evaluation), *caveats)
        yield Answer(_verdict(evaluation.scores), grounds, CrossReference("Scores", ON_THESE_WALKS))
    else:
        why = "A test takes walks that are new to it, labelled both clear and blocked."
        if card.scores and not card.simulated:
            why += f" In training, on data held back, it was {_right(card.scores)}."
        lead = "It has not been tested here, so take its verdicts as guesses."
        yield Answer(lead, sentences(why, *caveats), CrossReference("Scores", LINE_OF_SIGHT))


def _verdict(scores: Scores) -> str:
    low, high = scores.interval
    if low <= 0.5:
        return "Do not rely on it yet." if high >= _RELIABLE else "Do not rely on it."
    return "It can be relied on here." if low >= _RELIABLE else "Take it as a guide, not as proof."


def _scored(scores: Scores, walks: int) -> str:
    return (
        f"On {count(walks, 'labelled walk')} that it had not learned from, it was "
        f"{_right(scores)}, where a coin gets 50%."
    )


def _rival(evaluation: Evaluation) -> str:
    baseline = evaluation.whole_baseline
    if not baseline or baseline.balanced_accuracy < evaluation.scores.balanced_accuracy:
        return ""
    return f"Signal strength alone did as well: {percent(baseline.balanced_accuracy)}."


def _right(scores: Scores) -> str:
    interval = span((100 * end for end in scores.interval), "%")
    return f"right {percent(scores.balanced_accuracy)} of the time (95% interval {interval})"
