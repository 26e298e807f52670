"""From labelled walks to a model with an honest score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import torch

from sightwalk.core.charts import Chart
from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.segments import Segment, in_blocks, los_by_window, subsample, walks_of
from sightwalk.core.los.data.splits import (
    Fold,
    Split,
    grouped_by_walk,
    has_both_labels,
    hold_out,
    split_by_walk,
)
from sightwalk.core.los.data.training_range import TrainingRange, WindowStats
from sightwalk.core.los.data.windows import THINNED_ABOVE
from sightwalk.core.los.evaluation.leakage import has_seen, trained_walk
from sightwalk.core.los.evaluation.metrics import best_threshold, calibration_scale
from sightwalk.core.los.evaluation.results import Evaluation, SubsetScores, Unscored
from sightwalk.core.los.evaluation.window_scores import WindowScores
from sightwalk.core.los.model import Model
from sightwalk.core.los.network import FitInputs, one_thread
from sightwalk.core.los.options import DEFAULT_OPTIONS, TrainingOptions
from sightwalk.core.los.progress import ProgressCallback, ProgressScope, ignore
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources
from sightwalk.core.wording import count

_FOLDS = 4
TEST_SHARE = 0.15  # as published
_TESTED_LINK_PACKETS = 400_000  # past this, an even sample of the held-out windows is scored
_SURVEYED_LINK_PACKETS = 200_000
_SAMPLED_WINDOWS = 200  # in a row
_NAMED_WALKS = 6


@dataclass(frozen=True)
class Trained:
    model: Model
    evaluation: Evaluation | Unscored
    curves: tuple[Chart, ...]

    @property
    def inputs(self) -> Inputs:
        return self.evaluation.inputs


def train(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    *,
    rival: Model | None = None,
    start_from: Model | None = None,
    report: ProgressCallback = ignore,
) -> Trained:
    """Train a model, and score it beside the RSSI baseline and `rival` on walks held out.

    A quick network is cross-validated and then fitted to every walk. A published one keeps its
    test walks out for good. With `start_from`, that model's architecture and window are kept,
    and the walks that it has seen are trained on but never scored.
    """
    if start_from:
        card = start_from.card
        options = replace(options, architecture=card.architecture, window=card.rule.packets)
    meter = ProgressScope.reporting_to(report)
    meter.part(0, 0, "reading the walks").show(0)
    material = LabelledWalks.for_training(sources, options, start_from)
    fitter, quick = Fitter(material, options, start_from), RECIPES[options.architecture].quick
    unseen, seen = _part_by_seen(material, start_from)
    try:
        split = _split(unseen, seen, options)
    except NotEnoughDataError:
        if not (start_from and seen):
            raise
        return _train_unscored(fitter, start_from, meter)
    budget = _TESTED_LINK_PACKETS // len(split.folds)
    folds = [Fold(f.train, subsample(f.test, budget, _SAMPLED_WINDOWS)) for f in split.folds]
    judged, model = fitter.cross_validate(folds, meter.part(0, 0.75 if quick else 0.95))
    if quick:
        model = fitter.fit(material.stretches, meter.part(0.75, 0.95, "training on all the walks"))

    notes = []
    if len(judged.margin) < sum(s.windows for fold in split.folds for s in fold.test):
        notes.append("The scores are of an even sample of the held-out windows of each label.")
    description = split.description + ", new to the starting model" * bool(seen)
    evaluation = judged.evaluation(description, material.selection.inputs, notes)
    if rival:
        evaluation = _with_rival(
            evaluation, rival, material, judged, meter.part(0.95, 1, "comparing")
        )
    meter.part(1, 1, "done").show(1)
    return Trained(with_results(model, judged, evaluation), evaluation, meter.curves)


def _part_by_seen(
    material: LabelledWalks, start: Model | None
) -> tuple[list[Segment], list[Segment]]:
    """Give the stretches of the walks that are new to the starting model, and those of the rest."""
    seen = [walk for walk in walks_of(material.stretches) if start and has_seen(start.card, walk)]
    for walk in seen:
        material.selection.warn(walk, "Trained on, but not scored: the starting model has seen it.")
    stretches = material.stretches
    return [s for s in stretches if s.walk not in seen], [s for s in stretches if s.walk in seen]


def _split(unseen: list[Segment], seen: list[Segment], options: TrainingOptions) -> Split:
    if RECIPES[options.architecture].quick:
        return split_by_walk(unseen, _FOLDS, options.seed, untested=seen)
    return hold_out(unseen, TEST_SHARE, options.seed).also_training_on(seen)


def _train_unscored(fitter: "Fitter", start: Model, meter: ProgressScope) -> Trained:
    """With nothing held out to calibrate on, the starting model's confidence is kept."""
    model = fitter.fit(fitter.material.stretches, meter.part(0, 1, "training on all the walks"))
    meter.part(1, 1, "done").show(1)
    card = replace(model.card, confidence_scale=start.card.confidence_scale)
    why = (
        "Too little of these walks is new to the starting model to hold any out. Record new walks "
        "with both labels, or train from the starter."
    )
    unscored = Unscored(why, start.card, fitter.material.selection.inputs, "Starting model")
    return Trained(Model(card, model.network), unscored, meter.curves)


