"""The card in this computer."""

from io import FileIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.analyzers.driver import InterruptedStreamError
from sightwalk.core.capture.sources.packets import READ_BYTES, CardSource
from sightwalk.core.capture.sources.source import WAIT_S
from sightwalk.core.radios.atheros.deframer import Deframer
from sightwalk.core.radios.clock import QUEUE_RECORDS, clock_steps_us
from sightwalk.core.system.clock import now
from sightwalk.core.system.devices import explain_refusal, read_when_ready, sole_reader
from sightwalk.core.system.files import is_still_at

IDLE_S = 0.005
AT_ONCE_S = 0.1


class DeviceSource(CardSource):
    def _serve(self) -> None:
        with sole_reader(self.name) as device:
            self.instrument, self._reopened = "Atheros card", True
            self._has_opened()
            self._working(now())
            self._read(device)

    def _read(self, device: FileIO) -> None:
        deframer, earlier_rejects = Deframer(), self.rejects
        while not self._stopping.is_set():
            if data := read_when_ready(device, READ_BYTES, WAIT_S):
                self._accept(deframer.feed(data), now())
                self.rejects = earlier_rejects + deframer.rejects
                self._saw("csi", data)
            elif is_still_at(device, Path(self.name)):  # an empty read means idle, not the end
                self._stopping.wait(IDLE_S)
            else:
                raise InterruptedStreamError(f"{self.name} has gone. Check the card's driver.")

    def _count_stale(self, opening: NDArray[np.void]) -> int:
        """The backlog is there on opening, and the card's clock shows it to be older than that."""
        arrival = opening["arrival_s"]
        if len(opening) <= QUEUE_RECORDS and arrival[-1] - self.up_since < AT_ONCE_S:
            return len(opening)
        surplus_s = clock_steps_us(opening["clock_us"]) / 1e6 - np.diff(arrival)
        breaks = 1 + np.flatnonzero(surplus_s[:QUEUE_RECORDS] > 2 * AT_ONCE_S)
        return max(int(breaks.max(initial=0)), super()._count_stale(opening))

    def _explain(self, error: OSError) -> str:
        return explain_refusal(self.name, error.errno)
