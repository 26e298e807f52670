"""Connect and Pre-flight, and a plain mark on input that is not from a radio."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from sightwalk.gui.live.station import Station
from sightwalk.gui.widgets.basics import button, label, row, set_role


class ConnectBar(QWidget):
    def __init__(
        self, station: Station, choose: Callable[[], None], check: Callable[[], None]
    ) -> None:
        super().__init__()
        self._station = station
        self.badge = label("", "badge")
        self.choose, self.check = button("Connect…", choose), button("Pre-flight…", check)
        self.setLayout(row(self.badge, self.choose, self.check))
        station.health_changed.connect(self._show)
        station.phase_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        station = self._station
        streams = station.health.csi, station.health.spectrum
        simulated = any(stream.simulated for stream in streams)
        self.badge.setText("SIMULATED INPUT" if simulated else "REPLAY, NOT LIVE")
        self.badge.setVisible(simulated or any(stream.replayed for stream in streams))
        set_role(self.choose, "" if station.setup.csi or station.setup.analyzer else "primary")
        self.choose.setEnabled(not station.walking)
        self.check.setEnabled(not station.walking)
