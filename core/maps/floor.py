"""The walks of one floor together: a map of each layer, the stops, and what was read at a place."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sightwalk.core.charts import Map
from sightwalk.core.errors import SightwalkError, explain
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
from sightwalk.core.maps.stops import StopReading, Stops, Visit, notes_by_stop
from sightwalk.core.maps.survey import Survey
from sightwalk.core.measurements import Stop, Unit, Walk
from sightwalk.core.pathloss.readings import Conditions
from sightwalk.core.walks.floor_plans import FloorPlan

_PASSING_S = 1.0  # to each side of a moment between stops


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
        notes = notes_by_stop(readings.walk, stops)
        visits = [Visit(readings.walk, stop, {}, notes.get(stop, "")) for stop in stops]
        for layer in self._tabled if stops else []:
            if layer == VERDICT_LAYER:
                self._add_verdicts(readings, visits)
                continue
            survey = Survey.join([])
            unit: Unit | None = Unit.DBM
            with suppress(SightwalkError):  # its column stays blank
                surveys = self.reader.surveys(readings, layer)
                survey, unit = Survey.join([*surveys.values()]), next(iter(surveys)).unit
            unit = unit if layer.is_power else None
            for visit in visits:
                during = (visit.stop.start_s <= survey.time_s) & (survey.time_s <= visit.stop.end_s)
                visit.readings[layer] = StopReading.mean_of(survey[during], unit)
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
