"""Which instruments to use, and how to set them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from sightwalk.core.errors import InstrumentError

MAX_POINTS = 4096
MAX_FREQUENCY_HZ = 9.999e9  # an RF Explorer takes seven digits of kHz
RESOLUTIONS_KHZ = (3.0, 10.0, 30.0, 100.0, 300.0, 600.0, 850.0)


@dataclass(frozen=True)
class SweepSettings:
    """What to ask of an analyzer. It gives the nearest that it can, and the sweeps say what."""

    start_hz: float
    stop_hz: float
    points: int | None = None  # None leaves the choice to the analyzer
    resolution_khz: float | None = None  # an RF Explorer always chooses its own

    def __post_init__(self) -> None:
        if not 0 < self.start_hz < self.stop_hz <= MAX_FREQUENCY_HZ:
            raise InstrumentError("A sweep must start below its stop, between 0 and 9,999 MHz.")
        if self.points is not None and not 2 <= self.points <= MAX_POINTS:
            raise InstrumentError(f"A sweep has 2 to {MAX_POINTS:,} points.")
        if self.resolution_khz not in (None, *RESOLUTIONS_KHZ):
            choices = ", ".join(f"{khz:g}" for khz in RESOLUTIONS_KHZ)
            raise InstrumentError(f"The resolution must be one of {choices} kHz.")


BANDS = {
    "2.4 GHz": SweepSettings(2400e6, 2485e6),  # the widest that the classic 2.4G board takes
    "Channel 1": SweepSettings(2397e6, 2427e6),
    "Channel 6": SweepSettings(2422e6, 2452e6),
    "Channel 11": SweepSettings(2447e6, 2477e6),
    "5 GHz low": SweepSettings(5150e6, 5350e6),
    "5 GHz middle": SweepSettings(5470e6, 5730e6),
    "5 GHz high": SweepSettings(5725e6, 5895e6),
    "6 GHz low": SweepSettings(5925e6, 6425e6),
    "6 GHz high": SweepSettings(6425e6, 7125e6),
}


@dataclass(frozen=True)
class Setup:
    """Each source is a device, `udp://HOST:PORT`, `tcp://HOST:PORT`, a file, or empty for none."""

    csi: str = ""
    analyzer: str = ""
    sweep: SweepSettings | None = None  # None keeps an RF Explorer's range; a tinySA takes 2.4 GHz
    transmitter: int | None = None  # None takes the one that is heard most
    simulated: bool = False

    @property
    def has_source(self) -> bool:
        return bool(self.csi or self.analyzer)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        sweep = saved.get("sweep")
        return cls(**{**saved, "sweep": SweepSettings(**sweep) if sweep else None})
