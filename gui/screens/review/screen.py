"""The Review screen, and its page for one open walk: the timeline, the bars, and their work."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.record.standing import CampaignRecord
from sightwalk.core.measurements.traces import Excerpt
from sightwalk.gui.plots.canvas import AXIS_WIDTH
from sightwalk.gui.plots.items import SCALE_WIDTH
from sightwalk.gui.plots.timeline import CsiViewChoice
from sightwalk.gui.screens.review.bars import JUMP_VIEW_S, EditBar, PlaybackBar, WalkHeader
from sightwalk.gui.screens.review.document import Edit, WalkDocument
from sightwalk.gui.screens.review.mouse import TimelineMouse
from sightwalk.gui.screens.review.navigator import Navigator
from sightwalk.gui.screens.review.predictor import BackgroundPredictor
from sightwalk.gui.screens.review.route import NotesPanel, RoutePanel
from sightwalk.gui.screens.review.timeline import OverviewStrip, ReviewTimeline
from sightwalk.gui.screens.review.verdicts import VerdictsPanel
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.basics import OrAdvice, card, column, holding, row

_READING, _PREDICTING, _COMPARING = "review reading", "review predicting", "review comparing"
_MAPPING = "review mapping"
WATCH_MS = 500
ADVICE = "Choose a walk in the list to look through it and correct its labels, marks and route."


class WalkPage(QWidget):
    spectrum_wanted = Signal(Path, float, float)

    def __init__(self, document: WalkDocument, tasks: Tasks) -> None:
        super().__init__()
        self.document, self._tasks = document, tasks
        self._showing = asyncio.Event()
        self._reading = False
        self._model: Path | None = None
        self._record = CampaignRecord()
        self.navigator = Navigator(document.walk.duration_s, self)
        self.predictor = BackgroundPredictor(self._showing, self)
        self.header = WalkHeader(document, self._edit)
        self.timeline = ReviewTimeline(document.walk, self.navigator)
        self.timeline.setMinimumHeight(210)
        self.csi_views = CsiViewChoice()
        self.csi_views.chosen.connect(self.timeline.set_csi_view)
        self.overview = OverviewStrip(self.navigator)
        self.playback = PlaybackBar(document, self.navigator, self.predictor)
        self.edit_bar = EditBar(document, self.navigator, self.predictor, self._edit)
        TimelineMouse(self.timeline, None if document.read_only else self._edit)

        under_plots = row(self.overview)
        under_plots.setContentsMargins(AXIS_WIDTH + 3, 0, SCALE_WIDTH + 9, 2)
        plots = card("", self.csi_views, (self.timeline, 1), under_plots, margin=6, spacing=0)
        self.csi_views.setVisible(len(document.walk.packets) > 0)
        self._beside = QSplitter(childrenCollapsible=False)
        self._beside.addWidget(plots)
        self.verdicts = VerdictsPanel(self.navigator, self.predictor)
        self._listed = card("", (self.verdicts, 1), margin=6)
        self._beside.addWidget(self._listed)
        self._beside.setStretchFactor(0, 1)
        self._listed.hide()
        self.route: RoutePanel | None = None  # built when it is first shown
        self.notes: NotesPanel | None = None
        bars = self.playback, self.edit_bar
        self.setLayout(column(self.header, (self._beside, 1), *bars, spacing=6))

        self.header.spectrum.clicked.connect(self._ask_for_spectrum)
        self.header.verdicts.toggled.connect(self._show_verdicts)
        self.header.route.toggled.connect(self._show_route)
        self.header.route.setChecked(bool(len(document.walk.route) or document.walk.notes))
        self.navigator.view_changed.connect(self._follow_view)
        self.predictor.changed.connect(self._show_predictions)
        document.changed.connect(self._show_walk)
        document.transmitter_changed.connect(self._start_work)
        self._show_walk()

    def use_model(self, path: Path | None) -> None:
        self._model = path
        self._start_work()

    def use_record(self, record: CampaignRecord) -> None:
        self._record = record
        self._compare()

    def stop(self) -> None:
        """Stop playing, reading and predicting, for good."""
        self.navigator.play(False)
        self.document.changed.disconnect(self._show_walk)
        self.document.transmitter_changed.disconnect(self._start_work)
        for name in (_READING, _PREDICTING, _COMPARING, _MAPPING):
            self._tasks.cancel(name)

    def showEvent(self, event: QShowEvent) -> None:
        self._showing.set()
        self._tasks.start(self.document.follow_plan())

    def hideEvent(self, event: QHideEvent) -> None:
        self._showing.clear()
        self.navigator.play(False)

    def _edit(self, edit: Edit) -> None:
        self._tasks.start(self.document.edit(edit))

    def _show_walk(self) -> None:
        self.timeline.show_walk(self.document.walk)
        self._compare()
        self._draw_route()

    def _compare(self) -> None:
        comparing = self.predictor.compare(self.document.walk, self._record)
        self._tasks.start(comparing, replaces=_COMPARING)

    def _show_verdicts(self, shown: bool) -> None:
        """They take turns with the route: a small window has no room for both."""
        if shown:
            self.header.route.setChecked(False)
        self._listed.setVisible(shown)

    def _show_route(self, shown: bool) -> None:
        if shown:
            self.header.verdicts.setChecked(False)
        if not self.route:
            self.route = RoutePanel(self.document, self.navigator, self._edit)
            self.notes = NotesPanel(self.document, self.navigator, self._edit)
            self._beside.addWidget(card("", (self.route, 1), self.notes, margin=6, spacing=4))
            self._beside.setStretchFactor(2, 1)
            self._beside.setSizes([6000, 0, 4000])  # which Qt takes as shares
            self._draw_route()
        if panel := self.route.parentWidget():
            panel.setVisible(shown)

    def _draw_route(self) -> None:
        if self.route:
            self._tasks.start(self.route.show_walk(), replaces=_MAPPING)

    def _ask_for_spectrum(self) -> None:
        start_s, end_s = self.navigator.selection
        stretch = (start_s, end_s) if start_s < end_s else self.navigator.view
        self.spectrum_wanted.emit(self.document.path, *stretch)

    def _show_predictions(self) -> None:
        self.timeline.show_predictions(self.predictor.verdicts, self.predictor.disagreements)
        self.timeline.set_guess(self.predictor.is_guess)
        self.overview.show_spans(self.document.walk.labels, self.predictor.disagreements)

    def _start_work(self) -> None:
        self._start_reading()
        if self._model and len(self.document.walk.packets):
            predicting = self.predictor.predict(self._model, self.document.walk)
            self._tasks.start(predicting, replaces=_PREDICTING)

    def _follow_view(self) -> None:
        if not self.navigator.playing:  # playback may never end, and the verdicts are wanted for it
            self.predictor.hold()
            self.document.hold()
        if not self._reading and not self._has_excerpt():
            self._start_reading()

    def _start_reading(self) -> None:
        self._reading = True
        self._tasks.start(self._read(), replaces=_READING)

    def _has_excerpt(self) -> bool:
        excerpt = self.timeline.excerpt
        return excerpt is not None and excerpt.suits(self.navigator.view)

    async def _read(self) -> None:
        """Read until the view is caught up with. After a failure, nothing more is read."""
        while True:
            walk, summary = self.document.walk, self.document.summary
            share = summary.usable / max(summary.packets, 1)
            view, shown = self.navigator.view, self.timeline.csi_view
            excerpt = await asyncio.to_thread(Excerpt.read, walk, view, share, shown)
            self.timeline.show_excerpt(excerpt)
            if self._has_excerpt():
                self._reading = False
                return


class ReviewScreen(QWidget):
    edited = Signal(Path)
    spectrum_wanted = Signal(Path, float, float)  # of the selection, or else the stretch in view

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.page: WalkPage | None = None
        self._tasks = tasks
        self._model: Path | None = None
        self._record = CampaignRecord()
        self._devices: Sequence[str] = ()
        self._moment: tuple[Path, float] | None = None  # to go to, once that walk is open
        self._turn = asyncio.Lock()
        self._folding: asyncio.Future[None] | None = None
        self._holder = column()
        self.advice = OrAdvice(holding(self._holder), ADVICE)
        self.setLayout(column(self.advice))
        self._watch = QTimer(self, interval=WATCH_MS)
        self._watch.timeout.connect(self._reopen_if_outdated)

    @property
    def path(self) -> Path | None:
        return self.page.document.path if self.page else None

    async def open(self, path: Path) -> None:
        async with self._turn:
            await self._close()
            self.advice.advise(f"Opening {path.stem}…")
            try:
                document = await WalkDocument.open(path)
            finally:
                self.advice.advise(ADVICE)
            document.edited.connect(self.edited)
            self.page = WalkPage(document, self._tasks)
            self.page.spectrum_wanted.connect(self.spectrum_wanted)
            self.page.use_record(self._record)
            self.page.use_model(self._model)
            self.page.header.offer_devices(self._devices)
            self._holder.addWidget(self.page)
            self.advice.show_content()
            if document.read_only:
                self._watch.start()
            moment, self._moment = self._moment, None
            if moment and moment[0] == path:
                self.show_moment(document.path, moment[1])

    def show_moment(self, path: Path, time_s: float) -> None:
        """Put the cursor at a time in a walk: now if it is open, or else if it is opened next."""
        if self.page and self.path == path:
            self.page.navigator.go_to(time_s, time_s, JUMP_VIEW_S)
        else:
            self._moment = path, time_s

    async def close_walk(self) -> None:
        """Stop all work on the walk, and fold its edits into its file."""
        async with self._turn:
            await self._close()

    def set_model(self, path: Path) -> None:
        self._model = path
        if self.page:
            self.page.use_model(path)

    def set_record(self, record: CampaignRecord) -> None:
        self._record = record
        if self.page:
            self.page.use_record(record)

    def set_devices(self, names: Sequence[str]) -> None:
        """Name the devices that a walk's distances may be said to be from."""
        self._devices = names
        if self.page:
            self.page.header.offer_devices(names)

    def _reopen_if_outdated(self) -> None:
        if self.page and self.page.document.outdated:
            self._tasks.start(self._reopen(self.page))

    async def _reopen(self, page: WalkPage) -> None:
        if page is self.page and not self._turn.locked():
            await self.open(page.document.path)

    async def _close(self) -> None:
        self._watch.stop()
        page, self.page = self.page, None
        if page:
            page.stop()
            page.hide()
            page.deleteLater()
            self.advice.advise(ADVICE)
            self._folding = page.document.close()
        if self._folding:
            # Waited for, never cancelled: a caller that gives up leaves it to the next.
            await asyncio.wait([self._folding])
            folded, self._folding = self._folding, None
            try:
                folded.result()
            except (SightwalkError, OSError) as error:
                self._tasks.failed.emit(f"{explain(error)} Your edits are kept beside the walk.")
