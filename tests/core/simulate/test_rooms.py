import numpy as np
import pytest

from sightwalk.core.measurements import HT_SUBCARRIERS
from sightwalk.core.simulate.rooms import draw_links


@pytest.fixture(scope="module")
def rooms():
    time_s = np.array([0, 0.001, 0.4])
    return draw_links(np.random.default_rng(0), 2000, time_s, HT_SUBCARRIERS[114])


def test_channels_have_unit_power_and_half_are_clear(rooms):
    assert np.mean(np.abs(rooms.channel) ** 2) == pytest.approx(1, abs=0.05)
    assert rooms.los.mean() == 0.5


def test_a_clear_link_has_more_of_its_power_at_no_delay(rooms):
    first_path = np.abs(rooms.channel[:, 0].mean(axis=1)) ** 2
    assert np.median(first_path[rooms.los]) > 3 * np.median(first_path[~rooms.los])


def test_power_alone_does_not_tell_the_label(rooms):
    clear_dbm, blocked_dbm = rooms.power_dbm[rooms.los], rooms.power_dbm[~rooms.los]
    assert 0.6 < np.mean(clear_dbm > blocked_dbm) < 0.9


def test_some_receivers_stand_and_some_walk(rooms):
    change = np.mean(np.abs(rooms.channel[:, 1:] - rooms.channel[:, :1]) ** 2, axis=2)
    assert change[:, 0].max() < 0.05
    assert np.mean(change[:, 1] < 0.05) > 0.1
    assert np.mean(change[:, 1] > 0.5) > 0.3
