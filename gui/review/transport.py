"""The bar that moves through a walk: playback, jumps and zoom."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QWidget

from sightwalk.core.walks.corrections import boundaries
from sightwalk.gui.review.controls import Line, fine_clock, keyed
from sightwalk.gui.review.document import Document
from sightwalk.gui.review.opinion import Opinion
from sightwalk.gui.review.place import Place
from sightwalk.gui.review.reading import View, nearest
from sightwalk.gui.widgets.basics import label, row, set_role

SPEEDS = (0.25, 1, 4, 16)
JUMP_VIEW_S = 60.0  # a jump zooms in to this, where a press's timing can be judged
# The model answers a little late. Without this, relabelling a disagreement would leave slivers.
SNAP_S = 0.7
STEP_SHARE = 0.01
BACK, ON = (
    "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
    "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
)


class Transport(QWidget):
    def __init__(self, document: Document, place: Place, opinion: Opinion) -> None:
        super().__init__()
        self._document, self._place, self._opinion = document, place, opinion
        self.play = keyed("Play", "Play or pause", lambda: place.play(not place.playing), "Space")
        self.play.setFixedWidth(72)
        set_role(self.play, "primary")
        self.speed = self._speed_choice()
        self.time = label(role="title")
        self.time.setMinimumWidth(
            self.time.fontMetrics().horizontalAdvance(fine_clock(place.duration_s)) * 3 // 2
        )
        self.previous_change = keyed(BACK, "Previous label change", lambda: self._change(-1), "[")
        self.next_change = keyed(f"Next change {ON}", "Next label change", self._change, "]")
        self.previous_disagreement = keyed(
            BACK, "Previous disagreement", lambda: self._disagreement(-1), "Shift+D"
        )
        self.next_disagreement = keyed(
            f"Next disagreement {ON}", "Next place where the model differs", self._disagreement, "D"
        )
        self.status = Line("muted")
        self.zoom_out = keyed("\N{MINUS SIGN}", "Zoom out", lambda: place.zoom(0.5), "-")
        self.zoom_in = keyed("+", "Zoom in", lambda: place.zoom(2), "+", "=")
        self.whole = keyed("All", "Show it all", lambda: place.show(0, place.duration_s), "0")
        self.setLayout(
            row(
                row(self.play, self.speed, spacing=4),
                self.time,
                row(self.previous_change, self.next_change, spacing=2),
                row(self.previous_disagreement, self.next_disagreement, spacing=2),
                (self.status, 1),
                row(self.zoom_out, self.zoom_in, self.whole, spacing=2),
                spacing=12,
            )
        )
        for key, share in [("Left", -STEP_SHARE), ("Right", STEP_SHARE)]:
            QShortcut(QKeySequence(key), self, lambda share=share: place.step(share))
        QShortcut(QKeySequence("Esc"), self, lambda: place.step(0))
        for signal in (place.playing_changed, place.cursor_changed, opinion.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _speed_choice(self) -> QComboBox:
        choice = QComboBox()
        choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        choice.setToolTip("Playback speed")
        choice.addItems([f"{speed}\N{MULTIPLICATION SIGN}" for speed in SPEEDS])
        choice.setCurrentIndex(SPEEDS.index(1))
        choice.currentIndexChanged.connect(self._set_speed)
        return choice

    def _set_speed(self, index: int) -> None:
        self._place.speed = SPEEDS[index]

    def _change(self, direction: int = 1) -> None:
        edges = boundaries(self._document.walk.labels).tolist()
        self._jump([(at, at) for at in edges if 0 < at < self._place.duration_s], direction)

    def _disagreement(self, direction: int = 1) -> None:
        walk = self._document.walk
        edges_s = np.union1d(boundaries(walk.labels), walk.presses.time_s)

        def snapped(time_s: float) -> float:
            near_s = nearest(edges_s, time_s)
            return near_s if abs(near_s - time_s) < SNAP_S else time_s

        spans = self._opinion.disagreements
        self._jump([(snapped(start_s), snapped(end_s)) for start_s, end_s in spans], direction)

    def _jump(self, spans: Sequence[View], direction: int) -> None:
        """Select the next span that way, going round past the end."""
        spans, cursor_s = spans[::direction], self._place.cursor_s
        beyond = [span for span in spans if (span[0] - cursor_s) * direction > 0] or spans
        if beyond:
            self._place.play(False)
            self._place.go_to(*beyond[0], JUMP_VIEW_S)

    def _refresh(self) -> None:
        opinion = self._opinion
        self.play.setText("Pause" if self._place.playing else "Play")
        self.time.setText(fine_clock(self._place.cursor_s))
        for jump in (self.previous_change, self.next_change):
            jump.setEnabled(bool(len(self._document.walk.labels)))
        for jump in (self.previous_disagreement, self.next_disagreement):
            jump.setEnabled(bool(opinion.disagreements))
        self.status.say(self._status())

    def _status(self) -> str:
        opinion = self._opinion
        if not len(self._document.walk.packets):
            return "There is no CSI for a model to read."
        if opinion.problem:
            return opinion.problem
        if opinion.busy:
            reached_s = opinion.predictions.time_s[-1:].sum()
            return f"The model is reading the walk: {reached_s / self._place.duration_s:.0%}"
        if not len(self._document.walk.labels):
            return "There are no labels to compare with the model."
        return opinion.summary
