"""Scoring an existing model on labelled walks that it has not seen."""

from dataclasses import replace

from sightwalk.core.errors import MismatchError, NotEnoughDataError, explain
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.segments import has_both_labels, walks_of
from sightwalk.core.los.data.windows import THINNED_ABOVE
from sightwalk.core.los.evaluation.leakage import has_seen
from sightwalk.core.los.evaluation.results import Evaluation, SubsetScores, Unscored
from sightwalk.core.los.evaluation.window_scores import WindowScores, state_map
from sightwalk.core.los.model import Model, ModelSource, load_model
from sightwalk.core.los.options import GUARD_S
from sightwalk.core.los.progress import ProgressCallback, ProgressScope
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.walks.opening import WalkSources, open_walks
from sightwalk.core.wording import count

_NAMED_WALKS = 6  # in one note; the rest are counted


def evaluate(
    model: ModelSource,
    sources: WalkSources,
    *,
    guard_s: float = GUARD_S,
    with_state_map: bool = False,
    on_progress: ProgressCallback | None = None,
) -> Evaluation | Unscored:
    """Score every labelled window of the walks that the model was not trained on."""
    model = load_model(model)
    card, selection = model.card, open_walks(sources)
    seen = [walk for walk, seen in selection.each(lambda walk: has_seen(card, walk)) if seen]
    for walk in seen:
        selection.skip(walk, "The model was trained on it.")
    if seen and not selection.inputs.used:
        why = "The model was trained on all of these walks. Record new ones to score it."
        return Unscored(why, card, selection.inputs)
    try:
        segments = LabelledWalks.for_model(selection, card, model.network.fits, guard_s).segments
    except (NotEnoughDataError, MismatchError) as lack:
        if not seen:
            raise
        for file in selection.inputs.used:
            selection.skip(file, "The walks that are new to the model do not hold both labels.")
        why = f"The model was trained on {len(seen):,} of these walks, and the rest give no score."
        return Unscored(f"{why} {explain(lack)}", card, selection.inputs)

    scored = WindowScores.of(model, segments, ProgressScope(on_progress).part(0, 1, "scoring"))
    walks, notes = walks_of(segments), []
    if (why := _why_threshold_is_unfit(card, walks)) and scored.has_baseline:
        # A threshold that does not fit these walks would be too easy to beat.
        scored = scored.with_best_rssi_threshold()
        notes.append(
            f"{why} The RSSI threshold is the best for these very walks, which flatters it."
        )
    split = count(len(walks), "walk") + " that the model was not trained on" * bool(seen)
    return replace(
        scored.evaluation(split, selection.inputs, notes),
        calibration_error=scored.calibration_error(card.confidence_scale),
        state_map=state_map(model, segments) if with_state_map else None,
    )


def _why_threshold_is_unfit(card: ModelCard, walks: list[Walk]) -> str:
    if card.simulated and not all(walk.info.simulated for walk in walks):
        return "The model has seen only simulation."
    if card.summed_rssi:
        return "The model's own threshold is for the sum of its antennas, not their mean."
    if card.rssi_threshold_dbm is None:
        return "The model was trained with no RSSI."
    if any(walk.info.rssi_unit is not Unit.DBM for walk in walks):
        return "The RSSI here is not calibrated."
    return ""


def compare_with_model_in_use(
    evaluation: Evaluation,
    held_out: WindowScores,
    in_use: Model,
    data: LabelledWalks,
    progress: ProgressScope,
) -> Evaluation:
    """Add the score of `in_use` to a new model's, on the held-out walks that are new to it too.

    Their windows may differ in length, so both are scored on those that end at the same packets.
    """

    def noting(note: str) -> Evaluation:
        return replace(evaluation, notes=(note, *evaluation.notes))

    card, unfit = in_use.card, "The model in use does not fit these walks, so it was not scored."
    too_fast = data.rule.rate_hz > THINNED_ABOVE * card.rule.rate_hz
    if too_fast or not all(map(in_use.network.fits, data.layouts)):
        return noting(unfit)
    seen = [walk for walk in walks_of(held_out.segments) if has_seen(card, walk)]
    longer = card.rule.packets - data.rule.packets
    own = held_out.last_windows(
        [0 if s.walk in seen else max(0, s.windows - max(0, longer)) for s in held_out.segments]
    )
    names = ", ".join(sorted(walk.name for walk in seen)[:_NAMED_WALKS])
    names += f" and {len(seen) - _NAMED_WALKS:,} more" * (len(seen) > _NAMED_WALKS)
    if not has_both_labels(own.segments):
        earlier = f" When it was trained, it scored {card.scores} held out." * bool(card.scores)
        unscored = f"The model in use has no score here: it was trained on {names}.{earlier}"
        return noting(unscored if seen else unfit)
    theirs = [
        replace(s, window=card.rule.packets)[max(0, -longer) :]
        for s in held_out.segments
        if s.walk not in seen
    ]
    scores = WindowScores.of(in_use, [s for s in theirs if s.windows], progress).scores()
    if seen:
        evaluation = noting(f"The model in use was trained on {names}, and is not scored there.")
    which = count(len(walks_of(own.segments)), "new walk") if seen else "in part"
    beside = SubsetScores(which, own.scores()) if scores.windows < len(held_out.margin) else None
    return replace(evaluation, in_use=scores, beside_in_use=beside)
