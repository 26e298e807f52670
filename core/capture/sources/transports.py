"""A card in another machine, which sends its records over UDP or TCP."""

import errno
import selectors
import socket
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from typing import Any

from sightwalk.core.capture.analyzers.driver import SILENCE_S
from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.sources.packets import READ_BYTES, CardSource
from sightwalk.core.capture.sources.source import WAIT_S, Tap, Trouble
from sightwalk.core.radios.atheros.deframer import Deframer
from sightwalk.core.system import network
from sightwalk.core.system.clock import now

QUIET_S = 0.5
HEARTBEAT_LOST_S = 1.2  # the forwarder sends an empty datagram four times a second
RESTART_S = 0.3
MAX_OTHER_HOSTS = 32
MAX_CONNECTIONS = 8


class _NetworkSource(CardSource):
    """Stays with the first host that sends a record."""

    def __init__(self, name: str, tap: Tap | None) -> None:
        super().__init__(name, tap)
        self._host: str | None = None
        self._interface: str | None = None
        self._heard_at = inf
        self._checked_at = -inf

    def _listen(self) -> socket.socket:
        listener = network.listen(network.Address.parse(self.name))
        self._heard_at = now()
        self._has_opened()
        if self._host is None:
            self.trouble = None
        return listener

    def _adopt(self, family: socket.AddressFamily, peer: Any) -> None:
        self._host = peer[0]
        self.instrument = f"Atheros card at {self._host}"
        self._interface = network.interface_towards(family, peer)

    def _turns_away(self, host: str) -> bool:
        if self._host in (None, host):
            return False
        known = host in self.other_hosts or len(self.other_hosts) < MAX_OTHER_HOSTS
        self.other_hosts[host if known else "others"] += 1
        return True

    def _check_silence(self, at: float) -> None:
        """Look for a sign that the sender has gone, and has not merely nothing to say."""
        if at - self._heard_at < QUIET_S or at - self._checked_at < WAIT_S:
            return
        self._checked_at = at
        if self._host is None:
            if at - self._heard_at > SILENCE_S:
                message = (
                    f"What comes to {self.name} is not Atheros records. Check the sender."
                    if self.rejects
                    else f"Nothing comes to {self.name}. Start the sender, and check the firewall."
                )
                self._report(Trouble(StreamState.GONE, message))
        elif self._interface and not network.has_carrier(self._interface):
            self._report(Trouble(StreamState.GONE, f"{self._interface} is down. Check the cable."))
        elif self._sender_has_gone(at):
            cure = "Check its power and its cable, and start its sender again."
            self._report(Trouble(StreamState.GONE, f"{self._host} has stopped sending. {cure}"))

    @abstractmethod
    def _sender_has_gone(self, at: float) -> bool: ...

    def _explain(self, error: OSError) -> str:
        cure = {
            errno.EADDRINUSE: "another program listens there. Close it, or choose another port",
            errno.EADDRNOTAVAIL: "that is not this computer's address. Give the one it has",
            errno.EACCES: "ports under 1024 are reserved. Choose a higher one",
        }.get(error.errno or 0, f"{error.strerror}. Check the address")
        return f"Cannot listen on {self.name}: {cure}."


