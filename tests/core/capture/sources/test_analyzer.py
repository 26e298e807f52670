import random
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from sightwalk.core.capture.health import Health, StreamState
from sightwalk.core.capture.setup import BANDS, Setup, SweepSettings
from sightwalk.core.measurements import Sweeps
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.simulate.standins.tinysa import TinySa
from tests.core.capture.helpers import Local, played_walk
from tests.core.walks.helpers import some_sweeps


@pytest.mark.parametrize(("make", "name"), [(RfExplorer, "RF Explorer"), (TinySa, "tinySA")])
def test_an_analyzer_is_identified_and_gives_every_level(recorder, make, name):
    played = played_walk().sweeps
    start_hz, step_hz = played.frequency_hz[0], np.diff(played.frequency_hz)[0]
    with make(played_walk(), hold=True, speed=50) as analyzer:
        sweep = SweepSettings(start_hz, start_hz + 112 * step_hz, 112)
        recorder.connect(Setup(analyzer=analyzer.source, sweep=sweep))
        recorder.until(lambda: analyzer.ready)
        analyzer.play()
        recorder.until(lambda: recorder.health().spectrum.received == len(played))
    sweeps = Sweeps.join(recorder.seen(Sweeps))
    assert np.array_equal(sweeps.power_dbm, played.power_dbm)
    assert np.array_equal(sweeps.frequency_hz, played.frequency_hz)
    assert recorder.health().spectrum.instrument.startswith(name)


@pytest.mark.slow
def test_points_are_set_on_a_plus_model(recorder):
    with RfExplorer(replace(played_walk(), sweeps=some_sweeps(50, bins=240)), loop=True) as plus:
        recorder.connect(Setup(analyzer=plus.source, sweep=SweepSettings(2420e6, 2464.9e6, 450)))
        assert np.array_equal(recorder.next(Sweeps).frequency_hz, 2420e6 + 1e5 * np.arange(450))


@pytest.mark.parametrize("make", [RfExplorer, TinySa])
def test_junk_on_the_wire_is_counted_and_survived(recorder, make):
    with make(played_walk(), loop=True, speed=10) as analyzer:
        recorder.connect(Setup(analyzer=analyzer.source))
        recorder.until_more("spectrum", 3)
        analyzer.inject(b"$z\xff\xff\r\n{" + random.Random(1).randbytes(20_000))
        if make is TinySa:
            analyzer.touch()
        recorder.until(lambda: recorder.health().spectrum.rejects)
        recorder.until_more("spectrum", 10)
    levels = Sweeps.join(recorder.seen(Sweeps)).power_dbm
    assert set(np.unique(levels)) <= set(np.unique(played_walk().sweeps.power_dbm))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "slow"),
    [(partial(RfExplorer, model="6G+"), {"points": 1024}), (TinySa, {"resolution_khz": 30})],
)
def test_a_slow_sweep_is_live_while_it_arrives_and_leaves_no_gap(recorder, tmp_path, make, slow):
    with make(played_walk(), loop=True) as analyzer:
        recorder.connect(Setup(analyzer=analyzer.source, sweep=replace(BANDS["2.4 GHz"], **slow)))
        recorder.until_state("spectrum")
        assert not recorder.latest.spectrum.received
        recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("spectrum", 1)
        walk = recorder.end()
    assert not any(health.spectrum.state.alarming for health in recorder.seen(Health))
    assert not walk.gaps
    assert walk.info.instruments["spectrum"]["expected_sweep_s"] == pytest.approx(3.45, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("old_firmware", [False, True])
def test_a_tinysa_stopped_in_a_long_scan_is_connected_again(recorder, old_firmware):
    with TinySa(played_walk(), loop=True, old_firmware=old_firmware) as analyzer:
        slow = replace(BANDS["2.4 GHz"], resolution_khz=3)
        recorder.connect(Setup(analyzer=analyzer.source, sweep=slow))
        recorder.until(lambda: analyzer.resolution_khz == 3)
        recorder.connect(Setup(analyzer=analyzer.source))
        recorder.until_more("spectrum", 2)
    assert not any(health.spectrum.state.alarming for health in recorder.seen(Health))
    assert recorder.health().spectrum.details["resolution_khz"] == analyzer.resolution_khz == 600


@pytest.mark.slow
@pytest.mark.parametrize("make", [RfExplorer, TinySa])
def test_a_visit_to_the_menu_is_a_gap_in_the_same_walk(recorder, tmp_path, make):
    with make(played_walk(), loop=True) as analyzer:
        recorder.connect(Setup(analyzer=analyzer.source))
        recorder.until_state("spectrum")
        recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("spectrum", 1)
        analyzer.open_menu()
        recorder.until_state("spectrum", StreamState.GONE)
        assert "Leave any menu" in recorder.latest.spectrum.message
        analyzer.close_menu()
        recorder.until_more("spectrum", 2)
        walk = recorder.end()
    (gap,) = walk.gaps
    times = walk.sweeps.times()
    longest = np.diff(times).argmax()
    assert (gap.start_s, gap.end_s) == pytest.approx(times[longest : longest + 2])


def test_a_busy_port_is_refused(recorder):
    with RfExplorer(played_walk(), loop=True) as analyzer, closing(Local()) as second:
        recorder.connect(Setup(analyzer=analyzer.source))
        recorder.wait_until_open()
        second.connect(Setup(analyzer=analyzer.source))
        second.until_state("spectrum", StreamState.FAILED)
        assert "in use by another program" in second.latest.spectrum.message


def test_the_wrong_make_is_refused(recorder):
    with TinySa(played_walk(), loop=True) as analyzer:
        recorder.connect(Setup(analyzer=f"rfexplorer:{analyzer.source}"))
        recorder.until_state("spectrum", StreamState.FAILED)
    assert "No RF Explorer answers" in recorder.latest.spectrum.message


def test_another_analyzer_in_the_same_walk_is_moved_to_its_bins(recorder, tmp_path):
    with (
        RfExplorer(played_walk(), loop=True, speed=10) as first,
        TinySa(played_walk(), loop=True, speed=10) as second,
    ):
        recorder.begin(tmp_path / "walk.h5")
        for analyzer in (first, second):
            recorder.connect(Setup(analyzer=analyzer.source))
            recorder.until_more("spectrum", 3)
        walk = recorder.end()
    assert walk.sweeps[:].power_dbm.shape[1] == 112
    assert len(walk.sweeps) >= 6
    assert "range changed" in walk.info.warnings[0]
