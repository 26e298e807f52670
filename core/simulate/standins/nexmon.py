"""Stand-ins for a Nexmon receiver: relayed over UDP, and behind tcpdump and nc.

They share no code with the decoder. Whatever the chip was, they send a Pi's int16.
"""

import struct
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import HT_SUBCARRIERS, Layout, Layouts, Packets
from sightwalk.core.radios.losses import QOS_DATA
from sightwalk.core.simulate.standins.senders import (
    RadioStandIn,
    TcpSender,
    Transmission,
    UdpSender,
    clocks_us,
)

BINS = {56: 64, 114: 128, 242: 256}  # by the number of tones
PI = 0x65
PCAP_HEADER = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 2**18, 1)
PADDED_EVERY = 17  # packets, whose frames have four more bytes

SHARE = 0.02  # of packets, for each quirk
NEIGHBOUR = 0x02_53_57_00_00_02
BLOCK_ACK = 0x94
STATUS_WORD = (128, 0)


def datagrams(packets: Packets, row: int) -> list[bytes]:
    """One for each core and stream that has values. With no RSSI, they have the old header."""
    tones, rx, streams = packets.shape[row].tolist()
    if not tones:
        return []
    if tones not in BINS:
        raise FormatError(f"Nexmon does not measure {tones} tones. Play it as another radio.")
    header, layouts, size = packets.header[row], packets.layouts, BINS[tones]
    layout = layouts.table[layouts.index[row]]
    junk = np.random.default_rng(int(header["sequence"]) % 4096).integers(-9000, 9000, (size, 2))
    bins = np.tile(junk.astype("<i2"), (rx, streams, 1, 1))
    iq = packets.iq[row, :tones, :rx, :streams]
    bins[:, :, list(layout.subcarriers)] = iq.transpose(1, 2, 0, 3)
    if np.isfinite(rssi_dbm := np.fmax.reduce(packets.rssi_dbm[row])):
        kind = int(header["frame_control"]) & 0xFF or QOS_DATA
        opening = struct.pack("<HbB", 0x1111, round(float(rssi_dbm.clip(-128, -1))), kind)
    else:
        opening, bins = b"\x11" * 4, bins[..., ::-1]
    unnumbered = 0 if header["frame_control"] == BLOCK_ACK else 0xFFFF
    control = int(header["sequence"]) << 4 if header["sequence"] >= 0 else unnumbered
    opening += int(header["transmitter"]).to_bytes(6) + struct.pack("<H", control)
    chanspec = _chanspec(int(header["channel_mhz"]), layout, size)
    return [
        opening
        + struct.pack("<3H", core | stream << 3, chanspec, PI)
        + bins[core, stream].tobytes()
        for core, stream in np.ndindex(rx, streams)
        if iq[:, core, stream].any() or (core + 1, stream + 1) == (rx, streams)
    ]


def _chanspec(primary_mhz: int, layout: Layout, bins: int) -> int:
    above_lowest_mhz = (bins // 64 - 1) * 10
    centre_mhz = round(layout.centre_hz / 1e6) or primary_mhz + above_lowest_mhz
    is_5_ghz = centre_mhz > 5000
    channel = min(max(centre_mhz - (5000 if is_5_ghz else 2407), 0) // 5, 255 if is_5_ghz else 14)
    sub_band = (primary_mhz - centre_mhz + above_lowest_mhz) // 20 % 4
    return 0xC000 * is_5_ghz | (bins.bit_length() - 5) << 11 | sub_band << 8 | channel


def ip_packet(datagram: bytes) -> bytes:
    """From 10.10.10.10 to everyone, port 5500 to port 5500."""
    ip = struct.pack(">BxHHxxBBxx", 0x45, 28 + len(datagram), 1, 1, 17) + b"\x0a" * 4 + b"\xff" * 4
    return ip + struct.pack(">3Hxx", 5500, 5500, 8 + len(datagram)) + datagram


def captured(datagram: bytes, clock_us: int, padding: int = 0) -> bytes:
    """Give it as tcpdump writes it."""
    frame = b"\xff" * 6 + b"NEXMON\x08\x00" + ip_packet(datagram) + bytes(padding)
    return struct.pack("<4I", *divmod(clock_us, 10**6), len(frame), len(frame)) + frame


class _Nexmon(RadioStandIn):
    """Its null bins hold junk. `mute` is also what a crash of its firmware looks like."""

    @staticmethod
    def with_quirks(packets: Packets, seed: int) -> Packets:
        """Hear 20 MHz frames at 40 MHz, with a status word, missing cores and others' frames."""
        rng = np.random.default_rng(seed)
        overheard = rng.random(len(packets)) < 2 * SHARE
        odd = _at_40_mhz(packets[np.repeat(np.arange(len(packets)), 1 + overheard)], rng)
        header, others = odd.header, np.flatnonzero(overheard) + np.arange(1, overheard.sum() + 1)
        header["transmitter"][others], header["sequence"][others] = NEIGHBOUR, -1
        header["frame_control"][others[::2]] = BLOCK_ACK
        odd.rssi_dbm[:] = np.rint(odd.rssi_dbm.mean(axis=1, keepdims=True))
        odd.iq[:, odd.subcarriers == 2] = STATUS_WORD
        if odd.iq.shape[2] > 1:
            odd.iq[rng.random(len(odd)) < SHARE, :, 0] = 0
        return odd

    def _encode(self, packets: Packets) -> list[Transmission]:
        return [
            Transmission(at, datagrams(packets, row)) for row, at in enumerate(clocks_us(packets))
        ]


def _at_40_mhz(packets: Packets, rng: np.random.Generator) -> Packets:
    """Put 20 MHz frames in the lower half, and noise everywhere else."""
    if len(packets.subcarriers) != len(HT_SUBCARRIERS[56]):
        return packets
    wide, moved = HT_SUBCARRIERS[114], packets.subcarriers - 32
    size = (len(packets), len(wide), *packets.iq.shape[2:])
    iq: NDArray[np.int16] = rng.integers(-6, 7, size, np.int16)
    iq[:, np.isin(wide, moved)] = packets.iq[:, np.isin(moved, wide)]
    shape = packets.shape.copy()
    shape[:, 0] = len(wide)
    layouts = Layouts.implied(shape[:, 0], wide)
    return replace(packets, iq=iq, shape=shape, subcarriers=wide, stated_layouts=layouts)


class NexmonRelay(_Nexmon, UdpSender):
    """It has no heartbeat and no clock, and always sends from one port."""

    _keeps_its_port = True

    def _wire(self, record: Transmission) -> list[bytes]:
        return record.parts


class NexmonPipe(_Nexmon, TcpSender):
    first_write_bytes = 70  # a pipe cuts anywhere
    _greeting = PCAP_HEADER

    def _wire(self, record: Transmission) -> list[bytes]:
        padding = 4 * (self.sent % PADDED_EVERY == 0)
        return [captured(datagram, record.clock_us, padding) for datagram in record.parts]
