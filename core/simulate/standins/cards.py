"""Stand-ins for an Atheros card: behind a UDP sender, behind the OpenWrt client, and local."""

import socket
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Walk, blocks
from sightwalk.core.radios.atheros.encoding import encode
from sightwalk.core.radios.atheros.record import QUEUE_RECORDS, Framing
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.losses import SEQUENCE_NUMBERS
from sightwalk.core.radios.radio import ByteOrder
from sightwalk.core.simulate.standins.playback import PlaybackOptions, PtyStandIn, StandIn
from sightwalk.core.system.clock import now
from sightwalk.core.system.network import Address, free_loopback_address

BURST = 32  # datagrams sent without a pause
HEARTBEAT_S = 0.25  # as the forwarder's
RECONNECT_S = 0.2
IDLE_READ_S = 5.0  # as the driver's
STALE_BY_US = 10_000_000


class _Card(StandIn[bytes]):
    _order: ByteOrder = "little"
    _muted = False
    _clock_shift_us: int | None = 0  # None from a reset until the next record

    def mute(self, muted: bool = True) -> None:
        """Keep running, but hear nothing from the transmitter."""
        self._muted = muted

    def _lap(self, number: int) -> Iterator[tuple[float, bytes]]:
        packets = self._walk.packets
        if not len(packets):
            raise FormatError(f"{self._walk.name} holds no packets. Choose another file.")
        first, last = packets[:1], packets[len(packets) - 1 :]
        numbers = number * (int(last.header["sequence"][0]) - int(first.header["sequence"][0]) + 1)
        lap_us = round(number * self._walk.duration_s * 1e6)
        for block in blocks(packets, 64):
            header = block.header.copy()
            sequence = header["sequence"]
            sequence[sequence >= 0] += numbers % SEQUENCE_NUMBERS
            sequence[sequence >= 0] %= SEQUENCE_NUMBERS
            bodies = encode(replace(block, header=header), self._order)
            for time_s, body in zip(block.time_s.tolist(), bodies, strict=True):
                yield time_s, self._shifted(body, lap_us)

    def _power_off(self) -> None:
        super()._power_off()
        self._clock_shift_us = None

    def _take_record(self) -> bytes | None:
        if self._muted:
            self._skip_due()
        if self._muted or (body := self._take_due()) is None:
            return None
        if self._clock_shift_us is None:
            self._clock_shift_us = -int.from_bytes(body[:8], self._order)
        self.sent += 1
        return self._shifted(body, self._clock_shift_us)

    def _shifted(self, body: bytes, shift_us: int) -> bytes:
        if not shift_us:
            return body
        clock_us = (int.from_bytes(body[:8], self._order) + shift_us) % CLOCK_WRAP_US
        return clock_us.to_bytes(8, self._order) + body[8:]


class UdpCard(_Card):
    """With `heartbeat`, it sends empty datagrams too, as the forwarder does."""

    def __init__(
        self,
        walk: Walk,
        address: Address | None = None,
        *,
        heartbeat: bool = True,
        **playing: Unpack[PlaybackOptions],
    ) -> None:
        self._heartbeat = heartbeat
        super().__init__(walk, **playing)
        address = address or free_loopback_address("udp")
        self.source = str(address)
        self._family, self._place = address.resolve()
        self._beat_at = 0.0
        self._refused = heartbeat

    @property
    def ready(self) -> bool:
        return not self._refused

    def _open(self) -> None:
        self._socket = socket.socket(self._family, socket.SOCK_DGRAM)
        try:
            self._socket.connect(self._place)
        except OSError:
            self._socket.close()
            raise

    def _close(self) -> None:
        self._socket.close()

    def _step(self) -> bool:
        if self._heartbeat and now() >= self._beat_at:
            self._beat_at = now() + HEARTBEAT_S
            self._send(b"")
            self._refused = bool(self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
        for _ in range(BURST):
            if (body := self._take_record()) is None:
                return False
            self._send(Framing.LENGTH.wrap(body))
        return True

    def _send(self, datagram: bytes) -> None:
        with suppress(OSError):
            self._socket.send(datagram)


class TcpCard(_Card):
    """The official client on a big-endian router, started again whenever it loses its server."""

    _order: ByteOrder = "big"

    def __init__(
        self, walk: Walk, address: Address | None = None, **playing: Unpack[PlaybackOptions]
    ) -> None:
        super().__init__(walk, **playing)
        self._address = address or free_loopback_address("tcp")
        self.source = str(self._address)
        self._socket: socket.socket | None = None
        self._outgoing = bytearray()
        self._retry_at = 0.0

    @property
    def ready(self) -> bool:
        return self._socket is not None

    def _open(self) -> None:
        self._retry_at = 0.0

    def _close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket, self._retry_at = None, now() + RECONNECT_S
        self._outgoing.clear()

    def _step(self) -> bool:
        try:
            if not self._socket and now() >= self._retry_at:
                self._socket = socket.create_connection(self._address[1:], timeout=1)
                self._socket.setblocking(False)
            if self._socket:
                return self._send(self._socket)
        except OSError:
            self._close()
        self._skip_due()
        return False

    def _send(self, connection: socket.socket) -> bool:
        while len(self._outgoing) < 2**18 and (body := self._take_record()):
            self._outgoing += Framing.OPENWRT.wrap(body, self._order)
        with suppress(BlockingIOError):
            if self._outgoing:
                del self._outgoing[: connection.send(self._outgoing)]
        return bool(self._outgoing)


class DeviceCard(_Card, PtyStandIn[bytes]):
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
        backlog = (self._shifted(body, -STALE_BY_US) for body in encode(walk.packets[:stale]))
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
                self._outgoing += self._framing.wrap(self._queue.popleft())
                self._flush()
        # This thread's own delays are not the reader's fault, so they drop nothing.
        neglected = now() - self._read_at > 0.1 and self._speed <= 1
        while (neglected or len(self._queue) < QUEUE_RECORDS - 1) and (body := self._take_record()):
            self._queue.append(body)
        return bool(self._queue or self._outgoing)
