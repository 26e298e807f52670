"""Stand-ins for an Atheros card: behind a UDP sender, behind the OpenWrt client, and local."""

from collections import deque
from pathlib import Path
from typing import Unpack

from sightwalk.core.measurements import Packets, Walk
from sightwalk.core.radios.atheros.encoding import encode
from sightwalk.core.radios.atheros.quirks import with_quirks
from sightwalk.core.radios.atheros.record import QUEUE_RECORDS, Framing
from sightwalk.core.radios.radio import ByteOrder
from sightwalk.core.simulate.standins.playback import PlaybackOptions, PtyStandIn
from sightwalk.core.simulate.standins.senders import (
    RadioStandIn,
    TcpSender,
    Transmission,
    UdpSender,
)
from sightwalk.core.system.clock import now
from sightwalk.core.system.network import Address

IDLE_READ_S = 5.0  # as the driver's
STALE_BY_US = 10_000_000
_CLOCK_BYTES = 8


class _Card(RadioStandIn):
    _order: ByteOrder = "little"
    _framing = Framing.LENGTH

    with_quirks = staticmethod(with_quirks)

    def _encode(self, packets: Packets) -> list[Transmission]:
        return [
            Transmission(int.from_bytes(body[:_CLOCK_BYTES], self._order), [body[_CLOCK_BYTES:]])
            for body in encode(packets, self._order)
        ]

    def _wire(self, record: Transmission) -> list[bytes]:
        body = record.clock_us.to_bytes(_CLOCK_BYTES, self._order) + record.parts[0]
        return [self._framing.wrap(body, self._order)]


class UdpCard(_Card, UdpSender):
    """Behind forward_csi.py, or with no `heartbeat` behind any other sender."""

    def __init__(
        self,
        walk: Walk,
        address: Address | None = None,
        *,
        heartbeat: bool = True,
        **playing: Unpack[PlaybackOptions],
    ) -> None:
        super().__init__(walk, address, heartbeat=heartbeat, **playing)


class TcpCard(_Card, TcpSender):
    """The official client on a big-endian router."""

    _order: ByteOrder = "big"
    _framing = Framing.OPENWRT


class DeviceCard(_Card, PtyStandIn[Transmission]):
    """One record a read, from a short queue that drops its oldest, and starts with `stale` ones."""

    def __init__(
        self,
        walk: Walk,
        path: Path | None = None,
        *,
        trailer: bool = True,
        stale: int = 3,
        **playing: Unpack[PlaybackOptions],
    ) -> None:
        super().__init__(walk, path, **playing)
        self._framing = Framing.TRAILER if trailer else Framing.BARE
        backlog = (
            self._wire(each.shifted(-STALE_BY_US)) for each in self._encode(walk.packets[:stale])
        )
        self._queue = deque(backlog, QUEUE_RECORDS - 1)  # one more waits in the terminal
        self._read_at = now()

    @property
    def ready(self) -> bool:
        return not self._queue

    def _open(self) -> None:
        super()._open()
        self._pty.give_up_reads_after(IDLE_READ_S)

    def _step(self) -> bool:
        if self._flush() and not self._pty.has_unread():
            self._read_at = now()
            if self._queue:
                self._outgoing += b"".join(self._queue.popleft())
                self._flush()
        # This thread's own delays are not the reader's fault, so they drop nothing.
        neglected = now() - self._read_at > 0.1 and self._speed <= 1
        while (neglected or len(self._queue) < QUEUE_RECORDS - 1) and (body := self._take_record()):
            self._queue.append(body)
        return bool(self._queue or self._outgoing)
