"""Instruments that are pulled out, restarted or out of range during a walk."""

import subprocess
import sys
import time
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from math import inf

import numpy as np
import pytest

from sightwalk.core.capture.events import WalkSealed
from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import BANDS, Setup
from sightwalk.core.capture.sources.packets import PacketSource
from sightwalk.core.live.gaps import LiveGaps
from sightwalk.core.measurements import Gap, Packets, Stream
from sightwalk.core.simulate.standins.cards import DeviceCard, TcpCard, UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.simulate.standins.tinysa import TinySa
from sightwalk.core.system.clock import now
from sightwalk.core.walks.journal.events import GapEdge
from sightwalk.core.walks.opening import open_walk
from tests.core.capture.helpers import Local, played_walk, wait_until

ALARM_S = 2.0


def until_both(recorder, state):
    """Wait until both streams have been in this state."""
    waiting = set(Stream)

    def reached():
        waiting.difference_update([s for s in Stream if getattr(recorder.latest, s).state is state])
        return not waiting

    recorder.until(reached)


class Impatient(Local):
    """While `holding`, its clock stops ALARM_S after the last packet. A later alarm never comes."""

    holding, deadline = False, inf

    def __init__(self):
        super().__init__(clock=lambda: min(now(), self.deadline) if self.holding else now())

    def poll(self):
        events = super().poll()
        if any(isinstance(event, Packets) for event in events):
            self.deadline = now() + ALARM_S
        return events


def causes(walk, stream):
    return [g.cause for g in walk.gaps if g.stream is stream and g.cause != "connecting"]


@pytest.mark.parametrize(
    ("make_card", "make_analyzer"), [(UdpCard, RfExplorer), (TcpCard, TinySa), (DeviceCard, TinySa)]
)
def test_unplugging_raises_the_alarm_and_the_same_walk_goes_on(
    recorder, tmp_path, make_card, make_analyzer
):
    played = played_walk()
    with make_card(played, loop=True) as card, make_analyzer(played, loop=True) as analyzer:
        recorder.connect(Setup(card.source, analyzer.source))
        until_both(recorder, StreamState.LIVE)
        origin = recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("spectrum", 1)
        card.unplug()
        analyzer.unplug()
        until_both(recorder, StreamState.GONE)
        plugged_at = now()
        card.plug_in()
        analyzer.plug_in()
        until_both(recorder, StreamState.LIVE)
        walk = recorder.end()

    assert causes(walk, Stream.CSI) == causes(walk, Stream.SPECTRUM) == ["device gone"]
    for gap in walk.gaps:
        times = (walk.packets if gap.stream is Stream.CSI else walk.sweeps).times()
        assert times[0] <= gap.start_s == times[times < gap.end_s][-1]
        assert plugged_at - origin - 0.1 <= gap.end_s <= times[-1]
    watched = LiveGaps()
    for edge in recorder.seen(GapEdge):
        watched.follow(edge)
    for stream in Stream:
        shown = watched.recorded(stream, origin + walk.duration_s)
        stored = [gap for gap in walk.gaps if gap.stream is stream]
        assert [(gap.start_s - origin, gap.end_s - origin, gap.cause) for gap in shown] == [
            (gap.start_s, gap.end_s, gap.cause) for gap in stored
        ]
    assert not walk.info.warnings


@pytest.mark.parametrize("make_analyzer", [RfExplorer, TinySa])
def test_after_a_reboot_the_analyzer_is_set_again_and_time_goes_on(
    recorder, tmp_path, make_analyzer
):
    """The sender has no heartbeat, and the card's clock starts again from zero."""
    played = played_walk()
    with (
        UdpCard(played, loop=True, heartbeat=False) as card,
        make_analyzer(played, loop=True, speed=3) as analyzer,
    ):
        recorder.connect(Setup(card.source, analyzer.source, BANDS["Channel 6"]))
        until_both(recorder, StreamState.LIVE)
        recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("spectrum", 1)
        card.reboot()
        analyzer.reboot()
        recorder.until_state("spectrum", StreamState.GONE)
        recorder.until_more("spectrum", 4)
        recorder.until_more("csi", 5)
        walk = recorder.end()

    assert causes(walk, Stream.CSI) == causes(walk, Stream.SPECTRUM) == ["device gone"]
    packets, after = walk.packets[:], walk.sweeps[:].power_dbm[-4:]
    assert np.diff(packets.header["clock_us"].astype(int)).min() < 0
    assert 0 <= np.diff(packets.time_s).min() < 0.6 < np.diff(packets.time_s).max()
    assert (np.diff(after, axis=0) < 0).mean() > 0.2  # neither max hold nor a deaf tinySA
    assert not walk.info.warnings


