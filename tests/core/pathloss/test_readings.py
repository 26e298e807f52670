from dataclasses import fields, replace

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
from sightwalk.core.pathloss.fitting import fit_law, fit_path_loss
from sightwalk.core.pathloss.link import LinkMeter, link_readings
from tests.core.interference.helpers import DEVICES, usual_detector, walk_past

OUT = Marks.from_rows([(0, 1), (80, 40)])


def link_walk(exponent=3.0, lost_dbm=-np.inf):
    """Walk away from a transmitter whose packets do not arrive under `lost_dbm`."""
    time_s = np.arange(0, 80, 0.02)
    shadow_db = np.random.default_rng(0).normal(0, 3, 160).repeat(25)
    rssi_dbm = -40 - 10 * exponent * np.log10(OUT.distance_at(time_s)) + shadow_db
    iq, chains = np.zeros((len(time_s), 0, 2, 1, 2)), np.c_[rssi_dbm, np.full(len(time_s), np.nan)]
    return Walk(80, Packets.of(time_s, iq, chains, np.empty(0))[rssi_dbm > lost_dbm], marks=OUT)


def assert_same(one, other):
    for field in fields(one):
        np.testing.assert_allclose(getattr(one, field.name), getattr(other, field.name))


def test_silence_is_censored_and_any_other_gap_is_missing():
    walk = link_walk(lost_dbm=-76)
    silent, unplugged = (
        fit_law(link_readings(replace(walk, gaps=(Gap(0, 80, Stream.CSI, cause),))))
        for cause in (Gap.NOT_HEARD, "device gone")
    )
    assert (silent.points, unplugged.censored) == (160, 0)
    assert silent.exponent == pytest.approx(3, abs=0.2)
    assert unplugged.exponent < silent.exponent - 0.2
    assert silent.lost_dbm == pytest.approx(-73, abs=0.5)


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
    walk, meter = link_walk(), LinkMeter()
    assert len(meter.readings(OUT, Labels())) == 0
    meter.add(Packets.empty())
    for block in blocks(walk.packets, 7):
        meter.add(block)
    assert_same(meter.readings(OUT, Labels()), link_readings(walk))
    assert meter.latest_dbm == pytest.approx(link_readings(walk).power_dbm[-1])


@pytest.mark.parametrize("name", ["analog camera", "cordless phone", "game controller"])
def test_a_device_that_sinks_under_the_floor_keeps_its_exponent(name):
    walk = walk_past(DEVICES[name], 3.2, level_dbm=-58, shadowing_db=0.5, route=OUT)
    fit = fit_path_loss(device_readings(walk, usual_detector(), name)).together
    assert fit.censored > 10
    assert fit.exponent == pytest.approx(3.2, abs=0.4)
    assert 8 < fit.range_m < 25


def test_live_blocks_give_a_devices_offline_readings():
    walk = walk_past(DEVICES["video sender"], 2.5, route=Marks.from_rows([(0, 1), (37, 20)]))
    meter = DeviceMeter(usual_detector(), "Video Sender")
    assert len(meter.readings(walk.marks, walk.labels)) == 0
    for block in blocks(walk.sweeps, 3):
        meter.add(block)
    offline = device_readings(walk, usual_detector(), "video sender")
    assert len(offline) > 30
    assert_same(meter.readings(walk.marks, walk.labels), offline)
