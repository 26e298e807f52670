"""The 95% interval of a balanced accuracy, whose errors come a stretch or a walk at a time.

It is Wilson's interval for a proportion, at an effective number of trials, as in Korn and
Graubard's for surveys. That number comes from how much the walks differ. A few walks, or a few
mistakes, say little about that, so it leans towards an assumed amount of clustering.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.integer]

# These were chosen in simulation: see tests/benchmarks/intervals.py.
_STRETCH_SHARE = 0.34  # of the variance, that is assumed to be common to a stretch's windows,
_GROUP_SHARE = 0.15  # and to those of one label in a walk, or at a site
_ASSUMED_WEIGHT = 0.4  # against p(1 - p) for each degree of freedom that was observed
_ASSUMED_FREEDOM = 10
_Z = 1.96


class StretchCounts(NamedTuple):
    """Each is [stretch]: the time under one label, from one change to the next."""

    right: Numbers
    windows: Numbers
    los: NDArray[np.bool_]
    walk: Numbers
    site: Numbers | None = None  # given where the interval is to hold for other sites too

    @property
    def weight(self) -> NDArray[np.float64]:
        """Each label has half of a total of one."""
        of_label = np.bincount(self.los, self.windows)[self.los.astype(int)]
        return np.asarray(self.windows / of_label / 2)

    @property
    def balanced_accuracy(self) -> float:
        return float(np.clip(self.weight @ (self.right / self.windows), 0, 1))


def interval(counts: StretchCounts) -> tuple[float, float]:
    """Give the range of what many more walks like these would score. It needs both labels."""
    weight, accuracy = counts.weight, counts.balanced_accuracy
    per_trial, reach = _STRETCH_SHARE * float(weight @ weight), 0.0  # one over the trials
    for group in [counts.walk] if counts.site is None else [counts.walk, counts.site]:
        by_group = np.bincount(2 * group + counts.los, weight)
        assumed = per_trial + _GROUP_SHARE * float(by_group @ by_group)
        variance, freedom = _variance(counts, group)
        evidence = freedom * accuracy * (1 - accuracy)
        per_trial = (freedom * variance + _ASSUMED_WEIGHT * assumed) / (evidence + _ASSUMED_WEIGHT)
        reach = max(reach, _student(freedom + _ASSUMED_FREEDOM) ** 2 * per_trial)
    centre, half = accuracy + reach / 2, sqrt(reach * accuracy * (1 - accuracy) + reach**2 / 4)
    low, high = (centre - half) / (1 + reach), (centre + half) / (1 + reach)
    return float(np.clip(low, 0, accuracy)), float(np.clip(high, accuracy, 1))


def _variance(counts: StretchCounts, group: Numbers) -> tuple[float, float]:
    """Give the score's variance, by how the groups differ, and its degrees of freedom.

    A group pulls its label's mean towards itself, which Bell and McCaffrey's correction undoes.
    """
    cell, cells = 2 * group + counts.los, 2 * (group.max() + 1)
    right, windows = (
        np.bincount(cell, each, cells).reshape(-1, 2) for each in (counts.right, counts.windows)
    )
    share = windows / windows.sum(axis=0)
    if share.max() == 1:  # one group has all of a label, so nothing shows how that varies
        return 0.0, 0.0
    excess = (right - share * right.sum(axis=0)) / windows.sum(axis=0)
    residual = (excess / np.sqrt(1 - share)).mean(axis=1)
    size = (share**2).sum(axis=1)  # Satterthwaite's count: a few long groups are all there is
    return float(residual @ residual), float(max(size.sum() ** 2 / (size @ size) - 1, 0))


def _student(freedom: float) -> float:
    """Give t at 97.5%, by Fisher's series, to spare the window from importing scipy."""
    return _Z + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
