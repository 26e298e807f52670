"""Which devices are on the air and how strongly, live or on a recorded walk."""

import asyncio
from dataclasses import replace
from math import isfinite
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QSlider, QStackedWidget, QWidget

from sightwalk.core.charts import Table
from sightwalk.core.errors import NotEnoughDataError, SightwalkError, explain
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import WINDOW_S, Detection
from sightwalk.core.interference.windows import open_sweeps
from sightwalk.core.live.analyses.interferers import OnAir
from sightwalk.core.live.session import LiveSession
from sightwalk.core.measurements import Unit, rows_between
from sightwalk.core.wording import clock
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.screens.interference.learn_wizard import LearnWizard, Step
from sightwalk.gui.screens.interference.panels import HotColdMeter, LibraryPanel
from sightwalk.gui.services.sounds import Sounds
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import (
    STRETCH,
    OrAdvice,
    TextTable,
    button,
    card,
    column,
    holding,
    label,
    row,
    say_or_hide,
)
from sightwalk.gui.widgets.dialogs import confirm


class WalkSurvey:
    """What was on the air in a recorded walk: over all of it, and in any one window."""

    def __init__(self, path: Path, library: Library) -> None:
        self.walk = walk = open_sweeps(path)[0]
        self.detector = Detector(library, walk.sweeps.frequency_hz)
        self.history = replace(self.detector.survey(walk.sweeps), unit=walk.info.spectrum_unit)

    def window(self, index: int) -> Detection:
        middle_s, sweeps = self.history.time_s[index], self.walk.sweeps
        rows = rows_between(sweeps, middle_s - WINDOW_S / 2, middle_s + WINDOW_S / 2)
        return self.detector.detect(sweeps[rows])


