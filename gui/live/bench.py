"""Wires capture, the technician's presses and the worker threads together."""

import asyncio

from PySide6.QtCore import QObject

from sightwalk.core.capture.events import Skipped
from sightwalk.core.capture.health import State
from sightwalk.core.capture.live_gaps import LiveGaps
from sightwalk.core.measurements import Gap, Marks, Packets, Stream, Sweeps
from sightwalk.core.wording import LINK
from sightwalk.gui.live.analyst import Analyst
from sightwalk.gui.live.growing_fit import GrowingFit, Said
from sightwalk.gui.live.interferers import Interferers
from sightwalk.gui.live.labeller import Labeller
from sightwalk.gui.live.line_of_sight import LineOfSight
from sightwalk.gui.live.marks_from import MarksFromSetting
from sightwalk.gui.live.points import Points
from sightwalk.gui.live.station import Phase, Station
from sightwalk.gui.live.undo import Undo
from sightwalk.gui.settings import Settings
from sightwalk.gui.sounds import Sounds
from sightwalk.gui.workspace import Workspace


class Bench(QObject):
    """Everything live. It works whichever screen is showing."""

    def __init__(
        self, workspace: Workspace, settings: Settings, sounds: Sounds, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._gaps = LiveGaps()
        self.skipped = 0  # packets and sweeps that were recorded, but not analysed live
        self.station = station = Station(self)
        self.undo = Undo(station, sounds)
        self.labeller = Labeller(station, sounds, self.undo)
        self.points = Points(station, sounds, self.undo)
        self.marks_from = MarksFromSetting(station, workspace, settings)
        self.line_of_sight, self.interferers = LineOfSight(), Interferers()
        self.fit = GrowingFit(self.interferers)
        # Two threads, so that a slow spectrum never holds up the indicator.
        self._csi_analyst = Analyst(station.origin, self.line_of_sight)
        self._power_analyst = Analyst(station.origin, self.interferers, self.fit)
        self._analysts = self._csi_analyst, self._power_analyst
        for analyst in self._analysts:
            station.origin_moved.connect(analyst.move_origin)
        station.packets_came.connect(self._feed)
        station.sweeps_came.connect(self._feed)
        station.skipped.connect(self._skip)
        station.origin_moved.connect(self._begin_afresh)
        station.phase_changed.connect(self._tell_fit)
        station.health_changed.connect(self._follow_health)
        station.health_changed.connect(self._tell_fit)
        workspace.campaign_changed.connect(self._follow_plan)
        workspace.model_changed.connect(self._follow_model)
        workspace.library_changed.connect(self._follow_library)

    def gaps(self) -> tuple[Gap, ...]:
        """Give this walk's gaps in the CSI as they were noticed."""
        recording = self.station.phase is Phase.RECORDING
        return self._gaps.of_card(self.station.now_s) if recording else ()

    def set_seen(self, seen: bool) -> None:
        self.station.set_seen(seen)
        for analyst in self._analysts:
            analyst.paused = not seen

    def start(self) -> None:
        """Let the models load. Until then the window has the processor to itself."""
        for analyst in self._analysts:
            analyst.start()

    async def shut_down(self) -> None:
        """Wait until every walk is sealed and every thread has ended."""
        self.station.finish()
        for analyst in self._analysts:
            analyst.stop()
        while not self.station.finished or any(analyst.running for analyst in self._analysts):
            await asyncio.sleep(0.02)
        self.station.close()

    def _feed(self, block: Packets | Sweeps) -> None:
        taken = [self._power_analyst.feed(block)]
        if isinstance(block, Packets):
            taken.append(self._csi_analyst.feed(block))
            self._gaps.hear(block)
        if not taken[0]:
            self._skip(Skipped.of(block))
        elif not all(taken):  # the fit has it, so it leaves no gap there
            self.skipped += len(block)

    def _skip(self, skipped: Skipped) -> None:
        self.skipped += skipped.packets + skipped.sweeps
        self._gaps.skip(skipped)

    def _begin_afresh(self) -> None:
        self._gaps, self.skipped = LiveGaps(), 0

    def _follow_health(self) -> None:
        health = self.station.health
        self.interferers.sweep_s = health.spectrum.sweep_s
        self.interferers.analyzer_live = health.spectrum.state is State.LIVE
        self.fit.units = {Stream.CSI: health.csi.unit, Stream.SPECTRUM: health.spectrum.unit}
        if self.station.phase is Phase.RECORDING:
            self._gaps.follow(health.csi.state, self.station.now_s)

    def _tell_fit(self) -> None:
        if self.station.phase is not Phase.RECORDING:
            self.fit.said = None
            return
        marks_from = self.marks_from.value
        marks = self.points.marks() if marks_from else Marks()  # from nowhere, they fit nothing
        gaps = self._gaps.of_analysis(self.station.now_s)
        self.fit.source = (marks_from and marks_from.device) or LINK
        self.fit.said = Said(marks, self.labeller.labels(), gaps)

    def _follow_plan(self) -> None:
        if campaign := self._workspace.campaign:
            self.points.plan(campaign.plan.points_m, campaign.plan.dwell_s)

    def _follow_model(self) -> None:
        self._csi_analyst.ask(self.line_of_sight.use_model, self._workspace.model_path)

    def _follow_library(self) -> None:
        self._power_analyst.ask(self.interferers.use_library, self._workspace.library)
