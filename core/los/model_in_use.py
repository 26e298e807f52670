"""Scoring the model in use on the windows that were held out from a new model."""

from collections.abc import Sequence
from dataclasses import replace

from sightwalk.core.los.comparison import TOO_FEW_WALKS, ModelComparison
from sightwalk.core.los.data.segments import Segment, has_both_labels, in_blocks, walks_of
from sightwalk.core.los.data.windows import THINNED_ABOVE, WindowRule
from sightwalk.core.los.evaluation.evaluate import WindowScores
from sightwalk.core.los.evaluation.leakage import has_seen
from sightwalk.core.los.evaluation.results import Evaluation, SubsetScores
from sightwalk.core.los.model import Model
from sightwalk.core.los.progress import ProgressScope
from sightwalk.core.wording import count

_NAMED_WALKS = 6  # in one note; the rest are counted
_UNFIT = "The model in use does not fit these walks, so it was not scored."


def compare_with_model_in_use(
    evaluation: Evaluation,
    held_out: WindowScores,
    in_use: Model,
    rule: WindowRule,
    progress: ProgressScope,
) -> tuple[Evaluation, ModelComparison]:
    """Add the score of `in_use` to a new model's, on the held-out walks that are new to it too.

    Their windows may differ in length, so both are scored on those that end at the same packets.
    """

    def noting(note: str) -> Evaluation:
        return replace(evaluation, notes=(note, *evaluation.notes))

    card = in_use.card
    too_fast = rule.rate_hz > THINNED_ABOVE * card.rule.rate_hz
    if too_fast or not _takes_all(in_use, held_out.segments):
        return noting(_UNFIT), ModelComparison(obstacle="It does not fit these walks.")
    seen = {walk for walk in walks_of(held_out.segments) if has_seen(card, walk)}
    longer = card.rule.packets - rule.packets
    own = held_out.last_windows(
        [0 if s.walk in seen else max(0, s.windows - max(0, longer)) for s in held_out.segments]
    )
    names = ", ".join(sorted(walk.name for walk in seen)[:_NAMED_WALKS])
    if len(seen) > _NAMED_WALKS:
        names += f" and {len(seen) - _NAMED_WALKS:,} more"
    if not has_both_labels(own.segments):
        earlier = f" When it was trained, it scored {card.scores} held out." if card.scores else ""
        unscored = f"The model in use has no score here: it was trained on {names}.{earlier}"
        return noting(unscored if seen else _UNFIT), TOO_FEW_WALKS
    same = [
        replace(s, window=card.rule.packets)[max(0, -longer) :]
        for s in held_out.segments
        if s.walk not in seen
    ]
    theirs = WindowScores.of(in_use, [s for s in same if s.windows], progress)
    scores = theirs.scores()
    if seen:
        evaluation = noting(f"The model in use was trained on {names}, and is not scored there.")
    which = count(len(walks_of(own.segments)), "new walk") if seen else "in part"
    beside = SubsetScores(which, own.scores()) if scores.windows < len(held_out.margin) else None
    return replace(evaluation, in_use=scores, beside_in_use=beside), own.against(theirs.margin)


def _takes_all(model: Model, segments: Sequence[Segment]) -> bool:
    headers = (piece.read(csi=False) for piece in in_blocks(segments))
    return all(each.layouts.where(model.network.takes).all() for each in headers)
