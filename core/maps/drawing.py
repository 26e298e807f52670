"""A floor as a figure: its plan and routes, and a layer's colours near where someone walked."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from sightwalk.core.charts import Area, Line, Map, Marker, Paint
from sightwalk.core.maps.survey import Floats, Grid, Places, area_around, corners
from sightwalk.core.measurements import Note, Route, Walk
from sightwalk.core.walks.floor_plans import FloorPlan

# A map's error grows quickly with the distance from a reading, so the colours fade between these.
FULL_M, REACH_M = 3.0, 5.0
_CELL_M, _MAX_CELLS = 0.25, 12_000
MOST_MARKED = 400  # places that are no stops
_NO_ROUTE = Area(0, 20, 0, 12)

# From the cells' centres and each one's nearest place, to their values and which are heard.
Colouring = Callable[[Floats, NDArray[np.intp]], tuple[Floats, NDArray[np.bool_]]]


def plan_area(plan: FloorPlan | None) -> Area | None:
    return Area(0, plan.size_m[0], 0, plan.size_m[1]) if plan and plan.m_per_px else None


def floor_figure(title: str, plan: FloorPlan | None, walks: Sequence[Walk]) -> Map:
    """Draw the plan, with the walks' routes and notes. Stops are numbered through all of them."""
    markers: list[Marker] = []
    for walk in walks:
        markers += route_markers(walk.route, walk.notes, next_stop_number(markers))
    if plan and plan.transmitter:
        markers.append(Marker("transmitter", *plan.transmitter))
    routes = [Line(walk.route.x_m, walk.route.y_m, ink="text") for walk in walks]
    xy_m = np.concatenate([np.empty((0, 2)), *(np.c_[route.x, route.y] for route in routes)])
    area = shown_area(xy_m[np.isfinite(xy_m[:, 0])], on_plan := plan_area(plan))
    picture = (plan.picture, on_plan) if plan and plan.picture and on_plan else None
    return Map(title, area, picture, routes=routes, markers=markers)


def route_markers(route: Route, notes: Sequence[Note], first_stop: int = 1) -> list[Marker]:
    """Mark the stops, turns and notes. A note taken between stops goes to the nearest in time."""
    stops = enumerate(route.stops(), first_stop)
    markers = [Marker("stop", stop.x_m, stop.y_m, str(number)) for number, stop in stops]
    rows, turns = list(route), [visit[0] for visit in route.visits() if len(visit) == 1]
    if len(turns) <= MOST_MARKED:  # more are a tracker's, not clicks
        markers += [Marker("turn", *rows[turn][1:]) for turn in turns]
    known_s = route.time_s[np.isfinite(route.x_m)]
    for note in notes if len(known_s) else ():
        x_m, y_m = route.position_at(note.time_s)
        if np.isnan(x_m):
            row = np.flatnonzero(np.isfinite(route.x_m))[np.abs(known_s - note.time_s).argmin()]
            x_m, y_m = route.x_m[row], route.y_m[row]
        markers.append(Marker("note", float(x_m), float(y_m), note.text))
    return markers


def next_stop_number(markers: Sequence[Marker]) -> int:
    return 1 + sum(marker.kind == "stop" for marker in markers)


def shown_area(xy_m: Floats, plan: Area | None) -> Area:
    if plan:
        return area_around(np.r_[xy_m, corners(plan)])
    return area_around(xy_m, REACH_M) if len(xy_m) else _NO_ROUTE


def painted(name: str, places: Places, colouring: Colouring) -> Paint:
    grid = Grid.over(area_around(places.xy_m, REACH_M), _CELL_M, _MAX_CELLS)
    away_m, nearest = KDTree(places.xy_m).query(centres := grid.centres())
    opacity = ((REACH_M - away_m) / (REACH_M - FULL_M)).clip(0, 1)
    near = opacity > 0
    values, heard = np.full(grid.shape, np.nan), np.ones(grid.shape, np.bool_)
    values.flat[near], heard.flat[near] = colouring(centres[near], nearest[near])
    return Paint(name, grid.area, values, opacity.reshape(grid.shape), ~heard)
