"""Datagrams as they arrive: relayed over UDP, or inside a capture that is piped over TCP."""

from dataclasses import replace
from math import inf

import numpy as np

from sightwalk.core.measurements import Packets
from sightwalk.core.radios.live import NO_PACKETS, LiveTimes
from sightwalk.core.radios.logs import Bodies
from sightwalk.core.radios.nexmon import datagram, decoding
from sightwalk.core.radios.nexmon.capture import PcapStream
from sightwalk.core.radios.radio import Arrival, Decoder, Radio
from sightwalk.core.radios.records import at_every_byte, read_heads
from sightwalk.core.system.clock import now

_CLOCK_BYTES = 8  # a record is the time of capture in microseconds, or 0, and then the datagram

# How long the newest packet waits for another core or stream. These are judgements.
_WAIT_S = 0.3
_WHOLE_WAIT_S = 0.04  # once it has as many as the packet before


class NexmonDeframer:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._capture = PcapStream()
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
        self._describer = decoding.DatagramDescriber()
        self._times = LiveTimes()
        self._held: list[Arrival] = []
        self._usual_datagrams = inf

    def deframer(self) -> NexmonDeframer:
        return NexmonDeframer(self)

    def decode(self, arrivals: list[Arrival], *, flush: bool) -> Packets:
        """Nothing says how many datagrams a packet has, so the newest waits for the next."""
        wait_s = _WHOLE_WAIT_S if len(self._held) >= self._usual_datagrams else _WAIT_S
        is_due = flush or bool(self._held and not arrivals and now() - self._held[-1][1] > wait_s)
        if not (waiting := self._held + arrivals) or not (arrivals or is_due):
            return NO_PACKETS
        lengths = np.array([len(record) for record, _, _ in waiting])
        data = b"".join(record for record, _, _ in waiting)
        starts = np.cumsum(lengths) - lengths + _CLOCK_BYTES
        sizes = (lengths - _CLOCK_BYTES).astype(np.uint16)
        heads = read_heads(data, starts, datagram.HEAD)
        edges = decoding.packet_edges(heads, sizes)
        if not is_due:
            edges = edges[:-1]
        ready, self._held = slice(edges[-1]), waiting[edges[-1] :]
        if not ready.stop:
            return NO_PACKETS
        self._usual_datagrams = edges[-1] - edges[-2]

        starts = starts[ready]
        clock_us = at_every_byte(data, "<u8")[starts - _CLOCK_BYTES]
        summary = decoding.summarise(data, starts, sizes[ready], heads[ready], clock_us)
        arrival_s = np.array([waiting[first][1] for first in edges[:-1]])
        # Losses are told from restarts by the time that has passed, and UDP brings none.
        if not (has_clock := clock_us.any()):
            summary.clock_us[edges[:-1]] = arrival_s * 1e6
        packets = self._describer.describe(summary, edges)
        packets.header["clock_us"] *= has_clock
        iq = np.zeros((len(packets), *packets.largest_shape, 2), np.int16)
        packet = np.arange(len(packets)).repeat(np.diff(edges))
        decoding.unpack(Bodies(data, starts, packet, packets.shape), iq)
        return self._times.set(replace(packets, iq=iq), arrival_s)
