"""Kills, signals, freezes and suspends, of real processes. SIGHTWALK_KILLS sets how many kills."""

import json
import os
import random
import signal
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from sightwalk.core.capture.events import CaptureDied, LabelReset, WalkFailed
from sightwalk.core.capture.recorder.gaps import ASLEEP
from sightwalk.core.capture.recorder.recorder import ASLEEP_S
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Label, Stream, WalkInfo
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.walks.journal.sealing import is_in_use
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.paths import journal_path
from sightwalk.core.walks.walk_file import write_walk
from tests.core.capture.helpers import PATIENCE_S, SIGHTWALK, played_walk, running, wait_until

KILLS = int(os.environ.get("SIGHTWALK_KILLS", "3"))
HEADLESS = [sys.executable, Path(__file__).with_name("headless.py")]


@contextmanager
def window(path, csi, analyzer="", seconds="inf"):
    """Yield the window's process, the capture process, and the walk's origin."""
    with running(*HEADLESS, path, csi, analyzer, seconds) as process:
        started = json.loads(process.stdout.readline())
        yield process, psutil.Process(started["pid"]), started["origin"]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def assert_every_packet_until(walk, played, played_s):
    got = walk.packets[:]
    assert len(got) >= (played.packets.time_s < played_s).sum()
    assert np.array_equal(got.iq.ravel(), played.packets[: len(got)].iq.ravel())


@pytest.mark.parametrize("number", range(KILLS))
def test_a_kill_costs_at_most_the_last_second(tmp_path, number):
    """The walk is stopped after 2.5 s, so the latest kills fall in its closing or sealing."""
    victim = ("capture", "both", "window")[number % 3]
    path, played = tmp_path / "walk.h5", played_walk()
    with (
        UdpCard(played, hold=True) as card,
        RfExplorer(played, loop=True) as analyzer,
        window(path, card.source, analyzer.source, 2.5) as (process, capture, origin),
    ):
        wait_until(lambda: card.ready)
        card.play()
        time.sleep(random.Random(number).uniform(0, 3.2) if number > 2 else 1.3 + number / 7)
        killed_at, sent = now(), card.sent
        if victim != "window":
            capture.kill()
        if victim != "capture":
            process.kill()
        said = [json.loads(line) for line in process.stdout]
        wait_until(lambda: has_ended(capture) and not is_in_use(path))

    if victim == "window":
        assert not journal_path(path).exists()
    if victim == "capture":
        assert "died" in said[-1]
    walk = open_walk(path)
    safe_until = min(
        [killed_at - 1, *(line["stopped"] - 0.1 for line in said if "stopped" in line)]
    )
    assert [each.name for each in tmp_path.iterdir()] == ["walk.h5"]
    assert walk.duration_s >= safe_until - origin
    assert_every_packet_until(walk, played, min(safe_until - card.began, sent / 100 - 1))
    presses = [(p["pressed"] - origin, p["label"]) for p in said if "pressed" in p]
    stored = list(zip(walk.presses.time_s, walk.presses.los, strict=True))
    assert len(stored) >= sum(time_s < safe_until - origin for time_s, _ in presses)
    assert stored[: len(presses)] == presses[: len(stored)]
    if safe_until - origin > 1:
        assert walk.sweeps.times()[-1] > safe_until - origin - 0.4


@pytest.mark.parametrize(
    ("ending", "target"),
    [(signal.SIGINT, "all"), (signal.SIGTERM, "all"), (signal.SIGTERM, "capture")],
)
def test_a_request_to_end_leaves_a_sealed_walk(tmp_path, ending, target):
    path, played = tmp_path / "walk.h5", played_walk()
    with UdpCard(played, hold=True) as card, window(path, card.source) as (process, capture, _):
        wait_until(lambda: card.ready)
        card.play()
        wait_until(lambda: card.sent >= 10)
        card.mute()
        time.sleep(0.1)
        if target == "all":
            os.killpg(process.pid, ending)
        else:
            capture.send_signal(ending)
        wait_until(lambda: has_ended(capture))
        process.wait(PATIENCE_S)
    assert [each.name for each in tmp_path.iterdir()] == ["walk.h5"]
    assert len(open_walk(path).packets) == card.sent


