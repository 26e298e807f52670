"""The logs of rtl_power, hackrf_sweep and soapy_power, in which many segments make one sweep."""

import math
import re
import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.checked import NO_SWEEPS
from sightwalk.core.formats.spectrum.assembly import assumed_times, walk_of_sweeps
from sightwalk.core.formats.text.cells import Row, Timestamps, is_number, is_time
from sightwalk.core.formats.text.columns import UNCALIBRATED
from sightwalk.core.formats.text.tables import TableFile
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.measurements.limits import MAX_BINS, MAX_LEVELS, check_limit
from sightwalk.core.measurements.spool import Spool, row_blocks

_FIRST_LEVEL = 6  # after the date, time, low edge, high edge, bin width and sample count
_ACQUISITION = re.compile(r"#\s*Acquisition start:\s*(\S+)[ T](\S+)", re.IGNORECASE)
_PRINTED_HZ = 0.005  # how far off a bin width with two decimals may be
_HACKRF_SEGMENT_HZ = 5_000_000
_HACKRF_HZ_PER_S = 8e9  # as its makers state it
_HACKRF_RECORD = struct.Struct("<IQQ")  # the bytes that follow the first field, and the edges
_SOAPY_RECORD = struct.Struct("<6sdddddQQ2x")  # mark, two times, edges, bin width, samples, bytes
_SOAPY_MARK = b"SDRFF\x02"
_BINS_CHANGE = "the bins change. Split the file where its settings change."
_NO_SENSE = "the frequencies make no sense. If a spreadsheet rounded them, use the original file."
_LEVELS_AT_ONCE = 2**16


class _Binning(NamedTuple):
    """Where a program puts the levels of a row."""

    program: str
    offset_hz: float  # from the low edge to the centre of the first bin
    step_hz: float
    bins: int
    spare: int = 0  # levels after the last bin


def is_segments(table: TableFile) -> bool:
    return any(map(_is_segment, table.head))


def read_segments(table: TableFile) -> Walk:
    stitcher, times = SweepStitcher(), Timestamps()
    binnings: dict[tuple[float, float], _Binning] = {}  # by span and bin width
    for segment, following in pairwise(chain(_segments(table), [None])):
        assert segment
        row, values = segment
        (low_hz, high_hz, step_hz, samples), levels = values[:4].tolist(), values[4:]
        if (binning := binnings.get(size := (high_hz - low_hz, step_hz))) is None:
            binning = binnings[size] = _binning(row, *size, samples, levels)
        if not stitcher.bins_of(low_hz):
            if not _is_sensible(low_hz, high_hz, step_hz):
                raise row.fault(_NO_SENSE)
            stitcher.place(low_hz, low_hz + binning.offset_hz, binning.step_hz, binning.bins)
        if (bins := stitcher.bins_of(low_hz)) != binning.bins:
            raise row.fault(_BINS_CHANGE)
        if len(levels) > bins + 1:
            raise row.fault("there are more levels than the range holds. Check the decimal marks.")
        if following is None and len(levels) < bins + binning.spare:
            levels = levels[:-1]  # the file may be cut inside this number
        if stitcher.add(low_hz, levels):
            times.add(row, row.cells[0], row.cells[1])
    program = next((binning.program for binning in binnings.values()), "")
    return stitcher.walk(_spread(times.seconds()), f"{program} CSV")


def is_pairs(table: TableFile) -> bool:
    return any(_ACQUISITION.match(line) for line in islice(table.lines(), 20))


def read_pairs(table: TableFile) -> Walk:
    """Read blocks of comments, each followed by lines of a bin's centre and its level."""
    stitcher, times = SweepStitcher(), Timestamps()
    for row, values in _acquisitions(table):
        frequencies, levels = values[::2], values[1::2]
        if len(frequencies) < 2:
            continue
        low_hz, high_hz = frequencies[0], frequencies[-1]
        if not stitcher.bins_of(low_hz):
            if not _is_sensible(low_hz, high_hz, step_hz := (high_hz - low_hz) / (len(levels) - 1)):
                raise row.fault(_NO_SENSE)
            stitcher.place(low_hz, low_hz, step_hz, len(levels))
        if len(levels) > stitcher.bins_of(low_hz):
            raise row.fault(_BINS_CHANGE)
        if stitcher.add(low_hz, np.array(levels)):
            times.add(row, row.cells[0], row.cells[1])
    return stitcher.walk(times.seconds(), "soapy_power")


