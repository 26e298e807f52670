"""Hot and cold, large enough to read while walking, with a tone for when one cannot look."""

from math import isfinite

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QCheckBox, QWidget

from sightwalk.core.interference.hot_cold import Trend
from sightwalk.core.interference.sources import under
from sightwalk.core.live.analyses.hunt import CHARTED_S, HuntSoFar, Target
from sightwalk.core.live.session import LiveSession
from sightwalk.core.system.clock import now
from sightwalk.gui.services.sounds import Sounds
from sightwalk.gui.services.theme import current_theme
from sightwalk.gui.widgets.basics import ElidedLabel, button, column, label, row, set_role
from sightwalk.gui.widgets.power_bars import strength

_WORDS = {
    Trend.HOTTER: ("▲ Hotter", "figure"),
    Trend.COLDER: ("▼ Colder", "figure"),
    Trend.STEADY: ("No clear change", "muted"),
}
_SLOWEST_BEEP_MS, _FASTEST_BEEP_MS = 800, 200
_LEAST_SPAN_DB = 20


class Trail(QWidget):
    """The readings of the last minute, each as long as it took. Silence leaves a space."""

    def __init__(self) -> None:
        super().__init__(toolTip=f"The last {CHARTED_S:.0f} s. The dashed line is the best so far.")
        self._hunt = HuntSoFar()

    def sizeHint(self) -> QSize:
        return QSize(200, 64)

    def minimumSizeHint(self) -> QSize:
        return QSize(100, 20)

    def show_hunt(self, hunt: HuntSoFar) -> None:
        self._hunt = hunt
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, best_dbm, now_s = current_theme(), self._hunt.best_dbm, now()
        heard = [reading for reading in self._hunt.readings if reading.heard]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.window))
            if not heard:
                return
            span_db = max(best_dbm - min(each.power_dbm for each in heard) + 3, _LEAST_SPAN_DB)
            for reading in heard:
                left, right = (
                    self.width() * (1 + (time_s - now_s) / CHARTED_S)
                    for time_s in (reading.start_s, reading.end_s)
                )
                top = 2 + (self.height() - 2) * (best_dbm - reading.power_dbm) / span_db
                painter.fillRect(
                    QRectF(left, top, max(right - left, 3), self.height()), theme.ink(0)
                )
            painter.setPen(QPen(QColor(theme.muted), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(0, 1), QPointF(self.width(), 1))


class HotColdMeter(QWidget):
    target_changed = Signal()

    def __init__(self, session: LiveSession, sounds: Sounds) -> None:
        super().__init__()
        self._session, self._sounds = session, sounds
        self.name, self.detail = ElidedLabel("title"), ElidedLabel("muted")
        self.power, self.trend = label("", "figure"), label()
        self._trail = Trail()
        self.tone = QCheckBox("Tone")
        self.tone.setToolTip("Beep higher and faster as the power rises")
        self.stop = button("Stop", lambda: self.hunt(None))
        self._beeper = QTimer(self, interval=_SLOWEST_BEEP_MS)
        self._beeper.timeout.connect(self._beep)
        self.tone.toggled.connect(self._follow_tone)
        heading = row((label("HOT AND COLD", "heading"), 1), self.tone, self.stop)
        reading = row((self.power, 1), self.trend)
        self.setLayout(column(heading, self.name, reading, self._trail, self.detail, spacing=2))

    @property
    def target(self) -> Target | None:
        return self._session.hunt.target

    def hunt(self, target: Target | None) -> None:
        self._session.hunt.target = target
        self.name.say(target.name if target else "")
        self._follow_tone()
        self.refresh()
        self.target_changed.emit()

    def refresh(self) -> None:
        hunt, unit = self._so_far(), self._session.capture.health.spectrum.unit
        reading = hunt.reading_at(now())
        self._trail.show_hunt(hunt)
        notes = [f"Best {hunt.best_dbm:.0f} {unit}"] if isfinite(hunt.best_dbm) else []
        if reading is None:
            self.power.setText("–")
            notes = [hunt.problem or "Waiting for sweeps from the analyzer."]
        elif reading.heard:
            self.power.setText(f"{reading.power_dbm:.0f} {unit}")
        else:
            self.power.setText("Not heard")
            notes.append(under(reading.weakest_dbm, unit))
        word, role = _WORDS[hunt.trend] if reading and reading.heard else ("", "")
        set_role(self.trend, role)  # before the text, whose width depends on it
        self.trend.setText(word)
        self.detail.say(" · ".join(notes))

    def _so_far(self) -> HuntSoFar:
        """Until the worker has taken up a new target, its readings are of the one before."""
        so_far = self._session.hunt.so_far
        return so_far if so_far.target is self.target else HuntSoFar(self.target)

    def _follow_tone(self) -> None:
        if self.tone.isChecked() and self.target:
            self._beeper.start()
        else:
            self._beeper.stop()

    def _beep(self) -> None:
        """This goes on behind other screens."""
        reading = self._so_far().reading_at(now())
        if reading and reading.heard:
            warmth = strength(reading.power_dbm)
            self._sounds.play_meter(warmth)
            self._beeper.setInterval(
                round(_SLOWEST_BEEP_MS - (_SLOWEST_BEEP_MS - _FASTEST_BEEP_MS) * warmth)
            )
