"""Disks that fill, and folders that go or close, during a walk."""

import os
import shutil
import subprocess

import numpy as np
import pytest

from sightwalk.core.capture.events import WalkFailed, WalkMoved, WalkSealed
from sightwalk.core.capture.recorder.journal_worker import rescue_folder
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Label, WalkInfo
from sightwalk.core.simulate.standins.cards import TcpCard
from sightwalk.core.walks.journal.events import Press
from sightwalk.core.walks.opening import open_walk
from tests.core.capture.helpers import SIGHTWALK, played_walk, running, wait_until
from tests.core.walks.helpers import disk_refusing_past


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "stick").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def card(recorder):
    with TcpCard(played_walk(), hold=True, loop=True, speed=8) as card:
        recorder.connect(Setup(card.source))
        recorder.until(lambda: card.ready)
        yield card


def begin(recorder, card, path):
    recorder.apply(Press(recorder.begin(path), Label.LOS))
    card.play()


def assert_whole(walk, recorder):
    assert len(walk.packets) == recorder.latest.csi.received
    assert (np.diff(walk.packets[:].header["sequence"], prepend=-1) % 4096 == 1).all()
    assert list(walk.labels) == [(0.0, walk.duration_s, Label.LOS)]


def test_a_full_disk_is_foreseen_and_the_whole_walk_moves_to_another(
    recorder, card, small_disk, tmp_path
):
    begin(recorder, card, small_disk / "walk.h5")
    recorder.until(lambda: recorder.latest.storage.low)
    assert not recorder.latest.storage.failure
    recorder.until(lambda: "is full" in recorder.latest.storage.failure)
    recorder.until_more("csi", 100)
    recorder.move(tmp_path / "nowhere/walk.h5")
    recorder.until(lambda: "does not exist" in recorder.latest.storage.failure)
    recorder.move(tmp_path / "walk.h5")
    assert recorder.next(WalkMoved).path == tmp_path / "walk.h5"
    recorder.until(lambda: not recorder.latest.storage.failure)
    card.mute()
    recorder.until(lambda: recorder.latest.csi.received == card.sent)
    assert_whole(recorder.end(), recorder)
    assert not list(small_disk.iterdir())


def test_a_walk_stopped_on_a_full_disk_is_rescued_and_also_kept(recorder, card, small_disk):
    begin(recorder, card, small_disk / "walk.h5")
    recorder.until(lambda: recorder.latest.storage.failure)
    card.mute()
    recorder.until(lambda: recorder.latest.csi.received == card.sent)
    assert_whole(recorder.end(), recorder)
    assert recorder.seen(WalkSealed)[0].path == rescue_folder() / "walk.h5"
    assert 400 < len(open_walk(small_disk / "walk.h5").packets) < card.sent


def test_nothing_is_lost_when_room_is_made_again(recorder, card, tmp_path):
    with disk_refusing_past(100_000):
        begin(recorder, card, tmp_path / "walk.h5")
        recorder.until(lambda: recorder.latest.storage.failure)
        recorder.until_more("csi", 100)
    card.mute()
    recorder.until(lambda: not recorder.latest.storage.failure)
    recorder.until(lambda: recorder.latest.csi.received == card.sent)
    assert_whole(recorder.end(), recorder)


def test_with_no_room_anywhere_what_was_written_is_kept(recorder, card, tmp_path):
    with disk_refusing_past(400_000):
        begin(recorder, card, tmp_path / "walk.h5")
        recorder.until(lambda: recorder.latest.storage.failure)
        recorder.close()
    assert "is kept" in recorder.next(WalkFailed).message
    walk = open_walk(tmp_path / "walk.h5")
    assert np.array_equal(walk.packets[:].iq, played_walk().packets[: len(walk.packets)].iq)
    assert walk.labels.los.tolist() == [Label.LOS]


def test_a_move_is_for_the_walk_that_failed_though_another_has_begun(recorder, card, tmp_path):
    with disk_refusing_past(400_000):
        begin(recorder, card, tmp_path / "first.h5")
        recorder.until(lambda: recorder.latest.storage.failure)
        card.mute()
        recorder.until(lambda: recorder.latest.csi.received == card.sent)
        recorder.begin(tmp_path / "second.h5")
        recorder.move(tmp_path / "nowhere/first.h5")
        recorder.until(lambda: "does not exist" in recorder.latest.storage.failure)
        recorder.move(tmp_path / "moved.h5")
        assert recorder.end().path == tmp_path / "second.h5"


def test_a_removed_folder_loses_nothing(recorder, card, tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    begin(recorder, card, folder / "walk.h5")
    recorder.until(lambda: recorder.latest.storage.bytes_written > 50_000)
    shutil.rmtree(folder)
    assert recorder.next(WalkMoved).path == rescue_folder() / "walk.h5"
    recorder.until(lambda: "All of it is now in" in recorder.latest.storage.failure)
    recorder.move(tmp_path / "walk.h5")
    card.mute()
    recorder.until(lambda: not recorder.latest.storage.failure)
    recorder.until(lambda: recorder.latest.csi.received == card.sent)
    assert_whole(recorder.end(), recorder)
    assert not list(rescue_folder().iterdir())


def test_a_read_only_disk_is_refused_beforehand(recorder, small_disk):
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    recorder.start(small_disk / "walk.h5", WalkInfo())
    assert "read-only" in recorder.next(WalkFailed).message


def test_a_folder_made_read_only_raises_the_alarm_and_keeps_the_walk(tmp_path):
    bound_by_permissions = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    (folder := tmp_path / "campaign").mkdir()
    with TcpCard(played_walk(), loop=True) as card:
        command = [*SIGHTWALK, "record", "--csi", card.source, "-o", folder / "walk.h5"]
        with running(*bound_by_permissions, *command, stderr=subprocess.PIPE) as process:
            wait_until(lambda: "is live" in process.stderr.readline())
            folder.chmod(0o555)
            wait_until(lambda: "read-only" in process.stderr.readline())
            process.terminate()
            assert "Nothing is lost" in process.stderr.read()
    folder.chmod(0o755)
    assert len(open_walk(folder / "walk.h5").packets) > 10