def test_a_transmitter_that_is_not_heard_is_not_a_device_that_has_gone(tmp_path):
    with ExitStack() as stack:
        pairs = [
            (
                stack.enter_context(make(played_walk(), loop=True)),
                stack.enter_context(closing(Impatient())),
            )
            for make in (UdpCard, TcpCard, DeviceCard)
        ]

        def until_all(state):
            wait_until(lambda: {r.look() or r.latest.csi.state for _, r in pairs} == {state})

        for card, recorder in pairs:
            recorder.connect(Setup(card.source))
        until_all(StreamState.LIVE)
        for number, (_, recorder) in enumerate(pairs):
            recorder.begin(tmp_path / f"{number}.h5")
        for card, recorder in pairs:
            card.mute()
            recorder.holding = True
        until_all(StreamState.NOT_HEARD)
        for card, recorder in pairs:
            card.mute(False)
            recorder.holding = False
        until_all(StreamState.LIVE)
    walks = map(open_walk, tmp_path.iterdir())
    assert [causes(walk, Stream.CSI) for walk in walks] == [[Gap.NOT_HEARD]] * 3


def test_a_step_of_the_wall_clock_moves_nothing(recorder, tmp_path, monkeypatch):
    """The machine's own date is not the test's to set, so it is stepped for this process."""

    class Stepped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(hours=1)

    with UdpCard(played_walk(), loop=True) as card:
        recorder.connect(Setup(card.source))
        origin = recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("csi", 10)
        wall, wall_ns = time.time, time.time_ns
        monkeypatch.setattr(time, "time", lambda: wall() - 3600)
        monkeypatch.setattr(time, "time_ns", lambda: wall_ns() - 3600 * 10**9)
        monkeypatch.setattr("sightwalk.core.capture.recorder.recorder.datetime", Stepped)
        recorder.until_more("csi", 10)
        walk = recorder.end()
    assert (np.diff(walk.packets.times()) > 0).all()
    assert walk.packets.times()[-1] <= walk.duration_s <= now() - origin
    assert not walk.gaps


CUT_CABLE = """
import subprocess, sys
from sightwalk.core.capture.setup import Setup
from sightwalk.core.simulate.standins.cards import UdpCard
from tests.core.capture.helpers import Local, played_walk

subprocess.run("ip link set lo up".split(), check=True)
with UdpCard(played_walk(), loop=True, heartbeat=False) as card:
    recorder = Local()
    recorder.connect(Setup(card.source))
    recorder.until_state("csi")
    subprocess.run("ip link set lo down".split(), check=True)
    recorder.until(lambda: recorder.latest.csi.state.alarming)
    print(recorder.latest.csi.state, recorder.latest.csi.message)
"""


def test_a_cut_cable_is_a_device_gone_even_with_no_heartbeat(request):
    """The cable is the loopback of a network namespace that the test has to itself."""
    if subprocess.run("unshare --net ip link", shell=True, capture_output=True).returncode:
        pytest.skip("needs ip, and the right to make a network namespace")
    command = ["unshare", "--net", sys.executable, "-c", CUT_CABLE]
    said = subprocess.check_output(command, cwd=request.config.rootpath, text=True)
    assert said == "device gone lo is down. Check the cable.\n"


def test_a_walk_is_sealed_though_decoding_fails_as_it_stops(tmp_path, monkeypatch, caplog):
    def fail(source):
        raise ValueError("a mistake in a decoder")

    with UdpCard(played_walk(), loop=True) as card, closing(Local()) as recorder:
        recorder.connect(Setup(card.source))
        recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("csi", 20)
        with monkeypatch.context() as patch:
            patch.setattr(PacketSource, "take", fail)
            recorder.stop()
        assert len(open_walk(recorder.next(WalkSealed).path).packets) >= 20
    assert "a mistake in a decoder" in caplog.text
