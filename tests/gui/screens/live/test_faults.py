"""What goes wrong in the field, at the real window."""

import os
import shutil
import signal
import socket
import subprocess

import numpy as np
from PySide6.QtCore import QTimer

from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.live.controller import WalkPhase
from sightwalk.core.los.card import read_card
from sightwalk.core.measurements import Gap, Label, Stream
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.services.error_log import ErrorReporter, log_path
from sightwalk.gui.services.workspace import campaigns_folder
from tests.core.capture.helpers import SIGHTWALK, wait_until
from tests.gui.technician import office_walk


def test_an_unplugged_instrument_raises_the_alarm_and_the_same_walk_goes_on(technician, speaker):
    technician.start_with_card(analyzer=True)
    technician.record()
    technician.analyzer.unplug()
    technician.until(lambda: "device gone" in technician.banner("Analyzer"))
    technician.until(lambda: "ALARM" in speaker())
    technician.analyzer.plug_in()
    technician.until(lambda: technician.capture.health.spectrum.state is StreamState.LIVE)
    technician.card.mute()
    technician.until(lambda: "not heard" in technician.banner("Radio"))
    technician.until(lambda: "NOT_HEARD" in speaker())
    technician.card.mute(False)
    technician.until(lambda: not technician.banner("Radio") + technician.banner("Analyzer"))

    gaps = {(gap.stream, gap.cause) for gap in technician.stop().gaps}
    assert {(Stream.SPECTRUM, StreamState.GONE), (Stream.CSI, Gap.NOT_HEARD)} <= gaps
    assert "The analyzer's data is missing" in technician.banner("notice")


def test_no_packet_is_lost_while_the_window_is_frozen_and_a_model_trains(technician, tmp_path):
    """Qt handles no event from the start of training until ten seconds of packets are sent."""
    walks = [tmp_path / f"{seed}.h5" for seed in range(3)]
    for seed, path in enumerate(walks):
        write_walk(path, office_walk(seed=seed))
    technician.start_with_card()
    technician.record()
    sent, model = technician.card.sent, tmp_path / "new.model"
    command = [*SIGHTWALK, "train", *walks, "--effort", "0.05", "-o", model]
    subprocess.run(command, check=True, capture_output=True)
    assert read_card(model).simulated
    wait_until(lambda: technician.card.sent > sent + 1050)

    walk = technician.stop()
    assert walk.duration_s > 10
    assert len(walk.packets) > 1000
    assert (np.diff(walk.packets[:].header["sequence"]) % 4096 == 1).all()


def test_when_capture_is_killed_the_walk_is_kept_and_another_begins(technician):
    technician.folder.mkdir()
    Campaign(technician.folder).update(points_m=[2.0, 5.0], dwell_s=0.2)
    technician.start_with_card()
    technician.record()
    technician.press("B")
    first = technician.capture.path
    technician.press("PgDown")
    technician.until(lambda: open_walk(first, recover=False).labels.seconds(Label.NLOS) > 0.5)
    technician.until(lambda: technician.live.controls.next_point.text() == "Point 2 of 2")
    os.kill(technician.capture.pid, signal.SIGKILL)

    capture = technician.capture
    technician.until(lambda: capture.phase is WalkPhase.RECORDING and capture.path != first)
    assert "walk 001 is kept" in technician.banner("capture")
    assert technician.live.controls.distance.value() == 5
    assert open_walk(first).labels.seconds(Label.NLOS) > 0.5
    technician.until(lambda: capture.health.csi.received > 20)
    assert len(technician.stop().packets) > 20


def test_when_the_folder_is_removed_another_is_offered(technician):
    technician.start_with_card()
    technician.record()
    technician.until(lambda: technician.capture.health.storage.bytes_written > 50_000)
    shutil.rmtree(technician.folder)
    technician.until(lambda: technician.banner("Disk"))
    technician.click_button("Carry on in Documents")
    technician.until(lambda: not technician.banner("Disk"))
    technician.click(technician.live.controls.record)

    path = campaigns_folder() / "Rescued" / "walk 001.h5"
    technician.until(lambda: f"walk 001 is saved in {path.parent}" in technician.banner("notice"))
    technician.click_button("Record there from now on")
    technician.until(lambda: technician.window.workspace.folder == path.parent)
    packets = open_walk(path).packets[:]
    assert packets.time_s[0] < 0.2
    assert (np.diff(packets.header["sequence"]) % 4096 == 1).all()


