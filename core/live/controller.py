"""The window's end of the capture process: the state of the walk, and the last few seconds."""

from collections import deque
from contextlib import ExitStack
from dataclasses import replace
from enum import Enum, auto
from functools import reduce
from pathlib import Path

from sightwalk.core.capture import events
from sightwalk.core.capture.client import Capture
from sightwalk.core.capture.commands import Command, Finish
from sightwalk.core.capture.health import MIN_SWEEPS, Health, StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.live import HISTORY_S
from sightwalk.core.live.gaps import LiveGaps
from sightwalk.core.live.notifier import Notifier
from sightwalk.core.measurements import Gap, Packets, Stream, Sweeps, WalkInfo
from sightwalk.core.measurements.traces import CsiTrace, recent, thinned
from sightwalk.core.system.clock import now
from sightwalk.core.system.laptop import kept_awake
from sightwalk.core.walks.assessment import Reception
from sightwalk.core.walks.journal.events import GapEdge

_TRACE_STEP_S = HISTORY_S / 900  # no more packets are kept than a waterfall has columns
_CHECKED_S = 5.0  # how much pre-flight looks at


class WalkPhase(Enum):
    IDLE = auto()
    STARTING = auto()
    RECORDING = auto()
    STOPPING = auto()


class CaptureController:
    """`poll` turns capture's events into state and notifications. Times are the shared clock's."""

    def __init__(self) -> None:
        self.ticked = Notifier[()]()  # at the end of each poll
        self.packets_came, self.sweeps_came = Notifier[Packets](), Notifier[Sweeps]()
        self.setup_changed, self.health_changed = Notifier[()](), Notifier[()]()
        self.phase_changed, self.walk_started = Notifier[()](), Notifier[()]()
        self.slept = Notifier[float]()  # from this time
        self.walk_sealed = Notifier[int, Path]()  # with its number
        self.walk_failed = Notifier[str]()
        self.died = Notifier[bool]()  # and whether a walk was being recorded
        self.setup = Setup()
        self.health = Health()
        self.phase = WalkPhase.IDLE
        self.walk = 0  # the number of the latest walk
        self.path: Path | None = None  # of the latest walk
        self.origin = now()  # when the latest walk began
        self.gaps = LiveGaps()  # since then
        self.trace = CsiTrace.of(Packets.empty())
        self.sweeps = Sweeps.empty()
        self._recent: deque[tuple[float, Packets, Reception]] = deque()  # with when each came
        self._client: Capture | None = None
        self._finishing = False
        self._awake = ExitStack()

    @property
    def elapsed_s(self) -> float:
        return now() - self.origin if self.phase is WalkPhase.RECORDING else 0.0

    @property
    def walking(self) -> bool:
        return self.phase in (WalkPhase.STARTING, WalkPhase.RECORDING)

    @property
    def pid(self) -> int | None:
        return self._client.pid if self._client else None

    @property
    def finished(self) -> bool:
        return self._client is None or self._client.finished

    def recent_packets(self, seconds: float = _CHECKED_S) -> Packets:
        return Packets.join([block for at, block, _ in self._recent if now() - at < seconds])

    def reception(self) -> Reception:
        """Count the packets that pre-flight would look at."""
        counts = (each for at, _, each in self._recent if now() - at < _CHECKED_S)
        counted = reduce(Reception.followed_by, counts, Reception())
        return replace(counted, rate_hz=self.health.csi.rate_hz)

    def recent_sweeps(self) -> Sweeps:
        """From a live analyzer, give enough for pre-flight however slowly it sweeps."""
        fresh = self.sweeps.time_s > now() - 2 * _CHECKED_S
        if self.health.spectrum.state is StreamState.LIVE:
            fresh[-MIN_SWEEPS:] = True
        return self.sweeps[fresh]

    def csi_gaps(self) -> list[Gap]:
        return self.gaps.recorded(Stream.CSI, now()) if self.phase is WalkPhase.RECORDING else []

    def poll(self) -> None:
        for event in self._client.poll() if self._client else ():
            self._take(event)
        self.ticked.emit()

    def use(self, setup: Setup) -> None:
        if self._finishing:
            return
        if setup.csi != self.setup.csi:  # another radio's picture has other rows and another scale
            self.trace = CsiTrace.of(Packets.empty())
        self.setup = setup
        self._client = self._client or Capture()
        self._client.connect(setup)
        self.setup_changed.emit()

    def start(self, path: Path, info: WalkInfo) -> None:
        if self._client and not self.walking and not self._finishing:
            self.walk, self.path = self._client.start(path, info), path
            self._enter(WalkPhase.STARTING)

    def stop(self) -> None:
        if self._client and self.walking:
            self._client.stop()
            self._enter(WalkPhase.STOPPING)

    def send(self, command: Command) -> None:
        if self._client:
            self._client.send(command)

    def finish(self) -> None:
        """Ask capture to seal what it has and exit. Wait for `finished`, then `close`."""
        self._finishing = True
        self.send(Finish())

    def close(self) -> None:
        self._awake.close()
        if self._client:
            self._client.close()

    def _enter(self, phase: WalkPhase) -> None:
        self.phase = phase
        if phase is WalkPhase.STARTING:
            self._awake.enter_context(kept_awake())
        elif phase is not WalkPhase.RECORDING:
            self._awake.close()
        self.phase_changed.emit()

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
            case GapEdge():
                self.gaps.follow(event)
            case events.SkippedBlocks():
                self.gaps.skip(event)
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
                self.origin, self.gaps = origin, LiveGaps()
                self.walk_started.emit()
                if latest and self.phase is WalkPhase.STARTING:
                    self._enter(WalkPhase.RECORDING)
            case events.LabelReset(at=at) if latest:
                self.slept.emit(at)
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
        self.trace = self.trace.followed_by(thinned(packets, _TRACE_STEP_S), HISTORY_S + 1)
        self.packets_came.emit(packets)