class InterferenceScreen(QWidget):
    def __init__(
        self, session: LiveSession, workspace: Workspace, sounds: Sounds, tasks: Tasks
    ) -> None:
        super().__init__()
        self._session, self._workspace, self._tasks = session, workspace, tasks
        self._on_air: OnAir | None = None
        self._survey: WalkSurvey | None = None
        self.detection: Detection | None = None
        self.source = QComboBox()
        self.source.addItems(["Live", "Chosen walk"])
        self.source.currentIndexChanged.connect(self._follow_source)
        self.moment, self._when = QSlider(Qt.Orientation.Horizontal), label("", "muted")
        self.moment.valueChanged.connect(self._follow_moment)
        self.spectrum, self.over_time = FigureView(), FigureView()
        self.charts = OrAdvice(holding(column((self.spectrum, 1), (self.over_time, 1))), "")
        self.wizard = LearnWizard(session.capture, workspace, sounds, tasks)
        self.pages = QStackedWidget()
        top = row(self.source, (self.moment, 100), STRETCH, self._when)
        self._warnings = label("", "warning", wrap=True)
        self.pages.addWidget(holding(column(top, (self.charts, 1), self._warnings)))
        self.pages.addWidget(self.wizard)
        self.wizard.ended.connect(lambda: self.pages.setCurrentIndex(0))

        self.library, self.meter = LibraryPanel(workspace, tasks), HotColdMeter(sounds)
        self.learn = button("Learn a device", lambda: tasks.start(self._learn(Step.OFF)), "primary")
        self.learn_background = button(
            "Background", lambda: tasks.start(self._learn(Step.BACKGROUND))
        )
        self.learn_background.setToolTip("Learn what is normally on the air here")
        self.devices = TextTable(["Device", "dBm", "Limit"])
        self.devices.setToolTip("Limit: the weakest power at which the device could have been seen")
        self.unknown = label("", "warning", wrap=True)
        self.learn_unknown = button("Learn this as a device", tasks.starter(self._learn_unknown))
        left = card("", (self.library, 1), row((self.learn, 1), self.learn_background))
        on_air = card("On the air", (self.devices, 1), self.unknown, self.learn_unknown)
        right = holding(column((on_air, 1), card("Hot and cold", self.meter)))
        for side in (left, right):
            side.setFixedWidth(270)
        self.setLayout(row(left, (card("", self.pages), 1), right))
        session.capture.ticked.connect(self._follow_live)
        workspace.selection_changed.connect(self._follow_source)
        workspace.library_changed.connect(self._follow_source)
        if not session.capture.setup.analyzer and workspace.selected:
            self.source.setCurrentIndex(1)

    @property
    def _live(self) -> bool:
        return self.source.currentIndex() == 0

    @property
    def _unit(self) -> Unit:
        if self._survey:
            return self._survey.walk.info.spectrum_unit
        return self._session.capture.health.spectrum.unit

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_source()

    def _follow_source(self) -> None:
        self._on_air = self._survey = None
        self.moment.hide()
        self._warnings.hide()
        self._when.clear()
        if self.isVisible():
            self._tasks.start(self._survey_chosen(), replaces="survey")

    def _follow_live(self) -> None:
        on_air = self._session.interferers.on_air
        if not self._live or on_air is self._on_air:
            return
        self._on_air = on_air
        if not self.isVisible():
            # Its tone goes on behind other screens.
            self.meter.show_detection(on_air.detection, self._unit)
            return
        self._show(on_air.detection, on_air.problem)
        if on_air.detection:
            self._when.setText(f"The last {WINDOW_S:.0f} s")
            self.over_time.show_figure(on_air.chart(self._unit))

    async def _survey_chosen(self) -> None:
        if self._live:
            return
        if not self._workspace.selected:
            self._show(None, "Choose a walk in the list.")
            return
        path = self._workspace.selected[0]
        self._show(None, f"Reading {path.stem}…")
        try:
            self._survey = await asyncio.to_thread(WalkSurvey, path, self._workspace.library)
        except (SightwalkError, OSError) as error:
            self._show(None, self._workspace.shortened(explain(error)))
            return
        self.over_time.show_figure(self._survey.history.chart())
        say_or_hide(self._warnings, " ".join(self._survey.walk.info.warnings))
        self.moment.setMaximum(len(self._survey.history.time_s) - 1)
        self.moment.show()
        self._follow_moment()

    def _follow_moment(self) -> None:
        async def show(survey: WalkSurvey) -> None:
            found = await asyncio.to_thread(survey.window, self.moment.value())
            if survey is self._survey:
                self._when.setText(
                    f"{survey.walk.name}, {clock(found.start_s)} to {clock(found.end_s)}"
                )
                self._show(found, "")

        if self._survey:
            self._tasks.start(show(self._survey), replaces="moment")

    def _show(self, detection: Detection | None, problem: str) -> None:
        self.detection = detection
        self.meter.show_detection(detection, self._unit)
        rows = _device_rows(detection) if detection else []
        self.devices.show_table(Table(["Device", self._unit, "Limit"], rows))
        unknown = detection.unknown if detection else None
        if unknown:
            where = unknown.described(self._unit)
            self.unknown.setText(f"Unknown energy: {where}. No signature explains it.")
        self.unknown.setVisible(unknown is not None)
        self.learn_unknown.setVisible(unknown is not None)
        if detection:
            self.charts.show_content()
            self.spectrum.show_figure(detection.chart(self._unit))
        else:
            self.charts.advise(problem)

    async def _learn(self, step: Step) -> None:
        """Live, start the wizard. On a walk, take the whole walk as the reference recording."""
        if self._live:
            if not len(self._session.capture.recent_sweeps()):
                raise NotEnoughDataError("No sweeps are coming in. Connect an analyzer first.")
            self.wizard.begin(step)
            self.pages.setCurrentIndex(1)
            return
        if not self._workspace.selected:
            raise NotEnoughDataError("Choose a walk in the list to learn from.")
        walk, *_ = await asyncio.to_thread(open_sweeps, self._workspace.selected[0])
        question = f"Take all of {walk.name} as normal? A device that was on in it may be missed."
        if step is not Step.BACKGROUND:
            await self.wizard.learn_from(walk.sweeps, None, walk.info.simulated)
            self.pages.setCurrentIndex(1)
        elif await confirm(self.window(), "Learn the background", question, "Learn"):
            await self._workspace.change_library(
                lambda library: library.with_background(walk.sweeps, simulated=walk.info.simulated)
            )

    async def _learn_unknown(self) -> None:
        if self.detection and self.detection.unknown:
            live = self._session.capture.health.spectrum
            simulated = (self._survey.walk.info if self._survey else live).simulated
            await self.wizard.learn_from(self.detection.unknown.sweeps, None, simulated)
            self.pages.setCurrentIndex(1)


def _device_rows(detection: Detection) -> list[list[str]]:
    """List what is there, then each learned device that is not."""
    absent = [device for device in detection.devices if not device.present and not device.generic]
    return [
        [
            device.name,
            f"{device.power_dbm:.0f}" if device.present else "absent",
            f"{device.weakest_dbm:.0f}" if isfinite(device.weakest_dbm) else "masked",
        ]
        for device in [*detection.present, *absent]
    ]
