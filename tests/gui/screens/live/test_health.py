"""What the window says of a walk's soundness, and how it lets go of instruments."""

import re
import socket
from dataclasses import replace
from threading import Event

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from sightwalk.core.capture import events
from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import Setup, SweepSettings
from sightwalk.core.live.analyses import interferers, worker
from sightwalk.core.live.controller import WalkPhase
from sightwalk.core.measurements import Gap, Label, Unit
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.walk_file import write_walk
from tests.gui.technician import office_walk


def axis_names(canvas):
    return {item.labelText for item in canvas.scene().items() if hasattr(item, "labelText")}


def test_stop_says_where_a_press_was_missed_and_where_the_model_disagreed(technician):
    walk = simulate_walk(120, seed=1)
    start_s, end_s, _ = max(
        (s for s in walk.labels if s[2] is Label.LOS), key=lambda s: s[1] - s[0]
    )
    clear = walk.packets[:]
    clear = clear[(clear.time_s >= start_s) & (clear.time_s < end_s)]
    clear = replace(
        walk, duration_s=end_s - start_s, packets=replace(clear, time_s=clear.time_s - start_s)
    )
    card = technician.kit.enter_context(UdpCard(clear, loop=True))
    technician.start_campaign(Setup(card.source))
    technician.until(lambda: technician.live.verdict.face.word == "LOS?")
    technician.record()
    for _ in range(2):
        technician.press("PgDown")
        technician.wait(4)

    recorded = technician.stop()
    said = technician.banner("notice")
    assert "Nothing to redo" not in said
    assert "twice in a row: NLOS at 0:0" in said
    assert "The model disagreed with your label from 0:0" in said
    assert [label for _, _, label in recorded.labels] == [Label.NLOS]


@pytest.mark.parametrize(
    ("rate_hz", "step", "shown", "role"),
    [
        (100, 1, "● CSI: ", "good"),
        (5, 1, "▲ CSI: low rate, ", "warning"),
        (200, 2, "▲ CSI: heavy loss (50%), ", "warning"),
    ],
)
def test_the_status_bar_agrees_with_pre_flight(technician, rate_hz, step, shown, role):
    walk = simulate_walk(30, seed=1, rate_hz=rate_hz)
    card = technician.kit.enter_context(
        UdpCard(replace(walk, packets=walk.packets[::step]), loop=True)
    )
    technician.start_campaign(Setup(card.source))
    field = technician.window.status.csi
    technician.until(lambda: technician.capture.health.csi.received > 2 * rate_hz / step)
    technician.until(lambda: field.text().startswith(shown))
    assert field.property("role") == role

    technician.click_button("Pre-flight…")
    dialog = technician.dialog()
    wanted = f"{'✓' if role == 'good' else '✕'}  Packet rate"
    technician.until(lambda: wanted in [name.text() for name, _ in dialog.rows])
    technician.click(dialog.cancel_button)


def test_record_stops_to_ask_when_the_card_is_on_another_channel(technician):
    technician.folder.mkdir()
    Campaign(technician.folder).update(channel=11)
    technician.start_with_card()
    technician.click(technician.live.controls.record)
    dialog = technician.dialog()
    findings = {name.text(): finding.text() for name, finding in dialog.rows}
    assert "on 6 (2437 MHz), and the campaign on 11" in findings["✕  Channel"]
    technician.click(dialog.cancel_button)


def test_a_slow_sweep_is_explained_and_passes_pre_flight(technician):
    analyzer = technician.kit.enter_context(RfExplorer(office_walk(), loop=True, model="6G+"))
    technician.start_campaign(Setup("", analyzer.source, SweepSettings(2400e6, 2485e6, 1024)))
    technician.until(lambda: len(technician.capture.sweeps))
    assert re.fullmatch(r"● .*: about 3\.\d s a sweep", technician.window.status.analyzer.text())
    technician.record()
    assert not technician.banner("Analyzer")
    assert technician.stop().info.overridden_checks == ()


def test_late_news_of_the_last_walk_leaves_this_one_alone(technician, tmp_path):
    technician.start_with_card()
    capture = technician.capture
    technician.record()
    earlier = capture.walk
    technician.stop()
    technician.record()
    technician.press("PgUp")
    path = capture.path
    for late in [
        events.WalkMoved(earlier, tmp_path / "rescued.h5"),
        events.LabelReset(earlier, 1.0),
        events.WalkStopped(earlier, path, 1.0),
        events.WalkFailed(earlier, path, "Its disk has gone."),
    ]:
        capture._client._mailbox.put(late)

    technician.until(lambda: "Its disk has gone" in technician.banner("failure"))
    assert (capture.path, capture.phase) == (path, WalkPhase.RECORDING)
    assert technician.window.session.annotations.label is Label.LOS
    technician.stop()
    assert capture.phase is WalkPhase.IDLE


