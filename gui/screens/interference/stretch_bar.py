"""Chooses a stretch of a recording, and reads and surveys it behind the window."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.detecting import surveyor
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import WINDOW_S, Detection, History
from sightwalk.core.interference.spectrum import SpectrumStatistics, SweepWaterfall
from sightwalk.core.interference.stretch import Stretch, with_a_sweep
from sightwalk.core.interference.windows import open_sweeps
from sightwalk.core.measurements import Walk
from sightwalk.core.measurements.traces import TimeSpan
from sightwalk.gui.screens.interference.spectrum_page import SpectrumPage
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import button, label, row
from sightwalk.gui.widgets.fields import NumberField

_WATERFALL_ROWS = 400
_READING = "spectrum reading"


@dataclass(frozen=True, eq=False)
class StretchSurvey:
    history: History
    last_window: Detection

    @classmethod
    def of(cls, walk: Walk, stretch: Stretch, library: Library) -> "StretchSurvey":
        history = surveyor(library)(replace(walk, sweeps=stretch))
        start_s, end_s = history.spans_s[-1]
        window = stretch.between(start_s, np.nextafter(end_s, np.inf))
        detector = Detector(library, stretch.frequency_hz, unit=history.unit)
        return cls(history, detector.detect(window))


class StretchBar(QWidget):
    """The spectrum shows as soon as it is read. The survey takes longer, and may fail alone."""

    opened = Signal()
    failed = Signal(str)  # there is no spectrum to show
    surveyed = Signal(object, str)  # a StretchSurvey, or None and why

    def __init__(self, page: SpectrumPage, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._page, self._workspace, self._tasks = page, workspace, tasks
        self.walk: Walk | None = None
        self.stretch: Stretch | None = None
        self.span_s: TimeSpan = 0, 0
        self._shown_s: TimeSpan | None = None  # by the waterfall
        self._path: Path | None = None
        self._wanted_s: TimeSpan | None = None  # None for the whole walk
        self.start, self.end = (NumberField(0, 1, unit="s", decimals=1) for _ in range(2))
        for field, name in [(self.start, "Start"), (self.end, "End")]:
            field.setMinimum(0)
            field.setKeyboardTracking(False)
            field.setAccessibleName(name)
            field.setToolTip("Or drag up or down the waterfall, or click on it")
            field.valueChanged.connect(lambda: self.choose(self.start.value(), self.end.value()))
        self.enlarge = button("Enlarge", lambda: self._show(self.span_s))
        self.enlarge.setToolTip("Fill the waterfall with this stretch")
        self.whole = button("All", self._show_whole)
        self.whole.setToolTip("Go back to the whole walk")
        self.setLayout(row(self.start, label("to"), self.end, self.enlarge, self.whole, spacing=3))
        page.mouse.stretch_dragged.connect(self.choose)
        page.mouse.moment_clicked.connect(self._choose_moment)

    def remember(self, path: Path, span_s: TimeSpan | None) -> None:
        """Set the stretch that this walk will open on."""
        self._path, self._wanted_s = path, span_s

    def open(self, path: Path) -> None:
        """Read a walk afresh. The same walk as before keeps its stretch."""
        self.close_walk()
        if path != self._path:
            self.remember(path, None)
        self._tasks.start(self._open(path), replaces=_READING)

    def close_walk(self) -> None:
        self._stop()
        self.walk = self.stretch = self._shown_s = None
        self.setEnabled(False)

    def choose(self, start_s: float, end_s: float) -> None:
        self._wanted_s = min(start_s, end_s), max(start_s, end_s)
        self._show(self._shown_s)

    def _choose_moment(self, time_s: float) -> None:
        """Take a window about a moment or, where little more than that shows, one sweep."""
        if self._shown_s:
            half_s = WINDOW_S / 2 * (self._shown_s[1] - self._shown_s[0] > 2 * WINDOW_S)
            self.choose(time_s - half_s, time_s + half_s)

    def _show_whole(self) -> None:
        self._wanted_s = None
        self._show(None)

    def _show(self, shown_s: TimeSpan | None) -> None:
        if self.walk:
            self._stop()
            self._tasks.start(self._read(self.walk, shown_s), replaces=_READING)

    def _stop(self) -> None:
        self._tasks.cancel(_READING)
        self._abandon()

    def _abandon(self) -> None:
        if self.stretch is not None:
            self.stretch.abandon()

    async def _open(self, path: Path) -> None:
        try:
            walk, *_ = await asyncio.to_thread(open_sweeps, path)
        except (SightwalkError, OSError) as error:
            self.failed.emit(explain(error))
            return
        self.walk = walk
        await self._read(walk, None)

    async def _read(self, walk: Walk, shown_s: TimeSpan | None) -> None:
        self.surveyed.emit(None, "Looking for sources…")
        try:
            stretch = await self._read_spectrum(walk, shown_s)
        except (SightwalkError, OSError) as error:
            self._abandon()
            self.failed.emit(explain(error))
            return
        self.opened.emit()
        try:
            surveying = asyncio.to_thread(StretchSurvey.of, walk, stretch, self._workspace.library)
            survey = await self._tasks.watch(_READING, "Looking for sources", surveying)
        except (SightwalkError, OSError) as error:
            self.surveyed.emit(None, explain(error))
        else:
            self.surveyed.emit(survey, "")

    async def _read_spectrum(self, walk: Walk, shown_s: TimeSpan | None) -> Stretch:
        plot, whole_s = self._page.plot, (0.0, walk.duration_s)
        self.span_s = span_s = await asyncio.to_thread(
            with_a_sweep, walk, self._wanted_s or whole_s
        )
        if not shown_s or not shown_s[0] <= span_s[0] <= span_s[1] <= shown_s[1]:
            shown_s = whole_s
        if shown_s != self._shown_s:
            self.stretch = shown = Stretch(walk.sweeps, *shown_s)
            drawing = asyncio.to_thread(SweepWaterfall.of, shown, shown_s, _WATERFALL_ROWS)
            waterfall = await self._tasks.watch(_READING, "Reading the sweeps", drawing)
            plot.show_waterfall(waterfall, shown_s)
            self._shown_s = shown_s
        plot.show_stretch(span_s if span_s != shown_s else None)
        for field, time_s in zip((self.start, self.end), span_s, strict=True):
            with QSignalBlocker(field):
                field.setMaximum(walk.duration_s + 0.1)
                field.setValue(time_s)
        self.setEnabled(len(walk.sweeps) > 1)
        self.enlarge.setEnabled(span_s != shown_s)
        self.whole.setEnabled(span_s != whole_s)
        self.stretch = stretch = Stretch(walk.sweeps, *span_s)
        counting = asyncio.to_thread(SpectrumStatistics.of, stretch)
        statistics = await self._tasks.watch(_READING, "Reading the sweeps", counting)
        plot.trace_alone = len(walk.sweeps) == 1
        self._page.show_statistics(statistics, walk.info.spectrum_unit)
        return stretch
