"""Wires capture, the technician's presses and the worker threads together."""

import asyncio
from dataclasses import replace
from math import inf

from PySide6.QtCore import QObject

from sightwalk.core.measurements import Gap, Stream
from sightwalk.gui.live.analyst import Analyst
from sightwalk.gui.live.growing_fit import GrowingFit, Said
from sightwalk.gui.live.interferers import Interferers
from sightwalk.gui.live.labeller import Labeller
from sightwalk.gui.live.line_of_sight import LineOfSight
from sightwalk.gui.live.points import Points
from sightwalk.gui.live.station import Phase, Station
from sightwalk.gui.live.undo import Undo
from sightwalk.gui.sounds import Sounds
from sightwalk.gui.workspace import Workspace


class Bench(QObject):
    """Everything live. It works whichever screen is showing."""

    def __init__(self, workspace: Workspace, sounds: Sounds, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._gaps: list[Gap] = []  # the last may still be open
        self.station = station = Station(self)
        self.undo = Undo(station, sounds)
        self.labeller = Labeller(station, sounds, self.undo)
        self.points = Points(station, sounds, self.undo)
        self.line_of_sight, self.interferers = LineOfSight(), Interferers()
        self.fit = GrowingFit(self.interferers)
        # Two threads, so that a slow spectrum never holds up the indicator.
        self._csi_analyst = Analyst(station.origin, self.line_of_sight)
        self._power_analyst = Analyst(station.origin, self.interferers, self.fit)
        self._analysts = self._csi_analyst, self._power_analyst
        for analyst in self._analysts:
            station.packets_came.connect(analyst.feed)
            station.sweeps_came.connect(analyst.feed)
            station.origin_moved.connect(analyst.move_origin)
        station.phase_changed.connect(self._gaps.clear)
        station.phase_changed.connect(self._tell_fit)
        station.health_changed.connect(self._follow_gaps)
        station.health_changed.connect(self._tell_fit)
        workspace.campaign_changed.connect(self._follow_plan)
        workspace.model_changed.connect(self._follow_model)
        workspace.library_changed.connect(self._follow_library)

    def gaps(self) -> tuple[Gap, ...]:
        """Give this walk's gaps in the CSI as they were noticed. The file has their exact ends."""
        return tuple(replace(gap, end_s=min(gap.end_s, self.station.now_s)) for gap in self._gaps)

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

    def _follow_gaps(self) -> None:
        state, trace = self.station.health.csi.state, self.station.trace
        is_open = bool(self._gaps) and self._gaps[-1].end_s == inf
        if is_open and self._gaps[-1].cause == state:
            return
        start_s = self.station.now_s
        if is_open:
            self._gaps[-1] = replace(self._gaps[-1], end_s=start_s)
        elif len(trace.time_s):
            start_s = float(trace.time_s[-1])
        if state.alarming and self.station.phase is Phase.RECORDING:
            self._gaps.append(Gap(max(0, start_s), inf, Stream.CSI, state))

    def _tell_fit(self) -> None:
        if self.station.phase is Phase.RECORDING:
            self.fit.said = Said(self.points.marks(), self.labeller.labels(), self.gaps())
        else:
            self.fit.said = None

    def _follow_plan(self) -> None:
        if campaign := self._workspace.campaign:
            self.points.plan(campaign.plan.points_m, campaign.plan.dwell_s)

    def _follow_model(self) -> None:
        self._csi_analyst.ask(self.line_of_sight.use_model, self._workspace.model_path)

    def _follow_library(self) -> None:
        self._power_analyst.ask(self.interferers.use_library, self._workspace.library)
