"""What the stand-ins for radios share: playing packets, and sending them over UDP or TCP."""

import socket
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Unpack

import numpy as np

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Packets, Walk, blocks
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.losses import SEQUENCE_NUMBERS
from sightwalk.core.simulate.standins.playback import PlaybackOptions, StandIn
from sightwalk.core.system.clock import now
from sightwalk.core.system.network import Address, free_loopback_address

BURST = 32  # packets sent without a pause
HEARTBEAT_S = 0.25  # as the forwarder's
RECONNECT_S = 0.2


class Transmission(NamedTuple):
    """One packet as a radio gives it. The clock is kept apart, since a reset moves it."""

    clock_us: int
    parts: list[bytes]

    def shifted(self, by_us: int) -> "Transmission":
        return self._replace(clock_us=(self.clock_us + by_us) % CLOCK_WRAP_US) if by_us else self


class RadioStandIn(StandIn[Transmission]):
    _muted = False
    _clock_shift_us: int | None = 0  # None from a reset until the next record

    def mute(self, muted: bool = True) -> None:
        """Keep running, but hear nothing from the transmitter."""
        self._muted = muted

    @abstractmethod
    def _encode(self, packets: Packets) -> list[Transmission]:
        """Give a record for each packet. One with no parts is not sent."""

    @abstractmethod
    def _wire(self, record: Transmission) -> list[bytes]:
        """Give the datagrams, or the bytes, that carry a record."""

    def _lap(self, number: int) -> Iterator[tuple[float, Transmission]]:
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
            records = self._encode(replace(block, header=header))
            for time_s, record in zip(block.time_s.tolist(), records, strict=True):
                if record.parts:
                    yield time_s, record.shifted(lap_us)

    def _power_off(self) -> None:
        super()._power_off()
        self._clock_shift_us = None

    def _take_record(self) -> list[bytes]:
        if self._muted:
            self._skip_due()
        if self._muted or (record := self._take_due()) is None:
            return []
        if self._clock_shift_us is None:
            self._clock_shift_us = -record.clock_us
        self.sent += 1
        return self._wire(record.shifted(self._clock_shift_us))


def clocks_us(packets: Packets) -> list[int]:
    """Give the packets' own clock, or else their times."""
    own = packets.header["clock_us"]
    return list((own if own.any() else np.rint(packets.time_s * 1e6).astype(np.int64)).tolist())


class UdpSender(RadioStandIn):
    """With `heartbeat`, it sends empty datagrams too, as forward_csi.py does."""

    _keeps_its_port = False  # when it starts again

    def __init__(
        self,
        walk: Walk,
        address: Address | None = None,
        *,
        heartbeat: bool = False,
        **playing: Unpack[PlaybackOptions],
    ) -> None:
        self._heartbeat = heartbeat
        super().__init__(walk, **playing)
        address = address or free_loopback_address("udp")
        self.source = str(address)
        self._family, self._place = address.resolve()
        self._own_place = None
        self._beat_at = 0.0
        self._refused = heartbeat or self._hold

    @property
    def ready(self) -> bool:
        return not self._refused

    def inject(self, data: bytes) -> None:
        """Send a datagram that does not belong."""
        with self._lock:
            _send(self._socket, data)

    def _open(self) -> None:
        self._socket = socket.socket(self._family, socket.SOCK_DGRAM)
        try:
            if self._own_place and self._keeps_its_port:
                self._socket.bind(self._own_place)
            self._socket.connect(self._place)
        except OSError:
            self._socket.close()
            raise
        self._own_place = self._socket.getsockname()

    def _close(self) -> None:
        self._socket.close()

    def _step(self) -> bool:
        if now() >= self._beat_at:
            self._beat_at = now() + HEARTBEAT_S
            if self._heartbeat:
                self._knock(self._socket)
            elif self.began is None:  # from another port, so that it is not taken for a heartbeat
                with socket.socket(self._family, socket.SOCK_DGRAM) as visitor:
                    visitor.connect(self._place)
                    self._knock(visitor)
        for _ in range(BURST):
            if not (datagrams := self._take_record()):
                return False
            for datagram in datagrams:
                _send(self._socket, datagram)
        return True

    def _knock(self, sender: socket.socket) -> None:
        _send(sender, b"")
        self._refused = bool(sender.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))


def _send(sender: socket.socket, datagram: bytes) -> None:
    with suppress(OSError):
        sender.send(datagram)


class TcpSender(RadioStandIn):
    """It connects to Sightwalk, and is started again whenever it loses the connection."""

    first_write_bytes: int | None = None  # of a record, which go before the rest is written
    _greeting = b""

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

    def inject(self, data: bytes) -> None:
        """Put bytes on the wire that do not belong there."""
        with self._lock:
            self._outgoing += data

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
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._outgoing[:0] = self._greeting
            if self._socket:
                return self._send(self._socket)
        except OSError:
            self._close()
        self._skip_due()
        return False

    def _send(self, connection: socket.socket) -> bool:
        size = None if self._outgoing else self.first_write_bytes
        while len(self._outgoing) < 2**18 and (parts := self._take_record()):
            self._outgoing += b"".join(parts)
        with suppress(BlockingIOError):
            if self._outgoing:
                del self._outgoing[: connection.send(self._outgoing[:size])]
        return bool(self._outgoing)
