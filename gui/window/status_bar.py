"""The health of both streams, the disk and the battery, whichever screen is showing."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from math import isfinite

from PySide6.QtWidgets import QLabel, QStatusBar

from sightwalk.core.capture.health import (
    LOW_DISK_S,
    StorageHealth,
    StreamHealth,
    StreamState,
    seconds_left,
)
from sightwalk.core.live.controller import WalkPhase
from sightwalk.core.live.session import LiveSession
from sightwalk.core.system.laptop import Battery
from sightwalk.core.walks.assessment import Reception
from sightwalk.core.wording import clock, count, time_left
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import ElidedLabel, label, say, tooltip


class StatusBar(QStatusBar):
    def __init__(self, session: LiveSession, workspace: Workspace) -> None:
        super().__init__()
        self._session, self._workspace = session, workspace
        self.setSizeGripEnabled(False)
        self.csi, self.analyzer = (ElidedLabel(asks_for_room=True) for _ in range(2))
        self.skipped = ElidedLabel("warning", asks_for_room=True)
        self.walk, self.disk, self.battery = label("", "alarm"), label(), label()
        self.skipped.setToolTip(
            "Packets and sweeps that the window was too busy for. A walk has them all."
        )
        for field in (self.csi, self.analyzer, self.skipped):
            self.addWidget(field)
        for permanent in (self.walk, self.disk, self.battery):
            self.addPermanentWidget(permanent)
        session.capture.health_changed.connect(self._show_health)
        session.annotations.label_changed.connect(self._show_walk)
        self._show_health()

    def _show_health(self) -> None:
        capture = self._session.capture
        csi, spectrum = capture.health.csi, capture.health.spectrum
        counts = [f"{csi.rate_hz:,.0f} packets/s", f"{csi.lost:,} lost"]
        if len(csi.transmitters) > 1:
            counts.append(f"{count(len(csi.transmitters), 'transmitter')} heard")
        if csi.other_hosts:
            counts.append(f"{count(len(csi.other_hosts), 'other host')} ignored")
        _show_stream(self.csi, "CSI", csi, counts, _faults(capture.reception(), csi))
        pace = spectrum.pace or f"{spectrum.rate_hz:.1f} sweeps/s"
        name = spectrum.instrument or "Analyzer"
        _show_stream(self.analyzer, name, spectrum, [pace])
        skipped = capture.gaps.skipped_rows
        self.skipped.setText(f"▲ {skipped:,} not analysed live" if skipped else "")
        self._show_walk()
        self._show_disk(capture.health.storage)

    def _show_walk(self) -> None:
        capture, word = self._session.capture, self._session.annotations.label.word
        recording = capture.phase is WalkPhase.RECORDING
        self.walk.setText(f"● REC {clock(capture.elapsed_s)}, {word}" if recording else "")

    def _show_disk(self, storage: StorageHealth) -> None:
        left_s = storage.seconds_left
        if storage.path is None and storage.bytes_per_s:
            with suppress(OSError):  # no campaign yet, or its folder has gone: pre-flight says so
                free_bytes = shutil.disk_usage(self._workspace.folder).free
                left_s = seconds_left(free_bytes, storage.bytes_per_s)
        text = f"Disk {time_left(left_s)}" if isfinite(left_s) else ""
        say(self.disk, text, "alarm" if left_s < LOW_DISK_S else "muted")

    def show_battery(self, battery: Battery | None) -> None:
        self.battery.setVisible(battery is not None)
        if battery:
            left = time_left(battery.seconds_left) if battery.seconds_left else battery.charge
            text = f"Battery {left}{', plugged in' * battery.plugged_in}"
            say(self.battery, text, "alarm" if battery.low else "muted")


def _faults(recent: Reception, health: StreamHealth) -> list[str]:
    """Name what pre-flight would fail now, and a loss that is heavy over all that is counted."""
    so_far = Reception(usable=health.received, lost=health.lost)
    faults = {
        "low rate": recent.slow,
        f"heavy loss ({max(recent.loss, so_far.loss):.0%})": recent.lossy or so_far.lossy,
        f"CSI in only {recent.csi_share:.0%}": recent.usable and recent.short_of_csi,
    }
    return [fault for fault, applies in faults.items() if applies]


def _show_stream(
    field: QLabel, name: str, health: StreamHealth, counts: list[str], faults: Sequence[str] = ()
) -> None:
    if health.state is StreamState.LIVE:
        rejected = [f"{health.rejects:,} rejected"] if health.rejects else []
        sign, role = ("▲", "warning") if faults else ("●", "good")
        say(field, f"{sign} {name}: {', '.join([*faults, *counts, *rejected])}", role)
    elif health.state.alarming:
        say(field, f"✕ {name}: {health.state}", "alarm")
    else:
        say(field, f"○ {name}: {health.state}", "muted")
    field.setToolTip(tooltip(f"{field.text()}\n{health.message}".strip()))
