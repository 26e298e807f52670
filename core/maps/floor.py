"""The walks of one floor together: a map of each layer, the stops, and what was read at a place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sightwalk.core.charts import Map, Table
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.formats.text.writing import small_table
from sightwalk.core.los.looks import StretchVerdict
from sightwalk.core.maps.drawing import REACH_M, floor_figure, plan_area
from sightwalk.core.maps.layers import (
    LABELS_LAYER,
    LINK_LAYER,
    VERDICT_LAYER,
    Layer,
    LayerKind,
    WalkReadings,
)
from sightwalk.core.maps.reader import LayerReader
from sightwalk.core.maps.results import LayerMap
from sightwalk.core.maps.survey import Survey
from sightwalk.core.measurements import Stop, Unit, Walk, to_dbm, to_mw
from sightwalk.core.pathloss.readings import Conditions
from sightwalk.core.walks.floor_plans import FloorPlan
from sightwalk.core.wording import clock

_PASSING_S = 1.0  # to each side of a moment between stops
_NOTE_S = 5.0  # a note this long before or after a stop is about it
_NOT_HEARD = "not heard"


class StopReading(NamedTuple):
    """One layer's value at a stop."""

    value: float  # NaN with no reading; minus infinity if it was not heard
    unit: Unit | None  # None for a share
    verdict: StretchVerdict | None = None  # of the model, whose value is then its margin

    def __str__(self) -> str:
        if self.verdict:
            return str(self.verdict)
        if not np.isfinite(self.value):
            return _NOT_HEARD * (self.value < 0)
        return f"{self.value:.0f} {self.unit}" if self.unit else f"{self.value:.0%}"


class Visit(NamedTuple):
    """A stop, or a moment of a continuous route, with what was read there."""

    walk: Walk
    stop: Stop
    readings: dict[Layer, StopReading]
    notes: str

    def table(self) -> Table:
        rows = [[_heading(layer), str(reading)] for layer, reading in self.readings.items()]
        place = f"{self.stop.x_m:.1f}, {self.stop.y_m:.1f} m"
        return Table(
            [place, f"{self.walk.name} at {clock(self.stop.start_s)}"],
            [row for row in [*rows, ["Notes", self.notes]] if row[1]],
        )


@dataclass(frozen=True)
class Stops:
    """Every stop of a floor, numbered as on its maps."""

    visits: Sequence[Visit]

    def table(self) -> Table:
        layers = self._layers()
        rows: list[list[str | int]] = [
            [
                number,
                *(visit.walk.name, f"{visit.stop.x_m:.1f}", f"{visit.stop.y_m:.1f}"),
                *(str(visit.readings[layer]) for layer in layers),
                visit.notes,
            ]
            for number, visit in enumerate(self.visits, 1)
        ]
        return Table(["Stop", "Walk", "x (m)", "y (m)", *map(_heading, layers), "Notes"], rows)

    def csv(self) -> bytes:
        """A power that was not heard says so, and a cell with no reading is blank."""
        layers = [LABELS_LAYER, *(layer for layer in self._layers() if layer != LABELS_LAYER)]
        names = {
            LABELS_LAYER: "los_share",
            VERDICT_LAYER: "model_verdict",
            LINK_LAYER: "rssi_dbm",
        }
        rows = [
            [
                *(number, visit.walk.name, *(round(value, 3) for value in visit.stop)),
                *(_cell(visit.readings[layer]) for layer in layers),
                visit.notes,
            ]
            for number, visit in enumerate(self.visits, 1)
        ]
        headings = [names.get(layer, f"{layer.title} power_dbm") for layer in layers]
        return small_table(["stop", "walk", *Stop._fields, *headings, "notes"], rows)

    def _layers(self) -> list[Layer]:
        pairs = (pair for visit in self.visits for pair in visit.readings.items())
        read = {layer for layer, reading in pairs if not np.isnan(reading.value)}
        return [layer for visit in self.visits[:1] for layer in visit.readings if layer in read]


