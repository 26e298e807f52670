"""Steady traffic for a radio to measure."""

import errno
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass

from sightwalk.core.errors import InstrumentError
from sightwalk.core.system.clock import now
from sightwalk.core.system.network import Address

MAX_RATE_HZ = 10_000
MAX_BYTES = 1400  # a longer datagram would be cut into several frames
MAX_CATCH_UP_S = 0.05


@dataclass(frozen=True)
class Transmitted:
    sent: int
    unsent: int  # the link was down or busy
    seconds: float


def transmit(
    address: Address, rate_hz: float, size_bytes: int, seconds: float, stopped: Callable[[], bool]
) -> Transmitted:
    """Send datagrams of zeros to this address alone. After a delay, go on; do not burst."""
    if rate_hz > MAX_RATE_HZ or size_bytes > MAX_BYTES:
        raise InstrumentError(f"Send at most {MAX_RATE_HZ:,} packets/s of {MAX_BYTES:,} bytes.")
    family, place = address.resolve()
    datagram, sent, unsent = bytes(size_bytes), 0, 0
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        sender.setblocking(False)
        began = due = now()
        while not stopped() and due < began + seconds - 1e-6:
            if (wait_s := due - now()) > 0:
                time.sleep(min(wait_s, 0.1))
                continue
            try:
                sender.sendto(datagram, place)
                sent += 1
            except OSError as error:  # out of range is part of a walk, but not its start
                if not sent and error.errno not in (errno.EAGAIN, errno.ENOBUFS):
                    raise InstrumentError(
                        f"Cannot send to {address.host}: {error.strerror}. "
                        "Give the receiver's own address on the Wi-Fi network."
                    ) from None
                unsent += 1
            due = max(due + 1 / rate_hz, now() - MAX_CATCH_UP_S)
    return Transmitted(sent, unsent, now() - began)
