from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.measurements import (
    Flag,
    Gap,
    Label,
    Labels,
    Marks,
    Packets,
    Stream,
    Walk,
    blocks,
)
from sightwalk.core.pathloss.device import DeviceMeter, device_readings
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.link import LinkMeter, link_readings
from sightwalk.core.simulate.scene import Placed
from tests.core.interference.helpers import DEVICES, clip, usual_detector, walk_past
from tests.core.pathloss.planted import OUT, THERE_AND_BACK, Law, followed_by, link_walk, without


def assert_same(one, other):
    assert one.origins == other.origins
    for column in "distance_m", "power_dbm", "censored", "weakest_dbm", "label", "time_s", "walk":
        np.testing.assert_allclose(getattr(one, column), getattr(other, column))


@pytest.mark.parametrize("floor_dbm", [-70, -76, -82])
def test_a_link_that_fades_out_is_censored_whether_or_not_a_gap_says_so(floor_dbm):
    walk = link_walk(Law(shadowing_db=0, fading_db=3), floor_dbm=floor_dbm)
    noted = replace(walk, gaps=(Gap(0, 80, Stream.CSI, Gap.NOT_HEARD),))
    assert_same(link_readings(walk), link_readings(noted))
    result = fit_path_loss(walk)
    assert result.together.points == 160
    assert result.exponent == pytest.approx(3, abs=0.2)
    assert result.groups[0].lost_dbm == pytest.approx(floor_dbm + 3, abs=0.5)


@pytest.mark.parametrize("cause", ["device gone", Gap.DAMAGED])
def test_a_gap_with_another_cause_is_missing_even_in_a_fade(cause):
    walk = replace(link_walk(floor_dbm=-82), gaps=(Gap(60, 70, Stream.CSI, cause),))
    readings = link_readings(walk)
    censored_s = readings.time_s[readings.censored]
    assert not ((censored_s > 60) & (censored_s < 70)).any()
    assert (censored_s > 70).sum() == 20


@pytest.mark.parametrize("silent_s", [(0, 3), (20, 30), (46, 54), (35, 100), (90, 100)])
@pytest.mark.parametrize("seed", range(3))
def test_a_late_start_a_pause_or_a_switch_off_leaves_a_healthy_link_its_reach(silent_s, seed):
    law = Law(2.5, -32)
    whole = link_walk(law, marks=THERE_AND_BACK, seed=seed)
    walk = replace(without(whole, *silent_s), gaps=(Gap(*silent_s, Stream.CSI, Gap.NOT_HEARD),))
    result = fit_path_loss(walk)
    assert (result.together.censored, result.groups[0].lost_dbm) == (0, -82)
    assert result.together.distance_m(-82) == pytest.approx(law.reach_m(-82, 0.5), rel=0.3)


def test_a_pause_is_missing_in_a_walk_that_also_fades_out():
    walk = without(link_walk(marks=THERE_AND_BACK, floor_dbm=-82), 5, 12)
    readings = link_readings(walk)
    assert readings.time_s[readings.censored].min() > 15
    assert len(readings) == 200 - 14


def test_a_transmitter_that_is_switched_off_out_of_range_does_not_bend_the_line():
    walk = without(link_walk(marks=THERE_AND_BACK, floor_dbm=-82), 50, 100)
    fit = fit_path_loss(walk).together
    assert (fit.exponent, fit.shadowing_db) == pytest.approx((3, 2.8), abs=0.5)


def test_a_wall_that_takes_the_signal_at_one_step_is_a_fade():
    spans = [(start, start + 5, Label(start % 10 == 0)) for start in range(0, 80, 5)]
    walk = replace(
        link_walk(Law(2.5, shadowing_db=0, fading_db=1)), labels=Labels.from_spans(spans)
    )
    walk.packets.rssi_dbm[walk.labels.at(walk.packets.time_s) == Label.NLOS] -= 15
    walk = replace(walk, packets=walk.packets[walk.packets.rssi_dbm[:, 0] > -88])
    nlos = fit_path_loss(walk).apart[Label.NLOS]
    assert (nlos.points, nlos.censored > 20) == (72, True)  # a span at each press has no label
    assert nlos.exponent == pytest.approx(2.5, abs=0.3)


