"""Surveys and walks with a source at a known place."""

from functools import cache

import numpy as np

from sightwalk.core.maps.survey import Survey
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.floors import Floor, Planted, Wall, simulate_floor_walk, stop_and_go

TRANSMITTER, CAMERA = (3.0, 4.0), (19.0, 9.0)
FLOOR = Floor([Wall((12, 0), (12, 14))], TRANSMITTER)
STOPS = [
    (x, y) for row, y in enumerate((2, 7, 12)) for x in (2, 6, 10, 14, 17.5, 22)[:: (-1) ** row]
]
DWELL_S = 5.0


def power_dbm(xy_m, source_m, rng, scatter_db=4.0, floor_dbm=-np.inf):
    """Follow a law that differs from the model's usual one. What is too weak is NaN."""
    distance_m = np.hypot(np.hypot(*(np.array(xy_m) - source_m).T), 1.0)
    read_dbm = -38 - 33 * np.log10(distance_m) + rng.normal(0, scatter_db, len(distance_m))
    return np.where(read_dbm > floor_dbm, read_dbm, np.nan)


def lattice(width_m=30, height_m=20, columns=6, rows=5):
    """Give places in the order of a walk up and down the rows."""
    x_m = np.linspace(0, width_m, columns)
    return np.array(
        [(x, y) for n, y in enumerate(np.linspace(0, height_m, rows)) for x in x_m[:: (-1) ** n]]
    )


def survey(xy_m, read_dbm):
    return Survey.of(*np.transpose(xy_m), read_dbm)


@cache
def walk(off_s=(0.0, 0.0), seed=0):
    """Visit each stop, with a camera that is on but for one stretch."""
    camera = EMITTERS["analog camera"]
    scene = [Planted(camera, -42, CAMERA, 0, off_s[0]), Planted(camera, -42, CAMERA, off_s[1])]
    return simulate_floor_walk(FLOOR, stop_and_go(STOPS, DWELL_S), scene, seed=seed, rate_hz=20)
