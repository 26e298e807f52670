"""What the sources of Atheros records share: records in, timed and flagged packets out."""

from collections import deque
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.sources.source import Source, Tap, drain
from sightwalk.core.measurements import Flag, Packets
from sightwalk.core.radios.atheros.decoding import decode
from sightwalk.core.radios.atheros.flags import Flagger
from sightwalk.core.radios.clock import QUEUE_RECORDS, PacketClock, count_stale
from sightwalk.core.system.clock import now

READ_BYTES = 65536  # the driver copies a whole record, however few bytes are asked for
MAX_WAITING_RECORDS = 8192
OPENING_RECORDS = 4 * QUEUE_RECORDS
OPENING_S = 0.3


class CardSource(Source[Packets]):
    """The thread only finds records and notes when they came, since little can wait for it."""

    radio = "atheros"

    def __init__(self, name: str, tap: Tap | None) -> None:
        super().__init__(name, tap)
        self._records: deque[tuple[bytes, float, bool]] = deque()  # body, arrival, is a first
        self._reopened = True
        self._clock = PacketClock()
        self._flagger = Flagger()
        self._held: list[tuple[bytes, float, bool]] = []

    def take(self) -> Packets:
        """The first records after an opening wait a moment, until it shows which are stale."""
        records = self._held + drain(self._records)
        firsts = [row for row, (_, _, first) in enumerate(records) if first]
        ready = len(records)
        if firsts and ready - firsts[-1] < OPENING_RECORDS and not self._stopping.is_set():
            ready = ready if now() - records[firsts[-1]][1] > OPENING_S else firsts.pop()
        records, self._held = records[:ready], records[ready:]
        if not records:
            return _NOTHING
        bodies, arrivals, _ = zip(*records, strict=True)
        packets = decode(bodies)
        header = packets.header
        header["arrival_s"] = arrivals
        for first in firsts:
            stale = self._count_stale(header[first : first + OPENING_RECORDS])
            header["flags"][first : first + stale] |= Flag.STALE.value
        self._flagger.mark(packets)
        return replace(packets, time_s=self._clock.times(header["clock_us"], header["arrival_s"]))

    def _count_stale(self, opening: NDArray[np.void]) -> int:
        return count_stale(opening)

    def _accept(self, bodies: list[bytes], at: float) -> None:
        for body in bodies:
            self._records.append((body, at, self._reopened))
            self._reopened = False
        while len(self._records) > MAX_WAITING_RECORDS and not self._stopping.wait(0.005):
            pass


_NOTHING = Packets.empty()
