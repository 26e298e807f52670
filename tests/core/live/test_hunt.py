"""A hunt for an unknown, against planted powers."""

import numpy as np
import pytest

from sightwalk.core.interference.hot_cold import Trend
from sightwalk.core.live.analyses.hunt import Hunt
from sightwalk.core.measurements import Marks
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Analyzer, Placed, office, simulate_sweeps
from tests.core.live.hunting import hunted, unknown_target

CAMERA = EMITTERS["analog camera"]


def hunt_camera(*placed, seconds=35):
    sweeps = simulate_sweeps([*office(), *placed], seconds, seed=2)
    return hunted(unknown_target(sweeps.between(0, 10), 2468e6), sweeps, 10)


def powers_dbm(states):
    return np.array([each.readings[-1].power_dbm for each in states])


@pytest.mark.parametrize("other", ["video sender", "bluetooth", "microwave oven", "wifi 11"])
def test_it_keeps_its_target_when_another_source_comes_on_far_stronger(other):
    louder = Placed(EMITTERS[other], -45, start_s=20)
    states = hunt_camera(Placed(CAMERA, -70, echo_share=0), louder)
    assert {each.trend for each in states} == {Trend.STEADY}
    assert np.median(powers_dbm(states)[-12:]) == pytest.approx(-70, abs=2)


def test_it_follows_a_walk_in_readings_that_do_not_overlap():
    route = Marks.from_rows([(0, 20), (17, 20), (35, 2)])
    states = hunt_camera(Placed(CAMERA, -35, route, shadowing_db=0, echo_share=0))
    readings = states[-1].readings
    distance_m = route.distance_at([(each.start_s + each.end_s) / 2 for each in readings])
    measured_dbm = [each.power_dbm for each in readings]
    np.testing.assert_allclose(measured_dbm, -35 - 25 * np.log10(distance_m), atol=2)
    assert np.diff([each.end_s for each in readings]) == pytest.approx(1, abs=0.35)
    assert states[-1].trend is Trend.HOTTER
    assert Trend.COLDER not in {each.trend for each in states}
    assert states[-1].best_dbm == max(measured_dbm)
    assert states[-1].reading_at(35) is readings[-1]
    assert states[-1].reading_at(45) is None


def test_a_target_that_stops_is_not_heard_and_is_taken_up_again_unchanged():
    steady = {"echo_share": 0}
    spells = Placed(CAMERA, -60, end_s=20, **steady), Placed(CAMERA, -60, start_s=35, **steady)
    states = hunt_camera(*spells, seconds=45)
    silent = [each for each in states if 22 < each.readings[-1].end_s < 35]
    assert not any(each.readings[-1].heard for each in silent)
    assert powers_dbm(states)[-5:] == pytest.approx(-60, abs=2)
    assert {each.trend for each in states} == {Trend.STEADY}


def test_in_a_range_without_the_target_it_says_so_and_waits():
    sweeps = simulate_sweeps([Placed(CAMERA, -60)], 10, seed=1)
    target, hunt = unknown_target(sweeps, 2468e6), Hunt()
    hunted(target, simulate_sweeps([], 3, seed=1, analyzer=Analyzer(start_hz=5170e6)), 0, hunt)
    assert target.name in hunt.so_far.problem
    assert hunted(target, sweeps, 0, hunt)[-1].reading_at(10).heard
