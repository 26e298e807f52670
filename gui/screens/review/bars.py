"""The bars around the timeline: the walk's header above, and playback and editing below."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QWidget

from sightwalk.core.measurements import Label, MarksFrom, Stream, Walk, format_address
from sightwalk.core.measurements.traces import TimeSpan, nearest
from sightwalk.core.walks.assessment import Grade, assess
from sightwalk.core.walks.editor import Editor, boundaries
from sightwalk.core.wording import clock, count
from sightwalk.gui.screens.review.document import StartEdit, WalkDocument
from sightwalk.gui.screens.review.navigator import Navigator, fine_clock
from sightwalk.gui.screens.review.predictor import BackgroundPredictor
from sightwalk.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    key_button,
    label,
    named,
    row,
    set_role,
)
from sightwalk.gui.widgets.choices import MarksFromChoice

MAX_TRANSMITTERS = 20
_ROLES = {Grade.GOOD: "muted", Grade.CHECK: "warning", Grade.REDO: "alarm"}
SPEEDS = (0.25, 1, 4, 16)
JUMP_VIEW_S = 60.0  # a jump zooms in to this, where a press's timing can be judged
# The model answers a little late. Without this, relabelling a disagreement would leave slivers.
SNAP_S = 0.7
STEP_SHARE = 0.01
_WIDE_PX = 950
_KEYS = {Label.LOS: ("L", "PgUp"), Label.NLOS: ("N", "PgDown"), Label.UNLABELLED: ("U",)}
_STREAMS = {Stream.CSI: "CSI", Stream.SPECTRUM: "spectrum"}
_HINT = "Drag a boundary or a mark, or click or drag in the labels to select."
BACK, ON = "\u2039", "\u203a"  # single angle quotation marks


class WalkHeader(QWidget):
    def __init__(self, document: WalkDocument, edit: StartEdit) -> None:
        super().__init__()
        self._document, self._edit = document, edit
        self._devices: Sequence[str] = ()
        walk = document.walk
        self.title = ElidedLabel("title", asks_for_room=True)
        self.title.say(walk.name)
        self.details, self.health = ElidedLabel("muted"), ElidedLabel()
        self.details.setMinimumWidth(120)
        origins = {"SIMULATED": walk.info.simulated, "REPLAY": walk.info.replayed}
        badges = [_badge(word) for word, applies in origins.items() if applies]

        self.transmitter = self._transmitter_choice()
        self.restore = button("As pressed", lambda: edit(Editor.restore_presses))
        self.restore.setToolTip("Put every label back where its key was pressed")
        self.undo = key_button("Undo", "Undo", lambda: edit(Editor.undo), "Ctrl+Z")
        self.redo = key_button("Redo", "Redo", lambda: edit(Editor.redo), "Ctrl+Y", "Ctrl+Shift+Z")
        tools = self.transmitter, self.restore, self.undo, self.redo
        top = row(self.title, (self.details, 1), *badges, *tools)
        self.marks_from = MarksFromChoice()
        self.marks_from.setEnabled(not document.read_only)
        self.marks_from.chosen.connect(self._choose_marks_from)
        self.spectrum = button("Spectrum", lambda: None)
        self.spectrum.setToolTip("Show the selection, or the stretch in view, as a spectrum")
        self.spectrum.setEnabled(bool(len(walk.sweeps)))
        self.route = key_button("Route and notes", "Show or hide them", lambda: None, "R")
        self.route.setCheckable(True)
        self.verdicts = key_button("Verdicts", "List each stop or stretch", lambda: None, "V")
        self.verdicts.setCheckable(True)
        self.verdicts.setEnabled(bool(len(walk.packets)))
        views = row(self.spectrum, self.verdicts, self.route, spacing=2)
        below = row((self.health, 1), label("Distances from", "muted"), self.marks_from, views)
        self.setLayout(column(top, below, spacing=2))
        self.transmitter.setVisible(len(document.summary.transmitters) > 1)
        document.changed.connect(self._refresh)
        self._refresh()

    def offer_devices(self, names: Sequence[str]) -> None:
        self._devices = names
        self._refresh()

    def _choose_marks_from(self, marks_from: MarksFrom) -> None:
        self._edit(lambda editor: editor.set_marks_from(marks_from))

    def _transmitter_choice(self) -> QComboBox:
        choice = named(QComboBox(), "Transmitter")
        choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        choice.setToolTip("The transmitter whose packets are shown, trained on and fitted")
        choice.addItem("Transmitter as recorded", "")
        for address, packets in [*self._document.summary.transmitters.items()][:MAX_TRANSMITTERS]:
            choice.addItem(f"{format_address(address)} ({packets:,})", str(address))
        choice.setEnabled(not self._document.read_only)
        choice.activated.connect(self._choose_transmitter)
        return choice

    def _choose_transmitter(self) -> None:
        chosen = self.transmitter.currentData()
        self._edit(lambda editor: editor.choose_transmitter(int(chosen) if chosen else None))

    def _refresh(self) -> None:
        document, walk = self._document, self._document.walk
        summary = document.summary
        started = walk.info.started_utc
        details = [
            clock(walk.duration_s),
            f"LOS {clock(summary.los_s)}" if len(walk.labels) else "",
            f"NLOS {clock(summary.nlos_s)}" if len(walk.labels) else "",
            started.astimezone().strftime("%Y-%m-%d %H:%M") if started else "",
            walk.site,
        ]
        self.details.say("  ·  ".join(filter(None, details)))

        assessment = assess(summary, walk.info)
        findings = [finding.text for finding in assessment.findings]
        more = f" (1 of {len(findings)})" if len(findings) > 1 else ""
        worst = f"{assessment.grade.word}{more}: {findings[0]}" if findings else ""
        everything = "\n".join([*findings, *assessment.facts])
        self.health.say(worst or " ".join(assessment.facts), everything)
        set_role(self.health, _ROLES[assessment.grade])

        chosen = "" if walk.info.transmitter is None else str(walk.info.transmitter)
        self.transmitter.setCurrentIndex(self.transmitter.findData(chosen))
        self.marks_from.show_choice(walk.info.marks_from, self._devices, partial(_holds, walk))
        pressed = walk.presses.labels(walk.duration_s)
        differs = bool(len(walk.presses)) and list(pressed) != list(walk.labels)
        self.restore.setEnabled(differs and not document.read_only)
        self.undo.setEnabled(document.can_undo)
        self.redo.setEnabled(document.can_redo)


def _holds(walk: Walk, marks_from: MarksFrom) -> bool:
    """Say whether a walk has the stream that gives this source's power."""
    return bool(len(walk.sweeps if marks_from.device else walk.packets))