def is_binary_segments(head: bytes) -> bool:
    if len(head) < _HACKRF_RECORD.size:
        return False
    size, low_hz, high_hz = _HACKRF_RECORD.unpack_from(head)
    return head.startswith(_SOAPY_MARK) or (high_hz - low_hz == _HACKRF_SEGMENT_HZ and size < 2**16)


def read_binary_segments(path: Path) -> Walk:
    """Read what `hackrf_sweep -B` and `soapy_power -F soapy_power_bin` write."""
    stitcher, starts_s, warnings = SweepStitcher(), [], []
    with path.open("rb") as file:
        is_soapy = file.read(len(_SOAPY_MARK)) == _SOAPY_MARK
        end, _ = file.seek(0, 2), file.seek(0)
        while (start := file.tell()) < end:
            try:
                time_s, low_hz, first_hz, step_hz, levels = _record(file, is_soapy=is_soapy)
            except (ValueError, struct.error):
                warnings.append(f"Its last {end - start:,} bytes are cut or damaged, and left out.")
                break
            if not stitcher.bins_of(low_hz):
                stitcher.place(low_hz, first_hz, step_hz, len(levels))
            if stitcher.bins_of(low_hz) != len(levels):
                raise FormatError("its bins change. Record each setting in a file of its own.")
            if stitcher.add(low_hz, levels):
                starts_s.append(time_s)
    if not is_soapy:
        times, assumed = assumed_times(stitcher.sweeps, stitcher.span_hz / _HACKRF_HZ_PER_S)
        return stitcher.walk(times, "hackrf_sweep binary", warnings + assumed)
    walk = stitcher.walk(np.subtract(starts_s, starts_s[:1]), "soapy_power binary", warnings)
    started_utc = datetime.fromtimestamp(starts_s[0], UTC)
    return replace(walk, info=replace(walk.info, started_utc=started_utc))


