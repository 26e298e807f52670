"""One open walk: its timeline, the bars around it, and the work that feeds them."""

import asyncio
from pathlib import Path

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from sightwalk.gui.plots.canvas import AXIS_WIDTH
from sightwalk.gui.plots.waterfall import SCALE_WIDTH
from sightwalk.gui.review.document import Document, Edit
from sightwalk.gui.review.edit_bar import EditBar
from sightwalk.gui.review.heading import Heading
from sightwalk.gui.review.opinion import Opinion
from sightwalk.gui.review.overview import Overview
from sightwalk.gui.review.place import Place
from sightwalk.gui.review.pointer import Pointer
from sightwalk.gui.review.reading import Excerpt
from sightwalk.gui.review.timeline import ReviewTimeline
from sightwalk.gui.review.transport import Transport
from sightwalk.gui.tasks import Tasks
from sightwalk.gui.widgets.basics import card, column, row

_READING, _PREDICTING, _COMPARING = "review reading", "review predicting", "review comparing"


class Page(QWidget):
    def __init__(self, document: Document, tasks: Tasks) -> None:
        super().__init__()
        self.document, self._tasks = document, tasks
        self._showing = asyncio.Event()
        self._reading = False
        self._model: Path | None = None
        self.place = Place(document.walk.duration_s, self)
        self.opinion = Opinion(self._showing, self)
        self.heading = Heading(document, self._edit)
        self.timeline = ReviewTimeline(document.walk, self.place)
        self.overview = Overview(self.place)
        self.transport = Transport(document, self.place, self.opinion)
        self.edit_bar = EditBar(document, self.place, self.opinion, self._edit)
        Pointer(self.timeline, None if document.read_only else self._edit)

        under_plots = row(self.overview)
        under_plots.setContentsMargins(AXIS_WIDTH + 3, 0, SCALE_WIDTH + 9, 2)
        plots = card("", (self.timeline, 1), under_plots, margin=6, spacing=0)
        self.setLayout(column(self.heading, (plots, 1), self.transport, self.edit_bar, spacing=6))

        self.place.view_changed.connect(self._follow_view)
        self.opinion.changed.connect(self._show_opinion)
        document.changed.connect(self._show_walk)
        document.transmitter_changed.connect(self._start_work)
        self._show_walk()

    def use_model(self, path: Path | None) -> None:
        self._model = path
        self._start_work()

    def stop(self) -> None:
        """Stop playing, reading and predicting, for good."""
        self.place.play(False)
        self.document.changed.disconnect(self._show_walk)
        self.document.transmitter_changed.disconnect(self._start_work)
        for name in (_READING, _PREDICTING, _COMPARING):
            self._tasks.cancel(name)

    def showEvent(self, event: QShowEvent) -> None:
        self._showing.set()

    def hideEvent(self, event: QHideEvent) -> None:
        self._showing.clear()
        self.place.play(False)

    def _edit(self, edit: Edit) -> None:
        self._tasks.start(self.document.edit(edit))

    def _show_walk(self) -> None:
        self.timeline.show_walk(self.document.walk)
        self._tasks.start(self.opinion.compare(self.document.walk.labels), replaces=_COMPARING)

    def _show_opinion(self) -> None:
        self.timeline.show_opinion(self.opinion.verdicts, self.opinion.disagreements)
        self.overview.show_spans(self.document.walk.labels, self.opinion.disagreements)

    def _start_work(self) -> None:
        self._start_reading()
        if self._model and len(self.document.walk.packets):
            forming = self.opinion.form(self._model, self.document.walk)
            self._tasks.start(forming, replaces=_PREDICTING)

    def _follow_view(self) -> None:
        if not self.place.playing:  # playback may never end, and the verdicts are wanted for it
            self.opinion.hold()
        if not self._reading and not self._has_excerpt():
            self._start_reading()

    def _start_reading(self) -> None:
        self._reading = True
        self._tasks.start(self._read(), replaces=_READING)

    def _has_excerpt(self) -> bool:
        return self.timeline.excerpt is not None and self.timeline.excerpt.suits(self.place.view)

    async def _read(self) -> None:
        """Read until the view is caught up with. After a failure, nothing more is read."""
        while True:
            walk, summary = self.document.walk, self.document.summary
            share = summary.usable / max(summary.packets, 1)
            excerpt = await asyncio.to_thread(Excerpt.read, walk, self.place.view, share)
            self.timeline.show_excerpt(excerpt)
            if self._has_excerpt():
                self._reading = False
                return