def _badge(word: str) -> QLabel:
    badge = label(word, "badge")
    badge.setFixedHeight(20)
    return badge


class PlaybackBar(QWidget):
    def __init__(
        self, document: WalkDocument, navigator: Navigator, predictor: BackgroundPredictor
    ) -> None:
        super().__init__()
        self._document, self._navigator, self._predictor = document, navigator, predictor
        self.play = key_button(
            "Play", "Play or pause", lambda: navigator.play(not navigator.playing), "Space"
        )
        self.play.setFixedWidth(72)
        set_role(self.play, "primary")
        self.speed = named(QComboBox(), "Playback speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.setToolTip("Playback speed")
        self.speed.addItems([f"{speed}\N{MULTIPLICATION SIGN}" for speed in SPEEDS])
        self.speed.setCurrentIndex(SPEEDS.index(1))
        self.speed.currentIndexChanged.connect(self._set_speed)
        self.time = label(role="title")
        self.time.setMinimumWidth(
            self.time.fontMetrics().horizontalAdvance(fine_clock(navigator.duration_s)) * 3 // 2
        )
        self.previous_change = key_button(
            BACK, "Previous label change", lambda: self._change(-1), "["
        )
        self.next_change = key_button(f"Next change {ON}", "Next label change", self._change, "]")
        self.previous_disagreement = key_button(
            BACK, "Previous disagreement", lambda: self._disagreement(-1), "Shift+D"
        )
        self.next_disagreement = key_button(
            f"Next disagreement {ON}", "Next place where the model differs", self._disagreement, "D"
        )
        self.status = ElidedLabel("muted")
        self.zoom_out = key_button("\N{MINUS SIGN}", "Zoom out", lambda: navigator.zoom(0.5), "-")
        self.zoom_in = key_button("+", "Zoom in", lambda: navigator.zoom(2), "+", "=")
        self.whole = key_button(
            "All", "Show it all", lambda: navigator.show(0, navigator.duration_s), "0"
        )
        self._middle, self._above = row(self.status, STRETCH), row()
        controls = row(
            row(self.play, self.speed, spacing=4),
            self.time,
            row(self.previous_change, self.next_change, spacing=2),
            row(self.previous_disagreement, self.next_disagreement, spacing=2),
            (self._middle, 1),
            row(self.zoom_out, self.zoom_in, self.whole, spacing=2),
        )
        self.setLayout(column(self._above, controls, spacing=0))
        for key, share in [("Left", -STEP_SHARE), ("Right", STEP_SHARE)]:
            QShortcut(QKeySequence(key), self, lambda share=share: navigator.step(share))
        QShortcut(QKeySequence("Esc"), self, lambda: navigator.step(0))
        for signal in (navigator.playing_changed, navigator.cursor_changed, predictor.changed):
            signal.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow window, the buttons leave the status no room between them."""
        (self._middle if self.width() >= _WIDE_PX else self._above).insertWidget(0, self.status, 99)

    def _set_speed(self, index: int) -> None:
        self._navigator.speed = SPEEDS[index]

    def _change(self, direction: int = 1) -> None:
        edges = boundaries(self._document.walk.labels).tolist()
        self._jump([(at, at) for at in edges if 0 < at < self._navigator.duration_s], direction)

    def _disagreement(self, direction: int = 1) -> None:
        walk = self._document.walk
        edges_s = np.union1d(boundaries(walk.labels), walk.presses.time_s)

        def snapped(time_s: float) -> float:
            near_s = nearest(edges_s, time_s)
            return near_s if abs(near_s - time_s) < SNAP_S else time_s

        spans = self._predictor.disagreements
        self._jump([(snapped(start_s), snapped(end_s)) for start_s, end_s in spans], direction)

    def _jump(self, spans: Sequence[TimeSpan], direction: int) -> None:
        """Select the next span that way, going round past the end."""
        spans, cursor_s = spans[::direction], self._navigator.cursor_s
        beyond = [span for span in spans if (span[0] - cursor_s) * direction > 0] or spans
        if beyond:
            self._navigator.play(False)
            self._navigator.go_to(*beyond[0], JUMP_VIEW_S)

    def _refresh(self) -> None:
        predictor = self._predictor
        self.play.setText("Pause" if self._navigator.playing else "Play")
        self.time.setText(fine_clock(self._navigator.cursor_s))
        for jump in (self.previous_change, self.next_change):
            jump.setEnabled(bool(len(self._document.walk.labels)))
        for jump in (self.previous_disagreement, self.next_disagreement):
            jump.setEnabled(bool(predictor.disagreements))
        self.status.say(self._status())

    def _status(self) -> str:
        predictor = self._predictor
        if not len(self._document.walk.packets):
            return "There is no CSI for a model to read."
        if predictor.problem:
            return predictor.problem
        if predictor.busy:
            reached_s = predictor.predictions.time_s[-1:].sum()
            return f"The model is reading the walk: {reached_s / self._navigator.duration_s:.0%}"
        if not len(self._document.walk.labels):
            return "There are no labels to compare with the model."
        return predictor.summary


class EditBar(QWidget):
    def __init__(
        self,
        document: WalkDocument,
        navigator: Navigator,
        predictor: BackgroundPredictor,
        edit: StartEdit,
    ) -> None:
        super().__init__()
        self._document, self._navigator, self._edit = document, navigator, edit
        self._predictor = predictor
        self.reading = ElidedLabel()
        self.relabel = {
            each: key_button(each.word, f"Make it {each.word}", partial(self._relabel, each), *keys)
            for each, keys in _KEYS.items()
        }
        self.distance = QLineEdit(placeholderText="metres")
        self.distance.setFixedWidth(72)
        self.distance.setAccessibleName("Distance in metres")
        self.set_distance = button("Set distance", self._set_distance)
        self.set_distance.setToolTip("Mark the cursor, or stand still for the whole selection")
        self.remove = key_button("Remove marks", "Remove the selected marks", self._remove, "Del")
        self.setLayout(
            row(
                (self.reading, 1),
                row(*self.relabel.values(), spacing=2),
                row(self.distance, self.set_distance, self.remove, spacing=2),
                spacing=12,
            )
        )
        self.distance.returnPressed.connect(self.set_distance.click)
        self.distance.textChanged.connect(self._refresh)
        for signal in (navigator.cursor_changed, document.changed, predictor.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _relabel(self, new: Label) -> None:
        start_s, end_s = self._navigator.selection
        self._edit(lambda editor: editor.relabel(start_s, end_s, new))

    def _set_distance(self) -> None:
        (start_s, end_s), distance_m = self._navigator.selection, self._typed_m()
        self.distance.clear()
        self.distance.clearFocus()
        self._edit(lambda editor: editor.set_distance(start_s, end_s, distance_m))

    def _remove(self) -> None:
        start_s, end_s = self._navigator.selection
        self._edit(lambda editor: editor.remove_marks(start_s, end_s))

    def _typed_m(self) -> float:
        try:
            return float(self.distance.text().replace(",", ".").rstrip("m "))
        except ValueError:
            return math.nan

    def _refresh(self) -> None:
        (start_s, end_s), editable = self._navigator.selection, not self._document.read_only
        marks = self._document.walk.marks
        inside = (start_s <= marks.time_s) & (marks.time_s <= end_s)
        inside &= not self._document.walk.info.marks_follow_route
        selected_m = marks.distance_m[inside & np.isfinite(marks.distance_m)].tolist()
        for each in self.relabel.values():
            each.setEnabled(editable and end_s > start_s)
        editable &= not self._document.walk.info.marks_follow_route
        self.distance.setEnabled(editable)
        self.set_distance.setEnabled(editable and not math.isnan(self._typed_m()))
        self.remove.setEnabled(editable and bool(selected_m))
        self.reading.say(self._reading(selected_m))

    def _reading(self, selected_m: list[float]) -> str:
        walk, (start_s, end_s) = self._document.walk, self._navigator.selection
        if end_s > start_s:
            parts = [f"{end_s - start_s:,.2f} s selected, to {fine_clock(end_s)}"]
            parts.append(self._predictor.words_between(start_s, end_s))
            parts += [count(len(selected_m), "mark")] if selected_m else []
        elif start_s:
            distance_m = selected_m[0] if selected_m else float(walk.marks.distance_at(start_s))
            parts = [Label(int(walk.labels.at(start_s))).word, self._predictor.words_at(start_s)]
            if not math.isnan(distance_m):
                parts.append(f"{'mark at ' if selected_m else ''}{distance_m:.4g} m")
            parts += [f"note: {text}" for time_s, text in walk.notes if time_s == start_s]
            gaps = (gap for gap in walk.gaps if gap.start_s <= start_s < gap.end_s)
            parts += [f"{_STREAMS[gap.stream]} gap: {gap.cause}" for gap in gaps]
        else:
            parts = [] if self._document.read_only else [_HINT]
        return "  ·  ".join(filter(None, [*parts, self._document.read_only]))
