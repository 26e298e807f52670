"""One layer of a floor as a map, and the place of its source."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import label as patches_of
from scipy.spatial import KDTree

from sightwalk.core.charts import Area, Ink, Map, Marker, Paint, Region, Result, Table
from sightwalk.core.errors import NotEnoughDataError, SightwalkError, explain
from sightwalk.core.formats.text.writing import numeric_rows
from sightwalk.core.los.looks import verdict_word
from sightwalk.core.los.record.standing import TrackRecord
from sightwalk.core.maps.drawing import REACH_M, painted
from sightwalk.core.maps.layers import Layer, LayerKind
from sightwalk.core.maps.source_fit import COVERAGE, Expected, SourceFit
from sightwalk.core.maps.survey import PLACE_M, Floats, Grid, Places, Survey, area_around, corners
from sightwalk.core.measurements import Label, Unit, Walk
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.wording import count

_RSSI_SCALE_DBM, _DEVICE_SCALE_DBM = (-90.0, -30.0), (-100.0, -40.0)
_LINE_OF_SIGHT: list[tuple[Label, Ink]] = [(Label.NLOS, "nlos"), (Label.LOS, "los")]
_TABLE_CELL_M = 0.5
_NOTABLE_SILENCE_S, _BREAK_S = 3.0, 1.9  # a break is longer than the step between readings


@dataclass(frozen=True, eq=False, repr=False)
class LayerMap(Result):
    layer: Layer
    survey: Survey
    floor: Map  # the plan and the routes
    plan: Area | None = None
    unit: Unit = Unit.DBM
    walks: Sequence[Walk] = ()  # that it is made from
    left_out: Sequence[tuple[Walk, str]] = ()  # the floor's other readings, each with why
    inputs: Inputs = field(default_factory=Inputs)
    records: Sequence[TrackRecord] = ()  # of the model whose verdicts it shows, on each radio

    @cached_property
    def _fit(self) -> SourceFit | SightwalkError:
        try:
            return SourceFit(self.survey, self.plan)
        except SightwalkError as lack:
            return lack

    @property
    def source(self) -> SourceFit:
        if not self.layer.is_power:
            raise NotEnoughDataError(f"{self.layer.title} is no power. Choose a layer that is.")
        if isinstance(self._fit, SightwalkError):
            raise type(self._fit)(f"{self.layer.title}: {explain(self._fit)}")
        return self._fit

    @property
    def is_fitted(self) -> bool:
        """Until it is, each place colours its own surroundings, and nothing can be located."""
        return self.layer.is_power and isinstance(self._fit, SourceFit)

    @cached_property
    def readings(self) -> Places:
        """One for each place, less the silences of a source that was switched off."""
        if self.is_fitted:
            return self.source.places
        return self.survey.powers() if self.layer.is_power else self.survey.shares()

    @property
    def places(self) -> int:
        return len(self.readings.value)

    @property
    def heard(self) -> int:
        return int(self.readings.heard.sum())

    @property
    def advice(self) -> list[str]:
        if not self.layer.is_power:
            return [record.summary for record in self.records]
        if isinstance(self._fit, SightwalkError):
            return [explain(self._fit)]
        unpainted, off = len(self.survey.powers().value) - self.places, self.source.switched_off
        # A hopper near the limit is missed for a second now and then, which is no news.
        if not unpainted or _longest_s(off.time_s) < _NOTABLE_SILENCE_S:
            return []
        return [
            f"It was silent at {count(unpainted, 'place')} where it should have been heard, as if "
            "switched off or screened. Those are left out: visit them again while it is on."
        ]

    @property
    def omissions(self) -> list[str]:
        """Give each reason for leaving readings out once, with the walks that it is about."""
        names: dict[str, list[str]] = {}
        for walk, reason in self.left_out:
            names.setdefault(reason, []).append(walk.name)
        return [f"Left out: {', '.join(walks)}. {reason}" for reason, walks in names.items()]

    def at(self, x_m: ArrayLike, y_m: ArrayLike) -> Expected:
        """Give the power at any places, with the 90% interval of a reading there."""
        return self.source.expected(np.column_stack([np.ravel(x_m), np.ravel(y_m)]).astype(float))

    def csv(self, xy_m: Floats | None = None) -> bytes:
        """Give a power on a grid near the route, or at some places; and a share at each place."""
        if not self.is_fitted and xy_m is None:
            name = "busy_share" if self.layer.kind is LayerKind.CHANNEL else "los_share"
            at_m, value = self.readings
            value = np.where(self.readings.heard, value, np.nan)
            return _csv(at_m, **{"power_dbm" if self.layer.is_power else name: value.round(3)})
        if xy_m is None:
            grid_m = Grid.over(area_around(self.readings.xy_m, REACH_M), _TABLE_CELL_M).centres()
            xy_m = grid_m[KDTree(self.readings.xy_m).query(grid_m)[0] < REACH_M]
        power_dbm, low_dbm, high_dbm = np.round(self.source.expected(xy_m)[:3], 2)
        return _csv(xy_m, power_dbm=power_dbm, low_dbm=low_dbm, high_dbm=high_dbm)

    @cached_property
    def figure(self) -> Map:
        paint = self._paint() if self.places else None
        title = "The model's guess" if self._is_guess else self.layer.title
        return replace(self.floor, title=title, paint=paint)

    @property
    def _is_guess(self) -> bool:
        return any(record.is_guess for record in self.records)

    def figures(self) -> list[Map]:
        return [self.figure]

    def parts(self) -> list[str]:
        words = f"{self.layer.title}: {count(self.places, 'place')}"
        if self.layer.is_power and self.heard:
            power_dbm = self.readings.value[self.readings.heard]
            levels = f"{power_dbm.min():.0f} to {power_dbm.max():.0f} {self.unit}"
            words += f", heard at {self.heard:,}, from {levels}"
        return [f"{words}.", *self.advice]

    def _paint(self) -> Paint:
        value, heard = self.readings.value, self.readings.heard

        def of_nearest(_: Floats, nearest: NDArray[np.intp]) -> tuple[Floats, NDArray[np.bool_]]:
            return np.where(heard, value, np.nan)[nearest], heard[nearest]

        def fitted(xy_m: Floats, nearest: NDArray[np.intp]) -> tuple[Floats, NDArray[np.bool_]]:
            expected = self.source.expected(xy_m)
            visited = np.hypot(*(xy_m - self.readings.xy_m[nearest]).T) < PLACE_M
            return expected.power_dbm, np.where(visited, heard[nearest], expected.heard)

        paint = painted("Line of sight", self.readings, fitted if self.is_fitted else of_nearest)
        if self.layer.kind is LayerKind.CHANNEL:
            return replace(
                paint, name="Busy (%)", values=np.multiply(paint.values, 100), scale=(0, 100)
            )
        if not self.layer.is_power:
            classes = [(verdict_word(k, is_guess=self._is_guess), ink) for k, ink in _LINE_OF_SIGHT]
            return replace(paint, values=np.round(np.asarray(paint.values)), classes=classes)
        of_radio = self.layer.kind in {LayerKind.LINK, LayerKind.TRANSMITTER}
        scale = _RSSI_SCALE_DBM if of_radio else _DEVICE_SCALE_DBM
        if self.unit is not Unit.DBM and heard.any():
            scale = 10.0 * floor(value[heard].min() / 10), 10.0 * ceil(value.max() / 10 + 0.01)
        name = (
            "Power" if np.isnan(self.survey.time_s).all() else "RSSI" if of_radio else "NNLS power"
        )
        return replace(paint, name=f"{name} ({self.unit})", scale=scale)


class Position(NamedTuple):
    x_m: float
    y_m: float


@dataclass(frozen=True, eq=False, repr=False)
class Location(Result):
    """Where a source is, by its power. Making one does the fit."""

    map: LayerMap
    x_m: float
    y_m: float
    region_m2: float  # the likeliest cells, which hold it with a chance of 90%
    strongest: Position  # of the strongest reading
    strongest_dbm: float
    next: Position  # where a reading would tell most

    @classmethod
    def of(cls, layer_map: LayerMap) -> "Location":
        source = layer_map.source
        xy_m, power_dbm = source.places
        return cls(
            layer_map,
            *source.estimate.place,
            source.estimate.region_m2,
            Position(*xy_m[power_dbm.argmax()].tolist()),
            float(power_dbm.max()),
            Position(*source.next_stop),
        )

    @property
    def inputs(self) -> Inputs:
        return self.map.inputs

    @property
    def advice(self) -> list[str]:
        advice = self.map.advice
        region = self.map.source.estimate.region
        if (patches := patches_of(region, np.ones((3, 3)))[1]) > 1:
            advice.append(f"The region is in {patches} patches, and it may be in any of them.")
        if region[[0, -1]].any() or region[:, [0, -1]].any():
            advice.append("The region reaches the edge of the area, and it may lie beyond.")
        if KDTree(self.map.readings.xy_m).query([self.x_m, self.y_m])[0] > REACH_M:
            advice.append("Nobody has been near the estimate yet, so take it as a direction.")
        return advice

    def holds(self, x_m: float, y_m: float) -> bool:
        """Tell whether a place is in the region."""
        estimate = self.map.source.estimate
        away_m = np.abs(estimate.grid.centres()[estimate.region.ravel()] - [x_m, y_m])
        return bool((away_m.max(axis=1) <= estimate.grid.cell_m / 2).any())

    def csv(self) -> bytes:
        estimate = self.map.source.estimate
        return _csv(
            estimate.grid.centres(),
            probability=estimate.probability.ravel().round(12),
            in_region=estimate.region.ravel().astype(np.int16),
        )

    @cached_property
    def figure(self) -> Map:
        figure, estimate = self.map.figure, self.map.source.estimate
        markers = [
            Marker("strongest", *self.strongest),
            Marker("next", *self.next),
            Marker("estimate", self.x_m, self.y_m),
        ]
        in_view_m = np.r_[corners(figure.area), estimate.grid.centres()[estimate.region.ravel()]]
        return replace(
            figure,
            area=area_around(in_view_m),
            region=Region(f"{COVERAGE:.0%} region", estimate.grid.area, estimate.region),
            markers=[*figure.markers, *markers],
        )

    def figures(self) -> list[Map]:
        return [self.figure]

    def table(self) -> Table:
        rows = [
            (
                "Best estimate",
                (self.x_m, self.y_m),
                f"{COVERAGE:.0%} region: {self.region_m2:,.0f} m²",
            ),
            ("Strongest reading", self.strongest, f"{self.strongest_dbm:.0f} {self.map.unit}"),
            ("Stand here next", self.next, ""),
        ]
        return Table(
            [self.map.layer.title, "x (m)", "y (m)", ""],
            [[what, f"{x_m:.1f}", f"{y_m:.1f}", remark] for what, (x_m, y_m), remark in rows],
        )

    def parts(self) -> list[str | Table]:
        return [self.table(), self.map.parts()[0], *self.advice]


def _longest_s(time_s: Floats) -> float:
    """Give the length of the longest run of readings with no break. In a table it is NaN."""
    runs = np.split(time_s, np.flatnonzero(np.abs(np.diff(time_s)) > _BREAK_S) + 1)
    return max(float(np.ptp(run)) for run in runs)


def _csv(xy_m: Floats, **columns: NDArray[np.generic]) -> bytes:
    heading = ",".join(["x_m", "y_m", *columns]).encode() + b"\r\n"
    return heading + (numeric_rows([xy_m.round(6), *columns.values()]) if len(xy_m) else b"")
