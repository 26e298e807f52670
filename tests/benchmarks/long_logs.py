"""Each radio's real logs, made longer. Each takes a log's bytes and a number of packets."""

import io
import re
import struct

import dpkt


def nexmon(content, count):
    """Repeat the frames, with a clock and sequence numbers that run on."""
    frames = [frame for _, frame in dpkt.pcap.Reader(io.BytesIO(content))]
    yield content[:24]
    for n in range(count):
        frame = frames[n % len(frames)]
        yield struct.pack("<4I", 1_700_000_000 + n // 100, n % 100 * 10_000, len(frame), len(frame))
        yield frame[:52] + struct.pack("<H", n % 4096 << 4) + frame[54:]


def intel5300(content, count):
    measurements, before, at = [], b"", 0
    while at < len(content) and (end := at + 2 + int.from_bytes(content[at : at + 2])) <= len(
        content
    ):
        if content[at + 2] == 0xBB:
            measurements.append((before + content[at : at + 3], content[at + 9 : end]))
        before, at = content[at:end] * (content[at + 2] != 0xBB), end
    for n in range(count):
        opening, rest = measurements[n % len(measurements)]
        yield opening + struct.pack("<IH", 1000 * n, n % 2**16) + rest


def feitcsi(content, count):
    size = 272 + int.from_bytes(content[:4], "little")
    for n in range(count):
        at = n * size % len(content)
        yield content[at : at + 88] + struct.pack("<I", 1000 * n) + content[at + 92 : at + size]


def esp32(content, count):
    """Keep the lines of the commonest length, bare, since csiread reads no others."""
    pattern = rb"(CSI_DATA,(?:[^,\n]*,){17})[-\d]+(,.*,384,(?:[01],)?\"?\[.*\]\"?)"
    records = re.findall(pattern, content)
    for n in range(count):
        before, after = records[n % len(records)]
        yield b"%s%d%s\n" % (before, 1000 * n, after)
