"""Each driver against its stand-in, over all the models and settings that are offered."""

from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.capture.analyzers.rfexplorer.driver import RfExplorerDriver
from sightwalk.core.capture.analyzers.tinysa.driver import TinySaDriver
from sightwalk.core.capture.setup import BANDS, RESOLUTIONS_KHZ, SweepSettings
from sightwalk.core.errors import InstrumentError, InterruptedStreamError
from sightwalk.core.simulate.standins.rfexplorer import MODELS, RfExplorer
from sightwalk.core.simulate.standins.tinysa import TinySa
from tests.core.capture.analyzers.rig import Rig, air, air_dbm, assert_true_levels

BAND = BANDS["2.4 GHz"]
ANY_POINTS = {"IoT", "ProAudio", "4G+", "6G+"}
ALARM_S = 2.0


def rfexplorer(model, settings=BAND, points=None):
    """The unit is found at 112 points in the 2.4 GHz band, in max hold."""
    rig = Rig(RfExplorer, replace(settings, points=points), model=model)
    board = len(MODELS[model].boards) - 1
    rig.unit.close_menu(board=board, start_khz=2_410_000, step_hz=100_000, points=112)
    rig.unit.exchange(b"")
    return rig


@pytest.mark.parametrize("points", [None, 2, 112, 128, 450, 1296, 2048, 4095, 4096])
@pytest.mark.parametrize("model", MODELS)
def test_an_rf_explorer_sweeps_truly_and_as_foreseen_in_every_band(model, points):
    for name, band in BANDS.items():
        rig = rfexplorer(model, band, points)
        if name.startswith("6") or (name.startswith("5") and not model.startswith("6G")):
            with pytest.raises(InstrumentError, match=f"does not reach {name[0]},"):
                rig.run(10)
            continue
        first, second = rig.next_sweeps(2, within_s=75)
        given = max(points or 0, 112) if model in ANY_POINTS else 112
        assert len(second.frequency_hz) == given
        centre_hz = (band.start_hz + band.stop_hz) / 2
        assert second.frequency_hz.mean() == pytest.approx(centre_hz, abs=1.2e6)
        if given != 128:  # at which a Plus cannot span over 85 MHz
            assert second.frequency_hz[0] == band.start_hz
        assert_true_levels(second)
        assert (rig.alarms, rig.driver.rejects) == ([], 0)
        foreseen = RfExplorerDriver.estimate_sweep(replace(band, points=points), rig.driver.details)
        taken_s = second.time_s[0] - first.time_s[0]
        assert taken_s == pytest.approx(rig.driver.details["expected_sweep_s"], abs=0.25)
        assert taken_s == pytest.approx(foreseen.seconds, abs=0.3)


@pytest.mark.parametrize("old_firmware", [False, True])
@pytest.mark.parametrize("resolution_khz", [None, *RESOLUTIONS_KHZ])
@pytest.mark.parametrize("points", [None, 2, 21, 450, 4096])
def test_a_tinysa_sweeps_truly_and_as_foreseen(points, resolution_khz, old_firmware):
    for band in ("Channel 6", "2.4 GHz", "5 GHz middle"):
        settings = replace(BANDS[band], points=points, resolution_khz=resolution_khz)
        foreseen_s = TinySaDriver.estimate_sweep(settings, {}).seconds
        walk, tick_s = (air(0.25), 0.125) if foreseen_s > 20 else (air(), 0.05)
        rig = Rig(TinySa, settings, walk, tick_s, old_firmware=old_firmware)
        (sweep,) = rig.next_sweeps(1, within_s=1.6 * foreseen_s + 1)
        assert sweep.time_s[0] - rig.driver.sweeping_since > 0.95 * foreseen_s
        step_hz = (settings.stop_hz - settings.start_hz) // (points or 290)
        assert np.array_equal(
            sweep.frequency_hz, settings.start_hz + step_hz * np.arange(points or 290)
        )
        if foreseen_s / (points or 290) <= 1:
            assert_true_levels(sweep)
        assert (rig.alarms, rig.driver.rejects) == ([], 0)
        assert rig.driver.details["resolution_khz"] == rig.unit.resolution_khz
        assert resolution_khz in (None, rig.unit.resolution_khz)


def test_a_point_too_slow_to_stop_is_the_peak_of_its_slices():
    rig = Rig(TinySa, SweepSettings(2410e6, 2430e6, points=4, resolution_khz=3))
    (sweep,) = rig.next_sweeps(1, within_s=40)
    assert np.array_equal(sweep.power_dbm[0], air_dbm(sweep.frequency_hz + 2e6))


@pytest.mark.parametrize("stage", range(3))
@pytest.mark.parametrize("model", ["IoT", "ProAudio", "2.4G+", "4G+", "6G+"])
def test_levels_are_true_with_any_input_stage_and_what_was_added_is_stored(model, stage):
    rig = rfexplorer(model)
    rig.unit.close_menu(input_stage=stage, offset_db=7)
    assert_true_levels(rig.next_sweeps(1, within_s=10)[0], offset_db=7)
    added_db = (0, 30, -25)[stage] if model in ("4G+", "6G+") else 0
    assert rig.driver.details["offset_db"] == 7 + added_db
    assert rig.driver.details["input_stage"] == ("direct", "30 dB attenuator", "LNA")[stage]
    assert rig.driver.details["dsp"] == "auto"


