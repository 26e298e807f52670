"""Reading the file that log_to_file writes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Walk
from sightwalk.core.radios import logs
from sightwalk.core.radios.intel5300 import decoding, record
from sightwalk.core.radios.records import RecordFinder
from sightwalk.core.wording import count


def read_log(path: Path) -> Walk:
    finder, unread = RecordFinder(record.FORMAT, from_file=True), 0

    def blocks() -> Iterator[tuple[NDArray[Any], ...]]:
        nonlocal unread
        for records in map(finder.locate, logs.file_blocks(path)):
            starts, _, heads, frames, more = record.measurements_in(records)
            unread += more
            offsets = starts + np.int64(records.offset)
            yield offsets, heads, decoding.read_frames(records.data, frames, starts)

    offsets, heads, frames = logs.join_columns(blocks())
    if not len(offsets):
        raise logs.no_records(record.FORKED if unread or finder.junk_bytes else "")
    warnings = logs.damage_warnings(finder.junk_bytes, finder.cut_bytes)
    if unread:
        warnings.append(f"Left out {count(unread, 'record')} whose length does not fit its CSI.")
    rest = decoding.RecordDescriber().describe(heads, frames)
    sizes = heads["csi_bytes"] + np.uint16(record.HEAD_BYTES)
    packets = logs.LogPackets(rest, path.absolute(), decoding.unpack, offsets, sizes)
    return logs.log_walk(packets, "Intel 5300 CSI Tool log", warnings)
