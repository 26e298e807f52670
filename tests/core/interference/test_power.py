"""Profiles, NNLS and sensitivity, given the planted owner of each sample and not the network's."""

from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.interference.power import Sensitivity, Unmixing
from sightwalk.core.interference.profile import Profile
from sightwalk.core.measurements import Marks, to_dbm
from sightwalk.core.simulate.emitters import MHZ, wifi
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from tests.core.interference.helpers import DEVICES, FREQUENCY_HZ, mean_power_dbm, reference

FLOOR = NoiseFloor(-100, 1.5, np.zeros(len(FREQUENCY_HZ)))
CAMERA, PHONE = DEVICES["analog camera"], DEVICES["cordless phone"]


def profile_of(emitter):
    sweeps = reference(emitter)
    return Profile.learn(sweeps, FLOOR, np.ones_like(sweeps.power_dbm))


def among(own, others):
    """Give a window, and which of its samples are the `own` sources'."""
    ours, theirs = (simulate_sweeps(s, 10, seed=n) for n, s in enumerate([own, others]))
    share = (ours.power_dbm > np.maximum(theirs.power_dbm, -95)).astype(np.float32)
    power_dbm = np.where((share == 0) & (theirs.power_dbm > -95), theirs.power_dbm, ours.power_dbm)
    return replace(ours, power_dbm=power_dbm), share


@pytest.mark.parametrize("name", DEVICES)
def test_a_profile_has_the_planted_crest_and_steadiness(name):
    profile = profile_of(DEVICES[name])
    assert profile.crest_db == pytest.approx(-mean_power_dbm(DEVICES[name], 0), abs=2)
    assert profile.steady == (name in {"analog camera", "video sender"})


@pytest.mark.parametrize("name", ["analog camera", "video sender", "cordless phone"])
def test_wifi_30_db_louder_does_not_move_a_power(name):
    traffic = [Placed(wifi(channel, 0.2), -45) for channel in (1, 4, 12)]
    sweeps, share = among([Placed(DEVICES[name], -75, echo_share=0)], traffic)
    power_mw = Unmixing(sweeps, FLOOR, [profile_of(DEVICES[name])], share).power_mw()
    assert to_dbm(power_mw[0]) == pytest.approx(mean_power_dbm(DEVICES[name], -75), abs=1.5)


def test_steady_devices_20_db_apart_are_solved_together():
    weak = replace(CAMERA, channels_hz=(2461 * MHZ,))
    sweeps, share = among([Placed(CAMERA, -50, echo_share=0), Placed(weak, -70, echo_share=0)], [])
    power_mw = Unmixing(sweeps, FLOOR, [profile_of(CAMERA), profile_of(weak)], share).power_mw()
    assert to_dbm(power_mw) == pytest.approx([-50, -70], abs=1.5)


def test_a_claim_gives_back_the_wifi_that_a_device_has_sunk_under():
    away = Placed(PHONE, -50, Marks.from_rows([(0, 1), (10, 20)]), 3, 0, 0)
    sweeps, own = among([away], [Placed(wifi(1, 0.15), -58, echo_share=0)])
    # One level for the whole window cannot part the two, so the network would hedge.
    hedged = np.where((sweeps.power_dbm > -95) & (abs(FREQUENCY_HZ - 2409 * MHZ) < 3 * MHZ), 0.7, 0)
    claimed = profile_of(PHONE).claim(sweeps, FLOOR, hedged.astype(np.float32))[-20:]
    assert claimed[(own[-20:] == 0) & (sweeps.power_dbm[-20:] > -65)].max() < 0.05
    assert claimed[(own[-20:] == 1) & (sweeps.power_dbm[-20:] > -90)].mean() > 0.6


def test_a_sparse_hopper_gets_longer_readings_than_a_carrier():
    sweeps = simulate_sweeps([], 10, seed=0)
    sparse = replace(DEVICES["bluetooth"], duty=0.25)
    assert set(np.diff(profile_of(CAMERA).readings(sweeps))) == {5, 6}
    assert np.diff(profile_of(sparse).readings(sweeps)).min() > 10


def test_the_weakest_power_is_the_gate_in_quiet_and_rises_with_what_masks_it():
    sensitivity = Sensitivity([profile_of(CAMERA), profile_of(PHONE)], threshold=5)
    quiet, masked = (simulate_sweeps(s, 10, seed=0) for s in ([], [Placed(CAMERA, -50)]))
    quiet_dbm, masked_dbm = (sensitivity.weakest_dbm(each, FLOOR) for each in (quiet, masked))
    assert quiet_dbm[0] == pytest.approx(-95, abs=2)
    assert masked_dbm[0] > -65
    assert masked_dbm[1] == quiet_dbm[1]
    quiet.power_dbm[:, :30] = np.nan
    assert sensitivity.weakest_dbm(quiet, FLOOR)[1] == np.inf
