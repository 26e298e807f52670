"""Finding records in datagrams and byte streams, whatever their framing and byte order.

A record says how long it is, so it is found by its own status block. What lies between two
records is either one of the known framings or junk.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.radios.atheros.record import (
    STATUS_BYTES,
    Framing,
    RecordSpan,
    find_record,
    follow_records,
    record_at,
)
from sightwalk.core.radios.radio import BYTE_ORDERS, ByteOrder
from sightwalk.core.radios.records import JUNK_BYTES_PER_REJECT

_MAX_BETWEEN = 6  # a trailer, then a 32-bit length
_LOOKAHEAD = _MAX_BETWEEN + STATUS_BYTES
_MARKERS = (b"", b"\x00", b"\xff")  # some recorders begin a log with their byte order
_FEW_RECORDS = 4
_MAX_KEPT_BETWEEN = 8  # in a bug report: any framing fits


class RecordRun(NamedTuple):
    """Records that follow one another."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    order: ByteOrder


class AtherosDeframer:
    """Turns bytes into records. It never holds more than one unfinished record."""

    def __init__(self) -> None:
        self.junk_bytes = 0  # between the records found so far
        self._rejects = 0
        self._held = b""
        self._held_at = 0  # this and the rest count bytes from the start of the stream
        self._search_at = 0
        self._last_end = 0
        self._last_length = 0
        self._streak = 0  # records since the last junk

    @property
    def rejects(self) -> int:
        """Bad datagrams, and stretches of junk; a long stretch counts once for every 4 KiB."""
        passed = self._search_at - self._last_end
        return self._rejects + (_as_rejects(passed) if passed > _MAX_BETWEEN else 0)

    def datagram(self, data: bytes) -> list[bytes]:
        """It must be whole records, or it is rejected."""
        bodies: list[bytes] = []
        end = length = 0
        while found := find_record(data, end, end + _LOOKAHEAD):
            if not _is_framing(data[end : found.start], length, found.length):
                break
            end, length = found.start + found.length, found.length
            bodies.append(data[found.start : end])
        if data and not (bodies and end <= len(data) and data[end:] in _trailers(length)):
            self._rejects += 1
            return []
        return bodies

    def feed(self, data: bytes) -> list[bytes]:
        buffer, _, runs = self.locate(data)
        return [buffer[start:end] for run in runs for start, end in zip(*run[:2], strict=True)]

    def locate(self, data: bytes, repeated: int = 0) -> tuple[bytes, int, list[RecordRun]]:
        """Like `feed`, but give a buffer, its place in the stream, and the records' places in it.

        No data at all means that the stream has ended. Data that begin with enough `repeated`
        bytes, which were given before, need not be copied.
        """
        if repeated >= len(self._held):
            buffer, self._held_at = data, self._held_at + len(self._held) - repeated
        else:
            buffer = self._held + data[repeated:]
        base = self._held_at
        runs: list[RecordRun] = []
        at = self._search_at - base
        while found := find_record(buffer, at, len(buffer)):
            at, end = found.start, found.start + found.length
            if end > len(buffer):
                break
            if not _is_followed(buffer, end) and (inner := find_record(buffer, at + 1, end)):
                # It was cut short by a new record, unless its frame happens to carry one.
                if data and end + _LOOKAHEAD > len(buffer):
                    break
                if end + _MAX_BETWEEN < len(buffer):
                    at = inner.start
                    continue
            runs.append(self._take_run(buffer, found))
            at = self._last_end - base - (STATUS_BYTES - 1)
        else:
            at = max(at, len(buffer) - STATUS_BYTES + 1)
        keep = max(0, at - _MAX_BETWEEN)
        self._held, self._held_at, self._search_at = buffer[keep:], base + keep, base + at
        return buffer, base, runs

    def leftover_bytes(self) -> int:
        """Count what came after the last whole record and its framing."""
        count = self._held_at + len(self._held) - self._last_end
        trailer = self._held[self._last_end - self._held_at :]
        return 0 if count <= 2 and trailer in _trailers(self._last_length) else count

    def _take_run(self, buffer: bytes, first: RecordSpan) -> RecordRun:
        """Take a record, and all at once those after it that have a record on either side."""
        start, length, order = first
        between = start - (self._last_end - self._held_at)
        if not (
            0 <= between <= _MAX_BETWEEN
            and _is_framing(buffer[start - between : start], self._last_length, length)
        ):
            self._rejects += _as_rejects(between)
            self.junk_bytes += max(between, 1)
            self._streak = 0
        starts, ends = np.array([start]), np.array([start + length])
        # Looking far ahead is wasted where damage is frequent, so trust has to be earned.
        if self._streak and len(buffer) - start > _FEW_RECORDS * length:
            run = follow_records(buffer, first, between, 1024 * self._streak)
            if len(run) > 1:
                starts, ends = run[:-1], run[1:] - between
        self._streak += len(starts)
        self._last_end = self._held_at + int(ends[-1])
        self._last_length = int(ends[-1] - starts[-1])
        return RecordRun(starts, ends, order)


def without_payloads(data: bytes) -> bytes:
    """Zero all but status blocks, CSI and framing. Bytes that are not understood are zeroed too."""
    kept = bytearray(len(data))
    end = 0
    found = find_record(data, 0, len(data))
    while found:
        start, length, order = found
        first = end if 0 <= start - end <= _MAX_KEPT_BETWEEN else start
        last = start + STATUS_BYTES + int.from_bytes(data[start + 8 : start + 10], order)
        end = start + length
        # A record that was cut short must not show the next one's frame as its CSI.
        cut_by = find_record(data, start + 1, last + STATUS_BYTES)
        last = min(last, cut_by.start if cut_by else len(data))
        kept[first:last] = data[first:last]
        found = cut_by or find_record(data, end, len(data))
    return bytes(kept)


def _is_followed(buffer: bytes, end: int) -> bool:
    return any(record_at(buffer, end + between) for between in (2, 0, _MAX_BETWEEN))


def _trailers(length: int) -> set[bytes]:
    return {b"", *(length.to_bytes(2, order) for order in BYTE_ORDERS)}


@lru_cache(maxsize=1024)
def _is_framing(between: bytes, length_before: int, length_after: int) -> bool:
    """Tell whether these bytes may lie between records. Before the first, the length is 0."""
    return any(
        between == ending + framing.ends(length_after, order)[0]
        for framing in Framing
        for order in BYTE_ORDERS
        for ending in ([framing.ends(length_before, order)[1]] if length_before else _MARKERS)
    )


def _as_rejects(junk_bytes: int) -> int:
    return max(1, -(-junk_bytes // JUNK_BYTES_PER_REJECT))
