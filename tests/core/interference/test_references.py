import numpy as np
import pytest

from sightwalk.core.interference.references import generic_on, learned_on
from sightwalk.core.interference.signature import Signature, generic_signature, mean_mw
from sightwalk.core.simulate.emitters import MHZ
from sightwalk.core.simulate.scene import Analyzer, Placed, simulate_sweeps
from tests.core.interference.helpers import DEVICES, FREQUENCY_HZ, reference

NO_SPURS = np.zeros(len(FREQUENCY_HZ))


def test_a_louder_neighbour_that_is_also_in_the_off_recording_is_left_out():
    neighbour = [Placed(DEVICES["zigbee sensor"], -40)]
    on = reference(DEVICES["cordless phone"], level_dbm=-60, scene=neighbour)
    signature = Signature("phone", on, simulate_sweeps(neighbour, 30, seed=5))
    sweeps, _ = learned_on(signature, NO_SPURS, FREQUENCY_HZ)
    theirs = np.abs(FREQUENCY_HZ - 2450 * MHZ) < 10 * MHZ
    assert sweeps.power_dbm[:, theirs].max() < -80
    assert np.array_equal(sweeps.power_dbm[:, ~theirs] > -90, on.power_dbm[:, ~theirs] > -90)


def test_a_wider_range_keeps_the_device_in_place_with_noise_round_it():
    wide_hz = Analyzer(2300 * MHZ, 0.5 * MHZ, 600).frequency_hz
    signature = Signature("camera", reference(DEVICES["analog camera"]))
    sweeps, _ = learned_on(signature, NO_SPURS, wide_hz)
    assert wide_hz[mean_mw(sweeps).argmax()] == pytest.approx(2468 * MHZ, abs=1.5 * MHZ)
    outside = sweeps.power_dbm[:, wide_hz < 2399 * MHZ]
    assert (outside.mean(), outside.std()) == pytest.approx((-100, 1.5), abs=0.3)


def test_generic_bluetooth_hops_over_its_79_channels():
    sweeps, floor = generic_on(generic_signature("Bluetooth"), FREQUENCY_HZ)
    hit_mhz = FREQUENCY_HZ[(sweeps.power_dbm > floor.level_dbm + 40).nonzero()[1]] / MHZ
    assert np.quantile(hit_mhz, [0, 0.5, 1]) == pytest.approx([2402, 2441, 2480], abs=5)
