"""How a model did, beside what it has to beat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sightwalk.core.charts import Band, Chart, Figure, Heatmap, Line, Points, Result, Study, Table
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.evaluation.breakdown import PartScores
from sightwalk.core.los.evaluation.metrics import Scores, Truth, Values, roc
from sightwalk.core.walks.catalogue.inputs import Inputs

_ROC_POINTS = 200  # enough to draw


@dataclass(frozen=True)
class SubsetScores:
    """The model's own score, on the part of the windows that another method can be scored on."""

    which: str
    scores: Scores


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """Scores on windows that nothing which is scored was trained on."""

    scores: Scores
    baseline: Scores | None  # one threshold on RSSI, if there is RSSI under both labels
    split: str  # which windows these are
    notes: tuple[str, ...]
    inputs: Inputs
    curve: Line  # the ROC
    baseline_curve: Line | None
    calibration_error: float | None = None  # mean gap between confidence and being right
    beside_baseline: SubsetScores | None = None  # where only some windows have RSSI
    in_use: Scores | None = None  # of the model in use, where a new one is compared with it
    beside_in_use: SubsetScores | None = None  # where it was trained on some of the walks
    state_map: Chart | None = None  # t-SNE, where it was asked for
    by_walk: Sequence[PartScores] = ()
    by_site: Sequence[PartScores] = ()

    @property
    def scope(self) -> str:
        return f"{self.scores.windows:,} windows: {self.split}."

    @property
    def whole_baseline(self) -> Scores | None:
        """The baseline's scores, if they are of all the windows."""
        return None if self.beside_baseline else self.baseline

    def table(self) -> Table:
        """Put a method that is scored on a part of the windows under the model's score on those."""
        whole, parts = [("This model", self.scores)], []
        for name, scores, beside in [
            ("RSSI threshold", self.baseline, self.beside_baseline),
            ("Model in use", self.in_use, self.beside_in_use),
        ]:
            if scores and beside:
                parts += [
                    (f"This model, {beside.which}", beside.scores),
                    (f"{name}, the same", scores),
                ]
            elif scores:
                whole.append((name, scores))
        return score_table([*whole, *parts])

    def figures(self) -> list[Figure]:
        lines = [named_roc(self.curve, "This model", self.scores, 0)]
        if self.whole_baseline and self.baseline_curve:
            lines.append(named_roc(self.baseline_curve, "RSSI threshold", self.whole_baseline, 1))
        los, nlos = 100 * self.scores.los_recall, 100 * self.scores.nlos_recall
        shares = [[los, 100 - los], [100 - nlos, nlos]]
        classes = ["LOS", "NLOS"]
        confusion = Heatmap("Confusion", "Model", "Label", "% of label", shares, classes, classes)
        return [roc_chart(lines), confusion, *([self.state_map] if self.state_map else [])]

    def parts(self) -> list[str | Table]:
        return [self.table(), self.scope, *self.notes]


@dataclass(frozen=True, repr=False)
class Unscored(Result):
    """Takes the place of an evaluation where the model has been trained on what it could score."""

    reason: str
    card: ModelCard  # of the model that has seen the walks, whose held-out score is given instead
    inputs: Inputs
    subject: str = "This model"
    scores: None = None

    @property
    def scope(self) -> str:
        return f"No score. {self.reason}"

    @property
    def notes(self) -> tuple[str, ...]:
        if not (scores := self.card.scores):
            return ()
        windows = f"{scores.windows:,} windows, {self.card.split}"
        return (f"The table is from when it was trained: {windows}.",)

    def table(self) -> Table:
        return card_table(self.card, f"{self.subject}, when trained")

    def parts(self) -> list[str | Table]:
        return [self.scope, *([self.table()] if self.card.scores else []), *self.notes]


@dataclass(frozen=True, repr=False)
class StudyOfWalks(Study):
    inputs: Inputs = field(kw_only=True)


SCORE_COLUMNS = ["Balanced accuracy (95% interval)", "Accuracy", "LOS recall", "NLOS recall", "AUC"]


def score_cells(scores: Scores) -> list[str]:
    shares = (scores.accuracy, scores.los_recall, scores.nlos_recall)
    return [str(scores), *(f"{share:.1%}" for share in shares), f"{scores.auc:.3f}"]


def score_table(named: list[tuple[str, Scores]]) -> Table:
    return Table(["Method", *SCORE_COLUMNS], [[name, *score_cells(s)] for name, s in named])


def card_table(card: ModelCard, name: str) -> Table:
    """Give the held-out scores that a model was saved with."""
    named = [(name, card.scores), ("RSSI threshold", card.baseline)]
    return score_table([(method, scores) for method, scores in named if scores])


def roc_line(margin: Values, los: Truth) -> Line:
    false_los, true_los, _ = roc(margin, los)
    kept = np.unique(np.searchsorted(false_los + true_los, np.linspace(0, 2, _ROC_POINTS)))
    return Line(false_los[kept], true_los[kept])


def named_roc(line: Line, name: str, scores: Scores, ink: int) -> Line:
    return replace(line, name=f"{name}, AUC {scores.auc:.3f}", ink=ink)


def accuracy_chart(title: str, x_name: str, name: str, results: Mapping[int, Evaluation]) -> Chart:
    """Draw a method's score and interval at each size, beside the RSSI threshold's score."""
    x, scores = list(results), [result.scores for result in results.values()]
    accuracy = [100 * each.balanced_accuracy for each in scores]
    low, high = ([100 * each.interval[end] for each in scores] for end in (0, 1))
    layers: list[Band | Line | Points] = [
        Band(x, low, high),
        Line(x, accuracy, name),
        Points(x, accuracy),
    ]
    baselines = (result.whole_baseline for result in results.values())
    if len(baseline := [100 * each.balanced_accuracy for each in baselines if each]) == len(x):
        layers.append(Line(x, baseline, "RSSI threshold", 1, dashed=True))
    y_range = min(50, *low, *baseline), 100  # from chance, so that noise does not look like a slope
    return Chart(title, x_name, "Balanced accuracy (%)", layers, y_range=y_range)


def roc_chart(lines: list[Line]) -> Chart:
    chance = Line([0, 1], [0, 1], ink="muted", dashed=True)
    return Chart("ROC", "NLOS called LOS", "LOS called LOS", [chance, *lines], y_range=(0, 1))
