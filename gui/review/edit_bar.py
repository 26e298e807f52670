"""The bar that says what is under the cursor, and edits the selection."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from sightwalk.core.measurements import Label, Stream
from sightwalk.core.wording import count
from sightwalk.gui.review.controls import Line, fine_clock, keyed
from sightwalk.gui.review.document import Document, Edit
from sightwalk.gui.review.opinion import Opinion
from sightwalk.gui.review.place import Place
from sightwalk.gui.widgets.basics import button, row

_KEYS = {Label.LOS: ("L", "PgUp"), Label.NLOS: ("N", "PgDown"), Label.UNLABELLED: ("U",)}
_STREAMS = {Stream.CSI: "CSI", Stream.SPECTRUM: "spectrum"}
_HINT = "Drag a boundary or a mark, or click or drag in the labels to select."


class EditBar(QWidget):
    def __init__(
        self, document: Document, place: Place, opinion: Opinion, edit: Callable[[Edit], None]
    ) -> None:
        super().__init__()
        self._document, self._place, self._edit = document, place, edit
        self._opinion = opinion
        self.reading = Line()
        self.relabel = {
            each: keyed(each.word, f"Make it {each.word}", partial(self._relabel, each), *keys)
            for each, keys in _KEYS.items()
        }
        self.distance = QLineEdit()
        self.distance.setFixedWidth(72)
        self.distance.setPlaceholderText("metres")
        self.distance.setAccessibleName("Distance in metres")
        self.set_distance = button("Set distance", self._set_distance)
        self.set_distance.setToolTip("Mark the cursor, or stand still for the whole selection")
        self.remove = keyed("Remove marks", "Remove the selected marks", self._remove, "Del")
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
        for signal in (place.cursor_changed, document.changed, opinion.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _relabel(self, new: Label) -> None:
        start_s, end_s = self._place.selection
        self._edit(lambda editor: editor.relabel(start_s, end_s, new))

    def _set_distance(self) -> None:
        (start_s, end_s), distance_m = self._place.selection, self._typed_m()
        self.distance.clear()
        self.distance.clearFocus()
        self._edit(lambda editor: editor.set_distance(start_s, end_s, distance_m))

    def _remove(self) -> None:
        start_s, end_s = self._place.selection
        self._edit(lambda editor: editor.remove_marks(start_s, end_s))

    def _typed_m(self) -> float:
        try:
            return float(self.distance.text().replace(",", ".").rstrip("m "))
        except ValueError:
            return math.nan

    def _refresh(self) -> None:
        (start_s, end_s), editable = self._place.selection, not self._document.read_only
        marks = self._document.walk.marks
        inside = (start_s <= marks.time_s) & (marks.time_s <= end_s)
        selected_m = marks.distance_m[inside & np.isfinite(marks.distance_m)].tolist()
        for each in self.relabel.values():
            each.setEnabled(editable and end_s > start_s)
        self.distance.setEnabled(editable)
        self.set_distance.setEnabled(editable and not math.isnan(self._typed_m()))
        self.remove.setEnabled(editable and bool(selected_m))
        self.reading.say(self._reading(selected_m))

    def _reading(self, selected_m: list[float]) -> str:
        walk, (start_s, end_s) = self._document.walk, self._place.selection
        if end_s > start_s:
            parts = [f"{end_s - start_s:,.2f} s selected, to {fine_clock(end_s)}"]
            parts += [count(len(selected_m), "mark")] if selected_m else []
        elif start_s:
            distance_m = selected_m[0] if selected_m else float(walk.marks.distance_at(start_s))
            parts = [Label(int(walk.labels.at(start_s))).word, self._opinion.words_at(start_s)]
            if not math.isnan(distance_m):
                parts.append(f"{'mark at ' if selected_m else ''}{distance_m:.4g} m")
            gaps = (gap for gap in walk.gaps if gap.start_s <= start_s < gap.end_s)
            parts += [f"{_STREAMS[gap.stream]} gap: {gap.cause}" for gap in gaps]
        else:
            parts = [] if self._document.read_only else [_HINT]
        return "  ·  ".join(filter(None, [*parts, self._document.read_only]))
