"""What was read at each stop of a route, as a table and as CSV."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.formats.text.writing import small_table
from sightwalk.core.los.looks import StretchVerdict
from sightwalk.core.maps.layers import (
    LABELS_LAYER,
    LINK_LAYER,
    VERDICT_LAYER,
    Layer,
)
from sightwalk.core.maps.survey import Survey
from sightwalk.core.measurements import Stop, Unit, Walk, to_dbm, to_mw
from sightwalk.core.wording import clock

_NOTE_S = 5.0  # a note this long before or after a stop is about it
_NOT_HEARD = "not heard"


class StopReading(NamedTuple):
    """One layer's value at a stop."""

    value: float  # NaN with no reading; minus infinity if it was not heard
    unit: Unit | None  # None for a share
    verdict: StretchVerdict | None = None  # of the model, whose value is then its margin

    @classmethod
    def mean_of(cls, survey: Survey, unit: Unit | None) -> Self:
        if not survey.heard.any():
            return cls(-np.inf if len(survey) else np.nan, unit)
        values = survey.value[survey.heard]
        return cls(float(to_dbm(to_mw(values).mean()) if unit else values.mean()), unit)

    def __str__(self) -> str:
        if self.verdict:
            return str(self.verdict)
        if not np.isfinite(self.value):
            return _NOT_HEARD if self.value < 0 else ""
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


def notes_by_stop(walk: Walk, stops: Sequence[Stop]) -> dict[Stop, str]:
    """Give each note to the stop that is nearest in time, unless it was taken well on the way."""
    candidates, texts = list(dict.fromkeys([*walk.route.stops(), *stops])), defaultdict(list)
    start_s, end_s, _, _ = np.reshape(candidates, (-1, 4)).T
    for time_s, text in walk.notes if stops else ():
        away_s = np.maximum(start_s - time_s, time_s - end_s)
        if away_s.min() <= _NOTE_S or np.isnan(walk.route.position_at(time_s)[0]):
            texts[candidates[away_s.argmin()]].append(text)
    return {stop: "; ".join(each) for stop, each in texts.items()}


def _heading(layer: Layer) -> str:
    names = {LABELS_LAYER: "LOS, by label", VERDICT_LAYER: "Model", LINK_LAYER: "RSSI"}
    return names.get(layer, layer.title)


def _cell(reading: StopReading) -> float | str:
    if reading.verdict:
        return reading.verdict.word
    return _NOT_HEARD if reading.value == -np.inf else round(reading.value, 2)
