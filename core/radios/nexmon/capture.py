"""The firmware's datagrams in a pcap or pcapng capture, whether a file or a stream.

dpkt reads the headers that describe a capture. Its readers make an object of each frame, and stop
at any damage, so the frames themselves are found in NumPy.
"""

import re
from abc import abstractmethod
from contextlib import suppress
from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.radios.nexmon import datagram
from sightwalk.core.radios.records import (
    JUNK_BYTES_PER_REJECT,
    RecordFinder,
    RecordFormat,
    Records,
    at_every_byte,
    fields_at,
    read_heads,
)

# A file's first bytes, in either byte order, with times in microseconds or nanoseconds.
OPENING = re.compile(
    rb"(?:\xd4\xc3|\x4d\x3c)\xb2\xa1\x02\x00|\xa1\xb2(?:\xc3\xd4|\x3c\x4d)\x00\x02"
    rb"|\n\r\r\n.{4}(?:\x4d\x3c\x2b\x1a|\x1a\x2b\x3c\x4d)",
    re.DOTALL,
)
_OPENING_BYTES = 24

# The bytes before the IP header, by link type: loopback, Ethernet, raw IP and Linux's cooked links.
_LINK_BYTES = {0: 4, 108: 4, 1: 14, 12: 0, 101: 0, 228: 0, 113: 16, 276: 20}
_ETHERNET = 1
_VLAN, _VLAN_BYTES = 0x8100, 4
_IPV4, _IP_BYTES, _UDP_PROTOCOL, _UDP_BYTES = 0x45, 20, 17, 8
_UDP = fields_at(source=(0, ">u2"), destination=(2, ">u2"), length=(4, ">u2"), magic=(8, ">u2"))
_MAGIC = int.from_bytes(datagram.MAGIC)
_MAX_FRAME_BYTES = 2**18  # libpcap's own limit
_UNKNOWN_LINK_BYTES = 8 * _MAX_FRAME_BYTES  # so that no frame on it has room for a packet
_MAX_INTERFACES = 256


class Frames(NamedTuple):
    packets: NDArray[np.intp]  # where each one's IP packet begins
    ends: NDArray[np.intp]
    clock_us: NDArray[np.uint64]  # Unix time


class Datagrams(NamedTuple):
    data: bytes
    offset: int  # of `data` in the capture
    starts: NDArray[np.intp]
    sizes: NDArray[np.uint16]
    heads: NDArray[np.void]
    clock_us: NDArray[np.uint64]


class _Container(RecordFormat):
    unknown_link: int | None = None

    @abstractmethod
    def frames(self, records: Records) -> Frames: ...

    def _link_bytes(self, link_type: int) -> int:
        if link_type not in _LINK_BYTES:
            self.unknown_link = link_type
        return _LINK_BYTES.get(link_type, _UNKNOWN_LINK_BYTES)


