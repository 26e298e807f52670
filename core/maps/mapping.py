"""Maps and locations from walks, or from tables of power at places."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sightwalk.core.charts import Map, Marker
from sightwalk.core.errors import FormatError, MismatchError, NotEnoughDataError, option
from sightwalk.core.formats.survey_table import read_survey_table
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import as_library, library_of
from sightwalk.core.maps.drawing import MOST_MARKED, shown_area
from sightwalk.core.maps.floor import FloorWalks, in_time_order
from sightwalk.core.maps.layers import LINK_LAYER, Layer, LayerKind, WalkReadings
from sightwalk.core.maps.reader import LayerReader
from sightwalk.core.maps.results import LayerMap, Location
from sightwalk.core.maps.survey import Survey
from sightwalk.core.measurements import Walk, parse_address
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.catalogue.recordings import TableKind
from sightwalk.core.walks.floor_plans import floor_plan_of
from sightwalk.core.walks.opening import Selection, WalkSources, open_walks

NO_ROUTE = (
    "It has no route. Walk on the Map screen, add one in Review, or put NAME.route.csv "
    "(time_s,x_m,y_m) beside an imported file."
)
_MOST_LISTED = 12


def power_map(
    sources: WalkSources | Survey,
    library: Library | str | Path | None = None,
    device: str = "",
    *,
    transmitter: str = "",
    floor: str | None = None,
) -> LayerMap:
    """Map the link's RSSI, another `transmitter`'s, or the NNLS power of a `device`.

    A device may also be "unknown" for the strongest that no signature explains, or "unknown 2".
    With no `library`, the campaign's is used, and with no `floor`, the one walked longest.
    """
    if isinstance(sources, Survey):
        return _fitted(_table_map("Power", sources))
    selection = open_walks(sources, tables=TableKind.PLACES)
    if library is not None and not device:
        raise MismatchError("Name the device to map, or give no library for the link's RSSI.")
    floors = floors_of(selection)
    if not floors:
        if library is not None:
            raise MismatchError("A table holds no sweeps. Map it with no library.")
        return _fitted(_of_tables(selection, device or transmitter))
    for table in selection.tables:
        selection.skip(table, "A table is not pooled with walks. Map it by itself.")
    walks = _chosen_floor(selection, floors, floor)
    if library is None and device and walks[0].path:
        library = library_of(Campaign.of(walks[0].path))
    on_floor = floor_walks(walks, LayerReader(as_library(library or Library())))
    found = on_floor.map(_layer(on_floor, device, transmitter))
    if not found.walks:
        walk, reason = found.left_out[0]
        raise NotEnoughDataError(f"{walk.path or walk.name}: {reason}")
    for walk, reason in found.left_out:
        (selection.warn if walk in found.walks else selection.skip)(walk, reason)
    return _fitted(replace(found, inputs=selection.inputs))


def locate(
    sources: WalkSources | Survey | LayerMap,
    library: Library | str | Path | None = None,
    device: str = "",
    *,
    transmitter: str = "",
    floor: str | None = None,
) -> Location:
    """Find the source that `power_map` maps with the same arguments, or that of a map."""
    if not isinstance(sources, LayerMap):
        sources = power_map(sources, library, device, transmitter=transmitter, floor=floor)
    return Location.of(sources)


def floors_of(selection: Selection) -> list[list[Walk]]:
    """Group the walks that have a route by its floor, the longest walked first."""
    floors: dict[object, list[Walk]] = {}
    for walk, _ in selection.each(_check_route):
        plan = floor_plan_of(walk)
        key = plan.picture if plan and plan.picture else (walk.info.floor, walk.info.site)
        floors.setdefault(key, []).append(walk)
    return sorted(floors.values(), key=lambda walks: -sum(walk.duration_s for walk in walks))


def floor_walks(walks: Sequence[Walk], reader: LayerReader) -> FloorWalks:
    readings = in_time_order(list(map(WalkReadings, walks)))
    return FloorWalks(readings, floor_plan_of(readings[-1].walk), reader)


def _check_route(walk: Walk) -> None:
    if not np.isfinite(walk.route.x_m).any():
        lost = (warning for warning in walk.info.warnings if "route" in warning)
        raise NotEnoughDataError(" ".join([*lost, NO_ROUTE]))


def _fitted(found: LayerMap) -> LayerMap:
    found.source  # noqa: B018 - it says why, if there is no fit
    return found


def _chosen_floor(selection: Selection, floors: list[list[Walk]], name: str | None) -> list[Walk]:
    names = [walks[0].info.floor for walks in floors]
    folded = [each.casefold() for each in names]
    if name is not None and name.casefold() not in folded:
        raise MismatchError(f"No walk is on the floor {name!r}. Choose from: {_listed(names)}.")
    chosen = floors[0 if name is None else folded.index(name.casefold())]
    for walk in (walk for walks in floors if walks is not chosen for walk in walks):
        if walk.info.floor == chosen[0].info.floor:
            selection.skip(walk, "It is of another site. Map it by itself.")
        else:
            flag = option("floor=", "--floor")
            selection.skip(walk, f"It is on another floor, {walk.info.floor!r}. Give it as {flag}.")
    return chosen


def _layer(on_floor: FloorWalks, device: str, transmitter: str) -> Layer:
    if device and transmitter:
        raise MismatchError("Name a device or a transmitter, and not both.")
    if not device:
        return Layer.of_transmitter(parse_address(transmitter)) if transmitter else LINK_LAYER
    library, words = on_floor.reader.library, device.casefold().split()
    if device in library or words[:1] != ["unknown"]:
        if not library.signatures:
            raise MismatchError(f"Give the library that holds {device}, to measure its power by.")
        return Layer(LayerKind.DEVICE, library[device].name)
    layers = on_floor.reader.interferers(on_floor.walks)
    if not (unknowns := [layer for layer in layers if layer.kind is LayerKind.UNKNOWN]):
        raise NotEnoughDataError("No unknown is heard in these walks. Name a device instead.")
    named = {f"unknown {number}": layer for number, layer in enumerate(unknowns, 1)}
    if layer := (named | {"unknown": unknowns[0]}).get(" ".join(words)):
        return layer
    known = [f"{name} ({layer.title})" for name, layer in named.items()]
    raise MismatchError(f"There is no {device}. Choose from: {_listed(known)}.")


def _of_tables(selection: Selection, source: str) -> LayerMap:
    paths = list(selection.tables)
    if len(paths) > 1 and not selection.named.issuperset(paths):
        raise MismatchError(
            f"There are {len(paths)} tables, such as {paths[0]}, which may be of different "
            "sources. Name those that are of one."
        )
    surveys, units = [], set()
    for path in paths:
        table = read_survey_table(path)
        survey = Survey.of(table.xy_m[:, 0], table.xy_m[:, 1], table.power_dbm)
        names = list(dict.fromkeys(table.sources))
        if source or len(names) > 1:
            own = np.array([name.casefold() == source.casefold() for name in table.sources], bool)
            if not (source and own.any()):
                cure = f"Name one as the device: {_listed(names)}." if names else "Name no device."
                raise FormatError(f"{path} lists {len(names)} sources. {cure}")
            survey = survey[own]
        surveys.append(survey)
        units.add(table.unit)
        for warning in table.warnings:
            selection.warn(path, warning)
    if len(units) > 1:
        raise MismatchError("One table is in dBm and another is uncalibrated. Map them apart.")
    found = _table_map(source or paths[0].stem, Survey.join(surveys))
    return replace(found, unit=units.pop(), inputs=selection.inputs)


def _table_map(title: str, survey: Survey) -> LayerMap:
    xy_m = np.unique(survey.xy_m, axis=0)
    markers = (
        [Marker("turn", *place) for place in xy_m.tolist()] if len(xy_m) <= MOST_MARKED else []
    )
    floor = Map(title, shown_area(xy_m, None), markers=markers)
    return LayerMap(Layer(LayerKind.DEVICE, title), survey, floor)


def _listed(names: Sequence[str]) -> str:
    listed = ", ".join(map(repr, names[:_MOST_LISTED]))
    return f"{listed}, ..." if len(names) > _MOST_LISTED else listed
