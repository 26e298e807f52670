"""How far a fitted line may be off, given that nearby readings share their shadowing.

Readings are averaged by place. Shadowing between places is taken to be correlated as
exp(-separation / length) (Gudmundson's model). A walk holds too few independent patches to pin that
length down, so every length and strength is weighed by its restricted likelihood.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import ndtri, softmax, stdtr

from sightwalk.core.pathloss.censored import Line, Vector
from sightwalk.core.pathloss.readings import Readings

CONFIDENCE = 0.95
PLACES_PER_WALK = 64
MAX_PLACES = 192
MAX_WALKS = 16  # more are pooled
MIN_WEIGHT = 0.2  # of a censored reading, where the line is 1.6 spreads under its limit
LENGTHS = np.geomspace(0.01, 0.5, 6)  # as shares of the distances' span
OWN_SHARES = np.array([0.02, 0.1, 0.3, 0.6, 0.9, 1])  # of a place's variance that is fast fading
ROUTE_SHARES = (0.0, 0.7, 0.98)  # of the shadowing that all walks have in common


class Margins(NamedTuple):
    line: Vector  # its covariance, scaled so that one deviation of the slope is the 95% interval
    spread_ci: tuple[float, float]


def margins(readings: Readings, design: Vector, line: Line) -> Margins:
    place, walk = _places(readings)
    weight = np.bincount(place, line.weight)
    # A place far under the floor fits any line, and would pass for one with no shadowing.
    heard = np.bincount(place, ~readings.censored) > 0
    informative = heard | (weight > MIN_WEIGHT * np.bincount(place))

    def by_place(values: Vector) -> Vector:
        return np.asarray(np.bincount(place, line.weight * values) / weight)[informative]

    rows = np.column_stack([by_place(column) for column in design.T])
    value, distance_m = by_place(line.working), by_place(readings.distance_m)
    walk, weight = walk[np.unique(place, return_index=True)[1]][informative], weight[informative]
    # Scaling by the root of the weight makes fast fading white, so one basis serves each share.
    root = np.sqrt(weight / np.median(weight))
    rows, value = rows * root[:, None], value * root
    estimator = np.linalg.pinv(rows)
    apart = np.abs(distance_m[:, None] - distance_m) / np.ptp(distance_m)
    freedom = len(value) - design.shape[1]

    scores, covariances, squares = [], [], []
    for length, shared in product(LENGTHS, ROUTE_SHARES if np.ptp(walk) else [0.0]):
        alike = np.exp(-apart / length) * np.where(walk[:, None] == walk, 1, shared)
        strengths, basis = np.linalg.eigh(alike * np.outer(root, root))
        turned, target, taken = basis.T @ rows, basis.T @ value, estimator @ basis
        for own in OWN_SHARES:
            variance = (1 - own) * strengths.clip(0) + own
            information = turned.T @ (turned / variance[:, None])
            best = np.linalg.solve(information, turned.T @ (target / variance))
            scale = max(((target - turned @ best) ** 2 / variance).sum() / freedom, 1e-12)
            size = np.log(variance).sum() + np.linalg.slogdet(information)[1]
            scores.append(-(size + freedom * np.log(scale)) / 2)
            covariances.append(scale * (taken * variance) @ taken.T)
            squares.append(scale**2 * (variance**2).sum())

    belief = softmax(scores)
    errors = np.sqrt(np.array(covariances)[:, -1, -1])

    def shortfall(half_width: float) -> float:
        return float(belief @ (2 * stdtr(freedom, half_width / errors) - 1) - CONFIDENCE)

    covariance = np.tensordot(belief, covariances, 1)
    stretch = brentq(shortfall, 0, 20 * errors.max()) ** 2 / covariance[-1, -1]
    share = np.median(weight) / weight.sum()  # of all the readings, in a place of weight 1
    # The line follows some of the shadowing, which is then missing from the spread about it.
    variance = line.spread**2 + share * np.trace(covariance @ rows.T @ rows)
    typical = np.exp(belief @ np.log(squares))  # a mean would follow the few longest lengths
    trials = min(variance**2 / (share**2 * typical), weight.sum())
    factor = np.exp(ndtri((1 + CONFIDENCE) / 2) / np.sqrt(2 * max(trials, 1)))
    low, high = np.sqrt(variance) / factor, np.sqrt(variance) * factor
    return Margins(covariance * stretch, (float(min(low, line.spread)), float(high)))


def _places(readings: Readings) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number the place, and the pooled walk, of each reading. Places are shorter close in."""
    walk = np.unique(readings.walk, return_inverse=True)[1] % MAX_WALKS
    count = min(PLACES_PER_WALK, MAX_PLACES // (int(walk.max()) + 1))
    root = np.sqrt(readings.distance_m)
    step = np.minimum((root - root.min()) / np.ptp(root) * count, count - 1).astype(np.intp)
    heard = ~readings.censored
    if len(np.unique(step[heard])) < 3:  # as with 1, 1.5 and 300 m; two places leave no residual
        cuts_m = np.unique(readings.distance_m[heard])[[1, -1]]
        step, count = step + np.searchsorted(cuts_m, readings.distance_m, "right"), count + 2
    return np.unique(walk * count + step, return_inverse=True)[1], walk
