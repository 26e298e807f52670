"""The buttons that run a walk: Connect and Pre-flight, Record and Stop, and the next point."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QPushButton, QWidget

from sightwalk.core.live.annotations import Action, Feedback
from sightwalk.core.live.controller import CaptureController
from sightwalk.core.live.session import LiveSession
from sightwalk.core.system.clock import now
from sightwalk.core.wording import clock
from sightwalk.gui.screens.live.recording import RecordingController
from sightwalk.gui.widgets.basics import ElidedLabel, button, label, named, row, say, set_role
from sightwalk.gui.widgets.fields import NumberField

_REFUSAL_MS = 4000


class ConnectBar(QWidget):
    """It also marks plainly any input that is not from a radio."""

    def __init__(
        self, capture: CaptureController, recording: RecordingController, choose: Callable[[], None]
    ) -> None:
        super().__init__()
        self._capture, self._recording, self._narrow = capture, recording, False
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

    def set_narrow(self, narrow: bool) -> None:
        """Leave the tabs their room. The Walk menu has what is hidden."""
        self._narrow = narrow
        self._show()

    def _show(self) -> None:
        capture = self._capture
        streams = capture.health.csi, capture.health.spectrum
        simulated = any(stream.simulated for stream in streams)
        self.badge.setText("SIMULATED INPUT" if simulated else "REPLAY, NOT LIVE")
        self.badge.setVisible(simulated or any(stream.replayed for stream in streams))
        disconnected = self._recording.disconnected
        chosen = self._recording.setup.has_source
        set_role(self.choose, "" if chosen else "primary")
        set_role(self.release, "primary" if disconnected else "")
        self.release.setText("Reconnect" if disconnected else "Disconnect")
        self.release.setEnabled(chosen and not capture.walking)
        self.choose.setEnabled(not capture.walking)
        self.check.setEnabled(not capture.walking)
        self.release.setVisible(disconnected or not self._narrow)
        self.check.setVisible(not self._narrow)


class _OneClickButton(QPushButton):
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A second click would undo the first: Stop becomes Record in the same place."""


class Controls(QFrame):
    def __init__(self, session: LiveSession, recording: RecordingController) -> None:
        super().__init__()
        capture, annotations = session.capture, session.annotations
        self._capture, self._annotations = capture, annotations
        self.setProperty("role", "card")
        self.setFixedWidth(372)
        self.elapsed, self.status = label("", "figure"), ElidedLabel("muted")
        self._refusal = QTimer(self, interval=_REFUSAL_MS, singleShot=True)
        self._refusal.timeout.connect(self._show_walk)
        self.record = _OneClickButton()
        self.record.clicked.connect(recording.record_or_stop)
        self.record.setFixedSize(132, 46)
        self.next_point = button("", lambda: annotations.act(Action.NEXT_POINT, now()))
        self.next_point.setFixedWidth(132)
        self.distance = NumberField(None, 9999, unit="m", decimals=2, unset="Distance")
        self.distance.setAccessibleName("Distance")
        self.distance.focus_changed.connect(self._show_point)
        self.distance.valueChanged.connect(self._typed)
        self.distance.editingFinished.connect(self.distance.clearFocus)
        self.distance.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.pace = named(QComboBox(), "Pace")
        self.pace.addItems(["Dwell", "Steady"])
        self.pace.setToolTip(
            "Stand at each point or stop, or walk past the points and turns at an even pace"
        )
        self.pace.activated.connect(lambda index: annotations.set_steady(index == 1, now()))
        self.marks_from = recording.marks_from.new_choice()
        for unfocused in (self.record, self.next_point, self.pace):  # no stray key may press them
            unfocused.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        grid = QGridLayout(self)
        grid.setContentsMargins(12, 8, 10, 10)
        grid.setVerticalSpacing(0)
        grid.addWidget(self.elapsed, 0, 0)
        grid.addWidget(self.status, 1, 0)
        grid.addWidget(self.record, 0, 1, 2, 1)
        grid.setRowMinimumHeight(2, 6)
        grid.addLayout(row((self.distance, 1), (self.pace, 1), spacing=6), 3, 0)
        grid.addWidget(self.next_point, 3, 1)
        grid.setRowMinimumHeight(4, 6)
        grid.addLayout(row(label("Distances from", "muted"), (self.marks_from, 1)), 5, 0, 1, 2)

        capture.ticked.connect(self._show_time)
        capture.phase_changed.connect(self._show_phase)
        annotations.feedback.connect(self._show_refusal)
        annotations.points_changed.connect(self._show_point)
        self._show_phase()
        self._show_point()

    def _show_phase(self) -> None:
        walking = self._capture.walking
        say(self.record, "■  Stop" if walking else "●  Record", "stop" if walking else "record")
        set_role(self.elapsed, "recording" if walking else "figure")
        self._show_walk()
        self.next_point.setEnabled(walking)
        self._show_time()

    def _show_walk(self) -> None:
        path = self._capture.path
        self._refusal.stop()
        self.status.say(path.stem if self._capture.walking and path else "Not recording")
        set_role(self.status, "muted")

    def _show_refusal(self, feedback: Feedback, words: str) -> None:
        """Its sound may be muted, and does not say why."""
        if feedback is Feedback.REFUSED:
            self.status.say(f"⚠ {words}")
            set_role(self.status, "warning")
            self._refusal.start()
        elif self._refusal.isActive():
            self._show_walk()

    def _show_time(self) -> None:
        self.elapsed.setText(
            f"● REC {clock(self._capture.elapsed_s)}" if self._capture.walking else "0:00"
        )
        taken, planned = self._annotations.points_taken, self._annotations.planned_m
        left_s = self._annotations.dwell_left_s(now())
        ahead = f"Point {taken + 1} of {len(planned)}" if taken < len(planned) else "Next point"
        if (floor := self._annotations.floor) and self._annotations.next_stop:
            ahead = f"At stop {self._annotations.stops_taken + 1} of {len(floor.stops)}"
        self.next_point.setText(ahead if left_s is None else f"Hold still {left_s:.0f} s")

    def _show_point(self) -> None:
        """The box has the present distance during a dwell, unless the next is being typed."""
        here_m = None if self.distance.hasFocus() else self._annotations.dwell_m
        if (shown_m := here_m or self._annotations.next_m or 0) != self.distance.value():
            with QSignalBlocker(self.distance):
                self.distance.setValue(shown_m)
        self.distance.setToolTip("Of this point" if here_m else "To the next point")
        self.pace.setCurrentIndex(self._annotations.steady)
        self.pace.setItemText(0, f"Dwell {self._annotations.dwell_s:g} s")

    def _typed(self, distance_m: float) -> None:
        self._annotations.next_m = distance_m or None
        if distance_m and self._annotations.next_stop:  # whoever types a distance means to use it
            self._annotations.follows_stops = False
            self._annotations.route_changed.emit()
