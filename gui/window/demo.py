"""The demo's building: a simulated campaign, and simulated instruments to add to it."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from math import dist
from pathlib import Path

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen

from sightwalk.core.capture.setup import Setup
from sightwalk.core.errors import StorageError
from sightwalk.core.interference.library import REFERENCE_S, Library
from sightwalk.core.interference.library_file import save_library
from sightwalk.core.live.controller import WalkPhase
from sightwalk.core.live.session import LiveSession
from sightwalk.core.measurements import MarksFrom, Note, Point, Route, Walk
from sightwalk.core.simulate import demo_floor
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.floors import continuous, simulate_floor_walk, stop_and_go
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.floor_plans import FloorPlan, floor_plans, on_floor_plan, save_floor_plan
from sightwalk.core.walks.walk_file import write_walk

GREETING = (
    "A simulated technician is walking, and clicks each turn for you. Press Record, and Space to "
    "label. A video sender is hidden on this floor: find it on the Map screen."
)
_SITE = "Demo office"
_LEARNED = ("analog camera", "bluetooth", "microwave oven", "video sender")
_PACE_M_PER_S, _DWELL_S = 1.1, 3.0
_PX_PER_M = 40
_PICTURE = "plans/ground floor.png"
# Each is made where its walk passes nearest this place.
_NOTES: dict[str, Point] = {
    "Behind the lifts": (12, 14.5),
    "Store is locked, no key on site": (21, 10),
    "Oven is running": (27.6, 13),
    "Behind rack 3": (25, 4),
}


def sample_walk(route: Route, seed: int) -> Walk:
    walk = simulate_floor_walk(demo_floor.FLOOR, route, [*office(), *demo_floor.DEVICES], seed=seed)
    return replace(walk, info=replace(walk.info, site=_SITE, started_utc=datetime.now(UTC)))


def live_walk(seed: int = 0) -> Walk:
    """Go once round the floor. An oven runs for a while, and later an unknown shows."""
    return sample_walk(continuous(demo_floor.ROUND, _PACE_M_PER_S), seed)


def make_campaign(folder: Path) -> None:
    """Fill a new or empty folder. One that holds anything is left as it is.

    The exception is a demo that has no floor, which gains it. Qt must have been started.
    """
    folder.mkdir(parents=True, exist_ok=True)
    campaign = Campaign(folder)
    if any(folder.iterdir()):
        if campaign.plan.site == _SITE and not floor_plans(folder):
            save_floor_plan(folder, _drawn_plan(folder / _PICTURE))
        return
    campaign.update(
        site=_SITE,
        channel=6,
        transmitter_height_m=demo_floor.TRANSMITTER_HEIGHT_M,
        receiver_height_m=demo_floor.RECEIVER_HEIGHT_M,
        nlos_rule="NLOS when a wall is between the two antennas.",
    )
    save_floor_plan(folder, plan := _drawn_plan(folder / _PICTURE))
    for walk in _campaign_walks():
        info = replace(walk.info, floor=plan.name, floor_width_m=plan.picture_width_m)
        path = campaign.next_walk_path()
        write_walk(path, on_floor_plan(replace(walk, info=info, path=path)))
    background = simulate_sweeps(office(), REFERENCE_S, seed=0)
    library = Library().with_background(background, simulated=True)
    for seed, name in enumerate(_LEARNED):
        sweeps = simulate_sweeps([Placed(EMITTERS[name], -45)], REFERENCE_S, seed=seed)
        library = library.with_device(name.capitalize(), sweeps, simulated=True)
    save_library(campaign.library_path, library)


def _campaign_walks() -> Iterator[Walk]:
    """Three cover the floor, and three have their distances typed, from the camera."""
    tours = (continuous(turns, _PACE_M_PER_S) for turns in (demo_floor.WEST, demo_floor.EAST))
    for seed, route in enumerate([*tours, stop_and_go(demo_floor.STOPS, _DWELL_S)], 1):
        yield replace(sample_walk(route, seed), notes=_notes_along(route))
    for seed, turns in enumerate(demo_floor.TO_THE_CAMERA, 4):
        walk = sample_walk(continuous(turns, _PACE_M_PER_S), seed)
        marks = walk.route.marks_from(demo_floor.CAMERA.place, demo_floor.FLOOR.rise_m)
        marks = replace(marks, distance_m=marks.distance_m.round(1))
        info = replace(walk.info, marks_from=MarksFrom("Analog camera"))
        yield replace(walk, marks=marks, info=info)


def _notes_along(route: Route) -> tuple[Note, ...]:
    notes = (Note(route.time_nearest(place), text) for text, place in _NOTES.items())
    passed = (n for n in notes if dist(_place_at(route, n.time_s), _NOTES[n.text]) < 0.5)
    return tuple(sorted(passed))


def _place_at(route: Route, time_s: float) -> Point:
    x_m, y_m = route.position_at(time_s)
    return float(x_m), float(y_m)


def _drawn_plan(path: Path) -> FloorPlan:
    """Draw the very walls that the simulation uses. The more one takes, the thicker it is."""
    width_px, height_px = (round(side_m * _PX_PER_M) for side_m in demo_floor.SIZE_M)

    def pixel(place: Point) -> QPointF:
        return QPointF(place[0] * _PX_PER_M, height_px - place[1] * _PX_PER_M)

    image, font = QImage(width_px, height_px, QImage.Format.Format_Grayscale8), QFont()
    image.fill(QColor("white"))
    font.setPixelSize(_PX_PER_M * 6 // 10)
    with QPainter(image) as painter:
        for start, end, loss_db in demo_floor.FLOOR.walls:
            painter.setPen(QPen(QColor("#303030"), loss_db / 100 * _PX_PER_M))
            painter.drawLine(QLineF(pixel(start), pixel(end)))
        painter.setFont(font)
        painter.setPen(QColor("#505050"))
        for name, centre in demo_floor.ROOMS.items():
            (box := QRectF(image.rect())).moveCenter(pixel(centre))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
    path.parent.mkdir(exist_ok=True)
    if not image.save(str(path)):
        raise StorageError(f"Cannot write {path}. Check the free space, or choose another folder.")
    size_px = width_px, height_px
    return FloorPlan(demo_floor.NAME, path, size_px, 1 / _PX_PER_M, demo_floor.TRANSMITTER)


class _Walker:
    """Does for the simulated technician what only that one could: says where they are."""

    def __init__(self, session: LiveSession, route: Route, began: float) -> None:
        self._session, self._route, self._began = session, route, began
        self._said_at = began

    def follow(self) -> None:
        capture, annotations, at = self._session.capture, self._session.annotations, now()
        since, self._said_at = self._said_at, at
        if not capture.setup.simulated:
            return
        lap_s = float(self._route.time_s[-1])
        here = _place_at(self._route, (at - self._began) % lap_s)
        device = self._session.marks_from and self._session.marks_from.device
        source = demo_floor.CAMERA.place if device else demo_floor.TRANSMITTER
        annotations.suggest(round(dist(here, source), 1))
        on_floor = annotations.floor and annotations.floor.name == demo_floor.NAME
        if not (capture.phase is WalkPhase.RECORDING and on_floor and annotations.steady):
            return
        for time_s, x_m, y_m in list(self._route)[1:] if annotations.on_route else ():
            if (ago_s := (at - self._began - time_s) % lap_s) < at - since:
                annotations.place(x_m, y_m, at - ago_s)
        if not annotations.on_route:
            annotations.place(*here, at)


async def play_demo(session: LiveSession, folder: Path, running: ExitStack) -> Setup:
    """Play a walk for ever over loopback UDP and a pseudo-terminal, as real instruments would."""
    await asyncio.to_thread(make_campaign, folder)
    walk = await asyncio.to_thread(live_walk)
    card = running.enter_context(UdpCard(walk, loop=True))
    analyzer = running.enter_context(RfExplorer(walk, loop=True))
    session.annotations.set_steady(True, now())
    session.capture.health_changed.connect(_Walker(session, walk.route, now()).follow)
    return Setup(card.source, analyzer.source, simulated=True)
