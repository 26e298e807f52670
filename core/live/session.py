"""Wires capture, the technician's presses and the worker threads together."""

import asyncio

from PySide6.QtCore import QObject

from sightwalk.core.capture.events import SkippedBlocks
from sightwalk.core.capture.health import StreamState
from sightwalk.core.live.analyses.interferers import Interferers
from sightwalk.core.live.analyses.line_of_sight import LineOfSight
from sightwalk.core.live.analyses.path_loss import LiveFit, WalkSoFar
from sightwalk.core.live.analyses.worker import AnalysisWorker
from sightwalk.core.live.annotations import Labeller, Points, Undo
from sightwalk.core.live.controller import CaptureController, WalkPhase
from sightwalk.core.live.gaps import LiveGaps
from sightwalk.core.measurements import Gap, Marks, Packets, Stream, Sweeps
from sightwalk.core.wording import LINK
from sightwalk.gui.screens.live.marks_from import MarksFromSetting
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.sounds import Sounds
from sightwalk.gui.services.workspace import Workspace


class LiveSession(QObject):
    """Everything live. It works whichever screen is showing."""

    def __init__(
        self, workspace: Workspace, settings: Settings, sounds: Sounds, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._gaps = LiveGaps()
        self.skipped = 0  # packets and sweeps that were recorded, but not analysed live
        self.capture = capture = CaptureController(self)
        self.undo = Undo(capture, sounds)
        self.annotations = Labeller(capture, sounds, self.undo)
        self.points = Points(capture, sounds, self.undo)
        self.marks_from = MarksFromSetting(capture, workspace, settings)
        self.line_of_sight, self.interferers = LineOfSight(), Interferers()
        self.fit = LiveFit(self.interferers)
        # Two threads, so that a slow spectrum never holds up the indicator.
        self._csi_analyst = AnalysisWorker(capture.origin, self.line_of_sight)
        self._power_analyst = AnalysisWorker(capture.origin, self.interferers, self.fit)
        self._analysts = self._csi_analyst, self._power_analyst
        for analyst in self._analysts:
            capture.origin_moved.connect(analyst.move_origin)
        capture.packets_came.connect(self._feed)
        capture.sweeps_came.connect(self._feed)
        capture.skipped.connect(self._skip)
        capture.origin_moved.connect(self._begin_afresh)
        capture.phase_changed.connect(self._tell_fit)
        capture.health_changed.connect(self._follow_health)
        capture.health_changed.connect(self._tell_fit)
        workspace.campaign_changed.connect(self._follow_plan)
        workspace.model_changed.connect(self._follow_model)
        workspace.library_changed.connect(self._follow_library)

    def gaps(self) -> tuple[Gap, ...]:
        """Give this walk's gaps in the CSI as they were noticed."""
        recording = self.capture.phase is WalkPhase.RECORDING
        return self._gaps.of_card(self.capture.now_s) if recording else ()

    def set_seen(self, seen: bool) -> None:
        self.capture.set_seen(seen)
        for analyst in self._analysts:
            analyst.paused = not seen

    def start(self) -> None:
        """Let the models load. Until then the window has the processor to itself."""
        for analyst in self._analysts:
            analyst.start()

    async def shut_down(self) -> None:
        """Wait until every walk is sealed and every thread has ended."""
        self.capture.finish()
        for analyst in self._analysts:
            analyst.stop()
        while not self.capture.finished or any(analyst.running for analyst in self._analysts):
            await asyncio.sleep(0.02)
        self.capture.close()

    def _feed(self, block: Packets | Sweeps) -> None:
        taken = [self._power_analyst.feed(block)]
        if isinstance(block, Packets):
            taken.append(self._csi_analyst.feed(block))
            self._gaps.hear(block)
        if not taken[0]:
            self._skip(SkippedBlocks.of(block))
        elif not all(taken):  # the fit has it, so it leaves no gap there
            self.skipped += len(block)

    def _skip(self, skipped: SkippedBlocks) -> None:
        self.skipped += skipped.packets + skipped.sweeps
        self._gaps.skip(skipped)

    def _begin_afresh(self) -> None:
        self._gaps, self.skipped = LiveGaps(), 0

    def _follow_health(self) -> None:
        health = self.capture.health
        self.interferers.sweep_s = health.spectrum.sweep_s
        self.interferers.analyzer_live = health.spectrum.state is StreamState.LIVE
        self.fit.units = {Stream.CSI: health.csi.unit, Stream.SPECTRUM: health.spectrum.unit}
        if self.capture.phase is WalkPhase.RECORDING:
            self._gaps.follow(health.csi.state, self.capture.now_s)

    def _tell_fit(self) -> None:
        if self.capture.phase is not WalkPhase.RECORDING:
            self.fit.said = None
            return
        marks_from = self.marks_from.value
        marks = self.points.marks() if marks_from else Marks()  # from nowhere, they fit nothing
        gaps = self._gaps.of_analysis(self.capture.now_s)
        self.fit.source = (marks_from and marks_from.device) or LINK
        self.fit.said = WalkSoFar(marks, self.annotations.labels(), gaps)

    def _follow_plan(self) -> None:
        if campaign := self._workspace.campaign:
            self.points.plan(campaign.plan.points_m, campaign.plan.dwell_s)

    def _follow_model(self) -> None:
        self._csi_analyst.ask(self.line_of_sight.use_model, self._workspace.model_path)

    def _follow_library(self) -> None:
        self._power_analyst.ask(self.interferers.use_library, self._workspace.library)
