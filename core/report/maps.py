"""The report's section on places: each floor's maps, where its interferers are, and its stops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from operator import itemgetter

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.formats.text.writing import small_table
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.unknowns import Unknown
from sightwalk.core.maps.drawing import FULL_M, REACH_M
from sightwalk.core.maps.floor import FloorWalks
from sightwalk.core.maps.layers import LABELS_LAYER, VERDICT_LAYER, Interference, Layer, LayerKind
from sightwalk.core.maps.mapping import floor_walks, floors_of
from sightwalk.core.maps.reader import LayerReader
from sightwalk.core.maps.results import LayerMap, Location
from sightwalk.core.maps.stops import Stops
from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.channels import is_usual
from sightwalk.core.progress import advance
from sightwalk.core.report.air import Air
from sightwalk.core.report.line_of_sight import CheckedModel
from sightwalk.core.report.parts import Anchor, Attachment, Caution, Heading, Part
from sightwalk.core.walks.opening import Selection, open_walks

MAPS = "Maps and locations"
MOST_PICTURED_INTERFERERS = 8  # on a floor
MOST_COLUMNS = 7  # that a page can hold
_INTERFERERS = LayerKind.DEVICE, LayerKind.UNKNOWN


@dataclass(frozen=True)
class MappedFloor:
    walks: FloorWalks
    maps: Sequence[LayerMap]
    locations: dict[Layer, Location]
    stops: Stops

    @property
    def name(self) -> str:
        walk = self.walks.walks[0].walk
        return walk.info.floor or walk.info.site or "Route"

    def key(self, layer: Layer) -> str:
        """Name the place of a layer's map in the report."""
        return f"map {self.walks.walks[0].walk.path} {layer}"

    @property
    def sight(self) -> LayerMap | None:
        """The map of the labels, or else of a model whose record shows that it is not guessing."""
        found = {each.layer: each for each in self.maps if each.places}
        verdicts = found.get(VERDICT_LAYER)
        is_trusted = verdicts and not any(record.is_guess for record in verdicts.records)
        return found.get(LABELS_LAYER) or (verdicts if is_trusted else None)

    @property
    def pictured(self) -> list[LayerMap]:
        unpictured = [each for each in self.maps if each.layer.kind in _INTERFERERS]
        del unpictured[:MOST_PICTURED_INTERFERERS]
        return [each for each in self.maps if each.places and each not in unpictured]


def mapped_floors(
    selection: Selection, library: Library, indicator: CheckedModel | None, air: Air
) -> list[MappedFloor]:
    floors: list[MappedFloor] = []
    model, record = (indicator.model, indicator.record) if indicator else (None, None)
    for walks in (by_floor := floors_of(open_walks(selection, tables=True))):
        advance("Mapping the floors", len(floors) / len(by_floor))
        floor = floor_walks(walks, LayerReader(library, model, record))
        for readings in floor.walks:
            readings.interference = _confirmed(air, readings.walk)
            if indicator and len((looks := indicator.scored(readings.walk).looks).margin):
                readings.looks = looks
        layers = _layer_maps(floor)
        transmitter_is_placed = floor.plan and floor.plan.transmitter
        sought = (*_INTERFERERS, *[LayerKind.LINK] * (not transmitter_is_placed))
        located = (each for each in layers if each.layer.kind in sought and each.is_fitted)
        locations = {each.layer: Location.of(each) for each in located}
        floors.append(MappedFloor(floor, layers, locations, floor.stops()))
    return floors


def maps(floors: Sequence[MappedFloor]) -> Iterator[Part]:
    yield Heading(MAPS)
    yield (
        f"Colour is full within {FULL_M:.0f} m of a reading, and gone by {REACH_M:.0f} m. Places "
        "are in metres, rightward and upward from the plan's bottom left corner. A location takes "
        "its source to be fixed, and on this floor. Its region should hold it nine times in ten. "
        "A reading here lasts about a second, so it can exceed the means under Interferers."
    )
    for floor in floors:
        yield Heading(floor.name, level=3)
        if floor.walks.plan and floor.walks.plan.problem:
            yield Caution(floor.walks.plan.problem)
        if floor.locations:
            yield _locations_table(list(floor.locations.values()))
        for layer_map in floor.maps:
            result = floor.locations.get(layer_map.layer, layer_map)
            if layer_map in floor.pictured:
                yield Anchor(floor.key(layer_map.layer))
                yield replace(result.figure, title=_title(layer_map))
            advice = [*(result.advice if layer_map.walks else []), *layer_map.omissions]
            if advice:
                yield " ".join([f"{layer_map.layer.title}:", *advice])
        if floor.stops.visits:
            yield Heading(f"Stops: {floor.name}", level=3)
            yield from _narrowed(floor.stops.table())


