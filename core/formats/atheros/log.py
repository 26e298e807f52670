"""Log files of every variant. Headers are held in memory; CSI is decoded when it is asked for."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.atheros import csi
from sightwalk.core.formats.atheros.clock import count_stale, log_times
from sightwalk.core.formats.atheros.decoding import (
    Shape,
    as_packets,
    largest_shape,
    read_csi,
    read_headers,
)
from sightwalk.core.formats.atheros.deframer import Deframer
from sightwalk.core.formats.atheros.flags import Flagger
from sightwalk.core.formats.atheros.record import STATUS_BYTES, find_record
from sightwalk.core.formats.limits import MAX_PACKETS, check_limit
from sightwalk.core.formats.timeline import duration_of
from sightwalk.core.measurements import Flag, Packets, Stream, Walk, WalkInfo

_READ_BYTES = 2**20
_ROWS_AT_ONCE = 512
_WORTH_SKIPPING_BYTES = 8192


@dataclass(frozen=True, eq=False)
class LogPackets:
    """The packets of a log. It holds no file open."""

    path: Path
    offsets: NDArray[np.int64]
    time_s: NDArray[np.float64]
    shape: NDArray[np.uint16]
    header: NDArray[np.void]
    largest_shape: Shape

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: slice) -> Packets:
        offsets, shape = self.offsets[rows], self.shape[rows]
        iq = np.zeros((len(offsets), *self.largest_shape, 2), np.int16)
        sizes = STATUS_BYTES + csi.packed_bytes(shape)
        with self.path.open("rb", buffering=0) as file:
            for first in range(0, len(offsets), _ROWS_AT_ONCE):
                some = slice(first, first + _ROWS_AT_ONCE)
                read_csi(*self._read(file, offsets[some], sizes[some]), shape[some], iq[some])
        return replace(self.without_csi(rows), iq=iq)

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self.time_s[rows]

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        header = self.header[rows].copy()
        iq = np.empty((len(header), 0, *self.largest_shape[1:], 2), np.int16)
        return as_packets(self.time_s[rows], iq, self.shape[rows], header, self.largest_shape)

    @property
    def subcarriers(self) -> NDArray[np.int16]:
        return self.without_csi(slice(0)).subcarriers

    def _read(
        self, file: IO[bytes], offsets: NDArray[np.int64], sizes: NDArray[np.int64]
    ) -> tuple[bytes, NDArray[np.int64]]:
        """Read records in one piece where they lie close together, and else one by one."""
        span = int(offsets[-1] + sizes[-1] - offsets[0])
        if span <= _WORTH_SKIPPING_BYTES * len(offsets):
            return self._take(file, int(offsets[0]), span), offsets - offsets[0]
        places = zip(offsets.tolist(), sizes.tolist(), strict=True)
        return b"".join(self._take(file, *place) for place in places), np.cumsum(sizes) - sizes

    def _take(self, file: IO[bytes], offset: int, size: int) -> bytes:
        file.seek(offset)
        if len(data := file.read(size)) < size:
            raise FormatError(f"{self.path} changed while it was being read. Open it again.")
        return data


def is_log(head: bytes) -> bool:
    """A log that was cut from a longer one may begin inside a record."""
    return find_record(head, 0, len(head)) is not None


def read_log(path: Path) -> Walk:
    deframer = Deframer()
    offsets, header, shape = _index(path, deframer)
    stale = count_stale(header)
    header["flags"][:stale] |= Flag.STALE.value
    time_s, gaps = log_times(header["clock_us"], stale)
    packets = LogPackets(
        path.absolute(), offsets, time_s, shape, header, largest_shape(header, shape)
    )
    _flag(packets, stale)
    warnings = []
    if deframer.junk_bytes:
        warnings.append(f"{deframer.junk_bytes:,} bytes that are not whole records were skipped.")
    if cut := deframer.leftover_bytes():
        warnings.append(f"The log ends inside a record; its last {cut:,} bytes were left out.")
    info = WalkInfo(
        instruments={Stream.CSI.value: {"format": "Atheros CSI Tool log"}}, warnings=tuple(warnings)
    )
    return Walk(duration_of(time_s), packets, gaps=gaps, info=info)


def _index(
    path: Path, deframer: Deframer
) -> tuple[NDArray[np.int64], NDArray[np.void], NDArray[np.uint16]]:
    parts = []
    count, ended = 0, False
    with path.open("rb", buffering=0) as file:
        while not ended:
            data = file.read(_READ_BYTES)
            ended = not data
            buffer, base, records = deframer.locate(data)
            if records:
                places, _, orders = zip(*records, strict=True)
                starts = np.array(places)
                big_endian = np.array([order == "big" for order in orders])
                parts.append((base + starts, *read_headers(buffer, starts, big_endian)))
            count += len(records)
            check_limit(count, MAX_PACKETS, "packets")
    if not parts:
        raise FormatError("it ends inside its first record. Record for longer.")
    offsets, header, shape = map(np.concatenate, zip(*parts, strict=True))
    return offsets, header, shape


def _flag(packets: LogPackets, stale: int) -> None:
    """The transmitter to analyse is the one that most of the CSI came from."""
    senders = packets.header["transmitter"][stale:]
    measured = senders[packets.shape[stale:, 0] > 0]
    addresses, counts = np.unique(measured if len(measured) else senders, return_counts=True)
    flagger = Flagger()
    for first in range(0, len(packets), 2**16):
        rows = slice(first, first + 2**16)
        block = packets.without_csi(rows).heard_from(int(addresses[counts.argmax()]))
        flagger.mark(block)
        packets.header[rows] = block.header