def test_a_slow_transmitters_usual_pause_is_no_silence():
    walk = link_walk(Law(at_1m_dbm=-42))
    assert not link_readings(replace(walk, packets=walk.packets[::30])).censored.any()


def test_a_mistyped_gap_and_mark_take_no_memory():
    marks = Marks.from_rows([(0, 1), (80, 40), (3e9, 40)])
    gaps = (Gap(80, 3e9, Stream.CSI, Gap.NOT_HEARD),)
    walk = replace(link_walk(floor_dbm=-82), duration_s=3e9, marks=marks, gaps=gaps)
    assert 100 < len(link_readings(walk)) <= 160


def test_fewer_antennas_read_the_same_power():
    walk, whole = link_walk(), link_readings(link_walk())
    walk.packets.rssi_dbm[walk.packets.time_s > 30.2, 1] = np.nan
    assert_same(link_readings(walk), whole)


def test_only_marked_stretches_and_usable_packets_count():
    walk = link_walk()
    walk.packets.header["flags"][::2] = Flag.OTHER_TRANSMITTER
    walk.packets.rssi_dbm[::2] = 0
    dwells = Marks.from_rows([(0, 2), (3, 2), (3, np.nan), (10, 5), (12, 5), (12.1, np.nan)])
    labels = Labels.from_spans([(0, 1.2, Label.LOS), (1.2, 80, Label.NLOS)])
    readings = link_readings(replace(walk, marks=dwells, labels=labels))
    assert readings.distance_m == pytest.approx([2] * 5 + [5] * 4)
    assert readings.label.tolist() == [1, 1, -1, 0, 0, 0, 0, 0, 0]
    assert readings.power_dbm.max() < -30


def test_live_blocks_give_the_links_offline_readings():
    bands = link_walk(mhz=2437), link_walk(mhz=5180, floor_dbm=-85)
    walk, meter = without(followed_by(*bands, at_s=30), 10, 14), LinkMeter()
    assert len(meter.readings(OUT, Labels())) == 0
    meter.add(Packets.empty())
    for block in blocks(walk.packets, 7):
        meter.add(block)
    assert_same(meter.readings(OUT, Labels()), link_readings(walk))
    assert meter.latest_dbm == pytest.approx(walk.packets.rssi_dbm[-1, 0], abs=1)
    assert meter.latest.band == "5 GHz"


@pytest.mark.parametrize("name", ["analog camera", "cordless phone", "game controller"])
def test_a_device_that_sinks_under_the_floor_keeps_its_exponent(name):
    walk = walk_past(DEVICES[name], 3.2, level_dbm=-58, shadowing_db=0.5, route=OUT)
    result = fit_path_loss(device_readings(walk, usual_detector(), name))
    fit = result.together
    assert fit.censored > 10
    assert fit.exponent == pytest.approx(3.2, abs=0.4)
    assert 8 < result.reach.range_m < 25


@pytest.mark.parametrize("on_s", [[(15, 80)], [(0, 45)], [(0, 22), (47, 80)]])
def test_a_device_that_is_off_for_part_of_the_walk_keeps_its_exponent(on_s):
    camera = Placed(DEVICES["analog camera"], -40, OUT, exponent=2.5, shadowing_db=1)
    sweeps = clip(*(replace(camera, start_s=a, end_s=b) for a, b in on_s), seconds=80)
    readings = device_readings(
        Walk(80, sweeps=sweeps, marks=OUT), usual_detector(), "analog camera"
    )
    fit = fit_path_loss(readings).together
    assert fit.censored == 0
    assert fit.exponent == pytest.approx(2.5, abs=0.4)
    assert fit.shadowing_db < 3


def test_live_blocks_give_a_devices_offline_readings():
    walk = walk_past(DEVICES["video sender"], 2.5, route=Marks.from_rows([(0, 1), (37, 20)]))
    meter = DeviceMeter(usual_detector(), "Video Sender")
    assert len(meter.readings(walk.marks, walk.labels)) == 0
    for block in blocks(walk.sweeps, 3):
        meter.add(block)
    offline = device_readings(walk, usual_detector(), "video sender")
    assert len(offline) > 30
    assert_same(meter.readings(walk.marks, walk.labels), offline)
