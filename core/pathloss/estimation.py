"""Fits the log-distance law to censored readings, and says how far the line may be off.

For the intervals, readings are averaged by place. Shadowing between places is taken to be
correlated as exp(-separation / length) (Gudmundson's model). A walk holds too few independent
patches to pin that length down, so every length and strength is weighed by its restricted
likelihood. The constants are judgements, checked by tests/benchmarks/path_loss.py.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import log_ndtr, ndtri, softmax, stdtr

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.pathloss.law import Fit, design
from sightwalk.core.pathloss.readings import Readings

Vector = NDArray[np.float64]
MIN_SPREAD = 1e-3
MIN_DISTANCES = 3
MIN_SPAN = 2.0  # the farthest distance over the nearest
CONFIDENCE = 0.95
PLACES_PER_WALK = 64
MAX_PLACES = 192
MAX_WALKS = 16  # more are pooled
MIN_WEIGHT = 0.2  # of a censored reading, where the line is 1.6 spreads under its limit
LENGTHS = np.geomspace(0.01, 0.5, 6)  # as shares of the distances' span
OWN_SHARES = np.array([0.02, 0.1, 0.3, 0.6, 0.9, 1])  # of a place's variance that is fast fading
ROUTE_SHARES = (0.0, 0.7, 0.98)  # of the shadowing that all walks have in common


def fit_law(readings: Readings) -> Fit:
    check_enough(readings)
    rows = design(readings.distance_m)
    line = fit_censored(rows, readings.power_dbm, readings.censored)
    margin, shadowing_ci = _margins(readings, rows, line)
    return Fit(
        exponent=float(line.coefficients[1]),
        power_at_1m_dbm=float(line.coefficients[0]),
        shadowing_db=line.spread,
        shadowing_ci=shadowing_ci,
        margin=margin,
        points=len(readings),
        censored=int(readings.censored.sum()),
        span_m=(float(readings.distance_m.min()), float(readings.distance_m.max())),
    )


def check_enough(readings: Readings) -> None:
    if not len(readings):
        raise NotEnoughDataError(
            "No reading has a distance. Mark distances during the walk, or add them afterwards."
        )
    heard_m = readings.distance_m[~readings.censored]
    if not len(heard_m):
        raise NotEnoughDataError(
            "The transmitter was not heard at any marked distance. Check that it is on, and start "
            "closer to it."
        )
    near_m, far_m = heard_m.min(), heard_m.max()
    distances = len(np.unique(np.round(10 * np.log10(heard_m / near_m) * 2)))
    if distances < MIN_DISTANCES:
        raise NotEnoughDataError(
            f"The transmitter was heard at only {distances} of the {MIN_DISTANCES} distinct "
            "distances that a fit needs. Mark more, spread like 1, 2, 4, 8 and 16 m."
        )
    if far_m < MIN_SPAN * near_m:
        raise NotEnoughDataError(
            f"Readings from {near_m:.3g} m to {far_m:.3g} m span too little for a fit. Make the "
            f"farthest at least {MIN_SPAN:.0f} times the nearest; 10 times is better."
        )


@dataclass(frozen=True, eq=False)
class CensoredLine:
    """The fit, and an ordinary weighted problem that stands in for the censored one near it."""

    coefficients: Vector
    spread: float
    working: Vector  # the value, where it was measured
    weight: Vector  # 1 where measured; towards 0 where the limit is far over the line


def fit_censored(design: Vector, value: Vector, censored: NDArray[np.bool_]) -> CensoredLine:
    """Maximise the likelihood under normal errors. With nothing censored it is least squares."""
    rows, measured = np.c_[-design, value], np.count_nonzero(~censored)

    def misfit(point: Vector) -> tuple[float, Vector]:
        """Minus the log-likelihood is convex in the point (coefficients, 1) / spread."""
        z = rows @ point
        fit = log_ndtr(z[censored]).sum() - (z[~censored] ** 2).sum() / 2
        gradient = _slopes(z, censored)[0] @ rows
        gradient[-1] += measured / point[-1]
        return -fit - measured * np.log(point[-1]), -gradient

    coefficients = np.asarray(np.linalg.lstsq(design, value)[0], np.float64)
    spread = max(float(np.std(value - design @ coefficients)), MIN_SPREAD)
    if censored.any():
        start = np.r_[coefficients, 1] / max(spread, 1)
        bounds = [(-np.inf, np.inf)] * len(coefficients) + [(1e-6, 1 / MIN_SPREAD)]
        point = minimize(misfit, start, jac=True, bounds=bounds, tol=1e-14).x
        coefficients, spread = point[:-1] / point[-1], float(1 / point[-1])
    fitted = design @ coefficients
    score, weight = _slopes((value - fitted) / spread, censored)
    return CensoredLine(coefficients, spread, fitted - spread * score / weight, weight)


def _slopes(z: Vector, censored: NDArray[np.bool_]) -> tuple[Vector, Vector]:
    """Give the first derivative of each log-likelihood by its residual, and minus the second."""
    mills = np.exp(-(z**2) / 2 - np.log(2 * np.pi) / 2 - log_ndtr(z))
    return np.where(censored, mills, -z), np.where(censored, mills * (mills + z), 1).clip(1e-9, 1)


def _margins(
    readings: Readings, design: Vector, line: CensoredLine
) -> tuple[Vector, tuple[float, float]]:
    """Give `Fit.margin`, and the interval of the spread."""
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
    return covariance * stretch, (float(min(low, line.spread)), float(high))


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
