"""Scoring a model on labelled walks, or a method by cross-validation."""

from dataclasses import replace

from sightwalk.core.errors import MismatchError, NotEnoughDataError, explain
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.segments import walks_of
from sightwalk.core.los.data.splits import By, split_by_site, split_by_walk
from sightwalk.core.los.evaluation.leakage import has_seen
from sightwalk.core.los.evaluation.results import Evaluation, Unscored
from sightwalk.core.los.evaluation.window_scores import WindowScores, state_map
from sightwalk.core.los.model import Model
from sightwalk.core.los.options import DEFAULT_OPTIONS, GUARD_S, TrainingOptions
from sightwalk.core.los.progress import ProgressCallback, ProgressScope, ignore
from sightwalk.core.los.training import Fitter
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.walks.opening import WalkSources, open_walks
from sightwalk.core.wording import count

FOLDS = 5


def evaluate(
    model: Model,
    sources: WalkSources,
    *,
    guard_s: float = GUARD_S,
    with_state_map: bool = False,
    report: ProgressCallback = ignore,
) -> Evaluation | Unscored:
    """Score every labelled window of the walks that the model was not trained on."""
    card, selection = model.card, open_walks(sources)
    seen = [walk for walk, seen in selection.each(lambda walk: has_seen(card, walk)) if seen]
    for walk in seen:
        selection.skip(walk, "The model was trained on it.")
    if seen and not selection.inputs.used:
        why = "The model was trained on all of these walks. Record new ones to score it."
        return Unscored(why, card, selection.inputs)
    try:
        material = LabelledWalks.for_model(selection, model, guard_s)
    except (NotEnoughDataError, MismatchError) as lack:
        if not seen:
            raise
        for file in selection.inputs.used:
            selection.skip(file, "The walks that are new to the model do not hold both labels.")
        why = f"The model was trained on {len(seen):,} of these walks, and the rest give no score."
        return Unscored(f"{why} {explain(lack)}", card, selection.inputs)

    judged = WindowScores.by(
        model, material.stretches, ProgressScope.reporting_to(report).part(0, 1, "scoring")
    )
    walks, notes = walks_of(material.stretches), []
    if (why := _why_threshold_is_unfit(card, walks)) and judged.has_baseline:
        # A threshold that does not fit these walks would be too easy to beat.
        judged = judged.with_best_rssi_threshold()
        notes.append(
            f"{why} The RSSI threshold is the best for these very walks, which flatters it."
        )
    split = count(len(walks), "walk") + " that the model was not trained on" * bool(seen)
    evaluation = judged.evaluation(split, selection.inputs, notes, card.confidence_scale)
    chart = state_map(model, material.stretches) if with_state_map else None
    return replace(evaluation, state_map=chart)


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


def cross_validate(
    sources: WalkSources,
    by: By = "walk",
    options: TrainingOptions = DEFAULT_OPTIONS,
    *,
    with_state_map: bool = False,
    report: ProgressCallback = ignore,
) -> Evaluation:
    """Score every labelled window by a model that saw nothing of its walk, or of its site."""
    material = LabelledWalks.for_training(sources, options)
    if by == "site":
        split = split_by_site(material.stretches)
    else:
        split = split_by_walk(material.stretches, FOLDS, options.seed)
    judged, last = Fitter(material, options).cross_validate(
        split.folds, ProgressScope.reporting_to(report)
    )
    chart = state_map(last, split.folds[-1].test) if with_state_map else None
    evaluation = judged.evaluation(split.description, material.selection.inputs)
    return replace(evaluation, state_map=chart)