def attachments(floors: Sequence[MappedFloor]) -> Iterator[Attachment]:
    for floor in floors:
        if floor.stops.visits:
            yield Attachment(floor.name, ".stops.csv", floor.stops.csv)
        if floor.locations:
            table = partial(_locations_csv, list(floor.locations.values()))
            yield Attachment(floor.name, ".locations.csv", table)
        for layer_map in (each for each in floor.maps if each.places):
            name, location = (
                f"{floor.name}, {layer_map.layer.title}",
                floor.locations.get(layer_map.layer),
            )
            yield Attachment(name, ".map.csv", layer_map.csv)
            yield Attachment(name, ".png", (location or layer_map).figure)
            if location:
                yield Attachment(name, ".region.csv", location.csv)


def _title(layer_map: LayerMap) -> str:
    if layer_map.layer == LABELS_LAYER:  # "my" labels are not the reader's
        return "Line of sight, by the technician's labels"
    return layer_map.figure.title + (": the busiest" if layer_map.layer.channel else "")


def _confirmed(air: Air, walk: Walk) -> Interference:
    """Nobody is to be sent looking for what may not be there."""
    heard = [
        source.found
        for site in air.sites
        for source in site.confirmed
        if any(each.walk is walk for each in source.sightings)
    ]
    unknowns = [each for each in heard if isinstance(each, Unknown)]
    return Interference([each.name for each in heard if each not in unknowns], unknowns)


def _layer_maps(floor: FloorWalks) -> list[LayerMap]:
    """Map each layer but other transmitters, and of the channels only the busiest."""
    layers, others = floor.layers(), {LayerKind.TRANSMITTER, LayerKind.CHANNEL}
    mapped = [floor.map(layer) for layer in layers if layer.kind not in others]
    channels = (floor.map(k) for k in layers if k.channel and is_usual(k.channel))
    used = [each for each in channels if each.places]
    if busiest := max(used, key=lambda each: each.readings.value.mean(), default=None):
        mapped.append(busiest)
    return [each for each in mapped if each.walks or each.layer.is_power]


def _narrowed(table: Table) -> Iterator[Table]:
    """Cut a table into as few as fit the page. Each begins with the first column."""
    others = [n for n in range(1, len(table.columns)) if any(row[n] for row in table.rows)]
    for part in np.array_split(others, ceil(len(others) / (MOST_COLUMNS - 1))):
        pick = itemgetter(0, *part.tolist())
        yield Table(pick(table.columns), [pick(row) for row in table.rows])


def _locations_table(locations: Sequence[Location]) -> Table:
    def place(x_m: float, y_m: float) -> str:
        return f"{x_m:.1f}, {y_m:.1f}"

    rows = [
        [
            each.map.layer.title,
            place(each.x_m, each.y_m),
            f"{each.region_m2:,.0f}",
            f"{each.strongest_dbm:.0f} {each.map.unit} at {place(*each.strongest)}",
            place(*each.next),
        ]
        for each in locations
    ]
    columns = ["Source", "Best estimate (m)", "90% region (m²)", "Strongest reading", "Stand next"]
    return Table(columns, rows)


def _locations_csv(locations: Sequence[Location]) -> bytes:
    columns = ["x_m", "y_m", "region_m2", "strongest_x_m", "strongest_y_m", "strongest_dbm"]
    rows = (
        (
            each,
            [each.x_m, each.y_m, each.region_m2, *each.strongest, each.strongest_dbm, *each.next],
        )
        for each in locations
    )
    return small_table(
        ["source", *columns, "next_x_m", "next_y_m"],
        ([each.map.layer.title, *(round(n, 2) for n in numbers)] for each, numbers in rows),
    )
