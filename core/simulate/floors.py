"""A walk along any route on a floor, whose walls cause its NLOS and its losses."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf, nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Label, Point, Presses, Route, Walk, WalkInfo, to_dbm, to_mw
from sightwalk.core.simulate.channel import LOS_EXPONENT, Link, simulated_info
from sightwalk.core.simulate.emitters import Emitter
from sightwalk.core.simulate.scene import SHADOW_LENGTH_M, Analyzer, Placed, simulate_sweeps

# All are judgements. Echoes find their way through doorways, so walls take less from them.
BRICK_DB, CONCRETE_DB = 14.0, 22.0
_ECHO_LOSS_SHARE = 0.4
_K_FACTOR_DB = 6.5  # of a clear direct path over all the echoes
_SHADOWING_DB = 2.0  # from furniture, which the plan does not show


class Wall(NamedTuple):
    start: Point
    end: Point
    loss_db: float = BRICK_DB  # to a path straight through it


@dataclass(frozen=True)
class Planted:
    """An emitter at a place. `level_dbm` is what it reads at 1 m, at the top of a burst."""

    emitter: Emitter
    level_dbm: float
    place: Point
    start_s: float = 0.0
    end_s: float = inf


@dataclass(frozen=True)
class Floor:
    walls: Sequence[Wall] = ()
    transmitter: Point | None = None  # the link's; with none, a walk has no packets
    rise_m: float = 0.8  # of every source over the receiver

    def wall_loss_db(self, source: Point, places_m: NDArray[np.float64]) -> NDArray[np.float64]:
        """Sum the walls on the straight line from a source to each place [place, 2]."""
        loss_db, ray = np.zeros(len(places_m)), places_m - source
        for start, end, each_db in self.walls:
            to_start, to_end = np.subtract(start, source), np.subtract(end, source)
            along = to_end - to_start
            between_ends = (_cross(ray, to_start) > 0) != (_cross(ray, to_end) > 0)
            beyond = _cross(along, ray - to_start) * _cross(along, -to_start) < 0
            loss_db += each_db * (between_ends & beyond)
        return loss_db

    def distance_m(self, source: Point, places_m: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.hypot(np.hypot(*(places_m - source).T), self.rise_m))

    def loss_db(self, source: Point, places_m: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give how far a source's mean power at each place lies under that at 1 m in the clear."""
        walls_db, k_factor = self.wall_loss_db(source, places_m), to_mw(_K_FACTOR_DB)
        through = (k_factor * to_mw(-walls_db) + to_mw(-_ECHO_LOSS_SHARE * walls_db)) / (
            k_factor + 1
        )
        spreading_db = 10 * LOS_EXPONENT * np.log10(self.distance_m(source, places_m))
        return np.asarray(spreading_db - to_dbm(through) + _shadowing_db(source, places_m))


def continuous(turns: Sequence[Point], pace_m_per_s: float = 1.0) -> Route:
    """Walk through these places at an even pace."""
    places_m = np.array(turns, np.float64)
    return Route(_walked_m(places_m) / pace_m_per_s, *places_m.T)


def stop_and_go(stops: Sequence[Point], dwell_s: float, between_s: float = 1.0) -> Route:
    """Stand at each place in turn. The way from one to the next is not on the route."""
    rows = []
    for index, stop in enumerate(stops):
        start_s = index * (dwell_s + between_s)
        rows += [(start_s, *stop), (start_s + dwell_s, *stop), (start_s + dwell_s, nan, nan)]
    return Route.from_rows(rows)


def simulate_floor_walk(
    floor: Floor,
    route: Route,
    scene: Sequence[Planted | Placed] = (),
    *,
    seed: int = 0,
    rate_hz: float = 100,
    analyzer: Analyzer | None = None,
) -> Walk:
    """Simulate a walk with its true route and labels. With no `scene` it has no sweeps.

    Where the route is unknown, the walker goes straight on to its next place. A `Placed` emitter
    is heard alike everywhere.
    """
    seconds = float(route.time_s[-1])
    known = np.isfinite(route.x_m)
    unbroken = Route(route.time_s[known], route.x_m[known], route.y_m[known])
    walk = Walk(seconds, route=route, info=WalkInfo(simulated=True))
    if floor.transmitter:
        time_s = np.arange(round(seconds * rate_hz)) / rate_hz
        link = _link(floor, floor.transmitter, time_s, _places_m(unbroken, time_s))
        los = np.where(link.direct_loss_db > 0, Label.NLOS, Label.LOS).astype(np.int8)
        changes = np.flatnonzero(np.diff(los, prepend=Label.UNLABELLED))
        presses = Presses(time_s[changes], los[changes])
        room_rng, card_rng = np.random.default_rng(seed).spawn(2)
        packets = link.received(room_rng, card_rng)
        walk = replace(walk, packets=packets, presses=presses, labels=presses.labels(seconds))
        walk = replace(walk, info=simulated_info())
    if scene:
        placed = [_placed(each, floor, unbroken) for each in scene]
        walk = replace(walk, sweeps=simulate_sweeps(placed, seconds, seed=seed, analyzer=analyzer))
    return walk


def _link(
    floor: Floor, source: Point, time_s: NDArray[np.float64], places_m: NDArray[np.float64]
) -> Link:
    walls_db, distance_m = floor.wall_loss_db(source, places_m), floor.distance_m(source, places_m)
    ray = places_m - source
    sideways_m = np.cumsum(_cross(ray, np.diff(ray, axis=0, prepend=ray[:1])) / distance_m)
    position_m = np.c_[distance_m, sideways_m]
    return Link(time_s, distance_m, position_m, walls_db, _ECHO_LOSS_SHARE * walls_db)


def _placed(each: Planted | Placed, floor: Floor, route: Route) -> Placed:
    if isinstance(each, Placed):
        return each
    path = partial(_path, floor, each.place, route)
    return Placed(each.emitter, each.level_dbm, start_s=each.start_s, end_s=each.end_s, path=path)


def _path(
    floor: Floor, source: Point, route: Route, time_s: NDArray[np.float64]
) -> list[NDArray[np.float64]]:
    places_m = _places_m(route, time_s)
    return [floor.loss_db(source, places_m), _walked_m(places_m)]


def _places_m(route: Route, time_s: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.column_stack(route.position_at(np.maximum(time_s, route.time_s[0])))


def _walked_m(places_m: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.cumsum(np.hypot(*np.diff(places_m, axis=0, prepend=places_m[:1]).T))


def _shadowing_db(source: Point, places_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """Draw a smooth field over the floor. It belongs to the source's place, so walks share it."""
    rng, waves = np.random.default_rng(zlib.crc32(np.array(source, "<f8").tobytes())), 32
    phase = places_m @ rng.normal(0, 1 / SHADOW_LENGTH_M, (2, waves)) + rng.uniform(0, 7, waves)
    return np.asarray(_SHADOWING_DB * np.sqrt(2 / waves) * np.cos(phase).sum(axis=1))


def _cross(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])
