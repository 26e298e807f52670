"""Reading and writing logs. Headers are held in memory; CSI is decoded when it is asked for."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import (
    HEADER,
    Flag,
    Packets,
    Series,
    Stream,
    Walk,
    WalkInfo,
    blocks,
)
from sightwalk.core.measurements.limits import MAX_PACKETS, check_limit, duration_of
from sightwalk.core.radios.atheros import decoding
from sightwalk.core.radios.atheros.deframer import AtherosDeframer
from sightwalk.core.radios.atheros.encoding import encode, with_atheros_header
from sightwalk.core.radios.atheros.flags import Flagger, count_stale
from sightwalk.core.radios.atheros.record import STATUS_BYTES, Framing, find_record
from sightwalk.core.radios.clock import CLOCK_WRAP_US, log_times
from sightwalk.core.radios.radio import ByteOrder

LOG_NAME = "Atheros CSI Tool log"

# Sizes of the pieces in which the work is done. They bear on speed and memory alone.
_READ_BYTES = 2**21
_HEADERS_AT_ONCE = 4096
_ROWS_AT_ONCE = 1024
_WORTH_SKIPPING_BYTES = 8192


@dataclass(frozen=True, eq=False, repr=False)
class LogPackets(Series[Packets]):
    """The packets of a log. It holds no file open."""

    path: Path
    offsets: NDArray[np.int64]
    time_s: NDArray[np.float64]
    shape: NDArray[np.uint16]
    header: NDArray[np.void]
    largest_shape: decoding.Shape

    def __len__(self) -> int:
        return len(self.time_s)

    def read(self, rows: slice) -> Packets:
        offsets, shape = self.offsets[rows], self.shape[rows]
        iq = np.zeros((len(offsets), *self.largest_shape, 2), np.int16)

        def fill(first: int) -> None:
            some = slice(first, first + _ROWS_AT_ONCE)
            decoding.read_csi(
                *self._read_records(offsets[some], shape[some]), shape[some], iq[some]
            )

        firsts = range(0, len(offsets), _ROWS_AT_ONCE)
        if len(firsts) == 1:
            fill(0)
        else:
            with ThreadPoolExecutor(2) as pool:  # one reads the file while the other unpacks
                list(pool.map(fill, firsts))
        return replace(self.without_csi(rows), iq=iq)

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self.time_s[rows]

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        # Plain bytes copy faster than fields.
        header = self.header.view(f"V{HEADER.itemsize}")[rows].copy().view(HEADER)
        iq = np.empty((len(header), 0, *self.largest_shape[1:], 2), np.int16)
        return decoding.as_packets(
            self.time_s[rows], iq, self.shape[rows], header, self.largest_shape
        )

    @property
    def subcarriers(self) -> NDArray[np.int16]:
        return self.without_csi(slice(0)).subcarriers

    def _read_records(
        self, offsets: NDArray[np.int64], shape: NDArray[np.uint16]
    ) -> tuple[bytes, NDArray[np.int64]]:
        """Read records in one piece where they lie close together, and else one by one."""
        sizes = STATUS_BYTES + decoding.packed_bytes(shape)
        span = int(offsets[-1] + sizes[-1] - offsets[0])
        with self.path.open("rb") as file:
            if span <= _WORTH_SKIPPING_BYTES * len(offsets):
                return self._take(file, int(offsets[0]), span), offsets - offsets[0]
            places = zip(offsets.tolist(), sizes.tolist(), strict=True)
            return b"".join(self._take(file, *at) for at in places), np.cumsum(sizes) - sizes

    def _take(self, file: IO[bytes], offset: int, size: int) -> bytes:
        file.seek(offset)
        if len(data := file.read(size)) < size:
            raise FormatError(f"{self.path} changed while it was being read. Open it again.")
        return data


def is_log(head: bytes) -> bool:
    """A log that was cut from a longer one may begin inside a record."""
    return find_record(head, 0, len(head)) is not None


def read_log(path: Path) -> Walk:
    deframer = AtherosDeframer()
    offsets, header, shape = _index(path, deframer)
    stale = count_stale(header)
    header["flags"][:stale] |= Flag.STALE.value
    time_s, gaps = log_times(header["clock_us"], stale)
    packets = LogPackets(
        path.absolute(), offsets, time_s, shape, header, decoding.largest_shape(header, shape)
    )
    _flag(packets, stale)
    warnings = []
    if deframer.junk_bytes:
        warnings.append(f"{deframer.junk_bytes:,} bytes that are not whole records were skipped.")
    if cut := deframer.leftover_bytes():
        warnings.append(f"The log ends inside a record; its last {cut:,} bytes were left out.")
    info = WalkInfo(
        instruments={Stream.CSI.value: {"instrument": LOG_NAME}}, warnings=tuple(warnings)
    )
    return Walk(duration_of(time_s), packets, gaps=gaps, info=info)


def write_log(walk: Walk, order: ByteOrder) -> Iterator[bytes]:
    for block in _reclocked(walk):
        yield b"".join(Framing.LENGTH.wrap(record, order) for record in encode(block, order))


def log_origin_s(walk: Walk) -> float:
    """Give the time in a walk at which its log starts: that of its first fresh packet."""
    first = next(_reclocked(walk))
    return float(first.time_s[count_stale(first.header)])


def _reclocked(walk: Walk) -> Iterator[Packets]:
    """Make the card's clock follow the walk's, so that labels still line up after a reset.

    A stale backlog at the start keeps its own clock, by which it is known again.
    """
    first = with_atheros_header(walk.packets[:_ROWS_AT_ONCE])
    backlog = count_stale(first.header)
    if not (first.header["flags"][:backlog] & Flag.STALE.value).all():
        backlog = 0
    offset_us = int(first.header["clock_us"][backlog]) - round(float(first.time_s[backlog]) * 1e6)
    for block in map(with_atheros_header, blocks(walk.packets, _ROWS_AT_ONCE)):
        time_us = np.round(block.time_s[backlog:] * 1e6).astype(np.int64)
        block.header["clock_us"][backlog:] = (time_us + offset_us % CLOCK_WRAP_US) % CLOCK_WRAP_US
        backlog = 0
        yield block


def _index(
    path: Path, deframer: AtherosDeframer
) -> tuple[NDArray[np.int64], NDArray[np.void], NDArray[np.uint16]]:
    """Give each record's place in the file, its header and its shape."""
    columns = bytearray(), bytearray(), bytearray()
    for offsets, *raw in _raw_blocks(path, deframer):
        for column, values in zip(columns, (offsets, *decoding.read_headers(*raw)), strict=True):
            column.extend(values.reshape(-1).view(np.uint8).data)
        check_limit(len(columns[1]) // HEADER.itemsize, MAX_PACKETS, "packets")
    if not columns[0]:
        raise FormatError("it ends inside its first record. Record for longer.")
    shape = np.frombuffer(columns[2], np.uint16).reshape(-1, 3)
    return np.frombuffer(columns[0], np.int64), np.frombuffer(columns[1], HEADER), shape


def _raw_blocks(path: Path, deframer: AtherosDeframer) -> Iterator[list[NDArray[Any]]]:
    """Yield offsets, status blocks and frame starts, enough at a time to decode quickly."""
    parts, count, ended = [], 0, False
    with path.open("rb", buffering=0) as file:
        while not ended:
            data = file.read(_READ_BYTES)
            ended = not data
            buffer, base, runs = deframer.locate(data)
            if runs:
                starts = np.concatenate([run.starts for run in runs])
                orders = np.array([run.order == "big" for run in runs])
                big_endian = orders.repeat([len(run.starts) for run in runs])
                parts.append(
                    (starts + np.int64(base), *decoding.read_raw(buffer, starts, big_endian))
                )
                count += len(starts)
            if parts and (ended or count > _HEADERS_AT_ONCE):
                yield [np.concatenate(part) for part in zip(*parts, strict=True)]
                parts, count = [], 0


def _flag(packets: LogPackets, stale: int) -> None:
    """The transmitter to analyse is the one that most of the CSI came from."""
    header = packets.header
    senders = header["transmitter"]
    if (senders != senders[-1]).any():
        measured = senders[stale:][packets.shape[stale:, 0] > 0]
        counted = measured if len(measured) else senders[stale:]
        addresses, counts = np.unique(counted, return_counts=True)
        header["flags"][senders != addresses[counts.argmax()]] |= Flag.OTHER_TRANSMITTER.value
    flagger = Flagger()
    for first in range(0, len(packets), 2**16):
        rows = slice(first, first + 2**16)
        flagger.mark(header[rows], packets.shape[rows])
