"""Where in a walk the technician is: the stretch in view, the cursor and the selection."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sightwalk.core.measurements.traces import TimeSpan
from sightwalk.core.wording import clock

NARROWEST_VIEW_S = 0.5
FRAME_MS = 33
FOLLOW_FROM = 0.75  # of the view's width, past which playback scrolls


class Navigator(QObject):
    """The selection runs from `cursor_s` to `end_s`. With none, the two are equal."""

    view_changed = Signal()
    cursor_changed = Signal()
    playing_changed = Signal()

    def __init__(self, duration_s: float, parent: QObject) -> None:
        super().__init__(parent)
        self.duration_s = max(duration_s, NARROWEST_VIEW_S)
        self.view: TimeSpan = (0.0, self.duration_s)
        self.cursor_s = self.end_s = 0.0
        self.speed = 1.0
        self._ticked_at = 0.0
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    @property
    def width_s(self) -> float:
        return self.view[1] - self.view[0]

    @property
    def selection(self) -> TimeSpan:
        return self.cursor_s, self.end_s

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def show(self, start_s: float, width_s: float) -> None:
        width_s = self._fitted(width_s)
        start_s = min(max(start_s, 0.0), self.duration_s - width_s)
        if self.view != (start_s, start_s + width_s):
            self.view = start_s, start_s + width_s
            self.view_changed.emit()

    def pan(self, by_s: float) -> None:
        self.show(self.view[0] + by_s, self.width_s)

    def zoom(self, factor: float, about_s: float | None = None) -> None:
        """Magnify about a time: by default the cursor, or the middle if that is out of view."""
        if about_s is None:
            about_s = self.cursor_s if self._sees(self.cursor_s) else sum(self.view) / 2
        width_s = self._fitted(self.width_s / factor)
        self.show(about_s - (about_s - self.view[0]) * width_s / self.width_s, width_s)

    def select(self, from_s: float, to_s: float) -> None:
        inside = (min(max(float(time_s), 0.0), self.duration_s) for time_s in (from_s, to_s))
        self.cursor_s, self.end_s = sorted(inside)
        self.cursor_changed.emit()

    def go_to(self, from_s: float, to_s: float, widest_s: float = float("inf")) -> None:
        """Select, and bring the selection into a view no wider than it needs or `widest_s`."""
        self.select(from_s, to_s)
        width_s = max(min(self.width_s, widest_s), 1.5 * (to_s - from_s))
        if width_s != self.width_s or not (self._sees(from_s) and self._sees(to_s)):
            self.show((from_s + to_s - width_s) / 2, width_s)

    def step(self, share_of_view: float) -> None:
        time_s = self.cursor_s + share_of_view * self.width_s
        self.go_to(time_s, time_s)

    def play(self, playing: bool) -> None:
        if playing:
            start_s = self.cursor_s if self.cursor_s < self.duration_s else 0.0
            self.go_to(start_s, start_s)
            self._ticked_at = time.perf_counter()
            self._timer.start()
        else:
            self._timer.stop()
        self.playing_changed.emit()

    def _advance(self) -> None:
        now = time.perf_counter()
        time_s = self.cursor_s + (now - self._ticked_at) * self.speed
        self._ticked_at = now
        self.select(time_s, time_s)
        self.pan(max(0.0, time_s - self.view[0] - FOLLOW_FROM * self.width_s))
        if time_s >= self.duration_s:
            self.play(False)

    def _fitted(self, width_s: float) -> float:
        return min(max(width_s, NARROWEST_VIEW_S), self.duration_s)

    def _sees(self, time_s: float) -> bool:
        return self.view[0] <= time_s <= self.view[1]


def fine_clock(seconds: float) -> str:
    """Write a time as 2:41.35."""
    whole_s, hundredths = divmod(round(seconds * 100), 100)
    return f"{clock(whole_s)}.{hundredths:02}"
