"""One history for label presses and distance points, so that Undo takes back the last key."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from sightwalk.gui.live.station import Phase, Station
from sightwalk.gui.sounds import Sound, Sounds


class Undo(QObject):
    """It reaches back to the start of the walk, or to the last suspend."""

    def __init__(self, station: Station, sounds: Sounds) -> None:
        super().__init__(station)
        self._station, self._sounds = station, sounds
        self._steps: list[Callable[[], None]] = []
        station.phase_changed.connect(self._follow_phase)
        station.woke.connect(lambda: self._steps.clear())

    def allow(self, take_back: Callable[[], None]) -> None:
        self._steps.append(take_back)

    def take_back(self) -> None:
        if self._steps:
            self._steps.pop()()
        else:
            self._sounds.play(Sound.REFUSED)

    def _follow_phase(self) -> None:
        if self._station.phase is not Phase.RECORDING:
            self._steps.clear()
