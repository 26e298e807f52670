"""From labelled walks to a model and its held-out score.

`train` reads the walks into segments, splits them into folds, fits a model to each fold's training
part, scores its test part, and calibrates the final model on those scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

import numpy as np
import torch

from sightwalk.core.charts import Chart, Figure, Result, Table
from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.los.card import MAX_LAYOUTS, MAX_TONES, ModelCard
from sightwalk.core.los.comparison import TOO_FEW_WALKS, ModelComparison
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.segments import Segment, in_blocks, los_by_window, subsample, walks_of
from sightwalk.core.los.data.splits import Fold, hold_out, split_by_site, split_by_walk
from sightwalk.core.los.data.training_range import TrainingRange, WindowStats
from sightwalk.core.los.default.fitting import HT_LAYOUTS
from sightwalk.core.los.evaluation.evaluate import (
    WindowScores,
    state_map,
)
from sightwalk.core.los.evaluation.leakage import has_seen, trained_walks
from sightwalk.core.los.evaluation.metrics import best_threshold, calibration_scale
from sightwalk.core.los.evaluation.results import Evaluation, Unscored
from sightwalk.core.los.model import Model, ModelSource, load_model
from sightwalk.core.los.model_in_use import compare_with_model_in_use
from sightwalk.core.los.network import FitInputs, Network, one_thread
from sightwalk.core.los.options import (
    DEFAULT,
    DEFAULT_OPTIONS,
    LEAST_LABELLED_S,
    TEST_SHARE,
    TrainingOptions,
)
from sightwalk.core.los.progress import ProgressCallback, ProgressScope
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.measurements import Layout
from sightwalk.core.measurements.cleaning import ToneLayout
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources

# These are judgements, which keep the time and memory of a large campaign bounded.
_TRAIN_FOLDS = 4  # with the final fit, `train` then costs what `cross_validate` does
_CROSS_VALIDATION_FOLDS = 5
_SCORED_LINK_PACKETS = 400_000  # past this, an even sample of the held-out windows is scored
_RANGE_LINK_PACKETS = 200_000  # that the training range and the RSSI threshold are taken from
_SAMPLED_WINDOWS = 200  # in each piece of those two samples
_BRIEF_FOLDS = 3
_BRIEF_LINK_PACKETS = 10_000  # scored for each walk, on average
_BRIEF_WALKS = 10, 100  # the fewest and the most that are counted for that


@dataclass(frozen=True, repr=False)
class Trained(Result):
    model: Model
    evaluation: Evaluation | Unscored
    curves: tuple[Chart, ...]  # loss and accuracy, of the last network that was fitted
    comparison: ModelComparison | None = None  # with the model in use, if one was given

    @property
    def inputs(self) -> Inputs:
        return self.evaluation.inputs

    def table(self) -> Table:
        return self.evaluation.table()

    def parts(self) -> list[str | Table]:
        verdict = [str(self.comparison)] if self.comparison else []
        return [f"Model: {self.model.card.summary}.", *self.evaluation.parts(), *verdict]

    def figures(self) -> list[Figure]:
        return list(self.model.figures)


def train(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    *,
    in_use: ModelSource | None = None,
    start_from: ModelSource | None = None,
    brief: bool = False,
    on_progress: ProgressCallback | None = None,
) -> Trained:
    """Train a model, and score it on held-out walks beside the RSSI threshold and `in_use`.

    A quick network is cross-validated and then fitted to every walk. A published one keeps its
    test walks out for good. With `start_from`, that model's architecture and window are kept,
    and the walks that it has seen are trained on but never scored.

    With `brief`, the model is the same, but it is scored in fewer folds, on fewer windows.
    """
    in_use, start = (load_model(model) if model else None for model in (in_use, start_from))
    if start:
        card = start.card
        options = replace(options, architecture=card.architecture, window=card.rule.packets)
    progress, quick = ProgressScope(on_progress), RECIPES[options.architecture].quick
    progress.part(0, 0, "reading the walks").update(0)
    data = read_for_training(sources, options, start)
    unseen, seen = _separate_seen(data, start)
    try:
        if quick:
            wanted = _BRIEF_FOLDS if brief else _TRAIN_FOLDS
            split = split_by_walk(unseen, wanted, options.seed, untested=seen)
        else:
            split = hold_out(unseen, TEST_SHARE, options.seed).also_training_on(seen)
    except NotEnoughDataError:
        if not (start and seen):
            raise
        unscored = _train_unscored(data, options, start, progress)
        return replace(unscored, comparison=TOO_FEW_WALKS if in_use else None)

    budget = _scored_link_packets(unseen, brief=brief) // len(split.folds)
    folds = [Fold(f.train, subsample(f.test, budget, _SAMPLED_WINDOWS)) for f in split.folds]
    scope = progress.part(0, 0.75 if quick else 0.95)
    held_out, model = score_folds(data, folds, options, scope, start, brief=brief and quick)
    if quick:
        scope = progress.part(0.75, 0.95, "training on all the walks")
        model = fit_model(data, options, scope, start)

    notes = []
    if len(held_out.margin) < sum(s.windows for fold in split.folds for s in fold.test):
        notes.append("The scores are of an even sample of the held-out windows of each label.")
    description = f"{split.description}, new to the starting model" if seen else split.description
    evaluation = held_out.evaluation(description, data.inputs, notes)
    comparison = None
    if in_use:
        scope = progress.part(0.95, 1, "comparing")
        evaluation, comparison = compare_with_model_in_use(
            evaluation, held_out, in_use, data.rule, scope
        )
        if not split.keeps_walks_whole:
            comparison = TOO_FEW_WALKS
    progress.part(1, 1, "done").update(1)
    figures = [*progress.curves, *evaluation.figures()]
    model = replace(calibrated(model, held_out, evaluation), figures=figures)
    return Trained(model, evaluation, progress.curves, comparison)


def cross_validate(
    sources: WalkSources,
    by: Literal["walk", "site"] = "walk",
    options: TrainingOptions = DEFAULT_OPTIONS,
    *,
    with_state_map: bool = False,
    on_progress: ProgressCallback | None = None,
) -> Evaluation:
    """Score every labelled window by a model that saw nothing of its walk, or of its site."""
    data = read_for_training(sources, options)
    if by == "site":
        split = split_by_site(data.segments)
    else:
        split = split_by_walk(data.segments, _CROSS_VALIDATION_FOLDS, options.seed)
    held_out, last = score_folds(data, split.folds, options, ProgressScope(on_progress))
    chart = state_map(last, split.folds[-1].test) if with_state_map else None
    evaluation = held_out.evaluation(split.description, data.inputs, across_sites=by == "site")
    return replace(evaluation, state_map=chart)


def read_for_training(
    sources: WalkSources, options: TrainingOptions, start: Model | None = None
) -> LabelledWalks:
    """Take the packets whose tones fit the network, and check that there are enough."""
    build = RECIPES[options.architecture].build

    def fitting(found: Sequence[ToneLayout], commonest: Layout) -> Sequence[ToneLayout]:
        layouts = [layout for layout in found if len(layout) <= MAX_TONES]
        if found and not layouts:
            raise MismatchError(f"A model takes at most {MAX_TONES} tones. Record at 40 MHz.")
        if layouts:
            network = start.network if start else build(options.window, layouts[:MAX_LAYOUTS])
            if taken := list(filter(network.fits, layouts)):
                return taken[:MAX_LAYOUTS]
        if start:
            raise start.card.mismatch(commonest, "this campaign")
        why = f"do not fit the {options.architecture} network"
        if options.architecture == DEFAULT:
            why = "do not cover 20, 40, 80 or 160 MHz, as the default network needs"
        raise MismatchError(
            f"The {commonest} of these walks {why}. "
            "Check their subcarrier numbers, or choose the cnn-lstm architecture."
        )

    cut = build(options.window, HT_LAYOUTS).cut  # which is the same whatever its layouts
    data = LabelledWalks.read(sources, options.window, options.guard_s, cut, fitting)
    data.require_both_labels("Training", LEAST_LABELLED_S)
    return data


def score_folds(
    data: LabelledWalks,
    folds: Sequence[Fold],
    options: TrainingOptions,
    progress: ProgressScope,
    start: Model | None = None,
    *,
    brief: bool = False,
) -> tuple[WindowScores, Model]:
    """Score each fold's test part by a model fitted to the rest. Give the last model too."""
    names = [f"fold {n + 1} of {len(folds)}" for n in range(len(folds))]
    parts = []
    for fold, scope in zip(folds, progress.split(names if len(folds) > 1 else [""]), strict=True):
        training = replace(data, segments=fold.train)
        model = fit_model(training, options, scope.part(0, 0.9, "training"), start, brief=brief)
        parts.append(WindowScores.of(model, fold.test, scope.part(0.9, 1, "scoring")))
        if model.card.rssi_threshold_dbm is None:
            parts[-1].rssi_margin_db[:] = np.nan
    return WindowScores.join(parts), model


