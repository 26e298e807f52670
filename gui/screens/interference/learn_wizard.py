"""The steps of learning a device: record it off, record it on, and name its signature."""

import asyncio
from dataclasses import replace
from enum import Enum

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from sightwalk.core.charts import Line
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.library import REFERENCE_S, Library
from sightwalk.core.interference.spectrum import SpectrumStatistics, Trace, trace_line
from sightwalk.core.live.controller import CaptureController
from sightwalk.core.measurements import Sweeps, SweepSeries, Unit
from sightwalk.core.system.clock import now
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.services.sounds import Sound, Sounds
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import STRETCH, button, column, label, named, row, say

ENOUGH_SWEEPS = 15  # to let an impatient user end a step early
_UNNAMED = "New device"
_REDRAW_S = 0.25


class Step(Enum):
    OFF = ("Step 1 of 3: device off", "Stand within a few metres of it, and switch it off.")
    ON = ("Step 2 of 3: device on", "Stay where you are. Switch it on, and make it transmit.")
    NAME = ("Step 3 of 3: name it", "This is its signature.")
    BACKGROUND = ("Learn the background", "Switch off every device that you may be looking for.")


class LearnWizard(QWidget):
    """It is part of the screen and no dialog, so live work goes on around it."""

    ended = Signal()
    saved = Signal(str)  # the new device's name

    def __init__(
        self, capture: CaptureController, workspace: Workspace, sounds: Sounds, tasks: Tasks
    ) -> None:
        super().__init__()
        self._capture, self._workspace, self._sounds = capture, workspace, sounds
        self._tasks = tasks
        self.step = Step.OFF
        self._off: SweepSeries | None = None
        self._heard: list[Sweeps] = []
        self._began: float | None = None
        self._learned = Library()
        self._drawn_s = 0.0
        self._statistics: SpectrumStatistics | None = None  # of what this step has heard
        self._off_line: Line | None = None
        self._title, self.advice = label("", "title"), label(wrap=True)
        self._bar = named(QProgressBar(maximum=1000, textVisible=False), "Time listened")
        self.spectrum = FigureView(titled=False)
        self.name = named(QLineEdit(placeholderText="What is it?"), "The device's name")
        self.name.returnPressed.connect(self._go_on)
        self.go_on = button("", self._go_on, "primary")
        self.go_on.setMinimumWidth(150)
        actions = row((self.name, 2), STRETCH, button("Cancel", self._end), self.go_on)
        parts = self._title, self.advice, self._bar, (self.spectrum, 1), actions
        self.setLayout(column(*parts, margin=6, spacing=12))
        capture.sweeps_came.connect(self._hear)
        capture.ticked.connect(self._draw_if_due)
        workspace.opened.connect(self._end)

    @property
    def _unit(self) -> Unit:
        return self._capture.health.spectrum.unit

    def begin(self, step: Step) -> None:
        self.step, self._began, self._statistics = step, None, None
        self._title.setText(step.value[0])
        say(self.advice, step.value[1])
        self._bar.hide()
        self.name.setVisible(step is Step.NAME)
        self.go_on.setText("Save" if step is Step.NAME else f"Listen for {REFERENCE_S:.0f} s")
        self.go_on.setEnabled(True)
        if step is not Step.NAME:
            self._draw()

    async def learn_from(
        self,
        sweeps: SweepSeries,
        off: SweepSeries | None,
        simulated: bool,
        unit: Unit,
        title: str = "",
    ) -> None:
        """Go to the last step, with sweeps that are already there."""
        known = Library(backgrounds=self._workspace.library.backgrounds)
        self._learned = await asyncio.to_thread(
            known.with_device, _UNNAMED, sweeps, off=off, simulated=simulated
        )
        self.begin(Step.NAME)
        if title:
            self._title.setText(title)
        self.spectrum.show_figure(self._learned[_UNNAMED].chart(unit))
        self.name.clear()
        self.name.setFocus()

    def _go_on(self) -> None:
        if self.step is not Step.NAME and self._began is None:
            self._heard, self._began, self._statistics = [], now(), None
            say(self.advice, "Listening. Keep the analyzer still.")
            self._bar.setValue(0)
            self._bar.show()
            self.go_on.setText("That is enough")
            self.go_on.setEnabled(False)
        else:
            self._finish_step()

    def _hear(self, sweeps: Sweeps) -> None:
        if self._began is None:
            return
        if self._heard and not sweeps.same_range(self._heard[0]):
            self.begin(self.step)
            say(self.advice, "The sweep range changed. Listen again.", "alarm")
            return
        self._heard.append(sweeps)
        self._statistics = self._statistics or SpectrumStatistics(sweeps.frequency_hz)
        self._statistics.add(sweeps)
        self._bar.setValue(round(1000 * min(1, (now() - self._began) / REFERENCE_S)))
        self.go_on.setEnabled(sum(map(len, self._heard)) >= ENOUGH_SWEEPS)
        if now() - self._began >= REFERENCE_S:
            self._sounds.play(Sound.DWELL_DONE)
            self._finish_step()

    def _draw_if_due(self) -> None:
        if self.isVisible() and self.step is not Step.NAME and now() > self._drawn_s + _REDRAW_S:
            self._draw()

    def _draw(self) -> None:
        """Show what this step has heard or, before it listens, the last few seconds."""
        self._drawn_s, recent = now(), self._capture.recent_sweeps()
        if not self._statistics and not len(recent):
            return
        statistics = self._statistics or SpectrumStatistics.of(recent)
        chart = statistics.chart(self._unit)
        layers = list(chart.layers)
        if statistics.sweep_count > 1:
            current_dbm = statistics.trace_dbm(Trace.CURRENT)
            layers.insert(0, trace_line(statistics.frequency_hz, current_dbm, "Current", "text"))
        if self.step is Step.ON and self._off_line:
            layers.append(self._off_line)
        self.spectrum.show_figure(replace(chart, layers=layers, y_range=statistics.level_range))

    def _finish_step(self) -> None:
        self._began = None
        self.go_on.setEnabled(False)
        self._tasks.start(self._take_step(), replaces="learning")

    async def _take_step(self) -> None:
        heard, simulated = Sweeps.join(self._heard), self._capture.health.spectrum.simulated
        try:
            match self.step:
                case Step.OFF:
                    self._off = heard
                    mean_dbm = SpectrumStatistics.of(heard).trace_dbm(Trace.MEAN)
                    self._off_line = trace_line(heard.frequency_hz, mean_dbm, "Device off", 2)
                    self.begin(Step.ON)
                case Step.ON:
                    await self.learn_from(heard, self._off, simulated, self._unit)
                case Step.NAME:
                    await self._save(self.name.text())
                case Step.BACKGROUND:
                    await self._workspace.change_library(
                        lambda library: library.with_background(heard, simulated=simulated)
                    )
                    self._end()
        except (SightwalkError, OSError) as error:
            self.begin(self.step)
            say(self.advice, explain(error), "alarm")

    async def _save(self, name: str) -> None:
        learned = Library(self._learned.signatures)
        for known in self._workspace.library.signatures:
            if known.same_reference(learned[_UNNAMED]):
                raise SightwalkError(f"This recording is in the library already, as {known.name}.")
        await self._workspace.change_library(
            lambda library: library.merged(learned.renamed(_UNNAMED, library.free_name(name)))
        )
        self.saved.emit(self._workspace.library[name].name)
        self._end()

    def _end(self) -> None:
        self._began, self._heard = None, []
        self.ended.emit()
