"""The demo's floor: its walls, what transmits there, and the ways that are walked through it."""

from collections.abc import Sequence
from itertools import pairwise

from sightwalk.core.measurements import Point
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.floors import BRICK_DB, CONCRETE_DB, Floor, Planted, Wall

NAME = "Ground floor"
SIZE_M = 32.0, 20.0
TRANSMITTER = 2.5, 10.0
TRANSMITTER_HEIGHT_M, RECEIVER_HEIGHT_M = 2.0, 1.2


def _walls(corners: Sequence[Point], loss_db: float = BRICK_DB) -> list[Wall]:
    return [Wall(start, end, loss_db) for start, end in pairwise(corners)]


def _rooms_off_corridor(door_y: float, far_y: float, between_x: float) -> list[Wall]:
    """Give two rooms side by side, each with a door 1.2 m wide."""
    return [
        *_walls([(18, far_y), (18, door_y), (21, door_y)]),
        Wall((22.2, door_y), (27, door_y)),
        Wall((28.2, door_y), (31.5, door_y)),
        Wall((between_x, door_y), (between_x, far_y)),
    ]


FLOOR = Floor(
    [
        *_walls([(0.5, 0.5), (31.5, 0.5), (31.5, 19.5), (0.5, 19.5), (0.5, 0.5)], CONCRETE_DB),
        *_walls([(7, 13), (10.5, 13), (10.5, 16.5), (7, 16.5), (7, 13)], CONCRETE_DB),
        Wall((0.5, 6), (5.8, 6)),
        Wall((7, 0.5), (7, 6)),
        *_rooms_off_corridor(11.5, 19.5, 25),
        *_rooms_off_corridor(8.5, 0.5, 24),
        Wall((21, 8.5), (22.2, 8.5), 10),  # the store's steel door, which is shut
    ],
    TRANSMITTER,
    TRANSMITTER_HEIGHT_M - RECEIVER_HEIGHT_M,
)
ROOMS: dict[str, Point] = {
    "Open office": (12.5, 6.3),
    "Print room": (3.7, 1.3),
    "Lifts": (8.75, 14.75),
    "Meeting room": (21.5, 18.7),
    "Kitchen": (28.2, 18.7),
    "Store (locked)": (21, 7.3),
    "Server room": (27.7, 1.3),
}

CAMERA = Planted(EMITTERS["analog camera"], -38, (31.0, 10.0))
HIDDEN = Planted(EMITTERS["video sender"], -32, (20.0, 3.5))  # in the store, where nobody walks
DEVICES = (
    CAMERA,
    HIDDEN,
    Planted(EMITTERS["bluetooth"], -44, (13.0, 3.0)),
    Planted(EMITTERS["microwave oven"], -34, (30.5, 18.0), start_s=20, end_s=50),
    Planted(EMITTERS["cordless phone"], -36, (20.0, 16.0), start_s=80, end_s=120),
)

# Each is the turns of a continuous walk.
WEST: Sequence[Point] = [
    *((3.5, 10), (3.5, 18), (9, 18), (16.5, 18), (16.5, 14.5), (12, 14.5), (12, 11), (16.5, 8)),
    *((16.5, 2), (9, 2), (9, 7.2), (6.4, 7.2), (6.4, 3), (2, 3), (2, 5)),
]
EAST: Sequence[Point] = [
    *((14, 10), (21.6, 10), (21.6, 13), (19.2, 17), (23.8, 17), (21.6, 13), (21.6, 10.5)),
    *((27.6, 10.5), (27.6, 13), (26.2, 17), (30, 16), (27.6, 13), (27.6, 7), (25, 6), (25, 2.5)),
    *((30, 2.5), (30, 6)),
]
TO_THE_CAMERA: Sequence[Sequence[Point]] = [
    [(3.5, y_m), (30.5, y_m), (20, y_m)] for y_m in (9.3, 10, 10.7)
]
# It ends where it begins, so that it can be played for ever.
ROUND: Sequence[Point] = [
    *((4, 10), (4, 14), (4, 18), (9, 18), (14, 18), (14, 14), (16, 10), (21.6, 10), (21.6, 15)),
    *((21.6, 10.5), (27.6, 10.5), (27.6, 15), (27.6, 10), (27.6, 7), (25, 5), (25, 2.5), (29, 3)),
    *((27.6, 7), (27.6, 9.3), (22, 9.3), (17, 9.3), (17, 5.5), (17, 2), (13, 2), (9, 3), (9, 7.2)),
    *((6.4, 7.2), (6.4, 4), (3, 3), (6.4, 4), (6.4, 7.2), (4, 10)),
]
STOPS: Sequence[Point] = [
    *((4, 9), (2, 14), (6, 18), (12, 17), (16, 13.5), (12, 10), (8, 8), (3, 4), (10, 4), (14, 1.5)),
    *((17, 5), (19.5, 9.2), (20, 14), (23, 16), (24.5, 10), (29, 14), (26, 5), (30, 4)),
]
