"""Records as they arrive. The forwarder, log_to_server, sends the bytes of a log over TCP."""

from dataclasses import replace

import numpy as np

from sightwalk.core.measurements import Packets
from sightwalk.core.radios.intel5300 import decoding, record
from sightwalk.core.radios.intel5300.record import FORMAT, HEAD, LENGTH_BYTES
from sightwalk.core.radios.live import NO_PACKETS, LiveTimes
from sightwalk.core.radios.logs import Bodies
from sightwalk.core.radios.radio import Arrival, Decoder, Radio
from sightwalk.core.radios.records import RecordFinder, read_heads


class Intel5300Deframer:
    """Gives each CSI record, after that of its frame if there is one."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._finder = RecordFinder(FORMAT)
        self._unread = 0
        self._opening = b""
        self._frame = b""  # from the last datagram

    @property
    def rejects(self) -> int:
        return self._finder.rejects + self._unread

    def feed(self, data: bytes) -> list[bytes]:
        if len(self._opening) < record.MAX_LENGTH:
            self._opening += data[: record.MAX_LENGTH]
            self._decoder.declined = record.FORKED if record.is_forked(self._opening) else ""
        if not (data and len((records := self._finder.locate(data)).starts)):
            return []
        _, ends, _, frames, unread = record.measurements_in(records)
        self._unread += unread
        return [records.data[a:b] for a, b in zip(frames.tolist(), ends.tolist(), strict=True)]

    def datagram(self, data: bytes) -> list[bytes]:
        """Senders over UDP put one record in a datagram, with or without its length."""
        if not data:
            return []
        if data[0] in (record.CSI_CODE, record.FRAME_CODE):
            data = min(len(data), 0xFFFF).to_bytes(LENGTH_BYTES) + data
        frame, self._frame = self._frame, b""
        if int.from_bytes(data[:LENGTH_BYTES]) == len(data) - LENGTH_BYTES > 0:
            if data[LENGTH_BYTES] == record.FRAME_CODE:
                self._frame = data
                self._unread += bool(frame)
                return []
            if FORMAT.search(data[: HEAD.itemsize]) == 0:
                return [frame + data]
        self._unread += 1
        return []


class Intel5300Decoder(Decoder):
    def __init__(self, radio: Radio) -> None:
        super().__init__(radio)
        self._describer = decoding.RecordDescriber()
        self._times = LiveTimes()

    def deframer(self) -> Intel5300Deframer:
        return Intel5300Deframer(self)

    def decode(self, arrivals: list[Arrival], *, flush: bool) -> Packets:
        if not arrivals:
            return NO_PACKETS
        records, arrival_s, is_first = zip(*arrivals, strict=True)
        data, lengths = b"".join(records), np.array([len(each) for each in records])
        frames = np.cumsum(lengths) - lengths
        firsts = read_heads(data, frames, HEAD)
        starts = frames + (firsts["code"] == record.FRAME_CODE) * (firsts["length"] + LENGTH_BYTES)
        heads = read_heads(data, starts, HEAD)
        packets = self._describer.describe(heads, decoding.read_frames(data, frames, starts))
        packets.header["lost"][np.array(is_first)] = 0  # the card may have restarted meanwhile
        iq = np.zeros((len(packets), *packets.largest_shape, 2), np.int16)
        decoding.unpack(Bodies(data, starts, np.arange(len(starts)), packets.shape), iq)
        return self._times.set(replace(packets, iq=iq), np.array(arrival_s))