def fit_model(
    data: LabelledWalks,
    options: TrainingOptions,
    progress: ProgressScope,
    start: Model | None,
    *,
    brief: bool = False,
) -> Model:
    """Fit a network by its recipe, and give it a card that has no scores yet.

    A `brief` one is only to be scored in a fold. Its card names no walks, so it is never saved.
    """
    progress.update(0)
    start_network = start.network if start else None
    inputs = FitInputs(data.segments, data.layouts, options, start_network, progress)
    with torch.random.fork_rng(), one_thread():
        torch.manual_seed(options.seed)
        network, threshold = RECIPES[options.architecture].fit(inputs)
    sample = subsample(data.segments, _RANGE_LINK_PACKETS // (2 if brief else 1), _SAMPLED_WINDOWS)
    training_range, rssi_threshold_dbm = _range_and_rssi_threshold(sample)
    card = ModelCard(
        architecture=options.architecture,
        rule=data.rule,
        layouts=network.layouts,
        threshold=threshold,
        confidence_scale=1.0,
        rssi_threshold_dbm=rssi_threshold_dbm,
        familiar=training_range,
        walks=() if brief else trained_walks(data.segments, start.card.walks if start else ()),
        created_utc=datetime.now(UTC).replace(microsecond=0),
        seed=options.seed,
    )
    return Model(card, network.eval() if isinstance(network, Network) else network)


def calibrated(model: Model, held_out: WindowScores, evaluation: Evaluation) -> Model:
    """Calibrate a model's confidence on held-out windows, and write their scores on its card."""
    cases = min(len(held_out.segments), len(held_out.margin) / model.card.rule.packets)
    card = replace(
        model.card,
        confidence_scale=calibration_scale(held_out.margin, held_out.los, cases),
        scores=evaluation.scores,
        baseline=evaluation.whole_baseline,
        split=evaluation.split,
    )
    return Model(card, model.network)


def _scored_link_packets(segments: Sequence[Segment], *, brief: bool) -> int:
    if not brief:
        return _SCORED_LINK_PACKETS
    return _BRIEF_LINK_PACKETS * int(np.clip(len(walks_of(segments)), *_BRIEF_WALKS))


def _separate_seen(data: LabelledWalks, start: Model | None) -> tuple[list[Segment], list[Segment]]:
    """Give the segments of the walks that are new to the starting model, and those of the rest."""
    segments = data.segments
    seen = [walk for walk in walks_of(segments) if start and has_seen(start.card, walk)]
    for walk in seen:
        data.selection.warn(walk, "Trained on, but not scored: the starting model has seen it.")
    return [s for s in segments if s.walk not in seen], [s for s in segments if s.walk in seen]


def _train_unscored(
    data: LabelledWalks, options: TrainingOptions, start: Model, progress: ProgressScope
) -> Trained:
    """With nothing held out to calibrate on, the starting model's confidence is kept."""
    model = fit_model(data, options, progress.part(0, 1, "training on all the walks"), start)
    progress.part(1, 1, "done").update(1)
    card = replace(model.card, confidence_scale=start.card.confidence_scale)
    why = (
        "Too little of these walks is new to the starting model to hold any out. Record new walks "
        "with both labels, or train from the starter."
    )
    unscored = Unscored(why, start.card, data.inputs, "Starting model")
    return Trained(Model(card, model.network, progress.curves), unscored, progress.curves)


def _range_and_rssi_threshold(sample: Sequence[Segment]) -> tuple[TrainingRange, float | None]:
    """Find the range of the training data, and the RSSI threshold that best tells its labels."""
    found = [WindowStats.of(piece.read(), piece.window) for piece in in_blocks(sample)]
    rssi_dbm, roughness = map(np.concatenate, zip(*found, strict=True))
    heard = np.isfinite(rssi_dbm)
    los = los_by_window(sample)[heard]
    threshold_dbm = best_threshold(rssi_dbm[heard], los) if len(np.unique(los)) == 2 else None
    return TrainingRange.of(WindowStats(rssi_dbm, roughness)), threshold_dbm
