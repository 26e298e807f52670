"""The window's end of the capture process: its events as signals, and the recent past."""

from collections import deque
from contextlib import ExitStack
from dataclasses import replace
from enum import Enum, auto
from functools import reduce
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sightwalk.core.capture import events
from sightwalk.core.capture.client import Capture
from sightwalk.core.capture.diagnostics.preflight import MIN_SWEEPS
from sightwalk.core.capture.health import Health, StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Label, MarksFrom, Packets, Sweeps, WalkInfo
from sightwalk.core.measurements.traces import CsiTrace, recent, thinned
from sightwalk.core.system.clock import now
from sightwalk.core.system.laptop import kept_awake
from sightwalk.core.walks.assessment import Reception

HISTORY_S = 30.0
FRAME_MS = 30
_UNSEEN_FRAME_MS = 200
_CHECKED_S = 5.0  # how much pre-flight looks at


class WalkPhase(Enum):
    IDLE = auto()
    STARTING = auto()
    RECORDING = auto()
    STOPPING = auto()


class CaptureController(QObject):
    """All times that it gives are seconds from `origin`, which each new walk moves."""

    ticked = Signal()  # once a frame, after all that came in
    packets_came = Signal(Packets)
    sweeps_came = Signal(Sweeps)
    skipped = Signal(events.SkippedBlocks)  # blocks that were recorded, but never came here
    setup_changed = Signal()
    health_changed = Signal()
    phase_changed = Signal()
    origin_moved = Signal(float)  # by this many seconds
    woke = Signal(float)  # from a suspend that began at this time on the shared clock
    walk_sealed = Signal(int, Path)  # with its number
    walk_failed = Signal(str)
    died = Signal(bool)  # and whether a walk was being recorded

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setup = Setup()
        self.health = Health()
        self.phase = WalkPhase.IDLE
        self.walk = 0  # the number of the latest walk
        self.path: Path | None = None  # of the latest walk
        self.origin = now()
        self.trace = CsiTrace.of(Packets.empty())
        self.sweeps = Sweeps.empty()
        self._recent: deque[tuple[float, Packets, Reception]] = deque()
        self._capture: Capture | None = None
        self._finishing = False
        self._awake = ExitStack()
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    @property
    def now_s(self) -> float:
        return now() - self.origin

    @property
    def walking(self) -> bool:
        return self.phase in (WalkPhase.STARTING, WalkPhase.RECORDING)

    @property
    def capture_pid(self) -> int | None:
        return self._capture.pid if self._capture else None

    @property
    def finished(self) -> bool:
        return self._capture is None or self._capture.finished

    def recent_packets(self, seconds: float = _CHECKED_S) -> Packets:
        return Packets.join([block for at, block, _ in self._recent if now() - at < seconds])

    def reception(self) -> Reception:
        """Count the packets that pre-flight would look at."""
        counts = (each for at, _, each in self._recent if now() - at < _CHECKED_S)
        counted = reduce(Reception.followed_by, counts, Reception())
        return replace(counted, rate_hz=self.health.csi.rate_hz)

    def recent_sweeps(self) -> Sweeps:
        """From a live analyzer, give enough for pre-flight however slowly it sweeps."""
        fresh = self.sweeps.time_s > self.now_s - 2 * _CHECKED_S
        if self.health.spectrum.state is StreamState.LIVE:
            fresh[-MIN_SWEEPS:] = True
        return self.sweeps[fresh]

    def set_seen(self, seen: bool) -> None:
        """Slow down while nobody can see the window."""
        self._timer.setInterval(FRAME_MS if seen else _UNSEEN_FRAME_MS)

    def use(self, setup: Setup) -> None:
        if self._finishing:
            return
        self.setup = setup
        self._capture = self._capture or Capture()
        self._capture.connect(setup)
        self.setup_changed.emit()

    def start(self, path: Path, info: WalkInfo) -> None:
        if self._capture and not self.walking and not self._finishing:
            self.walk, self.path = self._capture.start(path, info), path
            self._enter(WalkPhase.STARTING)

    def stop(self) -> None:
        if self._capture and self.walking:
            self._capture.stop()
            self._enter(WalkPhase.STOPPING)

    def move(self, path: Path) -> None:
        if self._capture:
            self._capture.move(path)

    def press(self, label: Label, at: float) -> None:
        if self._capture and self.walking:
            self._capture.press(label, at)

    def undo(self) -> None:
        if self._capture and self.walking:
            self._capture.undo()

    def mark(self, distance_m: float, at: float) -> None:
        if self._capture and self.walking:
            self._capture.mark(distance_m, at)

    def unmark(self, since: float) -> None:
        if self._capture and self.walking:
            self._capture.unmark(since)

    def set_marks_from(self, marks_from: MarksFrom | None) -> None:
        if self._capture and self.walking:
            self._capture.set_marks_from(marks_from)

    def finish(self) -> None:
        """Ask capture to seal what it has and exit. Wait for `finished`, then `close`."""
        self._finishing = True
        self.stop()
        if self._capture:
            self._capture.finish()

    def close(self) -> None:
        self._timer.stop()
        self._awake.close()
        if self._capture:
            self._capture.close()

    def _enter(self, phase: WalkPhase) -> None:
        self.phase = phase
        if phase is WalkPhase.STARTING:
            self._awake.enter_context(kept_awake())
        elif phase is not WalkPhase.RECORDING:
            self._awake.close()
        self.phase_changed.emit()

    def _tick(self) -> None:
        for event in self._capture.poll() if self._capture else ():
            self._take(event)
        self.ticked.emit()

    def _take(self, event: events.CaptureEvent) -> None:
        match event:
            case Packets():
                self._take_packets(event)
            case Sweeps():
                self.sweeps = recent(self.sweeps, event, HISTORY_S + 1, MIN_SWEEPS)
                self.sweeps_came.emit(event)
            case Health():
                self.health = event
                self.health_changed.emit()
            case events.Origin(at):
                self._move_origin(at)
            case events.SkippedBlocks():
                self.skipped.emit(event)
            case events.CaptureDied():
                was_walking, self.health = self.phase is WalkPhase.RECORDING, Health()
                self._enter(WalkPhase.IDLE)
                self.health_changed.emit()
                self.died.emit(was_walking)
            case events.WalkEvent():
                self._follow_walk(event)

    def _follow_walk(self, event: events.WalkEvent) -> None:
        """News of an earlier walk is passed on, and changes nothing about the latest."""
        latest = event.walk == self.walk
        match event:
            case events.WalkStarted(origin=origin):
                self._move_origin(origin)
                if latest and self.phase is WalkPhase.STARTING:
                    self._enter(WalkPhase.RECORDING)
            case events.LabelReset(time_s=time_s) if latest:
                self.woke.emit(self.origin + time_s)
            case events.WalkMoved(path=path) if latest:
                self.path = path
            case events.WalkStopped() if latest:
                self._enter(WalkPhase.IDLE)
            case events.WalkSealed(walk, path):
                self.walk_sealed.emit(walk, path)
            case events.WalkFailed(message=message):
                if latest:
                    self._enter(WalkPhase.IDLE)
                self.walk_failed.emit(message)

    def _take_packets(self, packets: Packets) -> None:
        self._recent.append((now(), packets, Reception.of(packets)))
        while now() - self._recent[0][0] > _CHECKED_S:
            self._recent.popleft()
        newer = CsiTrace.of(thinned(packets, HISTORY_S / 900))
        self.trace = self.trace.followed_by(newer, HISTORY_S + 1)
        self.packets_came.emit(packets)

    def _move_origin(self, origin: float) -> None:
        step_s, self.origin = origin - self.origin, origin
        self.trace = replace(self.trace, time_s=self.trace.time_s - step_s)
        self.sweeps = replace(self.sweeps, time_s=self.sweeps.time_s - step_s)
        self._recent = deque(
            (at, replace(block, time_s=block.time_s - step_s), counts)
            for at, block, counts in self._recent
        )
        self.origin_moved.emit(step_s)
