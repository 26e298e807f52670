"""What capture reports, in the order in which it happened, and the queue that carries it.

All times are on the shared clock. Gap edges come only during a walk.
A walk is closed and sealed in the background, so news of it can come after the next has begun.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Condition

from sightwalk.core.capture.health import Health
from sightwalk.core.measurements import Gap, Packets, Stream, Sweeps
from sightwalk.core.walks.journal.events import GapEdge

MAX_BYTES = 16 * 2**20  # over a minute of six links at 100 packets/s
_OVERHEAD_BYTES = 2048  # a rough size for an event's Python objects


@dataclass(frozen=True)
class WalkEvent:
    walk: int  # the number that it was started under, which outlasts any move


@dataclass(frozen=True)
class WalkStarted(WalkEvent):
    """Later blocks are in this walk, whose file counts its seconds from `origin`."""

    path: Path
    origin: float


@dataclass(frozen=True)
class WalkMoved(WalkEvent):
    """All of the walk is now at `path`."""

    path: Path


@dataclass(frozen=True)
class WalkStopped(WalkEvent):
    path: Path
    duration_s: float


@dataclass(frozen=True)
class WalkSealed(WalkEvent):
    path: Path


@dataclass(frozen=True)
class WalkFailed(WalkEvent):
    """A walk could not be started, or could not be sealed. One that was recorded still opens."""

    path: Path
    message: str


@dataclass(frozen=True)
class LabelReset(WalkEvent):
    """The computer slept, so Unlabelled was pressed at the time when it went to sleep."""

    at: float


@dataclass(frozen=True)
class SkippedBlocks:
    """Stands in the place of blocks that were not collected in time. A walk still has them."""

    packets: int = 0
    sweeps: int = 0
    gaps: tuple[Gap, ...] = ()  # when they were measured: at most one for each stream

    CAUSE = "not analysed live"

    @classmethod
    def of(cls, block: Packets | Sweeps) -> "SkippedBlocks":
        if not len(block):
            return cls()
        first_s, last_s = block.time_s[[0, -1]].tolist()
        if isinstance(block, Packets):
            return cls(len(block), 0, (Gap(first_s, last_s, Stream.CSI, cls.CAUSE),))
        return cls(0, len(block), (Gap(first_s, last_s, Stream.SPECTRUM, cls.CAUSE),))

    def followed_by(self, later: "SkippedBlocks") -> "SkippedBlocks":
        gaps = {gap.stream: gap for gap in self.gaps}
        for gap in later.gaps:
            gaps[gap.stream] = replace(gaps.get(gap.stream, gap), end_s=gap.end_s)
        return SkippedBlocks(
            self.packets + later.packets, self.sweeps + later.sweeps, (*gaps.values(),)
        )


@dataclass(frozen=True)
class CaptureDied:
    """The capture process has gone. Its walk is recovered on opening; `connect` starts another."""

    message: str


class CaptureError(Exception):
    """A fault of ours that capture met and got past. The client gives it to `sys.excepthook`."""


CaptureEvent = (
    Packets | Sweeps | Health | GapEdge | WalkEvent | SkippedBlocks | CaptureDied | CaptureError
)
Emit = Callable[[CaptureEvent], None]


class Mailbox:
    """It never holds up the recorder: when full, it drops and counts the waiting blocks."""

    def __init__(self) -> None:
        self._events: list[CaptureEvent] = []
        self._bytes = 0
        self._closed = False
        self.changed = Condition()

    def put(self, event: CaptureEvent) -> None:
        with self.changed:
            if self._bytes > MAX_BYTES:
                self._drop_blocks()
            self._events.append(event)
            self._bytes += _OVERHEAD_BYTES + size_bytes(event)
            self.changed.notify()

    def take(self) -> list[CaptureEvent]:
        with self.changed:
            events, self._events, self._bytes = self._events, [], 0
            return events

    def wait_and_take(self) -> list[CaptureEvent]:
        """Give nothing only once the mailbox is closed and empty."""
        with self.changed:
            self.changed.wait_for(lambda: self._events or self._closed)
            return self.take()

    def close(self) -> None:
        with self.changed:
            self._closed = True
            self.changed.notify()

    def _drop_blocks(self) -> None:
        """Each run of blocks is counted where it stood, and so in its own walk and its time."""
        kept: list[CaptureEvent] = []
        for event in self.take():
            if isinstance(event, Packets | Sweeps):
                event = SkippedBlocks.of(event)
            if isinstance(event, SkippedBlocks) and kept and isinstance(kept[-1], SkippedBlocks):
                kept[-1] = kept[-1].followed_by(event)
            elif not isinstance(event, Health):
                kept.append(event)
        self._events = kept


def size_bytes(event: CaptureEvent) -> int:
    """Count the measurements in it, if any."""
    if isinstance(event, Packets):
        return event.iq.nbytes + event.header.nbytes + event.rssi_dbm.nbytes
    return event.power_dbm.nbytes if isinstance(event, Sweeps) else 0
