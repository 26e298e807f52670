"""Connect, Disconnect and Pre-flight, and a plain mark on input that is not from a radio."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from sightwalk.gui.live.recording import Recording
from sightwalk.gui.live.station import Station
from sightwalk.gui.widgets.basics import button, label, row, set_role


class ConnectBar(QWidget):
    def __init__(self, station: Station, recording: Recording, choose: Callable[[], None]) -> None:
        super().__init__()
        self._station, self._recording = station, recording
        self.badge = label("", "badge")
        self.choose = button("Connect…", choose)
        self.release = button("Disconnect", recording.disconnect_or_reconnect)
        self.release.setMinimumWidth(self.release.sizeHint().width())
        self.release.setToolTip("Let go of the instruments, or take them again as they were set")
        self.check = button("Pre-flight…", recording.check_and_record)
        self.setLayout(row(self.badge, self.choose, self.release, self.check))
        station.setup_changed.connect(self._show)
        station.health_changed.connect(self._show)
        station.phase_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        station = self._station
        streams = station.health.csi, station.health.spectrum
        simulated = any(stream.simulated for stream in streams)
        self.badge.setText("SIMULATED INPUT" if simulated else "REPLAY, NOT LIVE")
        self.badge.setVisible(simulated or any(stream.replayed for stream in streams))
        disconnected = self._recording.disconnected
        chosen = bool(self._recording.setup.csi or self._recording.setup.analyzer)
        set_role(self.choose, "" if chosen else "primary")
        set_role(self.release, "primary" if disconnected else "")
        self.release.setText("Reconnect" if disconnected else "Disconnect")
        self.release.setEnabled(chosen and not station.walking)
        self.choose.setEnabled(not station.walking)
        self.check.setEnabled(not station.walking)
