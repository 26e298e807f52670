"""What each correction does to a route. None makes up a way between places that had a break."""

import math

import numpy as np

from sightwalk.core.measurements import Point, Route

_BREAK = math.nan, math.nan


def leg_around(route: Route, time_s: float) -> tuple[int, int] | None:
    """Give the rows of the places before and after a time that is at neither."""
    known = np.flatnonzero(np.isfinite(route.x_m))
    after = int(np.searchsorted(route.time_s[known], time_s))
    if not 0 < after < len(known) or route.visits(time_s, time_s):
        return None
    return int(known[after - 1]), int(known[after])


def with_place(route: Route, start_s: float, end_s: float, place: Point) -> Route:
    if start_s < end_s:
        return _with_stop(route, start_s, end_s, place)
    if visits := route.visits(start_s, start_s):
        return _with_rows_at(route, visits[-1], place)
    return Route.from_rows([*route, (start_s, *place)])


def with_place_moved(route: Route, start_s: float, place: Point) -> Route:
    visits = [
        visit for visit in route.visits(start_s, start_s) if route.time_s[visit[0]] == start_s
    ]
    return _with_rows_at(route, visits[-1], place) if visits else route


def without_places(route: Route, start_s: float, end_s: float) -> Route:
    removed = {row for visit in route.visits(start_s, end_s) for row in visit}
    return Route.from_rows(row for at, row in enumerate(route) if at not in removed).tidied()


def with_leg(route: Route, time_s: float, joined: bool) -> Route:
    if not (leg := leg_around(route, time_s)):
        return route
    rows = list(route)
    between = [] if joined else [(time_s, *_BREAK)]
    return Route.from_rows([*rows[: leg[0] + 1], *between, *rows[leg[1] :]])


def _with_rows_at(route: Route, rows: range, place: Point) -> Route:
    x_m, y_m = route.x_m.copy(), route.y_m.copy()
    x_m[rows], y_m[rows] = place
    return Route(route.time_s, x_m, y_m)


def _with_stop(route: Route, start_s: float, end_s: float, place: Point) -> Route:
    """Stand at one place, instead of any in that time. Outside it, the route stays as it was."""

    def cut(time_s: float, outward: float) -> list[tuple[float, ...]]:
        """Give the row that keeps a leg or stop which this time cuts through."""
        outside = np.isfinite(route.position_at(math.nextafter(time_s, outward))).all()
        return [(time_s, *map(float, route.position_at(time_s)))] if outside else []

    before = [*(row for row in route if row[0] < start_s), *cut(start_s, -math.inf)]
    after = [*cut(end_s, math.inf), *(row for row in route if row[0] > end_s)]
    stop = [(start_s, *_BREAK), (start_s, *place), (end_s, *place), (end_s, *_BREAK)]
    return Route.from_rows([*before, *stop, *after]).tidied()
