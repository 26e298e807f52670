"""Datagrams as they arrive: relayed over UDP, or inside a capture that is piped over TCP."""

from dataclasses import replace

import numpy as np

from sightwalk.core.measurements import Packets
from sightwalk.core.radios.live import NO_PACKETS, LiveTimes
from sightwalk.core.radios.logs import Bodies
from sightwalk.core.radios.nexmon import datagram, decoding
from sightwalk.core.radios.nexmon.capture import Capture
from sightwalk.core.radios.radio import Arrival, Decoder, Radio
from sightwalk.core.radios.records import at_every_byte, read_heads
from sightwalk.core.system.clock import now

_CLOCK_BYTES = 8  # a record is the time of capture in microseconds, or 0, and then the datagram
_WAIT_S = 0.3  # for another core or stream of the newest packet; a judgement


class NexmonDeframer:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._capture = Capture()
        self._bad_datagrams = 0

    @property
    def rejects(self) -> int:
        return self._bad_datagrams + self._capture.rejects

    def feed(self, data: bytes) -> list[bytes]:
        if not (data and (found := self._capture.locate(data))):
            return []
        self._decoder.declined = self._capture.why_declined
        columns = found.starts.tolist(), found.sizes.tolist(), found.clock_us.tolist()
        return [
            clock_us.to_bytes(_CLOCK_BYTES, "little") + found.data[start : start + size]
            for start, size, clock_us in zip(*columns, strict=True)
        ]

    def datagram(self, data: bytes) -> list[bytes]:
        if data.startswith(datagram.MAGIC):
            why = datagram.why_declined(len(data), int.from_bytes(data[16:18], "little"))
            if not why:
                return [bytes(_CLOCK_BYTES) + data]
            self._decoder.declined = why
        self._bad_datagrams += bool(data)
        return []


class NexmonDecoder(Decoder):
    def __init__(self, radio: Radio) -> None:
        super().__init__(radio)
        self._describer = decoding.Describer()
        self._times = LiveTimes()
        self._held: list[Arrival] = []

    def deframer(self) -> NexmonDeframer:
        return NexmonDeframer(self)

    def decode(self, arrivals: list[Arrival], *, flush: bool) -> Packets:
        """Nothing says how many datagrams a packet has, so the newest waits for the next."""
        if not (waiting := self._held + arrivals):
            return NO_PACKETS
        lengths = np.array([len(record) for record, _, _ in waiting])
        data = b"".join(record for record, _, _ in waiting)
        starts = np.cumsum(lengths) - lengths + _CLOCK_BYTES
        sizes = (lengths - _CLOCK_BYTES).astype(np.uint16)
        heads = read_heads(data, starts, datagram.HEAD)
        edges = decoding.packet_edges(heads, sizes)
        if not flush and (arrivals or now() - waiting[-1][1] < _WAIT_S):
            edges = edges[:-1]
        ready, self._held = slice(edges[-1]), waiting[edges[-1] :]
        if not ready.stop:
            return NO_PACKETS

        starts = starts[ready]
        clock_us = at_every_byte(data, "<u8")[starts - _CLOCK_BYTES]
        summary = decoding.summarise(data, starts, sizes[ready], heads[ready], clock_us)
        arrival_s = np.array([waiting[first][1] for first in edges[:-1]])
        # Losses are told from restarts by the time that has passed, and UDP brings none.
        if not clock_us.any():
            summary.clock_us[edges[:-1]] = arrival_s * 1e6
        packets = self._describer.describe(summary, edges)
        packets.header["clock_us"] *= bool(at_every_byte(data, "<u8")[0])
        iq = np.zeros((len(packets), *packets.largest_shape, 2), np.int16)
        packet = np.arange(len(packets)).repeat(np.diff(edges))
        decoding.unpack(Bodies(data, starts, packet, packets.shape), iq)
        return self._times.set(replace(packets, iq=iq), arrival_s)
