"""What every analyzer driver is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.errors import InstrumentError
from sightwalk.core.measurements import Sweeps

SILENCE_S = 1.5  # leaves time to raise an alarm within 2 s
SLOW_SWEEP_S = 1.0  # a longer sweep shows the analyzer to be live while it is still under way
TOO_SLOW_TO_WALK_S = 2.0  # a judgement: sweeps would be over 2.4 m apart at walking pace
MAX_SPOILT_SWEEPS = 3  # in a row, before the alarm


class WrongDriverError(InstrumentError):
    """Whatever is on the port is not this driver's analyzer."""


@dataclass(frozen=True)
class SweepEstimate:
    """How long a sweep should take, from the maker's figures and from recordings."""

    seconds: float
    conditions: str  # such as "on a tinySA at 30 kHz resolution"
    cure: str  # what makes it quicker, such as "a wider resolution"

    def __str__(self) -> str:
        return f"{rough_duration(self.seconds)} {self.conditions}"


def rough_duration(seconds: float) -> str:
    """Give a sweep's time as roughly as it is known."""
    if seconds >= 120:
        return f"about {seconds / 60:.0f} min"
    return f"about {seconds:.0f} s" if seconds >= 10 else f"about {max(seconds, 0.1):.1f} s"


class Driver(ABC):
    """One conversation with one analyzer. It has no port, clock or sleep of its own."""

    MAKE: ClassVar[str]
    USB_ID: ClassVar[tuple[int, int]]
    BAUD: ClassVar[int]
    UNASKED: ClassVar[re.Pattern[bytes]]  # what it may send by itself, and noise will not spell
    CLOSING_COMMANDS: ClassVar[tuple[bytes, ...]]

    def __init__(self, settings: SweepSettings | None) -> None:
        self.settings = settings  # once sweeping, what to ask for to get the same again
        self.instrument = ""  # known once it has been confirmed and set
        self.details: dict[str, Any] = {}  # for the walk: all that bears on its levels
        self.alarm = ""  # why sweeps are overdue, and the cure
        self.sweep_s = 0.0  # as expected, once it has been set
        self.sweeping_since = inf  # with no alarm since
        self.rejects = 0  # stretches of bytes that were no sweep
        self._sweeps: list[Sweeps] = []

    @classmethod
    def recognises(cls, heard: bytes) -> bool:
        return bool(cls.UNASKED.search(heard))

    @classmethod
    @abstractmethod
    def estimate_sweep(
        cls, settings: SweepSettings | None, details: Mapping[str, Any]
    ) -> SweepEstimate | None:
        """Estimate a sweep's time, if it can. `details` are a connected unit's, or empty."""

    @abstractmethod
    def step(self, received: bytes, at: float) -> bytes:
        """Take what has come, which may be nothing, and give what to send.

        Raise InstrumentError when the conversation cannot go on.
        """

    def take(self) -> list[Sweeps]:
        """Hand over the sweeps that have ended since the last call."""
        sweeps, self._sweeps = self._sweeps, []
        return sweeps

    def _keep(
        self, at: float, frequency_hz: NDArray[np.float64], power_dbm: NDArray[np.float32]
    ) -> None:
        self._sweeps.append(Sweeps(np.array([at]), frequency_hz, power_dbm[None]))
        self.alarm = ""

    def _describe(self, instrument: str, details: Mapping[str, Any]) -> None:
        """Replace the details whole, since another thread reads them."""
        self.details = {"make": self.MAKE, **details, "expected_sweep_s": round(self.sweep_s, 2)}
        self.instrument = instrument

    def _raise_alarm(self) -> None:
        cure = "Leave any menu on it, and check its battery."
        self.alarm = f"The {self.MAKE} has stopped sweeping. {cure}"
