from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.measurements import Flag, Packets, Walk, to_dbm, to_mw
from sightwalk.core.measurements.traces import (
    COLUMNS,
    CsiTrace,
    Excerpt,
    rows_on_grid,
    steady_range,
    thinned,
)
from sightwalk.core.measurements.waterfalls import CsiView
from sightwalk.core.simulate.channel import simulate_walk
from tests.core.walks.helpers import some_packets, some_sweeps


def packets(**shape):
    return simulate_walk(1, seed=1, **shape).packets


def amplitude(trace):
    return trace.waterfall(CsiView.AMPLITUDE).values


def test_each_antennas_tones_add_up_to_its_rssi_whatever_the_gain():
    block = packets()
    for scaled in (block, replace(block, iq=block.iq * 3)):
        level_dbm = np.delete(amplitude(CsiTrace.of(scaled)), 28, axis=2)  # the row at DC
        assert to_dbm(to_mw(level_dbm).sum(axis=2)) == pytest.approx(block.rssi_dbm, abs=0.01)


def test_a_narrow_packet_sits_amid_wide_ones_however_they_are_joined():
    narrow, wide = packets(rx=1), packets(tones=114)
    wide = replace(wide, time_s=wide.time_s + 1)
    at_once = amplitude(CsiTrace.of(Packets.join([narrow, wide])))
    in_turn = amplitude(CsiTrace.of(narrow).followed_by(wide, keep_s=10))

    np.testing.assert_allclose(at_once, in_turn, atol=1e-4)
    assert np.flatnonzero(np.isfinite(at_once[0, 0])).tolist() == list(range(28, 89))
    assert np.isnan(at_once[0, 1:]).all()


def test_thinning_prefers_csi_and_leaves_out_other_transmitters():
    block = packets()
    block.header["flags"][0] = Flag.OTHER_TRANSMITTER
    block.shape[1] = 0
    assert thinned(block, 0.5).time_s.tolist() == [0.02, 0.5]


def test_a_silence_is_drawn_blank():
    time_s = np.r_[0:4:0.01, 6:10:0.01]
    rows, edges_s = rows_on_grid(time_s, -2, 10, 120)
    drawn = {at_s: rows[np.searchsorted(edges_s, at_s) - 1] >= 0 for at_s in (-1, 2, 5, 8)}
    assert drawn == {-1: False, 2: True, 5: False, 8: True}


@given(st.lists(st.floats(-130, 10, width=32), min_size=1, max_size=30))
def test_a_range_holds_the_strongest_value_and_then_stands_still(values):
    values = np.array(values, np.float32)
    fitted = steady_range(values, (-80, -40))
    assert fitted[0] <= values.max() <= fitted[1]
    assert steady_range(values, fitted) == fitted


@pytest.mark.parametrize("view", [(0, 2000), (700, 900), (1000, 1020), (5, 6)])
def test_an_excerpt_is_as_fine_as_the_screen_and_little_finer(view):
    walk = Walk(2000, some_packets(200_000, shape=(56, 1, 1)))
    time_s = Excerpt.read(walk, view, 1.0).csi.time_s
    in_view = np.count_nonzero((view[0] <= time_s) & (time_s < view[1]))
    assert min(0.8 * COLUMNS, 100 * (view[1] - view[0])) <= in_view <= 4 * COLUMNS
    assert time_s[0] <= view[0]
    assert time_s[-1] >= min(view[1], 1995)


def test_a_narrow_signal_survives_thousands_of_bins():
    sweeps = some_sweeps(10, bins=5000)
    sweeps.power_dbm[:, 2501] = -5
    shown = Excerpt.read(Walk(2, sweeps=sweeps), (0, 2), 1.0).sweeps
    assert shown.power_dbm.shape[1] < 300
    assert shown.frequency_hz[shown.power_dbm[0] == -5] == pytest.approx([2450e6], abs=0.5e6)
