"""A radio's bytes from the network, over UDP or TCP."""

import errno
import selectors
import socket
from abc import abstractmethod
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple

from sightwalk.core.capture.analyzers.driver import SILENCE_S
from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.sources.packets import Deframers, PacketSource, Transport
from sightwalk.core.capture.sources.source import WAIT_S, Trouble
from sightwalk.core.system import network
from sightwalk.core.system.clock import now

READ_BYTES = 65536  # the largest datagram

# These are judgements, which together raise an alarm within 2 s.
QUIET_S = 0.5  # before a silence is looked into
HEARTBEAT_LOST_S = 1.2  # the forwarder sends an empty datagram four times a second
RESTART_S = 0.3  # a shorter pause is no restart

MAX_OTHER_HOSTS = 32
MAX_CONNECTIONS = 8


class _NetworkTransport(Transport):
    """Listens at an address, and stays with the first host that sends a record."""

    def __init__(self, address: str) -> None:
        self.name = address
        self._host: str | None = None
        self._interface: str | None = None
        self._heard_at = inf
        self._checked_at = -inf

    def serve(self, source: PacketSource) -> None:
        self._source = source
        with network.listen(network.Address.parse(self.name)) as listener:
            self._heard_at = now()
            source.set_opened()
            if self._host is None:
                source.trouble = None
            self._read(listener)

    @abstractmethod
    def _read(self, listener: socket.socket) -> None: ...

    def _accept(self, records: list[bytes], at: float) -> None:
        self._heard_at = at
        self._source.set_working(at)
        self._source.accept(records, at)

    def _report_gone(self, message: str) -> None:
        self._source.report(Trouble(StreamState.GONE, message))

    def _adopt(self, family: socket.AddressFamily, peer: Any) -> None:
        self._host = peer[0]
        self._source.instrument = f"{self._source.decoders[0].radio.instrument} at {self._host}"
        self._interface = network.interface_towards(family, peer)

    def _turns_away(self, host: str) -> bool:
        if self._host in (None, host):
            return False
        others = self._source.other_hosts
        others[host if host in others or len(others) < MAX_OTHER_HOSTS else "others"] += 1
        return True

    def _check_silence(self, at: float) -> None:
        """Look for a sign that the sender has gone, and has not merely nothing to say."""
        if at - self._heard_at < QUIET_S or at - self._checked_at < WAIT_S:
            return
        self._checked_at = at
        if self._host is None:
            if at - self._heard_at > SILENCE_S:
                self._report_gone(self._why_no_records())
        elif self._interface and not network.has_carrier(self._interface):
            self._report_gone(f"{self._interface} is down. Check the cable.")
        elif self._sender_has_gone(at):
            cure = "Check its power and its cable, and start its sender again."
            self._report_gone(f"{self._host} has stopped sending. {cure}")

    def _why_no_records(self) -> str:
        decoders, own = self._source.decoders, network.Address.parse(self.name)
        if self._source.rejects:
            radios = " or ".join(decoder.radio.title for decoder in decoders)
            declined = next((decoder.declined for decoder in decoders if decoder.declined), "")
            return (
                declined or f"What comes to {self.name} is not {radios} records. Check the sender."
            )
        cure = "Start the sender, and check the firewall."
        everywhere = str(own._replace(host="0.0.0.0"))
        for radio in (decoder.radio for decoder in decoders):
            if everywhere in radio.network_examples and everywhere != str(own):
                cure += f" {radio.title}'s {radio.network_examples[everywhere]} need {everywhere}."
        return f"Nothing comes to {self.name}. {cure}"

    @abstractmethod
    def _sender_has_gone(self, at: float) -> bool: ...

    def explain(self, error: OSError) -> str:
        cure = {
            errno.EADDRINUSE: "another program listens there. Close it, or choose another port",
            errno.EADDRNOTAVAIL: "that is not this computer's address. Give the one it has",
            errno.EACCES: "ports under 1024 are reserved. Choose a higher one",
        }.get(error.errno or 0, f"{error.strerror}. Check the address")
        return f"Cannot listen on {self.name}: {cure}."