def test_a_window_frozen_for_ten_seconds_beside_training_loses_no_packet(tmp_path):
    for seed in range(3):
        write_walk(tmp_path / f"lesson {seed}.h5", simulate_walk(30, seed=seed))
    lessons, path, played = list(tmp_path.iterdir()), tmp_path / "walk.h5", played_walk(10, 500)
    with (
        running(*SIGHTWALK, "train", *lessons, "--effort", 100, "-o", tmp_path / "m.model") as job,
        UdpCard(played, hold=True) as card,
        window(path, card.source) as (process, capture, _),
    ):
        wait_until(lambda: card.ready)
        process.send_signal(signal.SIGSTOP)
        card.play()
        assert card.wait(PATIENCE_S)
        assert job.poll() is None
        process.send_signal(signal.SIGCONT)
        os.killpg(job.pid, signal.SIGKILL)
        time.sleep(0.2)
        process.terminate()
        wait_until(lambda: has_ended(capture))
    walk = open_walk(path)
    assert_every_packet_until(walk, played, np.inf)
    assert not walk.packets[:].header["lost"].any()


def test_a_suspend_is_a_gap_and_the_label_returns_to_unlabelled(capture, tmp_path):
    """To a process, being stopped is a suspend: the clock runs on, and it does not."""
    with (
        UdpCard(played_walk(), loop=True) as card,
        RfExplorer(played_walk(), loop=True) as analyzer,
    ):
        capture.connect(Setup(card.source, analyzer.source))
        origin = capture.begin(tmp_path / "walk.h5")
        capture.press(Label.LOS, origin)
        capture.until_state("spectrum")
        card.mute()
        os.kill(capture.pid, signal.SIGSTOP)
        asleep_s = now() - origin
        time.sleep(ASLEEP_S + 0.2)
        card.mute(False)
        awake_s = now() - origin
        os.kill(capture.pid, signal.SIGCONT)
        reset_s = capture.next(LabelReset).at - origin
        capture.until_more("csi", 10)
        walk = capture.end()

    assert reset_s <= asleep_s + 0.1
    assert list(walk.labels) == [(0.0, reset_s, Label.LOS)]
    naps = [gap for gap in walk.gaps if gap.cause == ASLEEP]
    assert {gap.stream for gap in naps} == set(Stream)
    assert all(gap.start_s == reset_s and gap.end_s >= awake_s for gap in naps)
    assert (np.diff(walk.packets.times()) >= 0).all()
    assert walk.packets.times()[-1] > awake_s


def test_a_second_instance_cannot_take_the_walk(capture, sightwalk, tmp_path):
    path = tmp_path / "walk.h5"
    with UdpCard(played_walk(), loop=True) as card:
        capture.connect(Setup(card.source))
        capture.begin(path, WalkInfo(site="first"))
        capture.until_more("csi", 5)
        second = sightwalk("record", "--csi", card.source, "-o", path, "--force")
        assert "is being recorded" in second.refusal
        assert open_walk(path).info.site == "first"
        capture.until_more("csi", 5)
        assert len(capture.end().packets) >= 10
        sealed = path.read_bytes()
        capture.start(path, WalkInfo(site="second"))
        assert "already exists" in capture.next(WalkFailed).message
    assert path.read_bytes() == sealed


def test_capture_starts_again_after_its_process_has_died(capture, tmp_path):
    with UdpCard(played_walk(), loop=True) as card:
        os.kill(capture.pid, signal.SIGKILL)
        capture.next(CaptureDied)
        capture.connect(Setup(card.source))
        capture.until_more("csi", 5)
