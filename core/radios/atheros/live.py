"""Records as they arrive, from the network or from the card in this computer."""

import errno
import os
import select
import socket
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import FileIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import InstrumentError, InterruptedStreamError
from sightwalk.core.measurements import Flag, Packets
from sightwalk.core.radios.atheros.decoding import decode
from sightwalk.core.radios.atheros.deframer import AtherosDeframer
from sightwalk.core.radios.atheros.flags import OPENING_RECORDS, Flagger, count_stale
from sightwalk.core.radios.atheros.record import QUEUE_RECORDS
from sightwalk.core.radios.clock import PacketClock, clock_steps_us
from sightwalk.core.radios.live import NO_PACKETS
from sightwalk.core.radios.radio import Arrival, Decoder, Port, Radio
from sightwalk.core.system.clock import now
from sightwalk.core.system.devices import ABSENT, explain_refusal
from sightwalk.core.system.files import is_still_at

CSI_DEVICE = Path("/dev/CSI_dev")
_READ_BYTES = 65536  # the driver copies a whole record, however few bytes are asked for

# These times are judgements.
_OPENING_S = 0.3  # the longest that the first records wait
_AT_ONCE_S = 0.1  # records that come this soon after opening were already in the queue
_IDLE_S = 0.005  # between empty reads


class AtherosDecoder(Decoder):
    def __init__(self, radio: Radio) -> None:
        super().__init__(radio)
        self.opened_at: float | None = None  # set by a device, whose times of arrival are exact
        self._clock = PacketClock()
        self._flagger = Flagger()
        self._held: list[Arrival] = []

    def deframer(self) -> AtherosDeframer:
        return AtherosDeframer()

    def decode(self, arrivals: list[Arrival], *, flush: bool) -> Packets:
        """The first records after an opening wait a moment, until it shows which are stale."""
        arrivals = self._held + arrivals
        firsts = [row for row, (_, _, first) in enumerate(arrivals) if first]
        ready = len(arrivals)
        if firsts and ready - firsts[-1] < OPENING_RECORDS and not flush:
            ready = ready if now() - arrivals[firsts[-1]][1] > _OPENING_S else firsts.pop()
        arrivals, self._held = arrivals[:ready], arrivals[ready:]
        if not arrivals:
            return NO_PACKETS
        records, arrival_s, _ = zip(*arrivals, strict=True)
        packets = decode(records)
        header = packets.header
        header["arrival_s"] = arrival_s
        for first in firsts:
            stale = self._count_stale(header[first : first + OPENING_RECORDS])
            header["flags"][first : first + stale] |= Flag.STALE.value
        self._flagger.mark(header, packets.shape)
        return replace(packets, time_s=self._clock.times(header["clock_us"], header["arrival_s"]))

    def _count_stale(self, opening: NDArray[np.void]) -> int:
        """A device has its backlog on opening, and the card's clock shows it to be older."""
        if self.opened_at is None:
            return count_stale(opening)
        arrival = opening["arrival_s"]
        if len(opening) <= QUEUE_RECORDS and arrival[-1] - self.opened_at < _AT_ONCE_S:
            return len(opening)
        surplus_s = clock_steps_us(opening["clock_us"]) / 1e6 - np.diff(arrival)
        breaks = 1 + np.flatnonzero(surplus_s[:QUEUE_RECORDS] > 2 * _AT_ONCE_S)
        return max(int(breaks.max(initial=0)), count_stale(opening))


class AtherosDevice(Port):
    decoder: AtherosDecoder

    def read(self, wait_s: float) -> Generator[bytes, None, None]:
        with _sole_reader(self.path) as device:
            self.decoder.opened_at = now()
            yield b""
            while True:
                # The driver always claims to be ready, and then waits up to 5 s itself.
                ready, _, _ = select.select([device], [], [], wait_s)
                data = device.read(_READ_BYTES) if ready else b""
                if not data:  # that means idle, not the end
                    if not is_still_at(device, Path(self.path)):
                        cure = "Check the card's driver."
                        raise InterruptedStreamError(f"{self.path} has gone. {cure}")
                    time.sleep(_IDLE_S)
                yield data or b""

    def explain(self, error: OSError) -> str:
        if error.errno in ABSENT and Path(self.path) == CSI_DEVICE:
            cure = "Load the CSI Tool's driver: sudo modprobe ar9003_csi"
            return f"{self.path} does not exist. {cure}"
        return explain_refusal(self.path, error.errno)


@contextmanager
def _sole_reader(path: str) -> Iterator[FileIO]:
    """Open the device, unless another Sightwalk has it.

    Any close stops its capture for every reader, so the claim is made without opening it:
    as a name in Linux's abstract socket space, which takes no connections and dies with us.
    """
    if sys.platform != "linux":
        raise InstrumentError("The card can be read only on Linux. Forward it over the network.")
    status = Path(path).stat()
    with socket.socket(socket.AF_UNIX) as claim:
        try:
            claim.bind(f"\0sightwalk-{status.st_dev}-{status.st_ino}")
        except OSError:
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), path) from None
        with FileIO(os.open(path, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)) as device:
            yield device