@dataclass(frozen=True)
class FloorWalks:
    walks: Sequence[WalkReadings]  # the earliest first
    plan: FloorPlan | None
    reader: LayerReader
    in_progress: WalkReadings | None = None  # one of them, whose route the screen draws as it grows

    @cached_property
    def figure(self) -> Map:
        """The plan and the routes, with no layer."""
        name = self.plan.name if self.plan else "The route"
        return floor_figure(
            name, self.plan, [each.walk for each in self.walks if each is not self.in_progress]
        )

    def layers(self) -> list[Layer]:
        return self.reader.layers(self.walks)

    def map(self, layer: Layer) -> LayerMap:
        """Pool the largest group of like readings, and say which walks that leaves out."""
        groups: dict[Conditions, list[tuple[Walk, Survey]]] = {}
        left_out = []
        for readings in self.walks:
            try:
                for conditions, survey in self._surveys(readings, layer):
                    alike = next(filter(conditions.admits, groups), conditions)
                    members = [*groups.pop(alike, []), (readings.walk, survey)]
                    groups[alike.completed_by(conditions)] = members
            except SightwalkError as lack:
                left_out.append((readings.walk, explain(lack)))
        known = max(groups, key=lambda k: sum(len(s) for _, s in groups[k]), default=Conditions())
        taken = groups.pop(known, [])
        walks = [walk for walk, _ in taken]
        for other, members in groups.items():
            differences = ", ".join(word for word in other.words() if word not in known.words())
            for walk, _ in members:
                readings_of = "Some of its readings" if walk in walks else "Its readings"
                left_out.append((walk, f"{readings_of} are unlike the rest: {differences}."))
        survey, plan = Survey.join([survey for _, survey in taken]), plan_area(self.plan)
        mapped = LayerMap(layer, survey, self.figure, plan, known.unit, walks, left_out)
        if layer != VERDICT_LAYER:
            return mapped
        records = (self.reader.track_record(each) for each in self.walks if each.walk in walks)
        return replace(mapped, records=list(dict.fromkeys(records)))

    def stops(self) -> Stops:
        return Stops(
            [v for each in self.walks for v in self._visits(each, each.walk.route.stops())]
        )

    def visit_near(self, x_m: float, y_m: float) -> Visit | None:
        """Find when someone was nearest to a place, if ever within a map's reach of it."""
        nearest_m, found = REACH_M, None
        for readings in self.walks:
            time_s = readings.moments_s()
            place_m = np.array(readings.walk.route.position_at(time_s))
            away_m = np.hypot(place_m[0] - x_m, place_m[1] - y_m)
            if len(away_m) and away_m.min() <= nearest_m:
                at = int(away_m.argmin())
                nearest_m, found = (
                    away_m[at],
                    (readings, float(time_s[at]), place_m[:, at].tolist()),
                )
        if found is None:
            return None
        readings, at_s, place = found
        stops = (each for each in readings.walk.route.stops() if each.start_s <= at_s <= each.end_s)
        stop = next(stops, Stop(max(at_s - _PASSING_S, 0), at_s + _PASSING_S, *place))
        return self._visits(readings, [stop])[0]

    def _surveys(self, readings: WalkReadings, layer: Layer) -> Iterator[tuple[Conditions, Survey]]:
        if layer.kind is LayerKind.LINK and self.plan:
            then, last = (
                self.plan.as_it_was(each.walk.info.started_utc)
                for each in (readings, self.walks[-1])
            )
            if then.transmitter != last.transmitter:
                raise SightwalkError("The transmitter stood elsewhere then. Map it by itself.")
        surveys = self.reader.surveys(readings, layer)
        if not any(map(len, surveys.values())):
            raise SightwalkError("It has no reading of this at any place on its route.")
        return ((conditions, survey) for conditions, survey in surveys.items() if len(survey))

    @cached_property
    def _tabled(self) -> list[Layer]:
        verdict = [VERDICT_LAYER] if self.reader.model else []
        return [LABELS_LAYER, *verdict, LINK_LAYER, *self.reader.interferers(self.walks)]

    def _visits(self, readings: WalkReadings, stops: Sequence[Stop]) -> list[Visit]:
        notes = _notes_by_stop(readings.walk, stops)
        visits = [Visit(readings.walk, stop, {}, notes.get(stop, "")) for stop in stops]
        for layer in self._tabled if stops else []:
            if layer == VERDICT_LAYER:
                self._add_verdicts(readings, visits)
                continue
            survey, unit = Survey.join([]), Unit.DBM
            with suppress(SightwalkError):  # its column stays blank
                surveys = self.reader.surveys(readings, layer)
                survey, unit = Survey.join([*surveys.values()]), next(iter(surveys)).unit
            for visit in visits:
                during = (visit.stop.start_s <= survey.time_s) & (survey.time_s <= visit.stop.end_s)
                visit.readings[layer] = _mean(survey[during], unit if layer.is_power else None)
        return visits

    def _add_verdicts(self, readings: WalkReadings, visits: Sequence[Visit]) -> None:
        for visit in visits:
            visit.readings[VERDICT_LAYER] = StopReading(np.nan, None)
        with suppress(SightwalkError):  # the column stays blank
            for visit in visits:
                verdict = self.reader.verdict(readings, visit.stop.start_s, visit.stop.end_s)
                visit.readings[VERDICT_LAYER] = StopReading(verdict.margin, None, verdict)


def in_time_order(walks: Sequence[WalkReadings]) -> list[WalkReadings]:
    def start(readings: WalkReadings) -> float:
        started = readings.walk.info.started_utc
        return started.timestamp() if started else -np.inf

    return sorted(walks, key=start)


def _notes_by_stop(walk: Walk, stops: Sequence[Stop]) -> dict[Stop, str]:
    """Give each note to the stop that is nearest in time, unless it was taken well on the way."""
    candidates, texts = list(dict.fromkeys([*walk.route.stops(), *stops])), defaultdict(list)
    start_s, end_s, _, _ = np.reshape(candidates, (-1, 4)).T
    for time_s, text in walk.notes if stops else ():
        away_s = np.maximum(start_s - time_s, time_s - end_s)
        if away_s.min() <= _NOTE_S or np.isnan(walk.route.position_at(time_s)[0]):
            texts[candidates[away_s.argmin()]].append(text)
    return {stop: "; ".join(each) for stop, each in texts.items()}


def _mean(survey: Survey, unit: Unit | None) -> StopReading:
    if not survey.heard.any():
        return StopReading(-np.inf if len(survey) else np.nan, unit)
    values = survey.value[survey.heard]
    return StopReading(float(to_dbm(to_mw(values).mean()) if unit else values.mean()), unit)


def _heading(layer: Layer) -> str:
    names = {LABELS_LAYER: "LOS, by label", VERDICT_LAYER: "Model", LINK_LAYER: "RSSI"}
    return names.get(layer, layer.title)


def _cell(reading: StopReading) -> float | str:
    if reading.verdict:
        return reading.verdict.word
    return _NOT_HEARD if reading.value == -np.inf else round(reading.value, 2)
