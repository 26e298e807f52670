"""Turning a model's margins into chances that have been checked against labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.evaluation.metrics import Truth, Values, balancing_weights

# A judgement: before any evidence, a model's zero is expected to be off by about this, in log odds.
_OFFSET_SPREAD = 1.0
_LEAST_SCALE = 1e-3  # a model that is mostly wrong is not read backwards
_MOST_WINDOWS = 20_000  # that are fitted
_STEPS = 25


class ConfidenceCurve(NamedTuple):
    """The log odds of LOS are `scale * margin + offset`, if both labels are equally likely."""

    scale: float
    offset: float = 0.0

    @classmethod
    def fit(cls, margin: Values, los: Truth, cases: float) -> "ConfidenceCurve":
        """Fit by Platt's method, trusting the windows only as far as so many independent cases.

        The offset lets one verdict be surer than the other, as where a model's zero is off.
        """
        every = slice(None, None, 1 + len(los) // _MOST_WINDOWS)
        weights = cases * every.step * balancing_weights(los)[every]
        target = np.where(los[every], cases + 1, 1) / (cases + 2)
        inputs = np.column_stack([margin[every], np.ones(len(target))])
        prior, fitted = np.diag([1e-3, _OFFSET_SPREAD**-2]), np.zeros(2)
        for _ in range(_STEPS):  # of Newton's method
            chance = _expit(inputs @ fitted)
            slope = inputs.T @ (weights * (chance - target)) + prior @ fitted
            curvature = (inputs.T * weights * chance * (1 - chance)) @ inputs + prior
            fitted -= np.linalg.solve(curvature, slope)
        return cls(*fitted.tolist()) if fitted[0] > _LEAST_SCALE else cls(_LEAST_SCALE)

    def confidence(self, margin: Values) -> NDArray[np.float64]:
        """Give the chance that each verdict is right. With an offset, it can be under a half."""
        return _expit(np.where(margin >= 0, 1, -1) * (self.scale * margin + self.offset))


def _expit(log_odds: Values) -> NDArray[np.float64]:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2), np.float64)
