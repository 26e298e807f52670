"""Takes what the sources bring, and passes it to the walk and to whoever is watching."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from math import inf
from pathlib import Path

from sightwalk.core.capture import events
from sightwalk.core.capture.health import Health, StorageHealth, StreamState, seconds_left
from sightwalk.core.capture.recorder.feeds import RATE_S, PacketFeed, SweepFeed
from sightwalk.core.capture.recorder.journal_worker import Entry, JournalWorker, Seal, logged
from sightwalk.core.capture.recorder.metadata import WalkMetadata
from sightwalk.core.capture.setup import Setup
from sightwalk.core.capture.sources.factory import packet_source, sweep_source
from sightwalk.core.capture.sources.source import Tap
from sightwalk.core.errors import InstrumentError, SightwalkError, explain
from sightwalk.core.measurements import Label, Packets, Stream, Sweeps, WalkInfo
from sightwalk.core.system.clock import now
from sightwalk.core.walks.journal.events import GapEdge, JournalEvent, Press

# These are judgements.
TICK_S = 0.03  # so that a fast radio's blocks are small, and never hold up its reader for long
SLOW_TICK_S = 0.1  # one verdict. A block costs every thread much the same, however few it holds
FAST_HZ = 500  # packets a second
HEALTH_S = 0.25  # between reports, unless an alarm changes
ASLEEP_S = 3.0  # nothing here waits for anything, so a tick this late means a suspend
CLOSING_S = 0.5  # the longest wait for an instrument to be let go


class Recorder:
    """One thread makes every call, and calls `tick` within `tick_s`. `emit` is called from any.

    Every time is on the shared clock. Only the journal counts from the start of its walk.
    If `patient`, it listens longer to an analyzer's silent port, which may have a radio booting.
    """

    def __init__(
        self,
        emit: events.Emit,
        seal: Seal,
        tap: Tap | None = None,
        clock: Callable[[], float] = now,
        *,
        patient: bool = False,
    ) -> None:
        self._sweep_source = partial(sweep_source, tap=tap, patient=patient)
        self._emit, self._seal, self._tap, self._clock = emit, seal, tap, clock
        self._csi = PacketFeed(partial(self._gap_edge, Stream.CSI), clock)
        self._spectrum = SweepFeed(partial(self._gap_edge, Stream.SPECTRUM), clock)
        self._feeds = (self._csi, self._spectrum)
        self._asked = self._setup = Setup()
        self._worker: JournalWorker | None = None
        self._stopped: list[JournalWorker] = []
        self._ticked_at = self._awake_at = clock()
        self.metadata = WalkMetadata(WalkInfo(), self._ticked_at, self._enter)
        self._sizes: deque[tuple[float, int]] = deque()
        self._reported = (-inf, self._alarms())
        self.tick_s = TICK_S

    def connect(self, setup: Setup) -> None:
        """Open what has changed. A walk has one sweep range, so a new one waits for its end."""
        self._asked, old = setup, self._setup
        if self._worker and self.metadata.has_sweeps:
            setup = replace(setup, sweep=old.sweep)
        self._setup = setup
        self._csi.chosen = setup.transmitter
        if setup.csi != old.csi:
            self._csi.attach(packet_source(setup.csi, self._tap) if setup.csi else None)
        if (name := setup.analyzer) != old.analyzer or (name and setup.sweep != old.sweep):
            self._spectrum.attach(self._sweep_source(name, setup.sweep) if name else None)

    def wait_until_open(self) -> None:
        """Wait until each source has been tried, and raise if one could not be opened."""
        for source in (feed.source for feed in self._feeds if feed.source):
            source.tried.wait()
            if source.trouble and not source.opened:
                raise InstrumentError(source.trouble.message)
        self._awake_at = self._clock()

    def start(self, path: Path, info: WalkInfo, walk: int = 0) -> None:
        """Begin a walk with all that has come since the last tick. Its events bear its number."""
        self.stop()
        if self._clock() - self._awake_at > ASLEEP_S:
            self.tick()
        origin = self._ticked_at
        info = replace(info, started_utc=datetime.now(UTC))
        try:
            self._worker = JournalWorker(walk, path, info, origin, self._emit, self._seal)
        except (SightwalkError, OSError) as error:
            self._emit(events.WalkFailed(walk, path, explain(error)))
            return
        finally:
            self._awake_at = self._clock()
        self.metadata = WalkMetadata(info, origin, self._enter)
        self._emit(events.WalkStarted(walk, path, origin))
        for feed in self._feeds:
            feed.restart_counts()
            if feed.source and feed.state is not StreamState.ENDED and feed.gaps.cause:
                self._gap_edge(feed.STREAM, origin, feed.gaps.cause)

    def stop(self) -> None:
        """End the walk. It is closed and sealed in the background."""
        if worker := self._worker:
            with logged():
                self.tick()
            self._report()
            self._worker = None
            self._stopped.append(worker)
            at = self._clock()
            self._emit(events.WalkStopped(worker.walk, worker.path, at - worker.origin))
            worker.stop(at)
            self.connect(self._asked)

    def apply(self, event: JournalEvent) -> None:
        """Add a press, a mark, an undo or a gap's edge to the walk, if one is being recorded."""
        if isinstance(event, Press):  # one from the future would lengthen the walk
            event = replace(event, at=min(event.at, self._clock()))
        self._enter(lambda journal: journal.apply(event))

    def move(self, path: Path) -> None:
        """Move the walk whose failure `health` tells of, which may be one that has stopped."""
        unsaved = [each for each in (self._worker, self._unsaved()) if each]
        if unsaved:
            next((each for each in unsaved if each.failure), unsaved[0]).move(path)

    def tick(self) -> None:
        at = self._clock()
        if at - self._awake_at > ASLEEP_S:
            self._slept(self._awake_at, at)
        self._ticked_at = self._awake_at = at
        recording = self._worker is not None
        if not (self._worker and self._worker.overloaded):
            if packets := self._csi.take(recording=recording):
                self._pass_packets(packets)
            if sweeps := self._spectrum.take(recording=recording):
                self._pass_sweeps(sweeps)
        if self._worker:
            self._worker.flush_if_due()
        if at - self._reported[0] >= HEALTH_S or self._alarms() != self._reported[1]:
            self._report()

    def health(self) -> Health:
        csi, spectrum = (feed.health() for feed in self._feeds)
        if self._setup.simulated:
            csi, spectrum = replace(csi, simulated=True), replace(spectrum, simulated=True)
        return Health(csi, spectrum, self._storage())

    def close(self) -> None:
        """End any walk, let go of the instruments, and wait until every walk is sealed."""
        for feed in self._feeds:
            if feed.source:
                feed.source.stop()
        self._asked = Setup()
        self.stop()
        self.connect(Setup())
        for worker in self._stopped:
            worker.finish()
        for feed in self._feeds:
            if feed.retired:
                feed.retired.join(CLOSING_S)

    def _report(self) -> None:
        self._reported = (self._clock(), self._alarms())
        self._stopped = [each for each in self._stopped if not each.done]
        self.metadata.describe(self._setup, health := self.health())
        self.tick_s = SLOW_TICK_S if health.csi.rate_hz < FAST_HZ else TICK_S
        self._emit(health)

    def _pass_packets(self, packets: Packets) -> None:
        packets = replace(packets, time_s=self.metadata.in_order(Stream.CSI, packets.time_s))
        self.metadata.note_transmitter(self._csi.transmitter)
        self._pass(packets, lambda journal: journal.add_packets(packets))

    def _pass_sweeps(self, sweeps: Sweeps) -> None:
        sweeps = replace(sweeps, time_s=self.metadata.in_order(Stream.SPECTRUM, sweeps.time_s))
        if self._worker:
            sweeps = self.metadata.on_walk_range(sweeps)
        self._pass(sweeps, lambda journal: journal.add_sweeps(sweeps))

    def _pass(self, block: Packets | Sweeps, entry: Entry) -> None:
        self._enter(entry, size_bytes := events.size_bytes(block))
        self._sizes.append((self._ticked_at, size_bytes))
        self._emit(block)

    def _enter(self, entry: Entry, size_bytes: int = 0) -> None:
        if self._worker:
            self._worker.add(entry, size_bytes)

    def _gap_edge(self, stream: Stream, at: float, cause: str | None) -> None:
        if self._worker:
            self.apply(edge := GapEdge(at, stream, str(cause) if cause else None))
            self._emit(edge)

    def _slept(self, start: float, end: float) -> None:
        for feed in self._feeds:
            if feed.source:
                feed.gaps.slept(start, end)
        if self._worker:
            self._worker.woke()
            self.apply(Press(start, Label.UNLABELLED))
            self._emit(events.LabelReset(self._worker.walk, start))

    def _alarms(self) -> tuple[object, ...]:
        worker = self._worker or self._unsaved()
        return self._csi.state, self._spectrum.state, worker, worker and worker.failure

    def _unsaved(self) -> JournalWorker | None:
        return next((each for each in self._stopped if not each.closed), None)

    def _storage(self) -> StorageHealth:
        while self._sizes and self._sizes[0][0] < self._ticked_at - RATE_S:
            self._sizes.popleft()
        bytes_per_s = sum(size for _, size in self._sizes) / RATE_S
        unsaved = self._unsaved()
        failure = unsaved.failure if unsaved else ""
        if not (worker := self._worker):
            return StorageHealth(bytes_per_s=bytes_per_s, failure=failure)
        written = worker.bytes_written
        left_s = seconds_left(worker.free_bytes, bytes_per_s, written)
        return StorageHealth(worker.path, written, bytes_per_s, left_s, worker.failure or failure)
