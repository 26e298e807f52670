"""Reading what a logger or a terminal saved. Text is slow to read twice, so its CSI is spooled."""

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Flag, Packets, Walk
from sightwalk.core.measurements.layouts import Layout, Layouts
from sightwalk.core.measurements.spool import Spool
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.esp32.flags import LineFlagger
from sightwalk.core.radios.esp32.lines import (
    DAMAGED,
    MARK,
    Refusal,
    has_record,
    read_lines,
    split_complete,
)
from sightwalk.core.radios.logs import HeadersInMemory, file_blocks, join_columns, log_walk
from sightwalk.core.wording import count

_MAX_CAUSES = 3  # named in warnings
_NEIGHBOURS_US = 5_000_000  # a judgement: lines this close are of one run of the clock


@dataclass(frozen=True, eq=False, repr=False)
class SpooledLines(HeadersInMemory):
    pairs: Spool  # of every packet's tones, end to end
    edges: NDArray[np.int64]  # [packet + 1], into the pairs

    def read(self, rows: slice) -> Packets:
        block, wanted = self.without_csi(rows), range(len(self))[rows]
        iq = np.zeros((len(block), *self.largest_shape, 2), np.int16)
        runs = [wanted] if wanted.step == 1 and wanted else [range(n, n + 1) for n in wanted]
        if runs:
            pairs = [self.pairs[self.edges[run.start] : self.edges[run.stop]] for run in runs]
            _pairs_of(iq)[_has_tone(block)] = np.concatenate(pairs)
        return replace(block, iq=iq)


def is_log(head: bytes) -> bool:
    return has_record(next(_as_ascii(iter([head]))))


def read_log(path: Path) -> Walk:
    reader = _Reader()
    if not (columns := join_columns(reader.blocks(path))):
        raise FormatError(reader.refusal())
    header, shape, rssi_dbm, layout_of = columns
    layouts = Layouts(tuple(reader.layouts), layout_of)
    subcarriers = np.array(max((each.subcarriers for each in layouts.table), key=len), np.int16)
    no_iq = np.empty((len(header), 0, 1, 1, 2), np.int16)
    rest = Packets(np.zeros(len(header)), no_iq, shape, rssi_dbm, subcarriers, header, layouts)
    packets = SpooledLines(rest, reader.pairs, np.r_[0, shape[:, 0].cumsum(dtype=np.int64)])
    instrument = f"ESP32 log, from {reader.firmware}"
    return log_walk(packets, instrument, reader.warnings(), clock_us=_mended_clock_us(header))


class _Reader:
    def __init__(self) -> None:
        self.pairs = Spool(np.int32)
        self.layouts: dict[Layout, int] = {}
        self.firmware = ""
        self._refusals: Counter[Refusal] = Counter()

    def blocks(self, path: Path) -> Iterator[list[NDArray[Any]]]:
        held, flagger = b"", LineFlagger()
        for text in chain(_as_ascii(file_blocks(path)), [b"\n"]):
            complete, held = split_complete(held + text)
            lines = read_lines(complete)
            self._refusals += lines.refusals
            if len(block := lines.packets):
                self.firmware = lines.firmware
                self.pairs.add(_pairs_of(block.iq)[_has_tone(block)])
                flagger.mark(block.header)
                layout_of = block.layouts.numbered(self.layouts)
                yield [block.header, block.shape, block.rssi_dbm, layout_of]

    def warnings(self) -> list[str]:
        return [
            f"Skipped {count(lines, 'ESP32 line')}, for {refusal.cause}."
            for refusal, lines in self._refusals.most_common(_MAX_CAUSES)
        ]

    def refusal(self) -> str:
        refusal = max(self._refusals, key=self._refusals.__getitem__, default=DAMAGED)
        lines = count(self._refusals.total(), "ESP32 line")
        return f"it has {lines}, and none can be used, for {refusal.cause}. {refusal.cure}"


def _as_ascii(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """PowerShell saves a program's output as UTF-16, and so does Excel as "Unicode text"."""
    first = next(blocks)
    if (at := first.find(MARK.decode().encode("utf-16-le")[:-1])) < 0:
        return chain([first], blocks)
    texts = codecs.iterdecode(
        chain([first], blocks), f"utf-16-{'be' if at % 2 else 'le'}", "replace"
    )
    return (text.encode("ascii", "replace") for text in texts)


def _pairs_of(iq: NDArray[np.int16]) -> NDArray[np.int32]:
    """View each pair as one number [packet, tone], which NumPy moves much faster."""
    return iq.view(np.int32)[:, :, 0, 0, 0]


def _has_tone(block: Packets) -> NDArray[np.bool_]:
    return np.arange(len(block.subcarriers)) < block.shape[:, :1]


def _mended_clock_us(header: NDArray[np.void]) -> NDArray[np.uint64]:
    """Keep a line that came twice, or whose clock lost or gained a digit, from being a reset."""
    fresh = header["flags"] & Flag.REPEAT.value == 0
    clock_us = header["clock_us"][fresh].astype(np.int64)
    before, own, after = clock_us[:-2], clock_us[1:-1], clock_us[2:]
    across_us = (after - before) % CLOCK_WRAP_US
    stray = (across_us < _NEIGHBOURS_US) & ((own - before) % CLOCK_WRAP_US > across_us)
    own[stray] = (before + across_us // 2)[stray] % CLOCK_WRAP_US
    return np.asarray(clock_us[fresh.cumsum() - 1], np.uint64)
