"""What every radio's log needs. Headers are held in memory; CSI is decoded when it is asked for."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from os import SEEK_CUR
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Flag, Packets, Stream, Walk, WalkInfo
from sightwalk.core.measurements.limits import MAX_PACKETS, check_limit, duration_of
from sightwalk.core.measurements.mapped import PacketView
from sightwalk.core.progress import advance
from sightwalk.core.radios.clock import log_times
from sightwalk.core.radios.records import rows_of

ASSUMED_RATE_HZ = 100  # where a log's clock stands still

# Sizes of the pieces in which the work is done. They bear on speed and memory alone.
_READ_BYTES = 2**21
_WORTH_SKIPPING_BYTES = 8192


class Bodies(NamedTuple):
    """The records that hold the CSI of some packets."""

    data: bytes
    starts: NDArray[np.intp]  # [record]
    packet: NDArray[np.intp]  # [record]; several may make one packet
    shape: NDArray[np.uint16]  # [packet, (tones, rx, streams)]


Unpack = Callable[[Bodies, NDArray[np.int16]], None]  # fills `iq`, which is zeros


@dataclass(frozen=True, eq=False, repr=False)
class HeadersInMemory(PacketView):
    """The packets of a log. A subclass gives `read`, which fetches their CSI."""

    source: Packets  # all but the CSI

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        """The header and the RSSI are the caller's to change."""
        block = self.source[rows]
        header = rows_of(self.source.header, rows)
        return replace(block, header=header, rssi_dbm=block.rssi_dbm.copy())


@dataclass(frozen=True, eq=False, repr=False)
class LogPackets(HeadersInMemory):
    """Decodes CSI from the log itself. It holds no file open."""

    path: Path  # absolute
    unpack: Unpack
    offsets: NDArray[np.int64]  # [record], in the file
    sizes: NDArray[Any]  # [record]: as many bytes as `unpack` needs
    edges: NDArray[np.intp] | None = None  # [packet + 1] into the records, unless each has one

    def read(self, rows: slice) -> Packets:
        numbers = np.arange(*rows.indices(len(self)))
        iq = np.zeros((len(numbers), *self.largest_shape, 2), np.int16)
        at_once = max(1, _READ_BYTES * len(self) // int(self.offsets[-1] + self.sizes[-1]))

        def fill(first: int) -> None:
            some = slice(first, first + at_once)
            self.unpack(self._bodies(numbers[some]), iq[some])

        firsts = range(0, len(numbers), at_once)
        if len(firsts) == 1:
            fill(0)
        else:
            with ThreadPoolExecutor(2) as pool:  # one reads the file while the other unpacks
                list(pool.map(fill, firsts))
        return replace(self.without_csi(rows), iq=iq)

    def _bodies(self, numbers: NDArray[np.intp]) -> Bodies:
        """Read records in one piece where they lie close together, and else one by one."""
        records, packet = numbers, np.arange(len(numbers))
        if self.edges is not None:
            counts = self.edges[numbers + 1] - self.edges[numbers]
            packet = packet.repeat(counts)
            records = (self.edges[numbers + 1] - counts.cumsum())[packet] + np.arange(len(packet))
        offsets, sizes = self.offsets[records], self.sizes[records].astype(np.intp)
        span = int(offsets[-1] + sizes[-1] - offsets[0])
        with self.path.open("rb") as file:
            if span <= _WORTH_SKIPPING_BYTES * len(offsets):
                data, starts = self._take(file, int(offsets[0]), span), offsets - offsets[0]
            else:
                places = zip(offsets.tolist(), sizes.tolist(), strict=True)
                data = b"".join(self._take(file, *place) for place in places)
                starts = np.cumsum(sizes) - sizes
        return Bodies(data, starts, packet, self.source.shape[numbers])

    def _take(self, file: IO[bytes], offset: int, size: int) -> bytes:
        file.seek(offset)
        if len(data := file.read(size)) < size:
            raise FormatError(f"{self.path} changed while it was being read. Open it again.")
        return data


def file_blocks(path: Path, overlap: int = 0) -> Iterator[bytes]:
    """Yield a file a few megabytes at a time, and then b"" for its end.

    Each block but the first begins with the last `overlap` bytes of the one before. The next is
    read while the caller works.
    """
    with path.open("rb") as file, ThreadPoolExecutor(1) as reader:
        size, block_bytes = max(path.stat().st_size, 1), overlap + _READ_BYTES
        data = file.read(block_bytes)
        while data:
            advance(f"Reading {path.stem}", min(file.tell() / size, 1))
            if len(data) < block_bytes:
                yield data
                break
            file.seek(-overlap, SEEK_CUR)
            coming = reader.submit(file.read, block_bytes)
            yield data
            data = coming.result()
    yield b""


def join_columns(blocks: Iterable[Iterable[NDArray[Any]]]) -> list[NDArray[Any]]:
    """Put each block's arrays after those of the last, without holding any twice."""
    columns: list[tuple[bytearray, NDArray[Any]]] = []
    rows = 0
    for block in map(list, blocks):
        columns = columns or [(bytearray(), values[:0].copy()) for values in block]
        for (column, _), values in zip(columns, block, strict=True):
            column.extend(values.reshape(-1).view(np.uint8).data)
        check_limit(rows := rows + len(block[0]), MAX_PACKETS, "packets")
    return [np.frombuffer(data, like.dtype).reshape(-1, *like.shape[1:]) for data, like in columns]


def flag_other_transmitters(
    header: NDArray[np.void], shape: NDArray[np.uint16], stale: int = 0
) -> None:
    """The transmitter to analyse is the one that most of the CSI came from."""
    senders = header["transmitter"]
    if (senders != senders[-1]).any():
        measured = senders[stale:][shape[stale:, 0] > 0]
        counted = measured if len(measured) else senders[stale:]
        addresses, counts = np.unique(counted, return_counts=True)
        header["flags"][senders != addresses[counts.argmax()]] |= Flag.OTHER_TRANSMITTER.value


def damage_warnings(junk_bytes: int, cut_bytes: int) -> list[str]:
    said = {
        f"{junk_bytes:,} bytes that are not whole records were skipped.": junk_bytes,
        f"The log ends inside a record; its last {cut_bytes:,} bytes were left out.": cut_bytes,
    }
    return [warning for warning, count in said.items() if count]


def no_records(cause: str = "") -> FormatError:
    return FormatError(cause or "it ends inside its first record. Record for longer.")


def log_walk(
    packets: HeadersInMemory,
    instrument: str,
    warnings: list[str],
    *,
    clock_us: NDArray[np.uint64] | None = None,
    stale: int = 0,
) -> Walk:
    """Time the packets by `clock_us`, or else by their own clock, and choose their transmitter."""
    rest = packets.source
    time_s, gaps = log_times(rest.header["clock_us"] if clock_us is None else clock_us, stale)
    if len(time_s) > 1 and not time_s[-1] and not rest.header["flags"][1:].all():
        time_s = np.arange(len(time_s)) / ASSUMED_RATE_HZ
        warnings = [*warnings, f"Its clock stands still. {ASSUMED_RATE_HZ} packets/s were assumed."]
    flag_other_transmitters(rest.header, rest.shape, stale)
    packets = replace(packets, source=replace(rest, time_s=time_s))
    instruments = {Stream.CSI.value: {"instrument": instrument}}
    info = WalkInfo(instruments=instruments, warnings=tuple(warnings))
    return Walk(duration_of(time_s), packets, gaps=gaps, info=info)
