"""A model's output along a walk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.data.training_range import Doubt
from sightwalk.core.measurements import Label, Labels
from sightwalk.core.walks.catalogue.inputs import Inputs

SURE = 0.7  # the confidence from which a verdict is shown as LOS or NLOS
_LONGEST_STEP_S = 1.0
_SHORTEST_DISAGREEMENT_S = 1.5  # longer than a late press and a window together


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row per window, in time order."""

    time_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # of its last packet
    p_los: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    los: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, np.bool_))
    confidence: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    doubt: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))  # of Doubt
    inputs: Inputs = field(default_factory=Inputs)

    @classmethod
    def join(cls, parts: Sequence["Predictions"]) -> "Predictions":
        columns = zip(*(part._columns() for part in [cls(), *parts]), strict=True)
        time_s, p_los, los, confidence, doubt = map(np.concatenate, columns)
        return cls(time_s, p_los, los, confidence, doubt)

    def _columns(self) -> list[NDArray[Any]]:
        return [self.time_s, self.p_los, self.los, self.confidence, self.doubt]

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Predictions":
        time_s, p_los, los, confidence, doubt = (column[rows] for column in self._columns())
        return Predictions(time_s, p_los, los, confidence, doubt, self.inputs)

    def as_labels(self) -> Labels:
        """Give the sure decisions as spans, for drawing. They are never stored as labels."""
        return self._spans(self._sure_decisions())

    def disagreements(self, labels: Labels) -> list[tuple[float, float]]:
        """Find where the model is sure, for a while, of the opposite of the label."""
        decisions, said = self._sure_decisions(), labels.at(self.time_s)
        opposite = (said != Label.UNLABELLED) & (decisions == 1 - said)
        merged: list[tuple[float, float]] = []
        for start_s, end_s, _ in self._spans(np.where(opposite, Label.LOS, Label.UNLABELLED)):
            joins = merged and start_s - merged[-1][1] < _LONGEST_STEP_S / 2
            merged.append((merged.pop()[0] if joins else start_s, end_s))
        return [span for span in merged if span[1] - span[0] >= _SHORTEST_DISAGREEMENT_S]

    def _sure_decisions(self) -> NDArray[np.int8]:
        sure = (self.confidence >= SURE) & (self.doubt != Doubt.NOISY)
        return np.where(sure, self.los, Label.UNLABELLED).astype(np.int8)

    def _spans(self, values: NDArray[np.int8]) -> Labels:
        """Hold each row's value until the next row, but not across a gap."""
        if len(self) < 2:
            return Labels()
        step_s = np.diff(self.time_s)
        gap = step_s > max(_LONGEST_STEP_S, 3 * np.median(step_s))
        until_s = np.r_[np.where(gap, self.time_s[:-1], self.time_s[1:]), self.time_s[-1]]
        first = np.r_[0, np.flatnonzero(gap | (np.diff(values) != 0)) + 1]
        last = np.r_[first[1:], len(self)] - 1
        said = map(Label, values[first].tolist())
        return Labels.from_spans(zip(self.time_s[first], until_s[last], said, strict=True))