def with_results(model: Model, held_out: WindowScores, evaluation: Evaluation) -> Model:
    """Calibrate a model's confidence on held-out windows, and write their scores on its card."""
    cases = min(len(held_out.stretches), len(held_out.margin) / model.card.rule.packets)
    card = replace(
        model.card,
        confidence_scale=calibration_scale(held_out.margin, held_out.los, cases),
        scores=evaluation.scores,
        baseline=None if evaluation.beside_baseline else evaluation.baseline,
        split=evaluation.split,
    )
    return Model(card, model.network)


def _with_rival(
    evaluation: Evaluation,
    rival: Model,
    material: LabelledWalks,
    judged: WindowScores,
    meter: ProgressScope,
) -> Evaluation:
    """Score both models on windows that end at the same packets, in walks new to the rival."""

    def noting(note: str) -> Evaluation:
        return replace(evaluation, notes=(note, *evaluation.notes))

    card, unfit = rival.card, "The model in use does not fit these walks, so it was not scored."
    too_fast = material.rule.rate_hz > THINNED_ABOVE * card.rule.rate_hz
    if too_fast or not all(map(rival.network.fits, material.layouts)):
        return noting(unfit)
    seen = [walk for walk in walks_of(judged.stretches) if has_seen(card, walk)]
    longer = card.rule.packets - material.rule.packets
    own = judged.last_windows(
        [0 if s.walk in seen else max(0, s.windows - max(0, longer)) for s in judged.stretches]
    )
    names = ", ".join(sorted(walk.name for walk in seen)[:_NAMED_WALKS])
    names += f" and {len(seen) - _NAMED_WALKS:,} more" * (len(seen) > _NAMED_WALKS)
    if not has_both_labels(own.stretches):
        held_out = f" When it was trained, it scored {card.scores} held out." * bool(card.scores)
        unscored = f"The model in use has no score here: it was trained on {names}.{held_out}"
        return noting(unscored if seen else unfit)
    theirs = [
        replace(s, window=card.rule.packets)[max(0, -longer) :]
        for s in judged.stretches
        if s.walk not in seen
    ]
    scores = WindowScores.by(rival, [s for s in theirs if s.windows], meter).scores()
    if seen:
        evaluation = noting(f"The model in use was trained on {names}, and is not scored there.")
    which = count(len(walks_of(own.stretches)), "new walk") if seen else "in part"
    beside = SubsetScores(which, own.scores()) if scores.windows < len(judged.margin) else None
    return replace(evaluation, rival=scores, beside_rival=beside)


@dataclass(frozen=True)
class Fitter:
    """Fits models to parts of one material."""

    material: LabelledWalks
    options: TrainingOptions
    start: Model | None = None

    def cross_validate(
        self, folds: Sequence[Fold], meter: ProgressScope
    ) -> tuple[WindowScores, Model]:
        """Judge each fold's test part by a model that never saw it. Give the last model too."""
        names = [f"fold {n + 1} of {len(folds)}" for n in range(len(folds))]
        parts = []
        for fold, share in zip(folds, meter.split(names if len(folds) > 1 else [""]), strict=True):
            model = self.fit(fold.train, share.part(0, 0.9, "training"))
            judged = WindowScores.by(model, fold.test, share.part(0.9, 1, "scoring"))
            if model.card.rssi_threshold_dbm is None:
                judged.rssi_margin_db[:] = np.nan
            parts.append(judged)
        return WindowScores.join(parts), model

    def fit(self, stretches: Sequence[Segment], meter: ProgressScope) -> Model:
        meter.show(0)
        options, start = self.options, self.start
        start_network = start.network if start else None
        lesson = FitInputs(stretches, self.material.layouts, options, start_network, meter)
        with torch.random.fork_rng(), one_thread():
            torch.manual_seed(options.seed)
            network, threshold = RECIPES[options.architecture].fit(lesson)
        familiar, rssi_threshold_dbm = survey_signal(stretches)
        walks = {walk.fingerprint: walk for walk in start.card.walks} if start else {}
        for walk in map(trained_walk, grouped_by_walk(stretches)):
            earlier = walks.get(walk.fingerprint, walk).digests
            digests = tuple(dict.fromkeys(earlier + walk.digests))
            walks[walk.fingerprint] = replace(walk, digests=digests)
        card = ModelCard(
            architecture=options.architecture,
            rule=self.material.rule,
            layouts=network.layouts,
            threshold=threshold,
            confidence_scale=1.0,
            rssi_threshold_dbm=rssi_threshold_dbm,
            familiar=familiar,
            walks=tuple(walks.values()),
            created_utc=datetime.now(UTC).replace(microsecond=0),
            seed=options.seed,
        )
        return Model(card, network.eval())


def survey_signal(stretches: Sequence[Segment]) -> tuple[TrainingRange, float | None]:
    """Find the range of the training data, and the RSSI threshold that best tells its labels."""
    sample = subsample(stretches, _SURVEYED_LINK_PACKETS, _SAMPLED_WINDOWS)
    found = [WindowStats.of(piece.read(), piece.window) for piece in in_blocks(sample)]
    rssi_dbm = np.concatenate([traits.rssi_dbm for traits in found])
    roughness = np.concatenate([traits.roughness for traits in found])
    heard = np.isfinite(rssi_dbm)
    los = los_by_window(sample)[heard]
    threshold_dbm = best_threshold(rssi_dbm[heard], los) if len(np.unique(los)) == 2 else None
    return TrainingRange.of(WindowStats(rssi_dbm, roughness)), threshold_dbm
