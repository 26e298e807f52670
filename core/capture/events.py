"""What capture reports, in the order in which it happened."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sightwalk.core.capture.health import Health
from sightwalk.core.measurements import Packets, Sweeps


@dataclass(frozen=True)
class Origin:
    """Later blocks count their seconds from this time on the shared clock. Always comes first."""

    at: float


@dataclass(frozen=True)
class WalkStarted:
    """Later blocks are in this walk, and count their seconds from `origin` on the shared clock."""

    path: Path
    origin: float


@dataclass(frozen=True)
class WalkMoved:
    """All of the walk is now at `path`, and later events call it that."""

    path: Path


@dataclass(frozen=True)
class WalkStopped:
    path: Path
    duration_s: float


@dataclass(frozen=True)
class WalkSealed:
    path: Path


@dataclass(frozen=True)
class WalkFailed:
    """A walk could not be started, or could not be sealed. One that was recorded still opens."""

    path: Path
    message: str


@dataclass(frozen=True)
class LabelReset:
    """The computer slept, so Unlabelled was pressed at the time when it went to sleep."""

    time_s: float


@dataclass(frozen=True)
class Skipped:
    """Blocks that were not collected in time. A walk still has them."""

    packets: int
    sweeps: int


@dataclass(frozen=True)
class CaptureDied:
    """The capture process has gone. Its walk is recovered on opening; `connect` starts another."""

    message: str


class CaptureError(Exception):
    """A fault of ours that capture met and got past. The client gives it to `sys.excepthook`."""


Event = (
    Packets
    | Sweeps
    | Health
    | Origin
    | WalkStarted
    | WalkMoved
    | WalkStopped
    | WalkSealed
    | WalkFailed
    | LabelReset
    | Skipped
    | CaptureDied
    | CaptureError
)
Emit = Callable[[Event], None]
