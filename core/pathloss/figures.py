"""Charts of path-loss fits: one group in detail, or several side by side."""

from dataclasses import replace

import numpy as np

from sightwalk.core.charts import Band, Chart, Ink, Line, Points
from sightwalk.core.measurements import Label, Unit
from sightwalk.core.pathloss.law import Fit
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.pathloss.results import Group, PathLoss

MAX_POINTS = 1500
INKS: dict[Label, Ink] = {Label.LOS: "los", Label.NLOS: "nlos", Label.UNLABELLED: 0}
DISTANCE = "Distance (m)"

_Layers = list[Line | Points | Band]


def readings_chart(readings: Readings, title: str = "Path loss") -> Chart:
    """Draw readings that are not yet enough for a fit."""
    units = {origin.conditions.unit for origin in readings.origins_read().values()}
    return Chart(title, DISTANCE, _power_axis(units), _points(readings), log_x=True)


def fit_chart(result: PathLoss, title: str = "Path loss", *, apart: bool = True) -> Chart:
    """Draw the fits of the labels where there are any, or without `apart` the common one."""
    groups = result.groups
    layers = _in_detail(result, apart) if len(groups) == 1 else _side_by_side(result, apart)
    units = {group.conditions.unit for group in groups}
    return Chart(title, DISTANCE, _power_axis(units), layers, log_x=True)


def residual_chart(result: PathLoss, *, apart: bool = True) -> Chart:
    """Draw each reading's distance from its own label's line, or from its group's common one."""
    layers: _Layers = []
    for number, group in enumerate(result.groups):
        readings = group.readings
        expected_dbm = group.together.power_dbm(readings.distance_m)
        for label, fit in _drawn(group, apart).items():
            own = readings.label == label
            expected_dbm[own] = fit.power_dbm(readings.distance_m[own])
        residuals = replace(readings, power_dbm=readings.power_dbm - expected_dbm)
        layers += _points(residuals, len(result.groups), number)
    spans_m = [group.together.span_m for group in result.groups]
    zero = Line([np.min(spans_m), np.max(spans_m)], [0, 0], ink="text")
    return Chart("Residuals", DISTANCE, "Residual (dB)", [*layers, zero], log_x=True)


def _in_detail(result: PathLoss, apart: bool) -> _Layers:
    (group,) = result.groups
    fits, span_m = _drawn(group, apart), np.array(group.together.span_m)
    layers = _points(group.readings)
    for label, fit in fits.items():
        named = label is not Label.UNLABELLED
        layers += _law(fit, label.word if named else "All", INKS[label] if named else "text")
    free_dbm = next(iter(fits.values())).power_at_1m_dbm - 20 * np.log10(span_m)
    layers.append(Line(span_m, free_dbm, "Free space, n = 2", "muted", dashed=True))
    # A level far from every reading would squeeze them into a corner.
    target_dbm, power_dbm = group.target_dbm(result.wanted), group.readings.power_dbm
    if power_dbm.min() - 10 <= target_dbm <= power_dbm.max():
        layers.append(Line(span_m, [target_dbm] * 2, "Level for reach", "warning", dashed=True))
    return layers


def _side_by_side(result: PathLoss, apart: bool) -> _Layers:
    points: _Layers = []
    lines: _Layers = []
    for number, group in enumerate(result.groups):
        points += _points(group.readings, len(result.groups), number)
        for label, fit in _drawn(group, apart).items():
            name = group.name if label is Label.UNLABELLED else f"{group.name}: {label.word}"
            lines += _law(fit, name, number, dashed=label is Label.NLOS)
    return points + lines


def _drawn(group: Group, apart: bool) -> dict[Label, Fit]:
    return dict(group.leading) if apart else {Label.UNLABELLED: group.together}


def _power_axis(units: set[Unit]) -> str:
    if Unit.DB not in units:
        return "Power (dBm)"
    return "Level (dB, uncalibrated)" if len(units) == 1 else "Level (dBm or dB)"


def _law(fit: Fit, name: str, ink: Ink, *, dashed: bool = False) -> _Layers:
    distance_m = np.geomspace(*fit.span_m, 40)
    return [
        Band(distance_m, *fit.band_dbm(distance_m), ink),
        Line(distance_m, fit.power_dbm(distance_m), f"{name}, n = {fit.exponent:.2f}", ink, dashed),
    ]


def _points(readings: Readings, groups: int = 1, number: int = 0) -> _Layers:
    """Colour readings by their label, or where there are several groups by their group's number."""
    readings = readings[:: max(-(-len(readings) * groups // MAX_POINTS), 1)]
    heard, lost = readings[~readings.censored], readings[readings.censored]
    layers: _Layers = []
    for label, ink in INKS.items():
        if len(own := heard[heard.label == label]):
            layers.append(Points(own.distance_m, own.power_dbm, ink=ink if groups == 1 else number))
    if len(lost):
        name, ink = ("Too weak to read", "muted") if groups == 1 else ("", number)
        layers.append(Points(lost.distance_m, lost.power_dbm, name, ink, upper_limits=True))
    return layers
