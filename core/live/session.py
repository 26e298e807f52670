"""Connects capture, the technician's annotations and the live analyses."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sightwalk.core.capture.events import SkippedBlocks
from sightwalk.core.interference.library import Library
from sightwalk.core.live.analyses.floor_map import LiveMap
from sightwalk.core.live.analyses.hunt import Hunt
from sightwalk.core.live.analyses.interferers import Interferers
from sightwalk.core.live.analyses.line_of_sight import LineOfSight
from sightwalk.core.live.analyses.path_loss import LiveFit, WalkSoFar
from sightwalk.core.live.analyses.verdict import Verdict, as_predictions
from sightwalk.core.live.analyses.worker import AnalysisWorker
from sightwalk.core.live.annotations import Annotations
from sightwalk.core.live.controller import CaptureController, WalkPhase
from sightwalk.core.los.record.standing import CampaignRecord
from sightwalk.core.measurements import Marks, MarksFrom, Packets, Sweeps, Walk, WalkInfo
from sightwalk.core.system.clock import now
from sightwalk.core.wording import LINK


class LiveSession:
    """Everything live, whichever screen is showing. Call `capture.poll` once a frame."""

    def __init__(self) -> None:
        self.capture = capture = CaptureController()
        self.annotations = Annotations()
        self.marks_from: MarksFrom | None = None
        self.line_of_sight, self.interferers = LineOfSight(), Interferers()
        self.fit = LiveFit(self.interferers)
        self.hunt = Hunt()
        self.map = LiveMap(self.interferers)
        # A thread each, so that a slow map never holds up the powers, nor those the indicator.
        self._csi_worker = AnalysisWorker(self.line_of_sight)
        self._power_worker = AnalysisWorker(self.interferers, self.fit, self.hunt)
        self._map_worker = AnalysisWorker(self.map)
        self._workers = self._csi_worker, self._power_worker, self._map_worker
        self._indicated: list[tuple[float, Verdict]] = []  # in seconds from the walk's start
        self._disagreements: dict[int, list[tuple[float, float]]] = {}  # by walk, until sealed
        capture.packets_came.connect(self._feed)
        capture.sweeps_came.connect(self._feed)
        capture.walk_started.connect(self._begin_walk)
        capture.walk_sealed.connect(lambda _, at: self._map_worker.submit(self.map.walk_saved, at))
        capture.phase_changed.connect(self._follow_phase)
        capture.health_changed.connect(self._follow_health)
        capture.slept.connect(self.annotations.slept)
        capture.ticked.connect(lambda: self.annotations.tick(now()))

    def start(self) -> None:
        """Let the models load. Until then the window has the processor to itself."""
        for worker in self._workers:
            if worker.ident is None:
                worker.start()

    def set_paused(self, paused: bool) -> None:
        """Rest the analyses, as while nobody can see them. Recording goes on."""
        for worker in self._workers:
            worker.paused = paused

    def use_model(self, path: Path) -> None:
        self._csi_worker.submit(self.line_of_sight.use_model, path)
        self._map_worker.submit(self.map.use, None, path)

    def use_record(self, record: CampaignRecord) -> None:
        self.line_of_sight.record = record
        self._map_worker.submit(self.map.use_record, record)

    def use_library(self, library: Library) -> None:
        self._power_worker.submit(self.interferers.use_library, library)
        self._map_worker.submit(self.map.use, library)

    def stop_walk(self) -> None:
        if self.capture.walking:
            labels = self.annotations.labels(now(), self.capture.origin)
            indicated, self._indicated = self._indicated, []
            self._disagreements[self.capture.walk] = as_predictions(indicated).disagreements(labels)
            self.annotations.end_walk(now())
            self.capture.stop()

    def take_disagreements(self, walk: int) -> list[tuple[float, float]]:
        """Say where the model disagreed with the labels of a stopped walk. It is never stored."""
        return self._disagreements.pop(walk, [])

    async def shut_down(self) -> None:
        """Wait until every walk is sealed and every thread has ended."""
        self.stop_walk()
        self.capture.finish()
        for worker in self._workers:
            worker.stop()
        while not self.capture.finished or any(worker.is_alive() for worker in self._workers):
            await asyncio.sleep(0.02)
        self.capture.close()

    def _feed(self, block: Packets | Sweeps) -> None:
        indicator_has_it = isinstance(block, Sweeps) or self._csi_worker.feed(block)
        map_has_it = not self.map.walk or self._map_worker.feed(block)
        if not (self._power_worker.feed(block) and map_has_it):
            self.capture.gaps.skip(SkippedBlocks.of(block))
        elif not indicator_has_it:  # the fit has it, so it leaves no gap there
            self.capture.gaps.skipped_rows += len(block)

    def _begin_walk(self) -> None:
        self._indicated = []
        self._csi_worker.submit(self.line_of_sight.begin_walk, self.capture.origin)
        self._power_worker.submit(self.fit.begin_walk, self.capture.origin)
        self._map_worker.submit(self.map.begin_walk, self.capture.origin)

    def _follow_phase(self) -> None:
        if self.capture.phase is WalkPhase.STARTING:
            self.annotations.begin_walk(now(), self.capture.send)
        elif self.capture.phase is WalkPhase.IDLE:  # which changes nothing after a proper stop
            self.annotations.lose_walk(now())
        self._update_walk()

    def _follow_health(self) -> None:
        """Health comes about four times a second."""
        self.interferers.analyzer = self.capture.health.spectrum
        self.line_of_sight.radio = self.capture.health.csi.radio
        self.line_of_sight.simulated = self.capture.health.csi.simulated
        if self.capture.phase is WalkPhase.RECORDING:
            self._indicated.append((self.capture.elapsed_s, self.line_of_sight.verdict_at(now())))
        self._update_walk()

    def _update_walk(self) -> None:
        if self.capture.phase is not WalkPhase.RECORDING:
            self.fit.walk = self.map.walk = None
            return
        at, origin, health = now(), self.capture.origin, self.capture.health
        device = self.marks_from and self.marks_from.device
        marks, floor = self.annotations.marks(at, origin), self.annotations.floor
        route, labels = self.annotations.route(at, origin), self.annotations.labels(at, origin)
        gaps = self.capture.gaps.not_analysed(at, origin)
        if floor and not device and not len(marks):
            marks = floor.marks_along(route)
        info = WalkInfo(
            started_utc=datetime.now(UTC) - timedelta(seconds=at - origin),
            radio=health.csi.radio,
            rssi_unit=health.csi.unit,
            spectrum_unit=health.spectrum.unit,
            floor=floor.name if floor else "",
        )
        notes, path = self.annotations.notes(origin), self.capture.path
        walk = Walk(
            at - origin, labels=labels, gaps=gaps, info=info, path=path, route=route, notes=notes
        )
        self.map.walk = walk, self._indicated
        self.fit.walk = WalkSoFar(
            marks if self.marks_from else Marks(),
            labels,
            gaps,
            device or LINK,
            health.spectrum.unit if device else health.csi.unit,
        )
