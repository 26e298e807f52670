"""A straight line through values of which some are known only to lie under a limit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

Vector = NDArray[np.float64]
MIN_SPREAD = 1e-3


@dataclass(frozen=True, eq=False)
class Line:
    """The fit, and an ordinary weighted problem that stands in for the censored one near it."""

    coefficients: Vector
    spread: float
    working: Vector  # the value, where it was measured
    weight: Vector  # 1 where measured; towards 0 where the limit is far over the line


def fit_censored(design: Vector, value: Vector, censored: NDArray[np.bool_]) -> Line:
    """Maximise the likelihood under normal errors. With nothing censored it is least squares."""
    coefficients = np.asarray(np.linalg.lstsq(design, value)[0], np.float64)
    spread = max(float(np.std(value - design @ coefficients)), MIN_SPREAD)
    if censored.any():
        coefficients, spread = _climb(design, value, censored, coefficients, max(spread, 1))
    fitted = design @ coefficients
    score, weight = _slopes((value - fitted) / spread, censored)
    return Line(coefficients, spread, fitted - spread * score / weight, weight)


def _climb(
    design: Vector, value: Vector, censored: NDArray[np.bool_], start: Vector, spread: float
) -> tuple[Vector, float]:
    """Take Newton steps in (coefficients, 1) / spread, where the likelihood is concave."""
    rows, measured = np.c_[-design, value], np.count_nonzero(~censored)

    def likelihood(point: Vector) -> float:
        if not 0 < point[-1] <= 1 / MIN_SPREAD:
            return -np.inf
        z = rows @ point
        fit = log_ndtr(z[censored]).sum() - (z[~censored] ** 2).sum() / 2
        return float(fit + measured * np.log(point[-1]))

    point = np.r_[start, 1] / spread
    for _ in range(100):
        score, weight = _slopes(rows @ point, censored)
        gradient, curvature = score @ rows, rows.T @ (weight[:, None] * rows)
        gradient[-1] += measured / point[-1]
        curvature[-1, -1] += measured / point[-1] ** 2
        step, here = np.linalg.lstsq(curvature, gradient)[0], likelihood(point)
        while gradient @ step > 1e-10 and likelihood(point + step) < here:
            step /= 2
        if gradient @ step <= 1e-10:
            break
        point += step
    return point[:-1] / point[-1], float(1 / point[-1])


def _slopes(z: Vector, censored: NDArray[np.bool_]) -> tuple[Vector, Vector]:
    """Give the first derivative of each log-likelihood by its residual, and minus the second."""
    mills = np.exp(-(z**2) / 2 - np.log(2 * np.pi) / 2 - log_ndtr(z))
    return np.where(censored, mills, -z), np.where(censored, mills * (mills + z), 1).clip(1e-9, 1)