class UdpTransport(_NetworkTransport):
    _port = 0  # the sender's
    _keeps_its_port = False
    _has_heartbeat = False

    def _read(self, listener: socket.socket) -> None:
        listener.settimeout(WAIT_S)
        deframers, counted_at = self._source.new_deframers(), now()
        while not self._source.stopping.is_set():
            with suppress(TimeoutError):
                self._receive(listener, deframers)
            self._check_silence(at := now())
            if at - counted_at > 1:
                counted_at = at
                self._note_overflow(network.overflowed_datagrams(listener))

    def _receive(self, listener: socket.socket, deframers: Deframers) -> None:
        data, peer = listener.recvfrom(READ_BYTES)
        at = now()
        if self._turns_away(peer[0]):
            return
        records = self._source.find_records(deframers, data, is_datagram=True)
        if records and self._host is None:
            self._adopt(listener.family, peer)
            if peer[1] != self._port:  # any heartbeat so far was another program's
                self._has_heartbeat = self._keeps_its_port = False
        if records or not data:
            self._follow_port(peer[1], at)
            self._has_heartbeat |= not data
            self._accept(records, at)

    def _follow_port(self, port: int, at: float) -> None:
        """A sender that comes back from another port was not out of range: it was restarted."""
        if port != self._port and self._keeps_its_port and at - self._heard_at > RESTART_S:
            restart = Trouble(
                StreamState.GONE, "The sender restarted.", self._heard_at, backdated=True
            )
            self._source.report(restart)
            self._source.reopened, self._has_heartbeat = True, False
        self._keeps_its_port, self._port = port == self._port, port

    def _sender_has_gone(self, at: float) -> bool:
        return self._has_heartbeat and at - self._heard_at > HEARTBEAT_LOST_S

    def _note_overflow(self, datagrams: int) -> None:
        if datagrams:
            self._source.note = (
                f"{datagrams:,} packets came faster than they could be read. "
                "Send fewer, use TCP, or raise net.core.rmem_max."
            )


class _Connection(NamedTuple):
    peer: Any
    deframers: Deframers


class TcpTransport(_NetworkTransport):
    """A newer connection from the same host takes over, since a cut cable closes nothing."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        self._connections: dict[socket.socket, _Connection] = {}
        self._sender: socket.socket | None = None

    def _read(self, listener: socket.socket) -> None:
        with selectors.DefaultSelector() as selector:
            listener.setblocking(False)
            selector.register(listener, selectors.EVENT_READ)
            try:
                while not self._source.stopping.is_set():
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
        self._connections[connection] = _Connection(peer, self._source.new_deframers())
        if self._sender is None:
            self._heard_at = now()
            self._source.set_working(self._heard_at)

    def _receive(self, selector: selectors.BaseSelector, connection: socket.socket) -> None:
        if not (known := self._connections.get(connection)):
            return
        data = b""
        with suppress(OSError):
            data = connection.recv(4 * READ_BYTES)
        if not data or self._turns_away(known.peer[0]):
            self._hang_up(selector, connection)
            return
        if records := self._source.find_records(known.deframers, data):
            if connection is not self._sender:
                if self._sender:
                    self._hang_up(selector, self._sender)
                self._sender, self._source.reopened = connection, True
                self._adopt(connection.family, known.peer)
            self._accept(records, now())

    def _hang_up(self, selector: selectors.BaseSelector, connection: socket.socket) -> None:
        selector.unregister(connection)
        connection.close()
        peer = self._connections.pop(connection).peer
        if connection is self._sender:
            self._sender = None
            self._report_gone(f"{peer[0]} hung up. Start its sender again.")

    def _check_silence(self, at: float) -> None:
        if self._host or self._source.rejects or not self._connections:
            super()._check_silence(at)

    def _sender_has_gone(self, at: float) -> bool:
        if not self._connections:
            return self._source.trouble is None
        if any(map(network.ignores_probes, self._connections)):
            return True
        if self._sender:
            self._source.set_working(at)
        return False
