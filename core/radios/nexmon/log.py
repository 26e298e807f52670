"""Reading a pcap or pcapng file."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Walk
from sightwalk.core.radios import logs
from sightwalk.core.radios.nexmon import datagram, decoding
from sightwalk.core.radios.nexmon.capture import OPENING, PcapStream
from sightwalk.core.wording import count

# These are judgements. A Pi has no battery for its clock, which jumps when the network sets it.
_REORDERED_US = 100_000
_LONGEST_PAUSE_US = 86_400 * 10**6
_BELIEVABLE_S = range(1_400_000_000, 4_000_000_000)


def is_log(head: bytes) -> bool:
    """Any capture is taken, so that one of other traffic is refused by its cause."""
    return OPENING.match(head) is not None


def read_log(path: Path) -> Walk:
    capture = PcapStream(from_file=True)
    columns = logs.join_columns(_summaries(path, capture))
    if not columns or not len(columns[0]):
        raise logs.no_records(_why_empty(capture))
    offsets, summary = columns[0], decoding.DatagramSummary(*columns[1:])
    edges = decoding.packet_edges(summary.heads, summary.sizes)
    rest = decoding.DatagramDescriber().describe(summary, edges)
    grouped = edges if len(rest) < len(offsets) else None
    packets = logs.LogPackets(
        rest, path.absolute(), decoding.unpack, offsets, summary.sizes, grouped
    )
    warnings = logs.damage_warnings(capture.junk_bytes, capture.cut_bytes)
    if capture.declined:
        warnings.append(f"Left out {count(capture.declined, 'datagram')}. {capture.why_declined}")
    clock_us = rest.header["clock_us"]
    walk = logs.log_walk(packets, "Nexmon CSI capture", warnings, clock_us=_steadied(clock_us))
    if int(clock_us[0]) // 10**6 not in _BELIEVABLE_S:
        return walk
    started = datetime.fromtimestamp(int(clock_us[0]) / 1e6, UTC)
    return replace(walk, info=replace(walk.info, started_utc=started))


def _summaries(path: Path, capture: PcapStream) -> Iterator[tuple[NDArray[Any], ...]]:
    for block in logs.file_blocks(path):
        if found := capture.locate(block):
            data, offset, starts, sizes, heads, clock_us = found
            yield (
                starts + np.int64(offset),
                *decoding.summarise(data, starts, sizes, heads, clock_us),
            )


def _why_empty(capture: PcapStream) -> str:
    if capture.why_declined:
        return capture.why_declined[0].lower() + capture.why_declined[1:]
    if capture.cut_bytes and not capture.other_frames:
        return ""
    return (
        f"it is a network capture with no Nexmon datagrams on UDP port {datagram.PORT}. "
        "Check that the firmware is loaded and set to the transmitter's channel."
    )


def _steadied(clock_us: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Hold the clock while frames are a little out of order, and make a leap look like a reset."""
    steps = np.diff(clock_us.view(np.int64))
    if not ((steps < 0) | (steps > _LONGEST_PAUSE_US)).any():
        return clock_us
    is_reset = (steps < -_REORDERED_US) | (steps > _LONGEST_PAUSE_US)
    elapsed = np.maximum.accumulate(np.cumsum(np.r_[0, np.where(is_reset, 0, steps)]))
    steps = np.where(is_reset, -1, np.diff(elapsed))
    return np.cumsum(np.r_[len(steps), steps]).astype(np.uint64)
