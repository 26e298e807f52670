"""The fits of each group of like readings, with their tables and charts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, isfinite, nan
from pathlib import Path

import numpy as np

from sightwalk.core.charts import Band, Chart, Ink, Line, Points, Result, Table
from sightwalk.core.errors import SightwalkError
from sightwalk.core.measurements import Label, Unit
from sightwalk.core.pathloss.law import DEFAULT_COVERAGE, Fit, Reach
from sightwalk.core.pathloss.readings import TABLE, Conditions, Readings
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.wording import count, metres

MAX_POINTS = 1500
INKS: dict[Label, Ink] = {Label.LOS: "los", Label.NLOS: "nlos", Label.UNLABELLED: 0}
DISTANCE = "Distance (m)"

_Layers = list[Line | Points | Band]


@dataclass(frozen=True)
class Requirement:
    """What reach is asked for: a level, and the share of places at that distance that have it."""

    target_dbm: float | None = None  # by default, the level at which the signal is lost
    coverage: float = DEFAULT_COVERAGE

    def __post_init__(self) -> None:
        if not 0 < self.coverage < 1:
            raise SightwalkError(
                "Coverage is a share of places. Give it between 0 and 1, like 0.9."
            )
        if self.target_dbm is not None and not isfinite(self.target_dbm):
            raise SightwalkError("The target is a level in dBm. Give a number, like -67.")

    @property
    def share(self) -> str:
        return f"{100 * self.coverage:.6g}% of places"


@dataclass(frozen=True, eq=False)
class Group:
    """Like readings, fitted together and by label."""

    name: str  # what tells it from the other groups; empty if there are none
    conditions: Conditions
    readings: Readings
    together: Fit
    apart: Mapping[Label, Fit]
    lost_dbm: float  # the power under which it cannot be read; NaN if that is not known

    @property
    def fits(self) -> dict[str, Fit]:
        """Give each distinct fit by its name. Those of the labels lead."""
        fits = {label.word: fit for label, fit in self.apart.items()}
        repeats = any(fit is self.together for fit in fits.values())
        return fits if repeats else fits | {"All": self.together}

    @property
    def files(self) -> list[Path]:
        origins = self.readings.origins_read().values()
        return list(dict.fromkeys(origin.file for origin in origins if origin.file))

    @property
    def leading(self) -> Mapping[Label, Fit]:
        return self.apart or {Label.UNLABELLED: self.together}

    def target_dbm(self, wanted: Requirement) -> float:
        """Give the level that reach is for. One in dBm means nothing on an uncalibrated scale."""
        if wanted.target_dbm is None:
            return self.lost_dbm
        return wanted.target_dbm if self.conditions.unit is Unit.DBM else nan

    def reach(self, fit: Fit, wanted: Requirement) -> Reach:
        """Give the reach of one of this group's fits."""
        target_dbm, calibrated = self.target_dbm(wanted), self.conditions.unit is Unit.DBM
        if not isfinite(target_dbm):
            return Reach("needs a target" if calibrated else "not known: uncalibrated")
        if fit is self.together:
            range_m, los = fit.distance_m(target_dbm, wanted.coverage), self.apart.get(Label.LOS)
            # The share of blocked places is this route's own, and says nothing of what lies beyond.
            mixed = np.isin([Label.LOS, Label.NLOS], self.readings.label).all()
            if mixed and range_m > fit.span_m[1]:
                return Reach("not known for a mixture")
            if los and range_m > los.distance_m(target_dbm, wanted.coverage):
                fit = los
        return fit.reach(target_dbm, wanted.coverage)


