"""Whole walks through the real capture process, from stand-ins on sockets and ptys."""

import sys

import numpy as np
import pytest

from sightwalk.core.capture.events import (
    CaptureDied,
    WalkFailed,
    WalkSealed,
    WalkStarted,
    WalkStopped,
)
from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import BANDS, Setup, SweepSettings
from sightwalk.core.measurements import Label, Packets, Sweeps, WalkInfo
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.simulate.standins.tinysa import TinySa
from sightwalk.core.system.clock import now
from sightwalk.core.walks.journal.events import Mark, UndoPress
from sightwalk.core.walks.opening import open_walk
from tests.core.capture.helpers import played_walk
from tests.core.walks.helpers import assert_same


def test_a_real_log_and_real_sweeps_reach_the_walk_whole(capture, data, tmp_path):
    log = open_walk(data / "atheros/citysu_ath_csi_1.dat")
    air = open_walk(data / "spectrum/WIFI_activity.rfe")
    with (
        UdpCard(log, hold=True, speed=log.duration_s + 1) as card,
        RfExplorer(air, hold=True, speed=100) as analyzer,
    ):
        capture.connect(Setup(card.source, analyzer.source))
        origin = capture.begin(tmp_path / "walk.h5", WalkInfo(site="Plant 2"))
        capture.until(lambda: capture.latest.spectrum.instrument)
        card.play()
        analyzer.play()
        capture.press(Label.LOS, pressed_at := now())
        capture.until(lambda: capture.latest.csi.received == len(log.packets))
        capture.until(lambda: capture.latest.spectrum.received == len(air.sweeps))
        assert capture.latest.csi.rejects == capture.latest.spectrum.rejects == 0
        walk = capture.end()

    assert np.array_equal(walk.packets[:].iq, log.packets[:].iq)
    assert np.array_equal(walk.packets[:].header["flags"], log.packets[:].header["flags"])
    assert np.array_equal(walk.sweeps[:].power_dbm, air.sweeps[:].power_dbm)
    assert walk.sweeps.frequency_hz == pytest.approx(air.sweeps.frequency_hz, abs=1)
    assert list(walk.labels) == [(pressed_at - origin, walk.duration_s, Label.LOS)]
    assert walk.info.site == "Plant 2"
    assert walk.info.instruments["spectrum"]["instrument"] == "RF Explorer WSUB3G"
    assert (walk.info.simulated, walk.info.replayed) == (False, False)
    assert_same(capture.shown(Packets), walk.packets[:])
    assert_same(capture.shown(Sweeps), walk.sweeps[:])


def test_walks_follow_one_another_with_their_presses_and_marks(capture, tmp_path):
    with UdpCard(played_walk(), loop=True) as card:
        capture.connect(Setup(card.source, simulated=True))
        origin = capture.begin(tmp_path / "first.h5")
        capture.until_more("csi", 20)
        capture.press(Label.LOS, origin - 5)
        capture.press(Label.NLOS, origin + 0.1)
        capture.send(UndoPress())
        capture.send(Mark(origin + 0.05, 4.0))
        capture.send(Mark(origin + 0.15, np.nan))
        capture.stop()
        capture.begin(tmp_path / "second.h5")
        capture.until_more("csi", 20)
        capture.close()
    capture.look()

    story = [type(e) for e in capture.seen(WalkStarted | WalkStopped | CaptureDied)]
    assert story == [WalkStarted, WalkStopped, WalkStarted, WalkStopped]
    assert {event.path.name for event in capture.seen(WalkSealed)} == {"first.h5", "second.h5"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first.h5", "second.h5"]
    first, second = open_walk(tmp_path / "first.h5"), open_walk(tmp_path / "second.h5")
    assert list(first.labels) == [(0.0, first.duration_s, Label.LOS)]
    assert first.marks.time_s == pytest.approx([0.05, 0.15])
    assert first.info.simulated
    assert not len(second.labels)
    sequence = np.r_[first.packets[:].header["sequence"], second.packets[:].header["sequence"]]
    assert (np.diff(sequence) > 0).all()


@pytest.mark.parametrize("make", [RfExplorer, TinySa])
def test_a_new_sweep_range_waits_for_the_end_of_the_walk(capture, tmp_path, make):
    with make(played_walk(), loop=True, speed=4) as analyzer:
        capture.connect(Setup(analyzer=analyzer.source, sweep=BANDS["Channel 1"]))
        capture.begin(tmp_path / "walk.h5")
        capture.until_more("spectrum", 2)
        capture.connect(Setup(analyzer=analyzer.source, sweep=SweepSettings(2450e6, 2470e6)))
        capture.until_more("spectrum", 5)
        walk = capture.end()
        capture.until(lambda: capture.seen(Sweeps)[-1].frequency_hz[0] == 2450e6)
    assert walk.sweeps.frequency_hz[[0, -1]] == pytest.approx([2397e6, 2427e6], abs=0.3e6)
    assert np.isfinite(walk.sweeps[:].power_dbm).all()
    assert not walk.info.warnings


def test_a_file_is_replayed_at_its_own_pace_and_marked(capture, data, tmp_path):
    path = next((data / "los-esp32/house").glob("los_*.npz"))
    capture.start(tmp_path / "walk.h5", WalkInfo())
    capture.connect(Setup(str(path)))
    capture.until_more("csi", 40)
    assert capture.latest.csi.replayed
    walk = capture.end()
    got = walk.packets[:]
    expected = open_walk(path).packets[: len(got)]
    assert np.array_equal(got.iq, expected.iq)
    assert np.diff(got.time_s) == pytest.approx(np.diff(expected.time_s), abs=1e-6)
    assert got.time_s[-1] <= walk.duration_s
    assert walk.info.replayed


def test_each_bad_source_gets_one_line_with_its_cure(capture, tmp_path):
    (tmp_path / "notes.txt").write_text("not a log")
    for setup, words in [
        (Setup(csi=str(tmp_path / "CSI_dev")), "does not exist"),
        (Setup(csi="udp://:1234"), "is not an address"),
        (Setup(csi="tcp://127.0.0.1"), "is not an address"),
        (Setup(csi=str(tmp_path / "notes.txt")), "notes.txt"),
        (Setup(analyzer=f"tinysa:{tmp_path}/ttyACM0"), "Plug the instrument in"),
        (Setup(analyzer="/dev/null"), "cannot be opened as an instrument"),
    ]:
        capture.connect(setup)
        stream = "csi" if setup.csi else "spectrum"
        capture.until(lambda s=stream, w=words: w in getattr(capture.latest, s).message)
        assert getattr(capture.latest, stream).state is StreamState.FAILED


def test_an_unexpected_error_is_reported_once_and_the_walk_goes_on(capture, tmp_path, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: reported.append(str(error)))
    origin = capture.begin(tmp_path / "walk.h5")
    for _ in range(3):
        capture.send(Mark(origin, "not a distance"))
    capture.press(Label.LOS, origin)
    assert capture.end().labels.los.tolist() == [Label.LOS]
    (report,) = reported
    assert "TypeError" in report


def test_a_walk_that_cannot_start_says_why(capture, tmp_path):
    capture.start(tmp_path / "nowhere/walk.h5", WalkInfo())
    assert "does not exist" in capture.next(WalkFailed).message