class _Pcap(_Container):
    uncounted_bytes = 16

    def __init__(self, order: str = "<", per_us: int = 1, link_type: int = _ETHERNET) -> None:
        self._per_us = per_us
        self._packet_at = self.uncounted_bytes + self._link_bytes(link_type)
        packet_at = self.uncounted_bytes if self.unknown_link else self._packet_at
        magic_at, word = packet_at + _IP_BYTES + _UDP_BYTES, f"{order}u4"
        self.head = fields_at(
            seconds=(0, word),
            fraction=(4, word),
            length=(8, word),
            length_on_wire=(12, word),
            tag_before=(packet_at - 2 - _VLAN_BYTES, ">u2"),
            protocol=(packet_at - 2, ">u2"),
            version=(packet_at, "u1"),
            magic=(magic_at, ">u2"),
            tagged_magic=(magic_at + _VLAN_BYTES, ">u2"),
        )

    @classmethod
    def opened_by(cls, opening: bytes) -> "_Pcap":
        from dpkt import pcap

        order = ">" if opening[0] == 0xA1 else "<"
        header = (pcap.FileHdr if order == ">" else pcap.LEFileHdr)(opening)
        per_us = 1000 if header.magic == pcap.TCPDUMP_MAGIC_NANO else 1
        return cls(order, per_us, header.linktype & 0xFFFF)

    def possible(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        length, on_wire = heads["length"], heads["length_on_wire"]
        is_time = heads["fraction"] <= 1_000_000 * self._per_us
        return np.asarray(
            is_time & (length > 0) & (length <= on_wire) & (on_wire <= _MAX_FRAME_BYTES)
        )

    def certain(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        found = (heads["version"] == _IPV4) & (heads["magic"] == _MAGIC)
        # Four bytes into a tagged frame's record, all lies where an untagged one has it.
        found &= (heads["tag_before"] != _VLAN) | (heads["length"] == heads["length_on_wire"])
        found |= (heads["protocol"] == _VLAN) & (heads["tagged_magic"] == _MAGIC)
        return np.asarray(found & self.possible(heads) if found.any() else found)

    def frames(self, records: Records) -> Frames:
        heads = records.heads
        clock_us = heads["seconds"] * np.uint64(1_000_000) + heads["fraction"] // self._per_us
        return Frames(records.starts + self._packet_at, records.ends, clock_us)


_USUAL = _Pcap()


class _Interface(NamedTuple):
    link_bytes: int = _UNKNOWN_LINK_BYTES
    ticks_per_s: int = 1_000_000
    offset_s: int = 0


class _Pcapng(_Container):
    uncounted_bytes = 0
    _SECTION, _INTERFACE, _PACKET = 0x0A0D0D0A, 1, 6
    _FRAME_AT = 28

    def __init__(self, opening: bytes) -> None:
        self._is_big = opening[8] == 0x1A
        order = ">" if self._is_big else "<"
        word = f"{order}u4"
        self.head = fields_at(
            kind=(0, word),
            length=(4, word),
            interface=(8, word),  # in a section's header, the mark of its byte order
            ticks=(12, (word, 2)),
            frame_bytes=(20, word),
            length_on_wire=(24, word),
            link_type=(8, f"{order}u2"),
        )
        self._interfaces: list[_Interface] = []

    def possible(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        length = heads["length"]
        return np.asarray((length % 4 == 0) & (length >= 12) & (length <= 4 * _MAX_FRAME_BYTES))

    def certain(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        kind, size = heads["kind"], heads["frame_bytes"].astype(np.int64)
        room = heads["length"] - size - self._FRAME_AT  # for padding, options and the last length
        found = (
            (kind == self._PACKET) & (heads["interface"] < _MAX_INTERFACES) & (size >= _IP_BYTES)
        )
        found &= (size <= heads["length_on_wire"]) & (room >= 4) & (room < 2**16)
        found |= (kind == self._SECTION) & (heads["interface"] == 0x1A2B3C4D)
        described = (kind == self._INTERFACE) & (heads["length"] < 2**12)
        if described.any():
            found |= described & np.isin(heads["link_type"], list(_LINK_BYTES.keys() - {0}))
        return np.asarray(found & self.possible(heads))

    def frames(self, records: Records) -> Frames:
        data, _, starts, ends, heads = records
        kind, is_frame = heads["kind"], (heads["kind"] == self._PACKET) & self.certain(heads)
        packets, clock_us = ends.copy(), np.zeros(len(starts), np.uint64)
        ticks = heads["ticks"][:, 0].astype(np.uint64) << 32 | heads["ticks"][:, 1]
        changes = np.flatnonzero((kind == self._SECTION) | (kind == self._INTERFACE))
        for first, end in pairwise(np.unique([0, *changes, len(starts)]).tolist()):
            if kind[first] == self._SECTION:
                self._interfaces = []
            elif kind[first] == self._INTERFACE and len(self._interfaces) < _MAX_INTERFACES:
                self._interfaces.append(self._interface(data[starts[first] : ends[first]]))
            among = first + np.flatnonzero(is_frame[first:end])
            for number, (link_bytes, per_s, offset_s) in enumerate(self._interfaces):
                rows = among[heads["interface"][among] == number]
                packets[rows] = starts[rows] + self._FRAME_AT + link_bytes
                seconds, fraction = np.divmod(ticks[rows], np.uint64(per_s))
                time_us = (seconds + float(offset_s)) * 1e6 + np.rint(fraction * (1e6 / per_s))
                clock_us[rows] = time_us.clip(0, 2**53)
        frame_ends = np.where(is_frame, starts + self._FRAME_AT + heads["frame_bytes"], starts)
        return Frames(packets, frame_ends, clock_us)

    def _interface(self, block: bytes) -> _Interface:
        from dpkt import UnpackError, pcapng

        read = pcapng.InterfaceDescriptionBlock, pcapng.InterfaceDescriptionBlockLE
        with suppress(UnpackError, ValueError):
            described = read[not self._is_big](block)
            options = {option.code: option.data for option in described.opts}
            (resolution,) = options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, b"\x06")
            ticks_per_s = (2 if resolution & 0x80 else 10) ** (resolution & 0x7F)
            offset = options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, b"")[:8]
            offset_s = int.from_bytes(offset, "big" if self._is_big else "little", signed=True)
            if ticks_per_s < 2**63:
                return _Interface(self._link_bytes(described.linktype), ticks_per_s, offset_s)
        return _Interface()


class PcapStream:
    """Takes a capture's bytes as they come. Other traffic is passed over, and is not junk."""

    def __init__(self, *, from_file: bool = False) -> None:
        self.other_frames = 0
        self.declined = 0  # datagrams that have the magic and cannot be read
        self.why_declined = ""
        self._from_file = from_file
        self._before, self._before_bytes = b"", 0  # until its opening is found
        self._container: _Container | None = None
        self._finder: RecordFinder | None = None

    @property
    def junk_bytes(self) -> int:
        return self._before_bytes + (self._finder.junk_bytes if self._finder else 0)

    @property
    def cut_bytes(self) -> int:
        return self._finder.cut_bytes if self._finder else len(self._before)

    @property
    def rejects(self) -> int:
        before = ceil(self._before_bytes / JUNK_BYTES_PER_REJECT)
        return before + self.declined + (self._finder.rejects if self._finder else 0)

    def locate(self, data: bytes) -> Datagrams | None:
        """Take the next bytes. None at all means that the capture has ended."""
        if not self._finder and not (data := self._open(data)):
            return None
        assert self._container
        assert self._finder
        records = self._finder.locate(data)
        if not len(records.starts):
            return None
        frames = self._container.frames(records)
        if (link_type := self._container.unknown_link) and not self.why_declined:
            self.why_declined = (
                f"The capture's link type is {link_type}, which carries no Nexmon datagrams. "
                f"Capture with: tcpdump -i wlan0 dst port {datagram.PORT}"
            )
        return self._datagrams(records, frames)

    def _open(self, data: bytes) -> bytes:
        """Look for the capture's own header, and give the records that follow it.

        A pipe that connects again does not send that again. It is taken for tcpdump's usual.
        """
        buffer, header_bytes = self._before + data, 0
        container: _Container | None = None
        if found := OPENING.search(buffer):
            opening = buffer[(start := found.start()) :][:_OPENING_BYTES]
            if len(opening) == _OPENING_BYTES:
                is_pcapng = opening.startswith(b"\n")  # whose opening is a record like any other
                container = _Pcapng(opening) if is_pcapng else _Pcap.opened_by(opening)
                header_bytes = 0 if is_pcapng else _OPENING_BYTES
        elif (first := _USUAL.search(buffer)) is not None:
            start, container = first, _USUAL
        else:
            start = max(0, len(buffer) - _USUAL.head.itemsize)
        self._before, self._before_bytes = buffer[start:], self._before_bytes + start
        if container is None:
            return b""
        offset = self._before_bytes + header_bytes
        self._finder = RecordFinder(container, from_file=self._from_file, offset=offset)
        self._container, self._before = container, b""
        return buffer[start + header_bytes :]

    def _datagrams(self, records: Records, frames: Frames) -> Datagrams:
        """A relay changes the addresses, so go by the port and the magic."""
        data, octets = records.data, np.frombuffer(records.data, np.uint8)

        def where(kept: NDArray[np.bool_], *columns: NDArray[Any]) -> list[NDArray[Any]]:
            return list(columns) if kept.all() else [column[kept] for column in columns]

        least = _IP_BYTES + _UDP_BYTES + datagram.HEAD_BYTES
        ip, ends, clock_us = where(frames.packets + least <= frames.ends, *frames)
        ip = ip + _VLAN_BYTES * (at_every_byte(data, ">u2")[ip - 2] == _VLAN)
        first = octets[ip]
        udp = ip + 4 * (first & 15)
        is_udp = (first >> 4 == 4) & (octets[ip + 9] == _UDP_PROTOCOL)
        is_udp &= udp + _UDP_BYTES + datagram.HEAD_BYTES <= ends
        udp, ends, clock_us = where(is_udp, udp, ends, clock_us)
        about = read_heads(data, udp, _UDP)
        is_ours = (about["source"] == datagram.PORT) | (about["destination"] == datagram.PORT)
        is_ours &= about["magic"] == _MAGIC
        # Some frames have four more bytes, so the UDP length is the one to trust.
        columns = udp + _UDP_BYTES, about["length"] - np.uint16(_UDP_BYTES), ends, clock_us
        starts, sizes, ends, clock_us = where(is_ours, *columns)
        self.other_frames += len(frames.ends) - len(starts)

        heads = read_heads(data, starts, datagram.HEAD)
        readable = _among(sizes, datagram.SIZES) & _among(heads["chip"], datagram.CHIPS)
        readable &= starts + sizes <= ends
        if not readable.all():
            row = readable.argmin()
            self.declined += int((~readable).sum())
            self.why_declined = datagram.why_declined(int(sizes[row]), int(heads["chip"][row])) or (
                "The capture cut its Nexmon datagrams short. Give tcpdump -s 0."
            )
        return Datagrams(data, records.offset, *where(readable, starts, sizes, heads, clock_us))


def _among(values: NDArray[Any], choices: Any) -> NDArray[np.bool_]:
    """For a few choices, this is ten times quicker than np.isin."""
    return np.asarray(np.logical_or.reduce([values == choice for choice in choices]))