@pytest.mark.parametrize("model", sorted(ANY_POINTS))
def test_a_unit_found_in_a_slow_sweep_is_set(model):
    rig = rfexplorer(model, points=4096)
    rig.next_sweeps(1, within_s=60)
    rig.idle(3)
    rig.connect(replace(BAND, points=112))
    assert len(rig.next_sweeps(1, within_s=45)[0].frequency_hz) == 112
    assert not rig.alarms


@pytest.mark.parametrize(("model", "points"), [("WSUB3G", 112), ("6G+", 112), ("6G+", 4096)])
def test_a_visit_to_an_rf_explorers_menu(model, points):
    rig = rfexplorer(model, points=points)
    rig.next_sweeps(2, within_s=40)
    rig.run(0.2)
    rig.unit.open_menu()
    rig.run(ALARM_S)
    assert "Leave any menu" in rig.driver.alarm
    rig.unit.close_menu(calculator=4, input_stage=int(model == "6G+"), start_khz=2_300_000)
    closed_at = rig.at
    (sweep,) = rig.next_sweeps(1, within_s=20)
    assert sweep.frequency_hz[0] == 2400e6
    assert_true_levels(sweep)
    assert rig.unit.ready
    assert rig.alarms[-1] < closed_at + ALARM_S


def test_an_rf_explorer_left_in_its_menu_is_connected_afresh():
    rig = rfexplorer("6G+", points=2048)
    rig.next_sweeps(1, within_s=20)
    rig.unit.open_menu()
    with pytest.raises(InterruptedStreamError, match="Leave any menu"):
        rig.run(10)


@pytest.mark.parametrize("make", [RfExplorer, TinySa])
def test_sweeps_that_keep_coming_spoilt_raise_the_alarm(make):
    rig = rfexplorer("6G+") if make is RfExplorer else Rig(TinySa, BAND)
    rig.next_sweeps(2, within_s=10)
    rig.wire = lambda data: data[1:] if len(data) > 8 and not data.isascii() else data
    rig.run(6)
    assert rig.alarms
    rig.wire = lambda data: data
    assert_true_levels(rig.next_sweeps(2, within_s=10)[-1])
    assert not rig.driver.alarm


@pytest.mark.parametrize("farewell", [True, False], ids=["stopped", "killed"])
@pytest.mark.parametrize("old_firmware", [False, True])
@pytest.mark.parametrize("points", [2, 100, 290, 4096])
@pytest.mark.parametrize("scanned_s", [3.0, 8.3])
def test_a_tinysa_left_in_mid_scan_is_connected_again(scanned_s, points, old_firmware, farewell):
    slow = replace(BAND, points=points, resolution_khz=3)
    rig = Rig(TinySa, slow, old_firmware=old_firmware)
    rig.run(scanned_s)
    if farewell:
        rig.disconnect()
    rig.connect(BAND)
    assert_true_levels(rig.next_sweeps(1, within_s=5)[0])


def test_another_programs_scan_that_cannot_be_stopped_is_named_and_waited_for():
    rig = Rig(TinySa, BAND, old_firmware=True)
    rig.unit.exchange(b"spur off\rrbw 3\rscanraw 2400000000 2485000000 290\r")
    rig.idle(1)
    rig.connect(BAND)
    rig.run(10)
    assert "busy with an earlier scan" in rig.driver.alarm
    assert_true_levels(rig.next_sweeps(1, within_s=100)[0])


@pytest.mark.parametrize("old_firmware", [False, True])
@pytest.mark.parametrize("resolution_khz", [None, 30])
def test_a_visit_to_a_tinysas_menu_changes_no_level(resolution_khz, old_firmware):
    rig = Rig(TinySa, replace(BAND, resolution_khz=resolution_khz), old_firmware=old_firmware)
    rig.next_sweeps(2, within_s=15)
    rig.tick()
    rig.unit.open_menu()
    rig.run(3)
    assert "Leave any menu" in rig.driver.alarm
    rig.unit.close_menu(external_gain_db=-20, zero_db=150, resolution_khz=3)
    assert_true_levels(rig.next_sweeps(1, within_s=8)[0])
    assert rig.unit.resolution_khz == (resolution_khz or 600)


def test_a_tinysas_calibration_and_resets_are_stored():
    rig = Rig(TinySa, BANDS["Channel 6"])
    rig.next_sweeps(1, within_s=2)
    details = rig.driver.details
    assert details["resolution_khz"] == 300  # its screen has 850
    assert details["level_offsets_db"] == {"low": -0.5, "ultra": 1.5}
    assert details["corrections_mhz_db"]["ultra"] == [[1000, 0], [2000, 0.5], [3000, 1]]
    assert "ext_gain 0" in details["resets"]


@pytest.mark.parametrize("resolution_khz", [None, 10])
@pytest.mark.parametrize("lost", [b"{", b"x", b"}"])
def test_a_lost_byte_costs_one_sweep_and_no_alarm(lost, resolution_khz):
    rig = Rig(TinySa, replace(BAND, resolution_khz=resolution_khz))
    rig.next_sweeps(1, within_s=25)

    def lose_once(data):
        if lost in data:
            rig.wire = lambda data: data
        return data.replace(lost, b"", 1)

    rig.wire = lose_once
    assert_true_levels(rig.next_sweeps(1, within_s=45)[0])
    assert (rig.alarms, rig.driver.rejects) == ([], 1)
