"""The line above the timeline: which walk this is, how sound it is, and what it measured."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLabel, QWidget

from sightwalk.core.measurements import MarksFrom, Walk, format_address
from sightwalk.core.walks.assessment import Grade, assess
from sightwalk.core.walks.editor import Editor
from sightwalk.core.wording import clock
from sightwalk.gui.screens.review.document import StartEdit, WalkDocument
from sightwalk.gui.widgets.basics import (
    ElidedLabel,
    button,
    column,
    key_button,
    label,
    row,
    set_role,
)
from sightwalk.gui.widgets.choices import MarksFromChoice

MAX_TRANSMITTERS = 20
_ROLES = {Grade.GOOD: "muted", Grade.CHECK: "warning", Grade.REDO: "alarm"}


class WalkHeader(QWidget):
    def __init__(self, document: WalkDocument, edit: StartEdit) -> None:
        super().__init__()
        self._document, self._edit = document, edit
        self._devices: Sequence[str] = ()
        walk = document.walk
        self.title = label(walk.name, "title")
        self.title.setMaximumWidth(320)
        self.details, self.health = ElidedLabel("muted"), ElidedLabel()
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
        below = row((self.health, 1), label("Distances from", "muted"), self.marks_from)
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
        choice = QComboBox()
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
