"""The label, the model's verdict, notes and Record, which Live and the map both keep at hand."""

from dataclasses import replace
from operator import is_

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from sightwalk.core.live.analyses.verdict import Indicator, Verdict
from sightwalk.core.live.annotations import Action
from sightwalk.core.live.session import LiveSession
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.looks import verdict_word
from sightwalk.core.measurements import Label
from sightwalk.core.measurements.annotations import MAX_NOTE_LENGTH
from sightwalk.core.system.clock import now
from sightwalk.gui.plots.items import Fill
from sightwalk.gui.screens.live.controls import Controls
from sightwalk.gui.screens.live.recording import RecordingController
from sightwalk.gui.services.keys import Keys, event_age_s
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import column, row
from sightwalk.gui.widgets.tile import Face, Shape, Tile

NOTE_KEYS = "Ctrl+T"
_HIDDEN = Face(
    "Model", Shape.DASH, "Hidden", note="So that it cannot steer your labels. Click to show."
)
LOOKS = {
    Indicator.LOS: (Shape.DISC, Fill.LOS),
    Indicator.NLOS: (Shape.SQUARE, Fill.NLOS),
    Indicator.UNSURE: (Shape.DIAMOND, Fill.UNSURE),
}


class WalkBar(QWidget):
    """There is just one. It moves to whichever of the two screens is showing."""

    def __init__(
        self, session: LiveSession, workspace: Workspace, keys: Keys, recording: RecordingController
    ) -> None:
        super().__init__()
        self._session, self._workspace, self.keys = session, workspace, keys
        self._capture = session.capture
        self._shown: tuple[object, ...] = (None,)
        self.my_label, self.verdict = Tile(), Tile()
        self.my_label.pressed_ago.connect(
            lambda age_s: session.annotations.act(Action.TOGGLE, now() - age_s)
        )
        self.verdict.setCheckable(True)  # checked is hidden
        self.controls = Controls(session, recording)
        for tile in (self.my_label, self.verdict):
            tile.setMinimumWidth(170)  # for a window of 960 pixels
        self.note = NoteField(session, keys)
        recording.stopping.connect(self.note.add)
        tiles = column((row((self.my_label, 1), (self.verdict, 1)), 1), self.note, spacing=4)
        self.setLayout(row((tiles, 1), self.controls))
        session.capture.ticked.connect(self._draw_verdict)
        session.annotations.label_changed.connect(self._show_label)
        keys.rebound.connect(self._show_label)
        self._show_label()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw_verdict()

    def _show_label(self) -> None:
        state, name_of = self._session.annotations.label, self.keys.name_of
        hint = f"{name_of(Action.TOGGLE)} toggles · {name_of(Action.LOS)} LOS · "
        hint += f"{name_of(Action.NLOS)} NLOS"
        heading = "My label" if self._capture.walking else "My label (practice)"
        self.my_label.show_face(Face(heading, Shape.of(state), state.word, note=hint))
        self.my_label.repaint()  # now, rather than with the next frame of the plots

    def _draw_verdict(self) -> None:
        verdict = self._session.line_of_sight.verdict_at(now())
        shown = verdict, self._workspace.card, self.verdict.isChecked()
        if all(map(is_, shown, self._shown)) or not self.isVisible() or self.window().isMinimized():
            return
        self._shown = shown
        face = _face_of(verdict, self._workspace.card)
        self.verdict.show_face(_HIDDEN if self.verdict.isChecked() else face)
        self.verdict.setToolTip(verdict.record.summary if verdict.record else "")


class NoteField(QLineEdit):
    """A note has the time of its first letter. The walking keys are back once it is added."""

    def __init__(self, session: LiveSession, keys: Keys) -> None:
        super().__init__(maxLength=MAX_NOTE_LENGTH)
        self._session, self._keys = session, keys
        self._began: float | None = None
        self.setAccessibleName("Note")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.textEdited.connect(self._follow_text)
        self.editingFinished.connect(self.add)
        session.capture.phase_changed.connect(self._show)
        session.annotations.notes_changed.connect(self._show)
        keys.rebound.connect(self._show)
        self._show()

    def add(self) -> None:
        text, began, self._began = self.text().strip(), self._began, None
        self.clear()
        self.clearFocus()
        if text:
            self._session.annotations.note(text, began or now())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clear()
            self.add()
            return
        if not self.text():
            self._began = now() - event_age_s(event)
        super().keyPressEvent(event)

    def _follow_text(self, text: str) -> None:
        self._began = (self._began or now()) if text else None

    def _show(self) -> None:
        notes, walking = self._session.annotations.notes(), self._session.capture.walking
        hint = f"{NOTE_KEYS} types a note · {self._keys.name_of(Action.NOTE)} adds a numbered one"
        self.setPlaceholderText(f"Noted: {notes[-1].text} · {hint}" if notes else hint)
        self.setEnabled(walking)


def _face_of(verdict: Verdict, card: ModelCard | None) -> Face:
    trained, record = f"Trained on {card.trained_on}" if card else "", verdict.record
    if verdict.state not in LOOKS:
        return Face("Model", Shape.DASH, verdict.state.value, note=verdict.note or trained)
    words = record.words[0].upper() + record.words[1:] if record else ""
    notes = [f"⚠ {verdict.note}" if verdict.note else "", words, trained]
    face = Face("Model", LOOKS[verdict.state][0], verdict.state.value)
    face = replace(face, note=" · ".join(filter(None, notes)))
    if record and record.supports_confidence:
        return replace(face, figure=f"{min(verdict.confidence, 0.99):.0%}")
    if record and record.is_guess and verdict.state is not Indicator.UNSURE:
        word = verdict_word(Label[verdict.state.name], is_guess=True)
        return replace(face, heading="Model's guess", word=word, is_guess=True)
    return face