@dataclass(frozen=True, eq=False, repr=False)
class PathLoss(Result):
    """The fits of every group. Its own figures are those of the first, which has most readings."""

    groups: Sequence[Group]
    wanted: Requirement
    advice: Sequence[str]  # on what could not be fitted, or should not be trusted
    inputs: Inputs

    @property
    def together(self) -> Fit:
        return self.groups[0].together

    @property
    def apart(self) -> Mapping[Label, Fit]:
        return self.groups[0].apart

    @property
    def exponent(self) -> float:
        return self.together.exponent

    @property
    def exponent_ci(self) -> tuple[float, float]:
        return self.together.exponent_ci

    @property
    def reach(self) -> Reach:
        return self.groups[0].reach(self.together, self.wanted)

    @property
    def scope(self) -> str:
        used, skipped = len(self.inputs.used), len(self.inputs.skipped)
        return f"{count(used, 'file')} fitted" + (f", {skipped:,} skipped" if skipped else "")

    def like(self, signal: Conditions) -> Group | None:
        """Find the one group that a signal belongs with. A table may be of any source."""
        signals = [signal, Conditions(TABLE, unit=signal.unit)]
        found = [group for group in self.groups if any(map(group.conditions.admits, signals))]
        most = max((group.conditions.stated for group in found), default=0)
        found = [group for group in found if group.conditions.stated == most]
        return found[0] if len(found) == 1 else None

    def implied_distance(
        self, signal: Conditions, label: Label, power_dbm: float
    ) -> tuple[str, str]:
        """Give the distance that a live power implies, and a note on its grounds."""
        if not (group := self.like(signal)):
            return "–", "No one fit is of this transmitter, band, receiver and site."
        fit = group.apart.get(label, group.together)
        if label is not Label.UNLABELLED and group.apart and label not in group.apart:
            return "–", f"There is no {label.word} fit."
        distance_m, (near_m, far_m) = fit.distance_m(power_dbm), fit.supported_m
        if not isfinite(distance_m):
            return "–", "Power hardly falls with distance in this fit."
        whose = ", ".join(filter(None, [group.name, label.word if label in group.apart else ""]))
        grounds = f"{power_dbm:.0f} {signal.unit} and the {whose or 'common'} fit"
        if distance_m > far_m:
            return f"beyond {metres(far_m)}", f"From {grounds}."
        if distance_m < near_m:
            return f"under {metres(near_m)}", f"From {grounds}."
        low_m, high_m = (fit.distance_m(power_dbm + side * fit.shadowing_db) for side in (1, -1))
        likely = f"Likely {metres(low_m)} to {metres(high_m)}"
        return f"about {metres(distance_m)}", f"{likely}, from {grounds}."

    def table(self, *, reach: bool = True) -> Table:
        columns = ["Fit", "Exponent", "95% interval", "At 1 m", "Shadowing", "Points"]
        columns += ["Level", f"Reach, {self.wanted.share}"] if reach else []
        rows = []
        for name, group, fit in self._named_fits():
            cells = _reach_cells(group, fit, [self.wanted]) if reach else []
            rows.append([name, *_law_cells(fit, group.conditions.unit), *cells])
        return Table(columns, rows)

    def reach_table(self, coverages: Sequence[float]) -> Table:
        wanted = [Requirement(self.wanted.target_dbm, coverage) for coverage in coverages]
        rows = [
            [name, *_reach_cells(group, fit, wanted)] for name, group, fit in self._named_fits()
        ]
        return Table(["Reach", "Level", *(each.share for each in wanted)], rows)

    def _named_fits(self) -> Iterator[tuple[str, Group, Fit]]:
        for group in self.groups:
            for name, fit in group.fits.items():
                named = f"{group.name}: {name}" if group.apart else group.name
                yield named if group.name else name, group, fit

    def parts(self) -> list[str | Table]:
        return [self.table(), *self.advice, *self.inputs.lines()]

    def figures(self) -> list[Chart]:
        return [fit_chart(self), residual_chart(self)]


def _law_cells(fit: Fit, unit: Unit) -> list[str]:
    return [
        f"{fit.exponent:.2f}",
        "{:.2f} to {:.2f}".format(*fit.exponent_ci),
        f"{fit.power_at_1m_dbm:.1f} {unit}",
        f"{fit.shadowing_db:.1f} dB",
        f"{fit.points:,}" + (f" ({fit.censored:,} censored)" if fit.censored else ""),
    ]


def _reach_cells(group: Group, fit: Fit, wanted: Sequence[Requirement]) -> list[str]:
    target_dbm = group.target_dbm(wanted[0])
    level = f"{round(target_dbm, 1):g} {group.conditions.unit}" if isfinite(target_dbm) else "–"
    return [level, *(str(group.reach(fit, each)) for each in wanted)]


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
    readings = readings[:: max(ceil(len(readings) * groups / MAX_POINTS), 1)]
    heard, lost = readings[~readings.censored], readings[readings.censored]
    layers: _Layers = []
    for label, ink in INKS.items():
        if len(own := heard[heard.label == label]):
            layers.append(Points(own.distance_m, own.power_dbm, ink=ink if groups == 1 else number))
    if len(lost):
        name, ink = ("Too weak to read", "muted") if groups == 1 else ("", number)
        layers.append(Points(lost.distance_m, lost.power_dbm, name, ink, upper_limits=True))
    return layers
