"""The list of sources, the link's channel, and a stretch of a recording."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.channel_use import link_advice, link_channel
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import DevicePower
from sightwalk.core.interference.sources import REMEMBERED_S, Sources
from sightwalk.core.interference.stretch import Stretch
from sightwalk.core.interference.unknowns import Kind, Unknown
from sightwalk.core.measurements import Packets, Unit
from sightwalk.core.measurements.channels import wifi_channel
from sightwalk.core.simulate.scene import simulate_sweeps

SWEEPS = simulate_sweeps([], 10, seed=0)


@cache
def nothing():
    return Detector(Library(), SWEEPS.frequency_hz).detect(SWEEPS)


def finding(*unknowns, devices=()):
    return replace(nothing(), unknowns=unknowns, devices=devices)


def unknown(number, power_dbm, mhz=2440):
    return Unknown(Kind.BURSTY, mhz * 1e6, (mhz + 4) * 1e6, power_dbm, 0.25, number=number)


def device(name, power_dbm, weakest_dbm=-90, generic=False):
    present = power_dbm > -np.inf
    return DevicePower(name, present, power_dbm, weakest_dbm, 9, generic, band_hz=(2460e6, 2470e6))


def rows(sources):
    return [(each.title, each.power, each.detail) for each in sources.listed(Unit.DBM)]


def test_the_users_own_devices_come_first_and_absent_generic_ones_not_at_all():
    devices = [
        device("Zigbee channel 11", -np.inf, generic=True),
        device("Bluetooth", -40, generic=True),
        device("Oven", -np.inf),
        device("Phone", -np.inf, np.inf),
        device("Camera", -80),
    ]
    sources = Sources()
    sources.follow(finding(unknown(1, -60), devices=devices))
    assert rows(sources) == [
        ("Camera", "-80 dBm", "2460 to 2470 MHz"),
        ("Unknown 1: bursty", "-60 dBm", "2440 to 2444 MHz · 25% of the time"),
        ("Bluetooth (generic)", "-40 dBm", "2460 to 2470 MHz"),
        ("Oven", "not heard", "Off, or under -90 dBm"),
        ("Phone", "not heard", "Other signals would hide it"),
    ]


def test_rows_hold_still_and_only_an_unknown_that_lasted_is_remembered():
    sources = Sources()
    sources.follow(finding(unknown(1, -50), unknown(2, -60)), 0)
    sources.follow(finding(unknown(3, -40), unknown(2, -45), unknown(1, -70)), 20)
    assert [each.name[-1] for each in sources.listed(Unit.DBM)] == ["1", "2", "3"]
    sources.follow(finding(unknown(2, -45)), 85)
    assert rows(sources)[1:] == [
        ("Unknown 1: bursty", "1:05 ago", "2440 to 2444 MHz · was -50 dBm")
    ]
    sources.follow(finding(unknown(2, -45)), 21 + REMEMBERED_S)
    assert len(rows(sources)) == 1


@pytest.mark.parametrize(
    ("count", "mhz", "ending"),
    [
        (1, 2412, "1 is clear of interferers."),
        (1, 2437, "6 is overlapped by Unknown 0."),
        (3, 2437, "by Unknown 0, Unknown 1 and Unknown 2."),
        (9, 2437, "by Unknown 0, Unknown 1 and 7 more."),
        (1, 5180, "36 is not covered by this sweep."),
    ],
)
def test_what_overlaps_the_link(count, mhz, ending):
    found = finding(*(unknown(n, -50 - n) for n in range(count)))
    assert link_advice(found, wifi_channel(mhz)).endswith(ending)


def test_with_no_packets_the_link_is_on_the_planned_channel():
    assert link_channel(Packets.empty(), 44).centre_mhz == 5220
    assert link_channel(Packets.empty(), None) is None


def test_a_stretch_reads_as_a_slice_until_it_is_abandoned():
    stretch, same = Stretch(SWEEPS, 2, 7), SWEEPS.between(2, 7)
    for rows in (slice(None), slice(3, 99, 4), slice(-2, None), slice(5, 5)):
        np.testing.assert_array_equal(stretch[rows].power_dbm, same[rows].power_dbm)
    np.testing.assert_array_equal(stretch.between(0, 3).time_s, same.between(0, 3).time_s)
    stretch.abandon()
    with pytest.raises(SightwalkError):
        stretch[:1]