class UdpSource(_NetworkSource):
    def __init__(self, name: str, tap: Tap | None) -> None:
        super().__init__(name, tap)
        self._deframer = Deframer()
        self._port = 0
        self._keeps_its_port = False
        self._has_heartbeat = False

    def _serve(self) -> None:
        with self._listen() as listener:
            listener.settimeout(WAIT_S)
            counted_at = now()
            while not self._stopping.is_set():
                with suppress(TimeoutError):
                    self._receive(listener.family, *listener.recvfrom(READ_BYTES))
                self._check_silence(at := now())
                if at - counted_at > 1:
                    counted_at = at
                    self._note_overflow(network.overflowed_datagrams(listener))

    def _receive(self, family: socket.AddressFamily, data: bytes, peer: Any) -> None:
        at = now()
        if self._turns_away(peer[0]):
            return
        self._saw("csi", data)
        bodies = self._deframer.datagram(data)
        self.rejects = self._deframer.rejects
        if bodies and self._host is None:
            self._adopt(family, peer)
        if bodies or not data:
            self._follow_port(peer[1], at)
            self._has_heartbeat |= not data
            self._heard_at = at
            self._working(at)
            self._accept(bodies, at)

    def _follow_port(self, port: int, at: float) -> None:
        """A sender that comes back from another port was not out of range: it was restarted."""
        if port != self._port and self._keeps_its_port and at - self._heard_at > RESTART_S:
            self._report(Trouble(StreamState.GONE, "The sender restarted.", self._heard_at, True))
            self._reopened, self._has_heartbeat = True, False
        self._keeps_its_port, self._port = port == self._port, port

    def _sender_has_gone(self, at: float) -> bool:
        return self._has_heartbeat and at - self._heard_at > HEARTBEAT_LOST_S

    def _note_overflow(self, datagrams: int) -> None:
        if datagrams:
            self.note = (
                f"{datagrams:,} packets came faster than they could be read. "
                "Send fewer, use TCP, or raise net.core.rmem_max."
            )


@dataclass
class _Connection:
    peer: Any
    deframer: Deframer = field(default_factory=Deframer)


class TcpSource(_NetworkSource):
    """A newer connection from the same host takes over, since a cut cable closes nothing."""

    def __init__(self, name: str, tap: Tap | None) -> None:
        super().__init__(name, tap)
        self._connections: dict[socket.socket, _Connection] = {}
        self._sender: socket.socket | None = None

    def _serve(self) -> None:
        with self._listen() as listener, selectors.DefaultSelector() as selector:
            listener.setblocking(False)
            selector.register(listener, selectors.EVENT_READ)
            try:
                while not self._stopping.is_set():
                    ready = {key.fileobj for key, _ in selector.select(WAIT_S)}
                    for connection in [each for each in self._connections if each in ready]:
                        self._receive(selector, connection)
                    if listener in ready:
                        self._admit(selector, listener)
                    self._check_silence(now())
            finally:
                for connection in list(self._connections):
                    self._hang_up(selector, connection)

    def _admit(self, selector: selectors.BaseSelector, listener: socket.socket) -> None:
        try:
            connection, peer = listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        if self._turns_away(peer[0]):
            connection.close()
            return
        if len(self._connections) == MAX_CONNECTIONS:
            self._hang_up(selector, next(c for c in self._connections if c is not self._sender))
        network.probe_when_idle(connection)
        selector.register(connection, selectors.EVENT_READ)
        self._connections[connection] = _Connection(peer)
        if self._sender is None:
            self._heard_at = now()
            self._working(self._heard_at)

    def _receive(self, selector: selectors.BaseSelector, connection: socket.socket) -> None:
        if not (known := self._connections.get(connection)):
            return
        data = b""
        with suppress(OSError):
            data = connection.recv(4 * READ_BYTES)
        if not data or self._turns_away(known.peer[0]):
            self._hang_up(selector, connection)
            return
        earlier_rejects = known.deframer.rejects
        self._saw("csi", data)
        bodies = known.deframer.feed(data)
        self.rejects += max(0, known.deframer.rejects - earlier_rejects)
        if bodies:
            if connection is not self._sender:
                if self._sender:
                    self._hang_up(selector, self._sender)
                self._sender, self._reopened = connection, True
                self._adopt(connection.family, known.peer)
            self._heard_at = at = now()
            self._working(at)
            self._accept(bodies, at)

    def _hang_up(self, selector: selectors.BaseSelector, connection: socket.socket) -> None:
        selector.unregister(connection)
        connection.close()
        peer = self._connections.pop(connection).peer
        if connection is self._sender:
            self._sender = None
            self._report(Trouble(StreamState.GONE, f"{peer[0]} hung up. Start its sender again."))

    def _check_silence(self, at: float) -> None:
        if self._host or self.rejects or not self._connections:
            super()._check_silence(at)

    def _sender_has_gone(self, at: float) -> bool:
        if not self._connections:
            return self.trouble is None
        if any(map(network.ignores_probes, self._connections)):
            return True
        if self._sender:
            self._working(at)
        return False
