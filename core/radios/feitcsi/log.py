"""Reading the file that FeitCSI writes."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Layout, Layouts, Packets, Walk
from sightwalk.core.radios import logs
from sightwalk.core.radios.feitcsi.record import (
    FORMAT,
    HEADER_BYTES,
    KINDS,
    PAIR_BYTES,
    kinds,
)
from sightwalk.core.radios.records import (
    RecordFinder,
    addresses,
    as_slice,
    at_every_byte,
    distinct,
    gather,
    rows_by_key,
    rows_of,
    swapped,
)
from sightwalk.core.wording import count

_FORKED = (
    f"its headers are not FeitCSI's {HEADER_BYTES} bytes, so it is a fork's format. "
    "Record with KuskoSoft/FeitCSI."
)
_WEAKEST_DB = 127
_BYTES_IN_CACHE = 200_000


def read_log(path: Path) -> Walk:
    finder, unknown_tones = RecordFinder(FORMAT, from_file=True), list[int]()

    def blocks() -> Iterator[tuple[NDArray[Any], ...]]:
        for data, offset, starts, _, heads in map(finder.locate, logs.file_blocks(path)):
            known = np.isin(kinds(heads), list(KINDS))
            unknown_tones.extend(heads["tones"][~known].tolist())
            starts, heads = starts[known], rows_of(heads, known)
            yield starts + np.int64(offset), *_describe(heads), _layout_keys(data, starts, heads)

    offsets, header, shape, rssi_dbm, keys = logs.join_columns(blocks())
    why = f"no Wi-Fi format has {unknown_tones[0]:,} tones" if unknown_tones else ""
    sizes = HEADER_BYTES + PAIR_BYTES * shape.prod(axis=1, dtype=np.uint16)
    if not len(offsets):
        cause = why and f"it is like a FeitCSI file, but {why}. Update FeitCSI."
        raise logs.no_records(cause or (_FORKED if finder.junk_bytes else ""))
    between = np.diff(offsets) - sizes[:-1]
    if len(between) > 1 and between.min() == between.max() > 0 and not why:
        raise logs.no_records(_FORKED)
    warnings = logs.damage_warnings(finder.junk_bytes, finder.cut_bytes)
    if why:
        warnings.append(f"Left out {count(len(unknown_tones), 'record')}, since {why}.")

    in_use, index = distinct(keys)
    layouts = Layouts(tuple(map(_layout, in_use)), index.astype(np.int16))
    _, rx, streams = shape.max(axis=0).tolist()
    no_csi = np.empty((len(header), 0, rx, streams, 2), np.int16)
    tones = np.array(layouts.table[-1].subcarriers, np.int16)
    rest = Packets(np.zeros(len(header)), no_csi, shape, rssi_dbm[:, :rx], tones, header, layouts)
    packets = logs.LogPackets(rest, path.absolute(), _unpack, offsets, sizes)
    return logs.log_walk(packets, "FeitCSI log", warnings)


def _describe(heads: NDArray[np.void]) -> tuple[NDArray[Any], ...]:
    """Give each record's header, shape and RSSI. It has no channel and no sequence number."""
    header = np.zeros(len(heads), HEADER)
    header["arrival_s"], header["sequence"] = np.nan, -1
    header["clock_us"] = heads["clock_us"]
    header["transmitter"] = addresses(heads["transmitter"])
    header["bandwidth"] = heads["rate"] >> 11 & 7
    shape = np.column_stack([heads["tones"], heads["rx"], heads["streams"]]).astype(np.uint16)
    below_db = heads["rssi"]
    is_reported = (below_db > 0) & (below_db <= _WEAKEST_DB)
    is_reported[:, 1] &= heads["rx"] > 1
    return header, shape, np.where(is_reported, -below_db.astype(np.float32), np.float32(np.nan))


def _layout_keys(data: bytes, starts: NDArray[np.intp], heads: NDArray[np.void]) -> NDArray[Any]:
    """Give twice the kind, plus 1 if it has pilots. The card usually leaves them at zero."""
    keys, pairs = 2 * kinds(heads).astype(np.uint16), at_every_byte(data, "<u4")
    for key, rows in rows_by_key(keys).items():
        places = HEADER_BYTES + PAIR_BYTES * np.flatnonzero(~_layout(key).measured)
        keys[rows] += pairs[np.add.outer(places, starts[rows])].any(axis=0)
    return keys


@cache
def _layout(key: int) -> Layout:
    tones, spacing_hz = KINDS[key // 2]
    return tones.layout(spacing_hz, has_pilots=bool(key % 2))


def _unpack(bodies: logs.Bodies, iq: NDArray[np.int16]) -> None:
    """The first of a pair is taken as imaginary, as PicoScenes takes it.

    FeitCSI's own reader does the reverse, which puts echoes before the first path.
    """
    pairs = iq.view("<u4")[..., 0]
    for rows in rows_by_key(bodies.shape @ np.array([16, 4, 1])).values():
        tones, rx, streams = bodies.shape[rows[0]].tolist()
        size = PAIR_BYTES * tones
        for first in range(0, len(rows), at_once := _BYTES_IN_CACHE // size):
            some = rows[first : first + at_once]
            for link, (antenna, stream) in enumerate(np.ndindex(rx, streams)):
                starts = bodies.starts[some] + HEADER_BYTES + link * size
                stored = gather(bodies.data, starts, size).view("<u4")
                pairs[as_slice(some), :tones, antenna, stream] = swapped(stored)
