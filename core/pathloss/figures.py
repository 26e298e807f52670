"""Charts of a path-loss fit."""

from dataclasses import replace

import numpy as np

from sightwalk.core.charts import Band, Chart, Ink, Line, Points
from sightwalk.core.measurements import Label
from sightwalk.core.pathloss.law import Fit, PathLoss
from sightwalk.core.pathloss.readings import Readings

MAX_POINTS = 1500
INKS: dict[Label, Ink] = {Label.LOS: "los", Label.NLOS: "nlos", Label.UNLABELLED: 0}
DISTANCE = "Distance (m)"


def readings_chart(readings: Readings, title: str = "Path loss") -> Chart:
    """Draw readings that are not yet enough for a fit."""
    return Chart(title, DISTANCE, "Power (dBm)", _points(readings), log_x=True)


def fit_chart(result: PathLoss, title: str = "Path loss", *, apart: bool = True) -> Chart:
    together = result.together
    distance_m = np.geomspace(*together.span_m, 40)
    free_dbm = together.power_at_1m_dbm - 20 * np.log10(distance_m)
    layers = [
        *_points(result.readings),
        Line(distance_m, free_dbm, "Free space, n = 2", "muted", dashed=True),
        *_law(together, "All", "text"),
    ]
    if apart:
        for label, fit in result.apart.items():
            layers += _law(fit, label.word, INKS[label])
    return replace(readings_chart(result.readings, title), layers=layers)


def residual_chart(result: PathLoss, *, apart: bool = True) -> Chart:
    """Draw each reading's distance from its own label's line, or from the common one."""
    readings = result.readings
    expected_dbm = result.together.power_dbm(readings.distance_m)
    if apart:
        for label, fit in result.apart.items():
            own = readings.label == label
            expected_dbm[own] = fit.power_dbm(readings.distance_m[own])
    residuals = replace(readings, power_dbm=readings.power_dbm - expected_dbm)
    layers = [*_points(residuals), Line(result.together.span_m, [0, 0], ink="text")]
    return Chart("Residuals", DISTANCE, "Residual (dB)", layers, log_x=True)


def _law(fit: Fit, name: str, ink: Ink) -> list[Line | Points | Band]:
    distance_m = np.geomspace(*fit.span_m, 40)
    return [
        Band(distance_m, *fit.band_dbm(distance_m), ink),
        Line(distance_m, fit.power_dbm(distance_m), f"{name}, n = {fit.exponent:.2f}", ink),
    ]


def _points(readings: Readings) -> list[Line | Points | Band]:
    readings = readings[:: max(-(-len(readings) // MAX_POINTS), 1)]
    layers: list[Line | Points | Band] = []
    for label, ink in INKS.items():
        heard = readings[(readings.label == label) & ~readings.censored]
        if len(heard):
            layers.append(Points(heard.distance_m, heard.power_dbm, ink=ink))
    lost = readings[readings.censored]
    if len(lost):
        layers.append(Points(lost.distance_m, lost.power_dbm, "Too weak to read", "muted", True))
    return layers
