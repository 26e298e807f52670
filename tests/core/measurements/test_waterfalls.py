from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.measurements import Layouts, Packets
from sightwalk.core.measurements.traces import CsiTrace
from sightwalk.core.measurements.waterfalls import CsiView, Waterfall
from tests.core.measurements.layouts import LAYOUTS, offsets, received, rooms_walk


def two_paths(name, echo=0.3, echo_ns=240, **radio):
    channel = 1 + echo * np.exp(-2j * np.pi * offsets(name) * 312.5e3 * echo_ns * 1e-9)
    return received(name, np.tile(channel[:, None], (3, 1, 1)), np.arange(3.0), noise=0, **radio)


def drawn(packets, view):
    """Give the first antenna's values [packet, row], and where the rows lie on their axis."""
    waterfall = Waterfall.of(packets, view)
    edges = np.linspace(*waterfall.extent, waterfall.values.shape[2] + 1)
    return waterfall.values[:, 0], (edges[1:] + edges[:-1]) / 2


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_tone_is_drawn_at_its_frequency_and_no_junk_is(name):
    level_dbm, mhz = drawn(two_paths(name, echo_ns=50), CsiView.AMPLITUDE)

    def power(mhz):
        return np.abs(1 + 0.3 * np.exp(-2j * np.pi * mhz * 0.05)) ** 2

    error_db = (level_dbm[0] - 10 * np.log10(power(mhz)))[np.isfinite(level_dbm[0])]
    assert np.abs(error_db - np.median(error_db)).max() < 0.8
    measured_mhz = offsets(name)[LAYOUTS[name].measured] * 0.3125
    assert np.median(error_db) == pytest.approx(
        -50 - 10 * np.log10(power(measured_mhz).sum()), abs=0.3
    )


@pytest.mark.parametrize("view", [CsiView.AMPLITUDE, CsiView.PHASE])
def test_the_empty_part_of_a_narrow_frame_is_blank(view):
    values, mhz = drawn(two_paths("20 in 80"), view)
    assert np.isfinite(values[:, np.abs(mhz - 10) < 8]).all()
    assert np.isnan(values[:, np.abs(mhz - 10) > 9]).all()


def test_a_narrow_packet_lies_where_its_centre_says():
    def at(name, centre_hz):
        layouts = Layouts((LAYOUTS[name]._replace(centre_hz=centre_hz),), np.zeros(3, np.int16))
        return replace(two_paths(name), stated_layouts=layouts)

    values, mhz = drawn(Packets.join([at("LLTF", 2437e6), at("HT40", 2447e6)]), CsiView.AMPLITUDE)
    assert mhz[np.isfinite(values[0])][[0, -1]] == pytest.approx([-18.1, -1.3], abs=0.4)


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_lone_path_has_no_phase_and_an_echo_is_drawn_at_its_delay(name):
    assert np.nanmax(np.abs(drawn(two_paths(name, echo=0), CsiView.PHASE)[0])) < 5
    level_db, ns = drawn(two_paths(name), CsiView.DELAY)
    assert ns[level_db.argmax(axis=1)] == pytest.approx(0, abs=12)
    assert level_db[:, np.abs(ns - 240).argmin()] == pytest.approx(-10.5, abs=1.5)
    assert level_db[:, ns < -150].max() < -25


def test_a_swapped_pair_puts_the_echo_ahead_of_the_peak():
    packets = two_paths("HT20")
    level_db, ns = drawn(replace(packets, iq=packets.iq[..., ::-1]), CsiView.DELAY)
    assert level_db[:, np.abs(ns + 240).argmin()].min() > -14
    assert level_db[:, ns > 150].max() < -25


def test_with_no_rssi_amplitude_is_drawn_against_the_mean_tone():
    packets = two_paths("VHT80", echo=0, rssi_dbm=np.nan)
    assert CsiTrace.of(packets).lacks_rssi
    assert not Waterfall.of(packets, CsiView.AMPLITUDE).absolute
    assert np.nanmax(np.abs(drawn(packets, CsiView.AMPLITUDE)[0])) < 0.1


@pytest.mark.parametrize("view", CsiView)
def test_a_live_picture_is_the_same_as_one_drawn_at_once(view):
    packets = rooms_walk("LLTF", "HT40", "HE80", "5300 at 20", rooms=1, packets=40).packets
    trace = CsiTrace.of(Packets.empty())
    for first in range(len(packets)):
        trace = trace.followed_by(packets[first : first + 1], keep_s=0.205)
        live = trace.waterfall(view)
    np.testing.assert_allclose(live.values, Waterfall.of(packets[-21:], view).values, atol=0.02)
    other = CsiView.PHASE if view is CsiView.DELAY else CsiView.DELAY
    assert len(trace.waterfall(other).values) == len(trace.time_s) == 21
