"""Reading and writing the CSI Tool's logs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Flag, Packets, Walk, blocks
from sightwalk.core.radios import logs
from sightwalk.core.radios.atheros import decoding
from sightwalk.core.radios.atheros.deframer import AtherosDeframer
from sightwalk.core.radios.atheros.encoding import encode, with_atheros_header
from sightwalk.core.radios.atheros.flags import Flagger, count_stale
from sightwalk.core.radios.atheros.record import STATUS_BYTES, Framing, find_record
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.radio import ByteOrder

LOG_NAME = "Atheros CSI Tool log"

# Sizes of the pieces in which the work is done. They bear on speed and memory alone.
_HEADERS_AT_ONCE = 4096
_FLAGS_AT_ONCE = 2**16
_ROWS_AT_ONCE = 1024
_OVERLAP_BYTES = 16384  # more than any record


def is_log(head: bytes) -> bool:
    """A log that was cut from a longer one may begin inside a record."""
    return find_record(head, 0, len(head)) is not None


def read_log(path: Path) -> Walk:
    deframer = AtherosDeframer()
    columns = logs.join_columns(
        (offsets, *decoding.read_headers(*raw)) for offsets, *raw in _raw_blocks(path, deframer)
    )
    if not columns:
        raise logs.no_records()
    offsets, header, shape = columns
    stale = count_stale(header)
    header["flags"][:stale] |= Flag.STALE.value
    flagger = Flagger()
    for first in range(0, len(header), _FLAGS_AT_ONCE):
        rows = slice(first, first + _FLAGS_AT_ONCE)
        flagger.mark(header[rows], shape[rows])
    largest = decoding.largest_shape(header, shape)
    no_csi = np.empty((len(header), 0, *largest[1:], 2), np.int16)
    rest = decoding.as_packets(np.zeros(len(header)), no_csi, shape, header, largest)
    sizes = (STATUS_BYTES + decoding.packed_bytes(shape)).astype(np.uint16)
    warnings = logs.damage_warnings(deframer.junk_bytes, deframer.leftover_bytes())
    packets = logs.LogPackets(rest, path.absolute(), _unpack, offsets, sizes)
    return logs.log_walk(packets, LOG_NAME, warnings, stale=stale)


def _unpack(bodies: logs.Bodies, iq: NDArray[np.int16]) -> None:
    decoding.read_csi(bodies.data, bodies.starts, bodies.shape, iq)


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
    for block in map(with_atheros_header, blocks(walk.packets, _ROWS_AT_ONCE, stage="Writing")):
        time_us = np.round(block.time_s[backlog:] * 1e6).astype(np.int64)
        block.header["clock_us"][backlog:] = (time_us + offset_us % CLOCK_WRAP_US) % CLOCK_WRAP_US
        backlog = 0
        yield block


def _raw_blocks(path: Path, deframer: AtherosDeframer) -> Iterator[list[NDArray[Any]]]:
    """Yield offsets, status blocks and frame starts, enough at a time to decode quickly."""
    parts, count = [], 0
    for number, data in enumerate(logs.file_blocks(path, _OVERLAP_BYTES)):
        buffer, base, runs = deframer.locate(data, _OVERLAP_BYTES if number and data else 0)
        if runs:
            starts = np.concatenate([run.starts for run in runs])
            orders = np.array([run.order == "big" for run in runs])
            big_endian = orders.repeat([len(run.starts) for run in runs])
            parts.append((starts + np.int64(base), *decoding.read_raw(buffer, starts, big_endian)))
            count += len(starts)
        if parts and (not data or count > _HEADERS_AT_ONCE):
            yield [np.concatenate(part) for part in zip(*parts, strict=True)]
            parts, count = [], 0
