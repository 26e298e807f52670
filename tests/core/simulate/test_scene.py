import numpy as np
import pytest

from sightwalk.core.measurements import Marks
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Analyzer, Placed, office, simulate_sweeps


def bin_at(mhz):
    return int(np.abs(Analyzer().frequency_hz - mhz * 1e6).argmin())


def test_a_seed_fixes_the_sweeps_which_come_in_half_decibel_steps():
    first, again, other = (simulate_sweeps(office(), 5, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.power_dbm, again.power_dbm)
    assert not np.array_equal(first.power_dbm, other.power_dbm)
    assert (first.power_dbm % 0.5 == 0).all()
    assert np.median(first.power_dbm) == pytest.approx(-100, abs=0.5)


@pytest.mark.parametrize(
    ("name", "mhz", "duty"),
    [("analog camera", 2468, 1), ("wifi 6", 2437, 0.08), ("cordless phone", 2409, 0.4)],
)
def test_a_bin_is_hit_as_often_as_the_emitter_sends(name, mhz, duty):
    sweeps = simulate_sweeps([Placed(EMITTERS[name], -50, echo_share=0)], 200, seed=0)
    levels = sweeps.power_dbm[:, bin_at(mhz)]
    assert np.mean(levels > -70) == pytest.approx(duty, abs=0.04)
    assert np.median(levels[levels > -70]) == pytest.approx(-50, abs=0.5)


def test_a_hopper_leaves_sparse_hits_all_over_the_band():
    hit = simulate_sweeps([Placed(EMITTERS["bluetooth"], -50)], 200, seed=0).power_dbm > -60
    assert hit.mean() < 0.03
    assert hit[:, bin_at(2402) : bin_at(2480)].any(axis=0).all()


def test_a_level_follows_its_route_across_unknown_stretches_and_stops_when_told():
    route = Marks.from_rows([(0, 1), (10, 1), (11, np.nan), (20, 10), (40, 10)])
    camera = Placed(EMITTERS["analog camera"], -40, route, 3, 0, echo_share=0, end_s=30)
    sweeps = simulate_sweeps([camera], 40, seed=0)
    levels = sweeps.power_dbm[:, bin_at(2468)]
    seen = [np.median(levels[(sweeps.time_s > t) & (sweeps.time_s < t + 9)]) for t in (0, 20, 30)]
    assert seen == pytest.approx([-40, -70, -100], abs=1)
