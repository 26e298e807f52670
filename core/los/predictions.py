"""A model's output along a walk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Figure, Line, Result, Table
from sightwalk.core.los.data.training_range import Doubt, doubt_notes
from sightwalk.core.measurements import Label, Labels
from sightwalk.core.walks.catalogue.inputs import Inputs

# These are judgements.
SURE = 0.7  # the confidence from which a verdict is shown as LOS or NLOS
_LONGEST_STEP_S = 1.0  # between rows; a longer one is a gap
_DRAWN_ROWS = 5000
_SHORTEST_DISAGREEMENT_S = 1.5  # longer than a late press and a window together


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Result):
    """One row per window, in time order."""

    time_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # of its last packet
    p_los: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    los: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, np.bool_))
    confidence: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    doubt: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))  # of Doubt
    # The logit, less the model's threshold.
    margin: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    inputs: Inputs = field(default_factory=Inputs)

    @classmethod
    def join(cls, parts: Sequence["Predictions"]) -> "Predictions":
        columns = zip(*(part._columns() for part in [cls(), *parts]), strict=True)
        time_s, p_los, los, confidence, doubt, margin = map(np.concatenate, columns)
        return cls(time_s, p_los, los, confidence, doubt, margin)

    def _columns(self) -> list[NDArray[Any]]:
        return [self.time_s, self.p_los, self.los, self.confidence, self.doubt, self.margin]

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Predictions":
        time_s, p_los, los, confidence, doubt, margin = (each[rows] for each in self._columns())
        return Predictions(time_s, p_los, los, confidence, doubt, margin, self.inputs)

    def table(self) -> Table:
        """Count the windows by what the indicator would make of each."""
        decisions = self._sure_decisions()
        names = {"LOS": Label.LOS, "NLOS": Label.NLOS, "Unsure": Label.UNLABELLED}
        rows = [(name, int((decisions == label).sum())) for name, label in names.items()]
        return Table(["Verdict", "Windows"], rows)

    def parts(self) -> list[str | Table]:
        return [self.table(), *doubt_notes(np.bincount(self.doubt, minlength=len(Doubt)))]

    def figures(self) -> list[Figure]:
        drawn = self[:: 1 + len(self) // _DRAWN_ROWS]
        after_gap = np.flatnonzero(drawn._gaps()) + 1
        time_s, p_los = (np.insert(v, after_gap, np.nan) for v in (drawn.time_s, drawn.p_los))
        return [Chart("Line of sight", "Time (s)", "p_los", [Line(time_s, p_los)], y_range=(0, 1))]

    def as_labels(self) -> Labels:
        """Give the sure decisions as spans, for drawing. They are never stored as labels."""
        return self._spans(self._sure_decisions())

    def disagreements(self, labels: Labels) -> list[tuple[float, float]]:
        """Find where the model is sure, for a while, of the opposite of the label."""
        decisions, given = self._sure_decisions(), labels.at(self.time_s)
        opposite = (given != Label.UNLABELLED) & (decisions == 1 - given)
        merged: list[tuple[float, float]] = []
        for start_s, end_s, _ in self._spans(np.where(opposite, Label.LOS, Label.UNLABELLED)):
            joins = merged and start_s - merged[-1][1] < _LONGEST_STEP_S / 2
            merged.append((merged.pop()[0] if joins else start_s, end_s))
        return [span for span in merged if span[1] - span[0] >= _SHORTEST_DISAGREEMENT_S]

    def _sure_decisions(self) -> NDArray[np.int8]:
        sure = (self.confidence >= SURE) & (self.doubt != Doubt.NOISY)
        return np.where(sure, self.los, Label.UNLABELLED).astype(np.int8)

    def _gaps(self) -> NDArray[np.bool_]:
        """Say which steps from a row to the next are gaps."""
        step_s = np.diff(self.time_s)
        return step_s > max(_LONGEST_STEP_S, 3 * np.median(step_s) if len(step_s) else 0)

    def _spans(self, values: NDArray[np.int8]) -> Labels:
        """Hold each row's value until the next row, but not across a gap."""
        if len(self) < 2:
            return Labels()
        gap = self._gaps()
        until_s = np.r_[np.where(gap, self.time_s[:-1], self.time_s[1:]), self.time_s[-1]]
        first = np.r_[0, np.flatnonzero(gap | (np.diff(values) != 0)) + 1]
        last = np.r_[first[1:], len(self)] - 1
        given = map(Label, values[first].tolist())
        return Labels.from_spans(zip(self.time_s[first], until_s[last], given, strict=True))
