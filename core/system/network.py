"""Network addresses, and what the system can tell about a connection."""

import socket
import struct
import sys
from contextlib import suppress
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import psutil

from sightwalk.core.errors import InstrumentError

RECEIVE_BUFFER_BYTES = 4 * 2**20  # the system grants less where its own limit is lower
_SO_MEMINFO = 55  # from Linux's socket.h


class Address(NamedTuple):
    scheme: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        with suppress(ValueError):
            parts = urlsplit(text.strip())
            bare = parts.path in ("", "/") and not (parts.query or parts.username)
            if parts.scheme in ("udp", "tcp") and parts.hostname and parts.port and bare:
                return cls(parts.scheme, parts.hostname, parts.port)
        raise InstrumentError(
            f"{text!r} is not an address. "
            "Write it like udp://192.168.1.2:1234 or tcp://192.168.1.2:6767."
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

    def resolve(self) -> tuple[socket.AddressFamily, Any]:
        """Give the family and the socket address. Looking up a name may take a while."""
        try:
            family, *_, place = socket.getaddrinfo(self.host, self.port)[0]
        except (socket.gaierror, UnicodeError):
            raise InstrumentError(f"No host is called {self.host}. Give its address.") from None
        return family, place


def listen(address: Address) -> socket.socket:
    """Listen on this address and no other."""
    family, place = address.resolve()
    if address.scheme == "tcp":
        return socket.create_server(place, family=family)
    listener = socket.socket(family, socket.SOCK_DGRAM)
    try:
        if family == socket.AF_INET6:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
        listener.bind(place)
    except OSError:
        listener.close()
        raise
    return listener


def overflowed_datagrams(listener: socket.socket) -> int:
    """Count what the system dropped because it was not read in time, where it says."""
    if sys.platform == "linux":
        with suppress(OSError, struct.error):
            report = listener.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, 36)
            return int(struct.unpack("9I", report)[8])
    return 0


def probe_when_idle(connection: socket.socket) -> None:
    """Ask a quiet peer each second whether it is there, but be slow to hang up on it."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if sys.platform == "linux":
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 120)


def ignores_probes(connection: socket.socket) -> bool:
    return (
        sys.platform == "linux"
        and connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 4)[3] > 1  # tcpi_probes
    )


def interface_towards(family: socket.AddressFamily, peer: Any) -> str | None:
    """Name the interface that leads to a peer. Nothing is sent."""
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as route:
        route.connect(peer)
        for name, addresses in psutil.net_if_addrs().items():
            if any(own.address.split("%")[0] == route.getsockname()[0] for own in addresses):
                return name
    return None


def has_carrier(interface: str) -> bool:
    status = psutil.net_if_stats().get(interface)
    return status is not None and status.isup


def free_loopback_address(scheme: str) -> Address:
    kind = socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM
    with socket.socket(socket.AF_INET, kind) as trial:
        trial.bind(("127.0.0.1", 0))
        return Address(scheme, *trial.getsockname())