def _record(
    file: IO[bytes], *, is_soapy: bool
) -> tuple[float, float, float, float, NDArray[np.floating]]:
    """Give a segment's time, low edge, first centre, bin width and levels."""
    if is_soapy:
        fields = _SOAPY_RECORD.unpack(file.read(_SOAPY_RECORD.size))
        mark, time_s, _, low_hz, high_hz, step_hz, _, size = fields
        first_hz, is_sound = low_hz, mark == _SOAPY_MARK and 0 <= time_s < 1e10
    else:
        size, low_hz, high_hz = _HACKRF_RECORD.unpack(file.read(_HACKRF_RECORD.size))
        size -= 16
        step_hz = _HACKRF_SEGMENT_HZ / max(size // 4, 1)
        time_s, first_hz, is_sound = 0, low_hz + step_hz / 2, high_hz - low_hz == _HACKRF_SEGMENT_HZ
    if not (is_sound and 4 <= size <= 4 * MAX_BINS and _is_sensible(low_hz, high_hz, step_hz)):
        raise ValueError
    return time_s, low_hz, first_hz, step_hz, np.frombuffer(file.read(size), "<f4", size // 4)


def _segments(table: TableFile) -> Iterator[tuple[Row, NDArray[np.float64]]]:
    """Yield each row, whose first cells are its date and time, with the numbers after them."""
    first = next(filter(_is_segment, table.head))
    width, stray = len(first.cells), None
    for batch in table.batches(Row(first.line - 1, [])):
        if not stray and (block := batch.numbers(width, range(2, width))) is not None:
            yield from zip(batch.starts(2), block, strict=True)
            continue
        for row in batch.rows:
            if stray:  # only the last row may be cut so short
                raise stray.fault("the row is not a segment of a sweep. Remove it.")
            if len(row.cells) > _FIRST_LEVEL:
                yield row, np.array(table.numbers(row, slice(2, None)))
            elif not any(map(is_number, row.cells[2:])):
                stray = row


def _is_segment(row: Row) -> bool:
    cells = row.cells
    return len(cells) > _FIRST_LEVEL and is_time(cells[1]) and any(map(is_number, cells[2:4]))


def _is_sensible(low_hz: float, high_hz: float, step_hz: float) -> bool:
    return 0 <= low_hz < high_hz < 1e12 and 0.01 <= step_hz <= 1.5 * (high_hz - low_hz)


def _binning(
    row: Row, span_hz: float, step_hz: float, samples: float, levels: NDArray[np.float64]
) -> _Binning:
    """Three programs share these columns, and each means something else by the edges."""
    if not _is_sensible(0, span_hz, step_hz):
        raise row.fault(_NO_SENSE)

    def spans(bins: int) -> bool:
        return bins > 0 and abs(span_hz - bins * step_hz) <= _PRINTED_HZ * bins + 2

    # rtl_power writes its last level twice. With -c it rounds the range inward and the bins
    # outward, so there are up to two more than the range holds. The middle one is at the tuning.
    bins = len(levels) - 1
    in_range = next(filter(spans, (bins, bins - 1, bins - 2)), 0)
    ends_twice = np.array_equal(levels[-1:], levels[-2:-1], equal_nan=True)
    if in_range and (ends_twice or not spans(len(levels))):
        step_hz = min(max(span_hz / in_range, step_hz - _PRINTED_HZ), step_hz + _PRINTED_HZ)
        below_hz = bins / 2 * step_hz if bins > 1 else 0  # a lone bin is the whole band's power
        return _Binning("rtl_power", span_hz / 2 - below_hz, step_hz, bins, spare=1)
    bins = len(levels) if spans(len(levels)) else round(span_hz / step_hz)
    check_limit(bins, MAX_BINS, "bins")
    step_hz = span_hz / bins if spans(bins) else step_hz
    # hackrf_sweep takes a quarter of an FFT, whose size it gives as the count of samples.
    has_fraction = bool(re.search(r":\d\d[.,]\d", row.cells[1]))
    if span_hz == _HACKRF_SEGMENT_HZ and (samples == 4 * bins or has_fraction):
        return _Binning("hackrf_sweep", step_hz / 2, step_hz, bins)
    return _Binning("soapy_power", 0, step_hz, bins)


def _spread(time_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where times are whole seconds, space the sweeps of each second evenly through it."""
    if (time_s % 1).any():
        return time_s
    firsts = np.flatnonzero(np.diff(time_s, prepend=math.nan))
    counts = np.diff(firsts, append=len(time_s))
    places = np.arange(len(time_s)) - firsts.repeat(counts)
    # The first and last seconds are only partly filled, at the pace of the others.
    paces = counts.copy()
    if len(counts) > 1:
        paces[[0, -1]] = np.maximum(counts[[0, -1]], counts[[1, -2]])
        places[: counts[0]] += paces[0] - counts[0]
    spread_s = time_s + places / paces.repeat(counts)
    return np.asarray(spread_s - spread_s[:1])


def _acquisitions(table: TableFile) -> Iterator[tuple[Row, list[float]]]:
    """Yield each block's date and time, with its frequencies and levels in turn."""
    start: Row | None = None
    values: list[float] = []
    for line, text in enumerate(table.lines(), 1):
        if text.startswith("#"):
            if found := _ACQUISITION.match(text):
                if start:
                    yield start, values
                start, values = Row(line, list(found.groups())), []
        elif start and len(cells := text.split()) > 1:
            row = Row(line, cells)
            if len(cells) > 2:
                raise row.fault("there is more than a frequency and a level. Check it.")
            values += table.numbers(row)
            check_limit(len(values) // 2, MAX_BINS, "bins")
    if start:
        yield start, values


class SweepStitcher:
    """Joins segments, known by their low edges. A new sweep begins when one comes round again."""

    def __init__(self) -> None:
        self._numbers: dict[float, int] = {}
        self._frequencies: list[NDArray[np.float64]] = []  # by a segment's number
        self._in_sweep: set[int] = set()
        self._segments = array("i")  # the number of each one added
        self._firsts = array("q")  # the place among those at which each sweep begins
        self._levels = Spool(np.float32)
        self._pending: list[NDArray[np.floating]] = []
        self._bins = 0

    @property
    def sweeps(self) -> int:
        return len(self._firsts)

    @property
    def span_hz(self) -> float:
        return sum(float(np.ptp(own_hz)) for own_hz in self._frequencies)

    def bins_of(self, low_hz: float) -> int:
        """Give 0 for a segment that has not been placed."""
        return len(self._frequencies[self._numbers[low_hz]]) if low_hz in self._numbers else 0

    def place(self, low_hz: float, first_hz: float, step_hz: float, bins: int) -> None:
        """Say where a segment's bins are centred."""
        self._bins += bins
        check_limit(self._bins, MAX_BINS, "bins")
        self._numbers[low_hz] = len(self._frequencies)
        centres_hz = first_hz + step_hz * np.arange(bins, dtype=np.float64)
        self._frequencies.append(centres_hz.round(2 if step_hz < 100 else 0))

    def add(self, low_hz: float, levels: NDArray[np.floating]) -> bool:
        """Add a placed segment, with holes if it is short. Tell whether it begins a sweep."""
        number = self._numbers[low_hz]
        if begins := number in self._in_sweep or not self._firsts:
            self._in_sweep.clear()
            self._firsts.append(len(self._segments))
            check_limit(self.sweeps * self._bins, MAX_LEVELS, "levels")
        self._in_sweep.add(number)
        self._segments.append(number)
        bins = len(self._frequencies[number])
        self._pending.append(levels[:bins])
        if len(levels) < bins:
            self._pending.append(np.full(bins - len(levels), np.nan))
        if len(self._pending) * bins > _LEVELS_AT_ONCE:
            self._flush()
        return begins

    def walk(self, time_s: NDArray[np.float64], program: str, warnings: Sequence[str] = ()) -> Walk:
        if not self.sweeps:
            raise FormatError(NO_SWEEPS)
        self._flush()
        check_limit(self.sweeps * self._bins, MAX_LEVELS, "levels")
        frequency_hz, columns = np.unique(np.concatenate(self._frequencies), return_inverse=True)
        blocks = self._blocks(columns, len(frequency_hz))
        if self._is_linear():
            blocks = (10 * np.log10(np.where(block > 0, block, np.nan)) for block in blocks)
            warnings = [*warnings, "Its levels are linear powers, and were converted to dB."]
        instrument = {"instrument": program, "calibrated": False}
        return walk_of_sweeps(
            time_s, frequency_hz, blocks, instrument, [UNCALIBRATED, *warnings], unit=Unit.DB
        )

    def _flush(self) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            self._levels.add(np.concatenate([[], *self._pending]))
        self._pending.clear()

    def _is_linear(self) -> bool:
        """As with soapy_power --linear: no spectrum in dB lies wholly between 0 and 1."""
        first = self._levels[:_LEVELS_AT_ONCE]
        return bool((first > 0).sum() > 8 and not ((first < 0) | (first > 1)).any())

    def _blocks(self, columns: NDArray[np.intp], bins: int) -> Iterator[NDArray[np.float32]]:
        """`columns` are the places in a sweep of all the segments' bins, end to end."""
        widths = np.array(list(map(len, self._frequencies)))
        starts = np.cumsum(widths) - widths
        segments, firsts = np.asarray(self._segments), np.r_[self._firsts, len(self._segments)]
        done = 0
        for sweeps in row_blocks(self.sweeps, 32 * self._bins):
            edges = firsts[sweeps.start : sweeps.stop + 1]
            numbers = segments[edges[0] : edges[-1]]
            own = widths[numbers]
            count = int(own.sum())
            rows = np.arange(len(edges) - 1).repeat(np.diff(edges)).repeat(own)
            places = np.arange(count) + (starts[numbers] - (np.cumsum(own) - own)).repeat(own)
            block = np.full((len(edges) - 1, bins), np.nan, np.float32)
            block[rows, columns[places]] = self._levels[done : done + count]
            done += count
            yield block
