"""Places on a floor, in words. Only a report with a map imports this, since it brings scipy."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from sightwalk.core.maps.drawing import FULL_M, REACH_M
from sightwalk.core.maps.layers import LABELS_LAYER, LayerKind
from sightwalk.core.maps.results import LayerMap, Location
from sightwalk.core.maps.survey import Floats, Grid
from sightwalk.core.report.air import SiteSource
from sightwalk.core.report.maps import MAPS, MappedFloor
from sightwalk.core.report.parts import Answer, CrossReference
from sightwalk.core.report.phrases import capitalised, percent, sentences, short, span
from sightwalk.core.wording import count, listed

_THIRDS = (
    ("bottom left", "bottom", "bottom right"),
    ("left", "middle", "right"),
    ("top left", "top", "top right"),
)
_MOST_AREAS = 3
_VAGUE = 1 / 3  # a judgement: a region with this share of the floor says next to nothing


def blocked_on(floor: MappedFloor, sight: LayerMap) -> Answer:
    xy_m, los_share = sight.readings
    blocked, link = los_share < 0.5, CrossReference("Map", floor.key(sight.layer))
    is_labelled, on = sight.layer == LABELS_LAYER, f"On {short(floor.name)},"
    whose = "the technician" if is_labelled else "the indicator, where it was sure"
    places = f"the {count(len(xy_m), 'place')} {'labelled' if is_labelled else 'judged'}"
    on = on if floor.walks.plan else "Along the route,"
    if not blocked.any():
        return Answer(f"{on} the direct path is clear at all of {places},", f"by {whose}.", link)
    areas = blocked_areas(xy_m, blocked)
    named = [_area_words(floor, area) for area in areas[:_MOST_AREAS]]
    if more := len(areas[_MOST_AREAS:]):
        named.append(f"in {count(more, 'smaller area')}")
    lead = f"{on} the direct path is blocked at {percent(blocked.mean())} of {places},"
    return Answer(lead, f"by {whose}: {listed(named)}.", link)


def blocked_areas(xy_m: Floats, blocked: NDArray[np.bool_]) -> list[Floats]:
    """Join blocked places that are near, with no clear one between. The largest comes first."""
    own_m = xy_m[blocked]
    pairs = KDTree(own_m).query_pairs(REACH_M, output_type="ndarray")
    between_m = np.linspace(own_m[pairs[:, 0]], own_m[pairs[:, 1]], 9)
    pairs = pairs[blocked[KDTree(xy_m).query(between_m)[1]].all(axis=0)]
    joined = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(own_m),) * 2)
    number, area = connected_components(joined, directed=False)
    return sorted((own_m[area == each] for each in range(number)), key=len, reverse=True)


def located(
    floors: Sequence[MappedFloor], source: SiteSource
) -> tuple[str, str, CrossReference] | None:
    """Say where an interferer is and how surely, by the floor on which it was loudest."""
    kinds, walks = (LayerKind.DEVICE, LayerKind.UNKNOWN), {each.walk for each in source.sightings}
    found = [
        (floor, location)
        for floor in floors
        for layer, location in floor.locations.items()
        if layer.kind in kinds and layer.title == source.name and walks & {*location.map.walks}
    ]
    if not found:
        return None
    floor, location = max(found, key=lambda pair: pair[1].strongest_dbm)
    link = CrossReference(
        "Map", floor.key(location.map.layer) if location.map in floor.pictured else MAPS
    )
    left, right, bottom, top = floor.walks.figure.area
    if location.region_m2 > _VAGUE * (right - left) * (top - bottom):
        loudest = f"it was loudest at {_at(np.array([location.strongest]))}"
        return "", f"The readings leave {location.region_m2:,.0f} m² open; {loudest}.", link
    on = f" of the map of {short(floor.name)}" if len(floors) > 1 else " of the map"
    place_m = np.array([[location.x_m, location.y_m]])
    where = f"at the {_third(floor, place_m)}{on}, near {_at(place_m)}"
    return where, sentences(_how_sure(location), _note_near(floor, place_m)), link


def unvisited(floors: Sequence[MappedFloor]) -> Iterator[str]:
    shares = []
    for floor in floors:
        mapped = max(floor.maps, key=lambda each: each.places, default=None)
        if mapped and mapped.plan and mapped.places:
            away_m = KDTree(mapped.readings.xy_m).query(Grid.over(mapped.plan, 0.5).centres())[0]
            if (far := float(np.mean(away_m > FULL_M))) > 0:
                shares.append(f"{percent(far)} of {short(floor.name)}")
    if shares:
        yield f"{capitalised(listed(shares, 2))} is over {FULL_M:.0f} m from any reading."


def _how_sure(location: Location) -> str:
    chance = f"The outlined {location.region_m2:,.0f} m² should hold it nine times in ten"
    is_far = KDTree(location.map.readings.xy_m).query([location.x_m, location.y_m])[0] > FULL_M
    return chance + ("; nobody has been there." if is_far else ".")


def _area_words(floor: MappedFloor, xy_m: Floats) -> str:
    return f"at the {_third(floor, xy_m)} ({_at(xy_m)})"


def _at(xy_m: Floats) -> str:
    x, y = (span([each.min(), each.max()], " m") for each in xy_m.T)
    return f"x {x}, y {y}"


def _third(floor: MappedFloor, xy_m: Floats) -> str:
    left, right, bottom, top = floor.walks.figure.area
    share = (xy_m.mean(axis=0) - [left, bottom]) / [right - left, top - bottom]
    column, row = (3 * share).astype(int).clip(0, 2)
    return str(_THIRDS[row][column])


def _note_near(floor: MappedFloor, place_m: Floats) -> str:
    notes = (marker for marker in floor.walks.figure.markers if marker.kind == "note")
    away = [(float(np.hypot(*(place_m[0] - note[1:3]))), note.text) for note in notes]
    away_m, text = min(away, default=(np.inf, ""))
    return f"A note nearby says “{short(text)}”." if away_m <= FULL_M else ""
