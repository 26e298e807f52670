"""How a model did, beside what it has to beat."""

from dataclasses import dataclass

import numpy as np

from sightwalk.core.charts import Chart, Figure, Heatmap, Line, Table
from sightwalk.core.los.metrics import Scores, Truth, Values, roc

_ROC_POINTS = 200


@dataclass(frozen=True)
class Curve:
    """A receiver operating characteristic, with few enough points to draw."""

    false_los: Values
    true_los: Values

    @classmethod
    def of(cls, margin: Values, los: Truth) -> "Curve":
        false_los, true_los, _ = roc(margin, los)
        along = false_los + true_los
        kept = np.unique(np.searchsorted(along, np.linspace(0, 2, _ROC_POINTS)))
        return cls(false_los[kept], true_los[kept])

    def line(self, name: str, scores: Scores, ink: int) -> Line:
        return Line(self.false_los, self.true_los, f"{name}, AUC {scores.auc:.3f}", ink)


@dataclass(frozen=True)
class Evaluation:
    """All the scores are of the same windows."""

    scores: Scores
    baseline: Scores  # one threshold on RSSI
    rival: Scores | None  # the model in use
    split: str  # which windows these are
    notes: tuple[str, ...]
    calibration_error: float | None  # mean gap between confidence and how often it was right
    curve: Curve
    baseline_curve: Curve
    state_map: Chart | None = None  # t-SNE, where it was asked for

    def table(self) -> Table:
        named = [("This model", self.scores), ("RSSI threshold", self.baseline)]
        named += [("Model in use", self.rival)] if self.rival else []
        return Table(["Method", *SCORE_COLUMNS], [[name, *score_cells(s)] for name, s in named])

    def figures(self) -> list[Figure]:
        lines = [
            self.curve.line("This model", self.scores, 0),
            self.baseline_curve.line("RSSI threshold", self.baseline, 1),
        ]
        los, nlos = 100 * self.scores.los_recall, 100 * self.scores.nlos_recall
        shares = [[los, 100 - los], [100 - nlos, nlos]]
        classes = ["LOS", "NLOS"]
        confusion = Heatmap("Confusion", "Model", "Label", "% of label", shares, classes, classes)
        return [roc_chart(lines), confusion, *([self.state_map] if self.state_map else [])]

    def __str__(self) -> str:
        scope = f"{self.scores.windows:,} windows: {self.split}."
        return "\n".join([str(self.table()), scope, *self.notes])


SCORE_COLUMNS = ["Balanced accuracy (95% interval)", "Accuracy", "LOS recall", "NLOS recall", "AUC"]


def score_cells(scores: Scores) -> list[str]:
    shares = (scores.accuracy, scores.los_recall, scores.nlos_recall)
    return [str(scores), *(f"{share:.1%}" for share in shares), f"{scores.auc:.3f}"]


def roc_chart(lines: list[Line]) -> Chart:
    chance = Line([0, 1], [0, 1], ink="muted", dashed=True)
    return Chart("ROC", "NLOS called LOS", "LOS called LOS", [chance, *lines], y_range=(0, 1))
