import numpy as np
import pytest

from sightwalk.core.measurements import Label, to_dbm, to_mw
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.floors import (
    Floor,
    Planted,
    Wall,
    continuous,
    simulate_floor_walk,
    stop_and_go,
)

WALL = Wall((5, -1), (5, 1), 20)


def test_only_a_wall_between_the_two_ends_counts():
    floor = Floor([WALL, Wall((7, -9), (7, 9), 3)])
    places = np.array([(4, 0), (6, 0), (8, 0), (6, 5), (8, 5), (-6, 0)], float)
    assert floor.wall_loss_db((0, 0), places).tolist() == [0, 20, 23, 0, 3, 0]


def test_a_wall_casts_the_nlos_and_weakens_the_link():
    route = continuous([(10, -6), (10, 6)])  # the wall's shadow is 4 m wide there
    walled = simulate_floor_walk(Floor([WALL], (0, 0)), route)
    clear = simulate_floor_walk(Floor([], (0, 0)), route)
    (shadow,) = (span[:2] for span in walled.labels if span[2] is Label.NLOS)
    assert shadow == pytest.approx((4, 8), abs=0.02)
    assert [*clear.labels] == [(0, 12, Label.LOS)]

    def lost_db(start_s, end_s):
        with_wall, without = (w.packets.between(start_s, end_s).rssi_dbm for w in (walled, clear))
        return to_dbm(to_mw(without).mean()) - to_dbm(to_mw(with_wall).mean())

    assert lost_db(0, 3.9) == pytest.approx(0, abs=0.1)
    assert 11 < lost_db(4.1, 7.9) < 18


def test_a_planted_emitter_reads_as_its_floor_says_at_each_stop():
    floor, stops = Floor([WALL]), [(1, 0), (4, 0), (6, 0), (0, 12)]
    camera = Planted(EMITTERS["analog camera"], -40, (0, 0))
    walk = simulate_floor_walk(floor, stop_and_go(stops, 20), [camera])
    read_dbm = [
        np.median(walk.sweeps.between(stop.start_s, stop.end_s).power_dbm.max(axis=1))
        for stop in walk.route.stops()
    ]
    assert not len(walk.packets)
    assert read_dbm == pytest.approx(-40 - floor.loss_db((0, 0), np.array(stops, float)), abs=2.5)
