import random
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.capture.health import State
from sightwalk.core.capture.setup import Setup, SweepSettings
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


def test_points_are_set_on_a_plus_model(recorder):
    with RfExplorer(replace(played_walk(), sweeps=some_sweeps(50, bins=240)), loop=True) as plus:
        recorder.connect(Setup(analyzer=plus.source, sweep=SweepSettings(2420e6, 2465e6, 450)))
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


def test_a_busy_port_is_refused(recorder):
    with RfExplorer(played_walk(), loop=True) as analyzer, closing(Local()) as second:
        recorder.connect(Setup(analyzer=analyzer.source))
        recorder.wait_until_open()
        second.connect(Setup(analyzer=analyzer.source))
        second.until_state("spectrum", State.FAILED)
        assert "in use by another program" in second.latest.spectrum.message


def test_the_wrong_make_is_refused(recorder):
    with TinySa(played_walk(), loop=True) as analyzer:
        recorder.connect(Setup(analyzer=f"rfexplorer:{analyzer.source}"))
        recorder.until_state("spectrum", State.FAILED)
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