def test_closing_the_window_finishes_the_walk_and_its_dwell(technician):
    technician.folder.mkdir()
    Campaign(technician.folder).update(points_m=[3.0], dwell_s=60)
    technician.start_with_card()
    technician.record()
    technician.press("Space")
    technician.press("B")
    technician.wait(0.5)
    technician.close()

    assert not list(technician.folder.glob("*.journal"))
    walk = open_walk(technician.folder / "walk 001.h5")
    assert not walk.info.warnings
    assert walk.labels.at(walk.duration_s - 0.2) == Label.LOS
    assert walk.marks.distance_at(walk.duration_s - 0.2) == 3


def test_closing_just_after_capture_dies_starts_nothing_new(technician):
    technician.start_with_card()
    technician.record()
    capture = technician.capture
    os.kill(capture.pid, signal.SIGKILL)
    technician.until(lambda: technician.banner("capture"))
    capture.finish()
    technician.until(lambda: "was restarted" in technician.banner("capture"))
    assert capture.finished
    assert not capture.walking


def test_an_unexpected_error_is_logged_shown_once_and_stops_nothing(technician):
    technician.start_with_card()
    technician.record()
    shown, faults = [], ErrorReporter()
    faults.happened.connect(shown.append)
    broken = QTimer(interval=10)
    broken.timeout.connect(lambda: 1 / 0)
    with faults.caught():
        broken.start()
        technician.wait(0.4)
        broken.stop()

    (message,) = shown
    assert str(log_path()) in message
    assert log_path().read_text().count("ZeroDivisionError") == 1
    assert technician.stop().duration_s > 0.4


def test_a_failed_pre_flight_names_the_fix_and_the_walk_records_the_override(technician):
    taken = technician.kit.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    taken.bind(("127.0.0.1", 0))
    busy, missing = f"udp://127.0.0.1:{taken.getsockname()[1]}", technician.folder / "ttyUSB9"
    technician.start_campaign(Setup(busy, f"rfexplorer:{missing}"))
    technician.until(lambda: technician.banner("Radio") and technician.banner("Analyzer"))
    assert "ttyUSB9" in technician.banner("Analyzer")

    technician.click(technician.live.controls.record)
    dialog = technician.dialog()
    findings = {name.text(): finding.text() for name, finding in dialog.rows}
    assert technician.capture.health.csi.message in findings["✕  Card"]
    assert "✓  Write test" in findings
    assert dialog.accept_button.text() == "Record anyway"
    technician.accept(dialog)
    technician.until(lambda: technician.capture.phase is WalkPhase.RECORDING)

    assert technician.stop().info.overridden_checks == ("Card", "Analyzer")
    assert "Redo this walk" in technician.banner("notice")


def test_wrong_files_get_one_line_and_are_left_alone(technician, tmp_path):
    technician.folder.mkdir()
    (model := technician.folder / "mine.model").write_bytes(b"junk")
    (library := technician.folder / "devices.library").write_bytes(b"junk")
    Campaign(technician.folder).update(model=model.name)
    window = technician.start_campaign()
    technician.until(lambda: "not a Sightwalk model" in technician.live.verdict.face.note)
    assert technician.live.verdict.face.word == "No model"

    window.tasks.start(window.workspace.change_library(lambda library: library))
    technician.settle()
    assert "not a Sightwalk library" in technician.banner("failure")
    assert library.read_bytes() == b"junk"

    (empty := tmp_path / "empty.dat").touch()
    technician.press("Ctrl+Shift+O")
    technician.choose_file(empty)
    technician.until(lambda: "empty.dat" in technician.banner("failure"))

    technician.click(technician.live.controls.record)
    technician.until(lambda: "Press Connect" in technician.banner("failure"))
