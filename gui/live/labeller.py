"""The technician's label, as it is pressed."""

from PySide6.QtCore import QObject, Signal

from sightwalk.core.measurements import Label, Labels, Presses
from sightwalk.core.system.clock import now
from sightwalk.gui.live.station import HISTORY_S, Phase, Station
from sightwalk.gui.live.undo import Undo
from sightwalk.gui.sounds import Sound, Sounds


class Labeller(QObject):
    """Presses between walks are practice: they sound and show, and each walk starts Unlabelled."""

    changed = Signal()

    def __init__(self, station: Station, sounds: Sounds, undo: Undo) -> None:
        super().__init__(station)
        self._station, self._sounds, self._undo = station, sounds, undo
        self._presses: list[tuple[float, Label]] = []  # on the shared clock
        self.ever_pressed = False
        station.phase_changed.connect(self._follow_phase)
        station.woke.connect(self._reset_at)

    @property
    def label(self) -> Label:
        return self._presses[-1][1] if self._presses else Label.UNLABELLED

    def labels(self) -> Labels:
        """Give the labels so far, in the station's time."""
        rows = ((at - self._station.origin, label) for at, label in self._presses)
        return Presses.from_rows(rows).labels(self._station.now_s)

    def press(self, label: Label, at: float) -> None:
        if self._presses:
            at = max(at, self._presses[-1][0])  # stamps are only good to a millisecond
        self._station.press(label, at)
        self._presses.append((at, label))
        self._undo.allow(self._take_back)
        self.ever_pressed = True
        self._announce()

    def toggle(self, at: float) -> None:
        self.press(self.label.toggled(), at)

    def _take_back(self) -> None:
        self._station.undo()
        self._presses.pop()
        self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self._sounds.play(Sound.of(self.label))

    def _reset_at(self, at: float) -> None:
        self._presses.append((at, Label.UNLABELLED))
        self._presses.sort()
        self._announce()

    def _follow_phase(self) -> None:
        if self._station.phase is not Phase.RECORDING:
            in_view = [press for press in self._presses if press[0] > now() - HISTORY_S]
            self._presses = [*self._presses[-len(in_view) - 1 :], (now(), Label.UNLABELLED)]
            self.changed.emit()
