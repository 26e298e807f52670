"""Scores of a two-way decision, and the threshold and calibration that go with them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.evaluation.intervals import Numbers, StretchCounts, interval

Values = NDArray[np.floating]
Truth = NDArray[np.bool_]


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


def score(
    margin: Values,
    los: Truth,
    walk: Numbers,
    stretch: Numbers | None = None,
    site: Numbers | None = None,
) -> Scores:
    """Score windows of both labels, which are called LOS where `margin` is not negative.

    The rest number each window's walk, stretch and site, for the interval. With no `stretch`, the
    windows are taken to be in time order. With `site`, the interval is to hold for other sites.
    """
    right = (margin >= 0) == los
    if stretch is None:
        stretch = np.r_[0, np.cumsum(np.diff(los) | (np.diff(walk) != 0))]
    _, first, index, windows = np.unique(stretch, True, True, True)
    sites = None if site is None else site[first]
    counts = StretchCounts(np.bincount(index, right), windows, los[first], walk[first], sites)
    false_los, true_los, _ = roc(margin, los)
    los_recall, nlos_recall = float(right[los].mean()), float(right[~los].mean())
    return Scores(
        balanced_accuracy=(los_recall + nlos_recall) / 2,
        accuracy=float(right.mean()),
        los_recall=los_recall,
        nlos_recall=nlos_recall,
        auc=float(np.trapezoid(true_los, false_los)),
        windows=len(los),
        interval=interval(counts),
    )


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
