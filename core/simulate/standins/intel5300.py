"""A stand-in for an Intel 5300 behind log_to_server. It shares no code with the decoder."""

import struct
from dataclasses import replace
from itertools import permutations

import numpy as np

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Packets
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.simulate.standins.senders import TcpSender, Transmission, clocks_us

# Which of 802.11n's tones the card reports, by their number.
REPORTED = {56: np.r_[0:28:2, 27, 28:56:2, 55], 114: np.r_[0:57:4, 57:114:4], 30: np.arange(30)}
ANTENNAS = {1: [1], 2: [0, 2], 3: [0, 1, 2]}  # two rows need not be A and B
AGC = 60
NO_NOISE = -127
SHARE = 0.01  # of packets, for each quirk
WRAP_AFTER_US = 2_000_000


def with_length(body: bytes) -> bytes:
    return len(body).to_bytes(2, "big") + body


def frame_record(packets: Packets, row: int) -> bytes:
    """The logger gives the frame only if it is asked to. Here, that is if its sender is known."""
    header = packets.header[row]
    if not header["transmitter"]:
        return b""
    sender = int(header["transmitter"]).to_bytes(6)
    numbers = max(int(header["sequence"]), 0) << 4, header["tid"]
    fields = header["frame_control"], b"\xff" * 6, sender, b"\xff" * 6, *numbers
    return with_length(b"\xc1" + struct.pack("<Hxx6s6s6sHH", *fields) + b"private payload")


def csi_body(packets: Packets, row: int, count: int) -> bytes:
    """Give all that follows the clock. The rows change their order from packet to packet."""
    tones, rx, streams = packets.shape[row].tolist()
    if tones not in REPORTED or max(rx, streams) > 3:
        raise FormatError(
            f"An Intel 5300 does not measure {tones} tones at {rx}x{streams}. "
            "Play it as another radio."
        )
    orders = list(permutations(range(rx)))
    order = list(orders[count % len(orders)])
    iq = packets.iq[row, REPORTED[tones]][:, order, :streams].astype(int)
    if not -128 <= iq.min() <= iq.max() <= 127:
        iq = iq * 127 // np.abs(iq).max()
    bits = np.unpackbits(iq.astype(np.uint8).reshape(30, -1), axis=1, bitorder="little")
    csi = np.packbits(np.pad(bits, [(0, 0), (3, 0)], constant_values=1), bitorder="little")
    rssi = np.zeros(3, np.uint8)
    rssi[ANTENNAS[rx]] = np.nan_to_num(packets.rssi_dbm[row, :rx] + 44 + AGC).clip(0, 255).round()
    antennas = sum(ANTENNAS[rx][each] << 2 * place for place, each in enumerate(order))
    is_wide = packets.layouts.table[packets.layouts.index[row]].subcarriers[0] < -28
    rate = int(packets.header["rate"][row]) & 0x7F | 0x100 | is_wide << 11
    fields = count % 2**16, rx, streams, rssi.tobytes(), NO_NOISE, AGC, antennas, len(csi), rate
    return struct.pack("<HxxBB3sbBBHH", *fields) + csi.tobytes()


def csi_record(clock_us: int, body: bytes) -> bytes:
    return with_length(struct.pack("<BI", 0xBB, clock_us % CLOCK_WRAP_US) + body)


class Intel5300Forwarder(TcpSender):
    first_write_bytes = 2  # it writes a length, and then the record
    _count = 0

    @staticmethod
    def with_quirks(packets: Packets, seed: int) -> Packets:
        """Add a clock wrap, fewer streams and antennas, and records that the logger missed."""
        one_stream, two_antennas, missed = (
            np.random.default_rng(seed).random((3, len(packets))) < SHARE
        )
        header, shape = packets.header.copy(), packets.shape.copy()
        header["clock_us"] += CLOCK_WRAP_US - WRAP_AFTER_US - header["clock_us"][0]
        header["clock_us"] %= CLOCK_WRAP_US
        shape[one_stream, 2] = 1
        shape[two_antennas, 1] = shape[two_antennas, 1].clip(max=2)
        kept = np.flatnonzero(~missed)
        header["lost"][kept[1:]] += (np.diff(kept) - 1).astype(np.uint16)
        return replace(packets, header=header, shape=shape)[kept]

    def _encode(self, packets: Packets) -> list[Transmission]:
        records = []
        for row, clock_us in enumerate(clocks_us(packets)):
            parts = []
            if packets.shape[row, 0]:
                self._count += 1 + int(packets.header["lost"][row])
                parts = [frame_record(packets, row), csi_body(packets, row, self._count)]
            records.append(Transmission(clock_us, parts))
        return records

    def _wire(self, record: Transmission) -> list[bytes]:
        frame, body = record.parts
        return [frame, csi_record(record.clock_us, body)]
