"""Fits the log-distance law to like readings, or says what to record so that it can be fitted."""

import numpy as np

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.pathloss.censored import fit_censored
from sightwalk.core.pathloss.law import Fit, design
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.pathloss.shadowing import margins

MIN_DISTANCES = 3
MIN_SPAN = 2.0  # the farthest distance over the nearest


def fit_law(readings: Readings) -> Fit:
    check_enough(readings)
    rows = design(readings.distance_m)
    line = fit_censored(rows, readings.power_dbm, readings.censored)
    margin, shadowing_ci = margins(readings, rows, line)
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
