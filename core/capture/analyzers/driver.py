"""What every analyzer driver is."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.errors import InstrumentError
from sightwalk.core.measurements import Sweeps

SILENCE_S = 1.5  # leaves time to raise an alarm within 2 s


class InterruptedStreamError(InstrumentError):
    """An instrument that was working has gone, or has restarted."""


class WrongDriverError(InstrumentError):
    """Whatever is on the port is not this driver's analyzer."""


class Driver(ABC):
    """One conversation with one analyzer. It has no port, clock or sleep of its own."""

    MAKE: ClassVar[str]
    USB_ID: ClassVar[tuple[int, int]]
    BAUD: ClassVar[int]
    FAREWELL: ClassVar[bytes]  # sent on closing

    def __init__(self, settings: SweepSettings | None) -> None:
        self.settings = settings  # once sweeping, what to ask for to get the same again
        self.instrument = ""  # known once it has been confirmed and set
        self.details: dict[str, Any] = {}
        self.silent = False  # sweeps are overdue
        self._sweeps: list[Sweeps] = []

    @property
    @abstractmethod
    def rejects(self) -> int: ...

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
