"""Where the technician has been in one walk: its marks, its places and the dwell in progress."""

from bisect import insort
from collections.abc import Callable
from math import dist, isnan, nan

from sightwalk.core.measurements import Marks, Point, Route
from sightwalk.core.walks.journal.events import JournalEvent, Mark, Place, Unmark, Unplace

_STEP_S = 1e-3  # between a stretch's last mark or place and the NaN that ends it
# All three are judgements. Two clicks this close are at one place, where the technician stood.
SAME_PLACE_M = 0.3
# A leg that took longer than a slow walk and this much more had a halt in it, nobody knows where.
SLOW_WALK_M_PER_S, HALT_S = 0.3, 20.0


class Whereabouts:
    """Each row that it adds or takes back also goes to `send`, for the journal."""

    def __init__(self, send: Callable[[JournalEvent], None]) -> None:
        self._send = send
        self.marks: list[Mark] = []
        self.places: list[Place] = []
        self.dwell: Mark | Place | None = None  # the one that is being stood at
        self._dwell_ends = 0.0

    @property
    def on_route(self) -> bool:
        return bool(self.places) and not isnan(self.places[-1].x_m)

    def marks_until(self, at: float, origin: float) -> Marks:
        marks = self.marks + [mark for mark in self._dwell_until(at) if isinstance(mark, Mark)]
        return Marks.from_rows((mark.at - origin, mark.distance_m) for mark in marks)

    def route_until(self, at: float, origin: float) -> Route:
        places = self.places + [each for each in self._dwell_until(at) if isinstance(each, Place)]
        return Route.from_rows((place.at - origin, place.x_m, place.y_m) for place in places)

    def dwell_left_s(self, at: float) -> float | None:
        return max(0.0, self._dwell_ends - at) if self.dwell else None

    def end_leg_if_halted(self, place: Point, at: float) -> bool:
        """Leave out the leg to this place if it took too long for a steady walk, and say so."""
        if not self.on_route:
            return False
        leg_m, leg_s = self._leg_m(place), at - self.places[-1].at
        if halted := leg_m >= SAME_PLACE_M and leg_s > HALT_S + leg_m / SLOW_WALK_M_PER_S:
            self._end_route()
        return halted

    def next_place(self, place: Point, at: float, dwell_s: float) -> Place:
        """Give the row for a click. It comes after the last, and is at the same place if near."""
        if self.places:
            at = max(at, self.places[-1].at + 3 * _STEP_S)
        if self.on_route and self._leg_m(place) < SAME_PLACE_M:
            place = self.places[-1].x_m, self.places[-1].y_m
        return Place(at, *place, dwell_s)

    def arrive(self, point: Mark | Place, dwell_s: float | None) -> None:
        """Stand at a point or, with no dwell, pass it."""
        if dwell_s is not None:
            self.end_stretch(point.at - 2 * _STEP_S)
            self.dwell, self._dwell_ends = point, point.at + dwell_s
        self._add(point)

    def end_stretch(self, at: float) -> None:
        for end in self._dwell_until(at):
            self.dwell, at = None, end.at
            self._add(end)
        if self.marks and not isnan(self.marks[-1].distance_m):
            self._add(Mark(max(at, self.marks[-1].at) + _STEP_S, nan))
        self._end_route()

    def break_route(self, at: float) -> None:
        """Part the places before this time from any after it, such as a click on waking."""
        if self.places and self.places[-1].at > at:
            self._add(Place(at, nan, nan))

    def rescale(self, factor: float) -> None:
        self.places = [Place(p.at, p.x_m * factor, p.y_m * factor) for p in self.places]
        self.dwell = self.places[-1] if isinstance(self.dwell, Place) else self.dwell

    def unmark(self, at: float) -> None:
        self.marks, self.dwell = [mark for mark in self.marks if mark.at < at], None
        self._send(Unmark(at))

    def unplace(self, at: float) -> None:
        """A pause after the place stays, so that the next click joins up with no earlier one."""
        paused = not self.on_route
        self.places, self.dwell = [place for place in self.places if place.at < at], None
        self._send(Unplace(at))
        if paused:
            self._end_route()

    def _leg_m(self, place: Point) -> float:
        return dist(place, (self.places[-1].x_m, self.places[-1].y_m))

    def _dwell_until(self, at: float) -> list[Mark | Place]:
        """Give the row that would end the dwell at this time, if there is a dwell."""
        if not (dwell := self.dwell):
            return []
        at = max(min(at, self._dwell_ends), dwell.at)
        if isinstance(dwell, Mark):
            return [Mark(at, dwell.distance_m)]
        return [Place(at, dwell.x_m, dwell.y_m)]

    def _end_route(self) -> None:
        if self.on_route:
            self._add(Place(self.places[-1].at + _STEP_S, nan, nan))

    def _add(self, point: Mark | Place) -> None:
        self._send(point)
        if isinstance(point, Mark):
            self.marks.append(point)
        else:
            insort(self.places, point, key=lambda place: place.at)
