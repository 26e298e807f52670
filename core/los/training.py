"""From labelled walks to a model with an honest score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import torch

from sightwalk.core.charts import Chart
from sightwalk.core.los.card import ModelCard, TrainedWalk
from sightwalk.core.los.familiarity import Familiar, Traits
from sightwalk.core.los.judging import Judged
from sightwalk.core.los.material import Material
from sightwalk.core.los.metrics import Scores, best_threshold, calibration_scale
from sightwalk.core.los.model import Model
from sightwalk.core.los.network import Lesson, one_thread
from sightwalk.core.los.options import USUAL_OPTIONS, TrainingOptions
from sightwalk.core.los.progress import Meter, Report, ignore
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.los.results import Evaluation
from sightwalk.core.los.splits import Fold, hold_out, split_by_walk
from sightwalk.core.los.stretches import Stretch, in_blocks, los_by_window, thin_out, walks_of
from sightwalk.core.measurements import Walk

_FOLDS = 4
TEST_SHARE = 0.15  # as published
_TESTED_LINK_PACKETS = 400_000  # past this, an even sample of the held-out windows is scored
_SURVEYED_LINK_PACKETS = 200_000
_SAMPLED_WINDOWS = 200  # in a row


@dataclass(frozen=True)
class Trained:
    model: Model
    evaluation: Evaluation
    curves: tuple[Chart, ...]


def train(
    walks: Sequence[Walk],
    options: TrainingOptions = USUAL_OPTIONS,
    *,
    rival: Model | None = None,
    start_from: Model | None = None,
    report: Report = ignore,
) -> Trained:
    """Train a model, and score it beside the RSSI baseline and `rival` on walks held out.

    A quick network is cross-validated and then fitted to every walk. A published one keeps its
    test walks out for good. With `start_from`, that model's architecture and window are kept.
    """
    if start_from:
        card = start_from.card
        options = replace(options, architecture=card.architecture, window=card.rule.packets)
    meter = Meter.reporting_to(report)
    meter.part(0, 0, "reading the walks").show(0)
    material = Material.for_training(walks, options, start_from)
    fitter = Fitter(material, options, start_from)
    if quick := RECIPES[options.architecture].quick:
        split = split_by_walk(material.stretches, _FOLDS, options.seed)
    else:
        split = hold_out(material.stretches, TEST_SHARE, options.seed)
    budget = _TESTED_LINK_PACKETS // len(split.folds)
    folds = [Fold(f.train, thin_out(f.test, budget, _SAMPLED_WINDOWS)) for f in split.folds]
    judged, model = fitter.cross_validate(folds, meter.part(0, 0.75 if quick else 0.95))
    if quick:
        model = fitter.fit(material.stretches, meter.part(0.75, 0.95, "training on all the walks"))

    notes = [*material.notes, *flattery(material, start_from, "The starting model")]
    if len(judged.margin) < sum(s.windows for fold in split.folds for s in fold.test):
        notes.append("The scores are of an even sample of the held-out windows of each label.")
    evaluation = judged.evaluation(split.description, notes)
    if rival:
        scores, notes = _score_rival(rival, material, judged, meter.part(0.95, 1, "comparing"))
        evaluation = replace(evaluation, rival=scores, notes=(*evaluation.notes, *notes))
    meter.part(1, 1, "done").show(1)
    return Trained(with_results(model, judged, evaluation), evaluation, meter.curves)


def with_results(model: Model, held_out: Judged, evaluation: Evaluation) -> Model:
    """Calibrate a model's confidence on held-out windows, and write their scores on its card."""
    cases = min(len(held_out.stretches), len(held_out.margin) / model.card.rule.packets)
    card = replace(
        model.card,
        confidence_scale=calibration_scale(held_out.margin, held_out.los, cases),
        scores=evaluation.scores,
        baseline=evaluation.baseline,
        split=evaluation.split,
    )
    return Model(card, model.network)


def flattery(material: Material, model: Model | None, subject: str) -> list[str]:
    """Say so if a model has already seen walks that it is scored on."""
    seen = material.seen_by(model) if model else 0
    return [f"{subject} was trained on {seen} of these walks, which flatters its score."] * (
        seen > 0
    )


def _score_rival(
    rival: Model, material: Material, judged: Judged, meter: Meter
) -> tuple[Scores | None, list[str]]:
    window = rival.card.rule.packets
    stretches = [s for s in (replace(s, window=window) for s in judged.stretches) if s.windows]
    if len({s.label for s in stretches}) < 2 or not all(map(rival.network.fits, material.layouts)):
        return None, ["The model in use does not fit these walks, so it was not scored."]
    tested = replace(material, stretches=stretches)
    scores = Judged.by(rival, stretches, meter).scores()
    return scores, flattery(tested, rival, "The model in use")


@dataclass(frozen=True)
class Fitter:
    """Fits models to parts of one material."""

    material: Material
    options: TrainingOptions
    start: Model | None = None

    def cross_validate(self, folds: Sequence[Fold], meter: Meter) -> tuple[Judged, Model]:
        """Judge each fold's test part by a model that never saw it. Give the last model too."""
        names = [f"fold {n + 1} of {len(folds)}" for n in range(len(folds))]
        parts = []
        for fold, share in zip(folds, meter.split(names if len(folds) > 1 else [""]), strict=True):
            model = self.fit(fold.train, share.part(0, 0.9, "training"))
            parts.append(Judged.by(model, fold.test, share.part(0.9, 1, "scoring")))
        return Judged.join(parts), model

    def fit(self, stretches: Sequence[Stretch], meter: Meter) -> Model:
        meter.show(0)
        options, start = self.options, self.start
        start_network = start.network if start else None
        lesson = Lesson(stretches, self.material.layouts, options, start_network, meter)
        with torch.random.fork_rng(), one_thread():
            torch.manual_seed(options.seed)
            network, threshold = RECIPES[options.architecture].fit(lesson)
        familiar, rssi_threshold_dbm = survey_signal(stretches)
        walks = [
            TrainedWalk(walk.name, walk.site, self.material.fingerprints[walk], walk.info.simulated)
            for walk in walks_of(stretches)
        ]
        card = ModelCard(
            architecture=options.architecture,
            rule=self.material.rule,
            layouts=network.layouts,
            threshold=threshold,
            confidence_scale=1.0,
            rssi_threshold_dbm=rssi_threshold_dbm,
            familiar=familiar,
            walks=tuple(dict.fromkeys([*(start.card.walks if start else ()), *walks])),
            created_utc=datetime.now(UTC).replace(microsecond=0),
            seed=options.seed,
        )
        return Model(card, network.eval())


def survey_signal(stretches: Sequence[Stretch]) -> tuple[Familiar, float]:
    """Find the range of the training data, and the RSSI threshold that best tells its labels."""
    sample = thin_out(stretches, _SURVEYED_LINK_PACKETS, _SAMPLED_WINDOWS)
    found = [Traits.of(piece.read(), piece.window) for piece in in_blocks(sample)]
    rssi_dbm = np.concatenate([traits.rssi_dbm for traits in found])
    roughness = np.concatenate([traits.roughness for traits in found])
    los = los_by_window(sample)
    return Familiar.of(Traits(rssi_dbm, roughness)), best_threshold(np.nan_to_num(rssi_dbm), los)
