"""A cheap sender of simulated records, in a process of its own."""

import multiprocessing
import socket
import struct
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from sightwalk.core.radios.atheros.encoding import encode
from sightwalk.core.radios.atheros.record import Framing
from sightwalk.core.radios.losses import SEQUENCE_NUMBERS
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.system.network import Address

CLOCK = struct.Struct("<Q")


@contextmanager
def flooding(source, count, rate_hz=5000, streams=3):
    """Yield a future of how many were sent. Connect to `source` first; TCP goes at full speed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool.submit(_send, Address.parse(source), count, rate_hz, streams)


def _send(address, count, rate_hz, streams):
    walk = simulate_walk(SEQUENCE_NUMBERS / 100 + 1, seed=1, streams=streams)
    bodies = encode(walk.packets[:SEQUENCE_NUMBERS])
    records = [bytearray(Framing.LENGTH.wrap(body)) for body in bodies]

    def record(number):
        CLOCK.pack_into(found := records[number % len(records)], 2, _clock_us(number, rate_hz))
        return found

    if address.scheme == "tcp":
        with socket.create_connection(address[1:]) as sender:
            for first in range(0, count, 200):
                sender.sendall(b"".join(map(record, range(first, min(first + 200, count)))))
        return count
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.connect(address[1:])
        began = time.perf_counter()
        for number in range(count):
            if began + number / rate_hz > time.perf_counter():
                time.sleep(0.001)
            sender.send(record(number))
    return count


def _clock_us(number, rate_hz):
    return round(number * 1e6 / rate_hz) % 2**32
