"""Scoring a model on labelled walks, or a method by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

from sightwalk.core.los.judging import Judged, state_map
from sightwalk.core.los.material import Material
from sightwalk.core.los.metrics import best_threshold
from sightwalk.core.los.model import Model
from sightwalk.core.los.options import GUARD_S, USUAL_OPTIONS, TrainingOptions
from sightwalk.core.los.progress import Meter, Report, ignore
from sightwalk.core.los.results import Evaluation
from sightwalk.core.los.splits import By, split_by_site, split_by_walk
from sightwalk.core.los.stretches import walks_of
from sightwalk.core.los.training import Fitter, flattery
from sightwalk.core.measurements import Walk
from sightwalk.core.wording import count

FOLDS = 5


def evaluate(
    model: Model,
    walks: Sequence[Walk],
    *,
    guard_s: float = GUARD_S,
    with_state_map: bool = False,
    report: Report = ignore,
) -> Evaluation:
    """Score every labelled window."""
    material = Material.for_model(walks, model, guard_s)
    judged = Judged.by(model, material.stretches, Meter.reporting_to(report).part(0, 1, "scoring"))
    notes = [*material.notes, *flattery(material, model, "The model")]
    scored = walks_of(material.stretches)
    if model.card.simulated and not all(walk.info.simulated for walk in scored):
        # A threshold from simulation would be too easy to beat.
        best_db = best_threshold(judged.rssi_margin_db, judged.los)
        judged = replace(judged, rssi_margin_db=judged.rssi_margin_db - best_db)
        notes.append(
            "The model has seen only simulation. The RSSI threshold is the best for these very "
            "walks, which flatters it."
        )
    evaluation = judged.evaluation(count(len(scored), "walk"), notes, model.card.confidence_scale)
    chart = state_map(model, material.stretches) if with_state_map else None
    return replace(evaluation, state_map=chart)


def cross_validate(
    walks: Sequence[Walk],
    by: By = "walk",
    options: TrainingOptions = USUAL_OPTIONS,
    *,
    with_state_map: bool = False,
    report: Report = ignore,
) -> Evaluation:
    """Score every labelled window by a model that saw nothing of its walk, or of its site."""
    material = Material.for_training(walks, options)
    if by == "site":
        split = split_by_site(material.stretches)
    else:
        split = split_by_walk(material.stretches, FOLDS, options.seed)
    judged, last = Fitter(material, options).cross_validate(split.folds, Meter.reporting_to(report))
    chart = state_map(last, split.folds[-1].test) if with_state_map else None
    return replace(judged.evaluation(split.description, material.notes), state_map=chart)
