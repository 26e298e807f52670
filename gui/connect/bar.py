"""Connect, Disconnect and Pre-flight, and a plain mark on input that is not from a radio."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from sightwalk.core.live.controller import CaptureController
from sightwalk.gui.screens.live.recording import RecordingController
from sightwalk.gui.widgets.basics import button, label, row, set_role


class ConnectBar(QWidget):
    def __init__(
        self, capture: CaptureController, recording: RecordingController, choose: Callable[[], None]
    ) -> None:
        super().__init__()
        self._capture, self._recording = capture, recording
        self.badge = label("", "badge")
        self.choose = button("Connect…", choose)
        self.release = button("Disconnect", recording.disconnect_or_reconnect)
        self.release.setMinimumWidth(self.release.sizeHint().width())
        self.release.setToolTip("Let go of the instruments, or take them again as they were set")
        self.check = button("Pre-flight…", recording.check_and_record)
        self.setLayout(row(self.badge, self.choose, self.release, self.check))
        capture.setup_changed.connect(self._show)
        capture.health_changed.connect(self._show)
        capture.phase_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        capture = self._capture
        streams = capture.health.csi, capture.health.spectrum
        simulated = any(stream.simulated for stream in streams)
        self.badge.setText("SIMULATED INPUT" if simulated else "REPLAY, NOT LIVE")
        self.badge.setVisible(simulated or any(stream.replayed for stream in streams))
        disconnected = self._recording.disconnected
        chosen = bool(self._recording.setup.csi or self._recording.setup.analyzer)
        set_role(self.choose, "" if chosen else "primary")
        set_role(self.release, "primary" if disconnected else "")
        self.release.setText("Reconnect" if disconnected else "Disconnect")
        self.release.setEnabled(chosen and not capture.walking)
        self.choose.setEnabled(not capture.walking)
        self.check.setEnabled(not capture.walking)