def test_what_a_busy_worker_misses_is_counted_and_is_no_silence(technician, monkeypatch):
    monkeypatch.setattr(worker, "MAX_WAITING", 20)
    technician.start_with_card()
    session, free = technician.window.session, Event()
    technician.kit.callback(free.set)
    technician.record()
    technician.card.mute()
    technician.until(lambda: technician.capture.health.csi.state is StreamState.NOT_HEARD)
    session._power_worker.submit(free.wait, 60)
    technician.card.mute(False)
    technician.until(lambda: session.capture.gaps.skipped_rows > 150)
    free.set()

    technician.until(lambda: "not analysed live" in technician.window.status.skipped.text())
    silence, *missed = session.fit.walk.gaps
    assert silence.cause == Gap.NOT_HEARD
    assert {gap.cause for gap in missed} == {events.SkippedBlocks.CAUSE}
    assert silence.end_s <= missed[0].start_s
    assert len(technician.stop().packets) > session.capture.gaps.skipped_rows


def test_disconnect_frees_the_port_and_one_click_connects_again(technician):
    technician.start_with_card(analyzer=True)
    capture = technician.capture
    setup = capture.setup
    technician.click_button("Disconnect")
    technician.until(
        lambda: capture.health.csi.state is capture.health.spectrum.state is StreamState.OFF
    )

    def port_is_free():
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
            try:
                other.bind(("127.0.0.1", int(setup.csi.rpartition(":")[2])))
            except OSError:
                return False
        return True

    technician.until(port_is_free)
    technician.finish(technician.window.campaign_actions.open_campaign(technician.folder))
    technician.click(technician.live.controls.record)
    technician.until(lambda: "Press Reconnect" in technician.banner("failure"))
    assert capture.setup == Setup()

    technician.click_button("Reconnect")
    technician.wait_for_data()
    assert capture.setup == setup


def test_an_idle_instrument_s_alarm_can_be_dismissed_until_it_matters(technician):
    technician.start_with_card(analyzer=True)
    capture, banners = technician.capture, technician.window.banners

    def dismiss():
        technician.until(
            lambda: technician.banner("Analyzer") and technician.buttons("Dismiss", banners)
        )
        technician.click_button("Dismiss", banners)
        technician.wait(0.6)
        assert not technician.banner("Analyzer")

    technician.analyzer.unplug()
    dismiss()
    technician.record()
    dismiss()
    technician.analyzer.plug_in()
    technician.until(lambda: capture.health.spectrum.received)
    technician.analyzer.unplug()
    technician.until(lambda: technician.banner("Analyzer"))
    with pytest.raises(ValueError, match="not enough values"):
        technician.click_button("Dismiss", banners)


def test_uncalibrated_levels_are_in_db_live_and_in_review(technician):
    technician.folder.mkdir()
    info = replace(office_walk().info, rssi_unit=Unit.DB, spectrum_unit=Unit.DB)
    write_walk(path := technician.folder / "raw.h5", replace(office_walk(), info=info))
    technician.start_campaign(Setup(str(path), str(path)))
    live = technician.live
    technician.until(
        lambda: (
            not live.csi_pane.advice + live.spectrum_pane.advice
            and len(technician.capture.sweeps) > 9
        )
    )
    technician.choose_walk("raw")
    review = technician.go_to("Review").page.timeline
    technician.until(lambda: "dB" in axis_names(review))

    assert "dB" in axis_names(live.spectrum)
    assert "dB per tone" in axis_names(live.timeline) & axis_names(review)
    for canvas in (live.spectrum, live.timeline, review):
        assert not any("dBm" in name for name in axis_names(canvas))


def test_every_dropped_file_is_taken(technician, tmp_path):
    window = technician.start_campaign()
    paths = [tmp_path / f"{name}.h5" for name in ("east", "west")]
    for seed, path in enumerate(paths):
        write_walk(path, simulate_walk(2, seed=seed))
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        how = (
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
        QApplication.sendEvent(window, kind(QPointF(600, 300), *how))
    technician.until(lambda: window.workspace.selected == paths)


def test_no_device_is_on_the_air_once_the_analyzer_is_gone(technician, monkeypatch):
    monkeypatch.setattr(interferers, "_STALE_S", 1000)  # as patient as with a slow sweep
    technician.start_with_card(analyzer=True)
    powers = technician.live.powers_pane
    technician.until(lambda: technician.window.session.interferers.on_air.detection)
    technician.until(lambda: not powers.advice)
    technician.analyzer.unplug()
    technician.until(lambda: "Waiting for sweeps" in powers.advice)
    technician.analyzer.plug_in()
    technician.until(lambda: not powers.advice)
