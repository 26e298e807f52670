"""The checksummed records that journals are made of.

Each stands alone, so damage at any byte costs only the record that it falls in.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from enum import IntEnum
from io import BufferedReader
from typing import NamedTuple

from sightwalk.core.errors import FormatError

MAGIC = b"\xd7SWJ"
VERSION = 2
MAX_BODY_BYTES = 256 * 2**20
SEARCH_BYTES = 2**16

# Magic, version, kind, body length, body CRC-32, walk id, clock, and the three counts.
# The CRC-32 of all that follows it, so a false length is never trusted.
_HEAD = struct.Struct("<4sBBII8sdIII")
HEAD_BYTES = _HEAD.size + 4


class RecordKind(IntEnum):
    PACKETS = 0
    SWEEPS = 1
    EVENT = 2
    TICK = 3  # no body: it only shows how long the walk has lasted
    EDIT = 4


class Record(NamedTuple):
    kind: int
    body: bytes
    walk_id: str
    clock_s: float = 0.0
    counts: tuple[int, ...] = (0, 0, 0)  # the packets, sweeps and events written before it

    def encoded(self) -> bytes:
        sizes = VERSION, self.kind, len(self.body), zlib.crc32(self.body)
        head = _HEAD.pack(MAGIC, *sizes, bytes.fromhex(self.walk_id), self.clock_s, *self.counts)
        return head + zlib.crc32(head).to_bytes(4, "little") + self.body


class RecordScan:
    """One pass over the intact records of a file, up to the size that it has now."""

    def __init__(self, file: BufferedReader) -> None:
        self.damaged_bytes = 0
        self._file = file
        self._size = os.fstat(file.fileno()).st_size

    def __iter__(self) -> Iterator[tuple[Record, int]]:
        """Give each record, and where it ends. A last one that was cut short is not damage."""
        position = 0
        while position + HEAD_BYTES <= self._size:
            record, end = self._record_at(position)
            if end > self._size:
                return
            if record:
                yield record, end
            else:
                self.damaged_bytes += end - position
            position = end

    def _record_at(self, position: int) -> tuple[Record | None, int]:
        self._file.seek(position)
        head = self._file.read(HEAD_BYTES)
        if head.startswith(MAGIC) and zlib.crc32(head[:-4]).to_bytes(4, "little") == head[-4:]:
            _, version, kind, length, checksum, walk_id, clock_s, *counts = _HEAD.unpack(head[:-4])
            if version > VERSION:
                raise FormatError(
                    f"{self._file.name} is from a newer Sightwalk. Upgrade to open it."
                )
            if length <= MAX_BODY_BYTES:
                body, end = self._file.read(length), position + HEAD_BYTES + length
                if zlib.crc32(body) == checksum:
                    return Record(kind, body, walk_id.hex(), clock_s, tuple(counts)), end
                if end > self._size and self._next_magic(position + 1) == self._size:
                    return None, end
        return None, self._next_magic(position + 1)

    def _next_magic(self, position: int) -> int:
        while position < self._size:
            self._file.seek(position)
            if (found := self._file.read(SEARCH_BYTES + len(MAGIC)).find(MAGIC)) >= 0:
                return min(position + found, self._size)
            position += SEARCH_BYTES
        return self._size
