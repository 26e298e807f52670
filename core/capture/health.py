"""How each stream and the disk are doing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from math import inf
from pathlib import Path
from typing import Any

from sightwalk.core.capture.analyzers.driver import SLOW_SWEEP_S, rough_duration
from sightwalk.core.measurements import Gap, Unit

MIN_SWEEPS = 3  # to judge an analyzer by

LOW_DISK_S = 600.0


class StreamState(StrEnum):
    OFF = "off"
    CONNECTING = "connecting"
    LIVE = "live"
    NOT_HEARD = Gap.NOT_HEARD
    GONE = "device gone"
    FAILED = "failed"  # cannot be opened or set; like GONE, it is tried again and again
    ENDED = "replay ended"

    @property
    def alarming(self) -> bool:
        return self in (StreamState.NOT_HEARD, StreamState.GONE, StreamState.FAILED)


@dataclass(frozen=True)
class StreamHealth:
    """Counts run from the start of the latest walk, or from connecting if that was later."""

    state: StreamState = StreamState.OFF
    message: str = ""  # one line: what is wrong, and the cure
    instrument: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)  # firmware and settings, as stored
    rate_hz: float = 0.0  # sweeps, or packets of the transmitter in use
    received: int = 0
    lost: int = 0  # by sequence number
    rejects: int = 0  # stretches of bytes that were no packet or sweep
    other_hosts: Mapping[str, int] = field(default_factory=dict)  # times each was turned away
    transmitters: Mapping[int, int] = field(default_factory=dict)  # packets, most heard first
    transmitter: int | None = None  # the one in use
    transmitter_chosen: bool = False  # by the user
    replayed: bool = False
    simulated: bool = False
    radio: str = ""  # the kind that gives the packets, where that is known
    unit: Unit = Unit.DBM

    @property
    def sweep_s(self) -> float:
        """How long an analyzer should take over a sweep; 0 where that is not known."""
        return float(self.details.get("expected_sweep_s", 0))

    @property
    def pace(self) -> str:
        """Say how long a sweep takes, if that is long enough to be mistaken for a fault."""
        return f"{rough_duration(self.sweep_s)} a sweep" if self.sweep_s > SLOW_SWEEP_S else ""


@dataclass(frozen=True)
class StorageHealth:
    path: Path | None = None  # the walk being recorded
    bytes_written: int = 0
    bytes_per_s: float = 0.0  # what the streams bring, recording or not
    seconds_left: float = inf  # known only while recording
    failure: str = ""  # one line; the walk should be moved to another folder

    @property
    def low(self) -> bool:
        return self.seconds_left < LOW_DISK_S


@dataclass(frozen=True)
class Health:
    csi: StreamHealth = field(default_factory=StreamHealth)
    spectrum: StreamHealth = field(default_factory=StreamHealth)
    storage: StorageHealth = field(default_factory=StorageHealth)


def seconds_left(free_bytes: float, bytes_per_s: float, written_bytes: int = 0) -> float:
    """Give how long a walk can go on. Sealing needs as much room again as its journal."""
    return max(0.0, free_bytes - written_bytes) / (2 * bytes_per_s) if bytes_per_s else inf
