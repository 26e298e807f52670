"""Scores of a two-way decision, and the threshold and calibration that go with them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.floating]
Truth = NDArray[np.bool_]
_RESAMPLES = 2000  # the usual number for a 95% bootstrap interval


@dataclass(frozen=True)
class Scores:
    """All from 0 to 1. Balanced accuracy is the mean of the two recalls."""

    balanced_accuracy: float
    accuracy: float
    los_recall: float
    nlos_recall: float
    auc: float
    windows: int
    interval: tuple[float, float]  # 95%, of the balanced accuracy

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.balanced_accuracy:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def score(margin: Values, los: Truth, group: NDArray[np.integer]) -> Scores:
    """Score windows that are called LOS where `margin` is not negative.

    Windows of one `group` are not independent, so the interval resamples whole groups.
    """
    right = (margin >= 0) == los
    counts = np.array([np.bincount(group, w) for w in (right & los, los, right & ~los, ~los)])
    los_right, los_all, nlos_right, nlos_all = counts.sum(axis=1)
    false_los, true_los, _ = roc(margin, los)
    return Scores(
        balanced_accuracy=float(los_right / los_all + nlos_right / nlos_all) / 2,
        accuracy=float(right.mean()),
        los_recall=float(los_right / los_all),
        nlos_recall=float(nlos_right / nlos_all),
        auc=float(np.trapezoid(true_los, false_los)),
        windows=len(los),
        interval=_bootstrap(counts.astype(np.float64)),
    )


def _bootstrap(counts: NDArray[np.float64]) -> tuple[float, float]:
    """Resample groups [(LOS right, LOS, NLOS right, NLOS), group].

    One wholly right and one wholly wrong group are added, as Agresti and Coull do for a
    proportion. Without them, a few groups with no mistake would give an interval of no width.
    """
    _, los, _, nlos = counts.mean(axis=1)
    counts = np.c_[counts, [los, los, nlos, nlos], [0, los, 0, nlos]]
    groups = counts.shape[1]
    draws = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), _RESAMPLES)
    totals = counts @ draws.T
    los_right, los_all, nlos_right, nlos_all = totals[:, (totals[1] > 0) & (totals[3] > 0)]
    low, high = np.quantile((los_right / los_all + nlos_right / nlos_all) / 2, [0.025, 0.975])
    return float(low), float(high)


def roc(values: Values, los: Truth) -> tuple[Values, Values, Values]:
    """Give the shares of NLOS and of LOS that reach each falling level, and those levels."""
    # Importing scikit-learn's would cost each command 0.8 s and 77 MB.
    order = np.argsort(-values)
    ends = np.r_[np.flatnonzero(np.diff(values[order])), len(order) - 1]
    true_los = np.r_[0, np.cumsum(los[order])[ends]]
    false_los = np.r_[0, ends + 1] - true_los
    return false_los / false_los[-1], true_los / true_los[-1], np.r_[np.inf, values[order][ends]]


def best_threshold(values: Values, los: Truth) -> float:
    """Find the threshold with the best balanced accuracy, midway between two values."""
    false_los, true_los, levels = roc(values, los)
    best = 1 + int(np.argmax((true_los - false_los)[1:]))
    return float(levels[best : best + 2].mean())


def balancing_weights(los: Truth) -> NDArray[np.float64]:
    """Weigh windows so that each label has half of a total of one."""
    return np.asarray(np.where(los, 0.5 / los.sum(), 0.5 / (~los).sum()), np.float64)


def calibration_scale(margin: Values, los: Truth, independent: float) -> float:
    """Find the scale at which sigmoid(scale * margin) is the chance of LOS, on held-out windows.

    As in Platt's method, the targets stop short of 0 and 1 by how few `independent` cases
    there are, so that a handful of easy walks cannot promise certainty.
    """
    every = slice(None, None, 1 + len(los) // 50_000)
    towards_truth = np.where(los, margin, -margin)[every].astype(np.float64)
    weights = balancing_weights(los)[every]
    smoothing = 1 / (independent + 2)
    scales = np.geomspace(0.01, 20, 100)
    losses = [
        weights @ (np.logaddexp(0, -scale * towards_truth) + smoothing * scale * towards_truth)
        for scale in scales
    ]
    return float(scales[np.argmin(losses)])
