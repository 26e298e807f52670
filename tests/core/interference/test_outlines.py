"""Sweeps written here from the standard's mask, and not by the simulator."""

import numpy as np
import pytest

import sightwalk as sw
from sightwalk.core.interference.unknowns import Kind
from sightwalk.core.measurements import Sweeps, Unit, Walk, WalkInfo, to_dbm, to_mw

SWEEPS, BINS = 100, 450
GHZ_2_4, GHZ_5, GHZ_6 = (2400, 2484), (5150, 5900), (5925, 6425)


def heard(range_mhz, *sources, unit=Unit.DBM):
    """Each source is the corners of its spectrum, in MHz and dBm, and its duty in any one bin."""
    rng, mhz = np.random.default_rng(4), np.linspace(*range_mhz, BINS)
    power_mw = to_mw(rng.normal(-98, 2, (SWEEPS, BINS)))
    for corners_mhz, levels_dbm, duty in sources:
        level_dbm = np.interp(mhz, corners_mhz, levels_dbm, left=-200, right=-200)
        on = rng.random(power_mw.shape) < duty
        power_mw += on * to_mw(level_dbm + rng.normal(0, 1, power_mw.shape))
    sweeps = Sweeps(np.arange(SWEEPS) * 0.3, mhz * 1e6, to_dbm(power_mw).astype(np.float32))
    return sw.detect(Walk(30, sweeps=sweeps, info=WalkInfo(spectrum_unit=unit))).histories[0]


def wifi(centre_mhz, width_mhz, level_dbm, duty=0.3):
    offsets_mhz = np.array([width_mhz / 2 - 1, width_mhz / 2 + 1, width_mhz, 1.4 * width_mhz])
    down_db = np.array([0, 20, 28, 40])
    corners_mhz = centre_mhz + np.r_[-offsets_mhz[::-1], offsets_mhz]
    return corners_mhz, level_dbm - np.r_[down_db[::-1], down_db], duty


def flat(low_mhz, high_mhz, level_dbm, duty):
    return [low_mhz, high_mhz], [level_dbm] * 2, duty


@pytest.mark.parametrize("level_dbm", [-55, -35])
@pytest.mark.parametrize(("mhz", "width_mhz"), [(5190, 40), (5210, 80), (5290, 80), (5250, 160)])
def test_the_skirts_of_a_wide_channel_are_not_unknown_outside_its_band(mhz, width_mhz, level_dbm):
    assert heard(GHZ_5, wifi(mhz, width_mhz, level_dbm)).unknowns == []


def test_bursts_that_stand_over_such_a_skirt_are_unknown():
    (found,) = heard(GHZ_5, wifi(5250, 160, -55), flat(5398, 5402, -60, 0.3)).unknowns
    assert (found.kind, found.band_hz) == (Kind.BURSTY, pytest.approx((5398e6, 5402e6), abs=2e6))


@pytest.mark.parametrize(
    ("range_mhz", "network", "low_mhz", "high_mhz", "duty", "kind"),
    [
        (GHZ_5, wifi(5210, 80, -55), 5728, 5845, 0.04, Kind.HOPPER),
        (GHZ_6, wifi(5985, 80, -55), 6215, 6315, 0.04, Kind.HOPPER),
        (GHZ_6, wifi(6345, 160, -75), 5955, 6195, 0.5, Kind.BURSTY),
        (GHZ_2_4, wifi(2437, 20, -65), 2400, 2484, 0.4, Kind.BURSTY),
    ],
)
def test_wide_bursts_that_fit_no_channels_are_unknown(
    range_mhz, network, low_mhz, high_mhz, duty, kind
):
    (found,) = heard(range_mhz, network, flat(low_mhz, high_mhz, -40, duty)).unknowns
    assert found.kind is kind
    assert found.band_hz == pytest.approx((low_mhz * 1e6, high_mhz * 1e6), abs=4e6)
    assert found.power_dbm == pytest.approx(-40 + to_dbm(duty), abs=4)


@pytest.mark.parametrize(
    ("range_mhz", "centres_mhz"),
    [(GHZ_2_4, [2412, 2437, 2462]), (GHZ_5, range(5500, 5620, 20)), (GHZ_6, [5975, 5995, 6015])],
)
def test_neighbouring_networks_of_one_level_and_load_are_wifi(range_mhz, centres_mhz):
    assert heard(range_mhz, *(wifi(mhz, 20, -55, 0.15) for mhz in centres_mhz)).unknowns == []


def test_a_jammer_that_fills_the_sweep_is_known_by_its_level_in_true_dbm():
    jammer = flat(*GHZ_2_4, -30, 1)
    history = heard(GHZ_2_4, jammer)
    (found,) = history.unknowns
    assert (found.kind, found.power_dbm) == (Kind.STEADY, pytest.approx(-30, abs=1))
    assert found.band_hz == pytest.approx((2400e6, 2484e6), abs=1e6)
    assert {use.busy_share for use in history.channels} == {1}
    assert "100% busy, with interference 40 dB over the floor, so not good" in history.advice
    assert heard(GHZ_2_4, jammer, unit=Unit.DB).unknowns == []
