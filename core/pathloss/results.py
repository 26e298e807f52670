"""The fits of each group of like readings, as the window, the command and the report show them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite, nan
from pathlib import Path

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.errors import SightwalkError
from sightwalk.core.measurements import Label, Unit
from sightwalk.core.pathloss.conditions import TABLE, Conditions
from sightwalk.core.pathloss.law import DEFAULT_COVERAGE, Fit, Reach
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.walks.inputs import Inputs
from sightwalk.core.wording import count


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
            if (
                np.isin([Label.LOS, Label.NLOS], self.readings.label).all()
                and range_m > fit.span_m[1]
            ):
                return Reach("not known for a mixture")
            if los and range_m > los.distance_m(target_dbm, wanted.coverage):
                fit = los
        return fit.reach(target_dbm, wanted.coverage)


@dataclass(frozen=True, eq=False)
class PathLoss:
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

    def __str__(self) -> str:
        return "\n".join([str(self.table()), *self.advice, *self.inputs.lines()])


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
