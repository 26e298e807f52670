"""Segments: unbroken runs of a walk's packets, found in one pass and read again when needed."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.data import links
from sightwalk.core.los.data.faults import DelayAsymmetry, FreezeDetector, unmirrored
from sightwalk.core.los.data.windows import Fits, PacketPicker, WindowRule
from sightwalk.core.measurements import Label, Packets, Stream, Walk
from sightwalk.core.measurements.cleaning import ToneLayout, whole
from sightwalk.core.wording import count

CLASSES = (Label.LOS, Label.NLOS)
# These three bound the memory in use, however long a walk is.
BLOCK_WINDOWS = 2048  # scored at once
_SEARCH_BLOCK = 4096  # packets
_READ_BLOCK = 8192
_HT40_TONES = 114
_MIRRORED = (
    "Its delay profile is mirrored, as when re and im are swapped or the CSI is conjugated, so "
    "they were swapped back for the model. Check the program that wrote it."
)

Warn = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Segment:
    """Packets with no gap among them, so that any `window` in a row make a window."""

    walk: Walk
    window: int
    rows: NDArray[np.intp]  # [packet], in the walk
    time_s: NDArray[np.float64]  # [packet]
    label: Label = Label.UNLABELLED
    mirrored: bool = False  # as the walk stores it; `read` puts that right

    @classmethod
    def join(cls, parts: Sequence["Segment"]) -> "Segment":
        rows = np.concatenate([part.rows for part in parts])
        return replace(parts[0], rows=rows, time_s=np.concatenate([part.time_s for part in parts]))

    @property
    def windows(self) -> int:
        return max(0, len(self.rows) - self.window + 1)

    @property
    def radio(self) -> str:
        return self.walk.info.radio

    def __getitem__(self, packets: slice) -> "Segment":
        return replace(self, rows=self.rows[packets], time_s=self.time_s[packets])

    def between(self, start_s: float, end_s: float) -> "Segment":
        return self[slice(*np.searchsorted(self.time_s, [start_s, end_s]))]

    def pieces(self, windows: int, step: int | None = None) -> Iterator["Segment"]:
        """Cut into pieces of so many windows, one every `step`; by default, each window once."""
        for start in range(0, self.windows, step or windows):
            yield self[start : start + windows + self.window - 1]

    def read(self, *, csi: bool = True) -> Packets:
        # The rows of a thinned stream lie far apart, so what is between them is read in blocks.
        cuts = np.flatnonzero(np.diff((self.rows - self.rows[0]) // _READ_BLOCK)) + 1
        parts = np.split(self.rows, cuts)
        read = self.walk.packets.__getitem__ if csi else self.walk.packets.without_csi
        packets = Packets.join(
            [_only(read(slice(p.item(0), p.item(-1) + 1)), p - p[0]) for p in parts]
        )
        return unmirrored(packets) if self.mirrored else packets


def find_segments(
    walk: Walk, rule: WindowRule, fits: Fits, warn: Warn | None = None
) -> list[Segment]:
    """Find all that a model would score, labelled or not."""
    found: list[list[Segment]] = []
    for fragment, continues in find_fragments(walk, rule, fits, warn):
        if not continues:
            found.append([])
        found[-1].append(fragment)
    return [segment for segment in map(Segment.join, found) if segment.windows]


def find_fragments(
    walk: Walk, rule: WindowRule, fits: Fits, warn: Warn | None
) -> Iterator[tuple[Segment, bool]]:
    """Find the segments a block at a time, saying whether each part continues the last.

    Frozen CSI is left out like a gap. A walk in which that leaves no window is refused.
    """
    if (mirrored := DelayAsymmetry.along(walk.packets).is_mirrored(walk.info.radio)) and warn:
        warn(_MIRRORED)
    gaps_s = sorted((g.start_s + g.end_s) / 2 for g in walk.gaps if g.stream == Stream.CSI)
    last_s, last_frozen = -np.inf, False
    picked = frozen_packets = length = longest = 0
    picker = PacketPicker(rule.rate_hz, fits)
    for rows, new_s, frozen in _picked(walk, rule, picker):
        picked, frozen_packets = picked + len(rows), frozen_packets + int(frozen.sum())
        block = Segment(walk, rule.packets, rows, new_s, mirrored=mirrored)
        time_s, last_s = np.r_[last_s, new_s], new_s[-1]
        gaps_passed = np.searchsorted(gaps_s, time_s, side="right")
        broken = (np.diff(time_s) > rule.gap_s) | (np.diff(gaps_passed) > 0)
        broken, last_frozen = broken | np.diff(np.r_[last_frozen, frozen]), frozen[-1]
        for first, end in pairwise(np.union1d([0, len(rows)], np.flatnonzero(broken))):
            if not frozen[first]:
                length = end - first + (0 if broken[first] else length)
                longest = max(longest, length)
                yield block[first:end], not broken[first]
    if picked and picker.unfit and warn:
        warn(f"Left out {count(picker.unfit, 'packet')} with tones that the model does not take.")
    if frozen_packets:
        how_much = f"frozen in {frozen_packets:,} of {picked:,} packets, which repeat a measurement"
        if longest < rule.packets:
            raise NotEnoughDataError(
                f"The CSI of {walk.name} is {how_much}. Restart the radio, and record it again."
            )
        if warn:
            warn(f"Its CSI is {how_much}. They were left out.")


def _picked(
    walk: Walk, rule: WindowRule, picker: PacketPicker
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.bool_]]]:
    """Give the rows that a model takes, their times, and which of them are frozen."""
    detector = FreezeDetector(rule.packets)
    for start in range(0, len(walk.packets), _SEARCH_BLOCK):
        packets = walk.packets[start : start + _SEARCH_BLOCK]
        if len(rows := picker.pick(packets)):
            yield start + rows, packets.time_s[rows], detector.frozen(_only(packets, rows))


def _only(packets: Packets, rows: NDArray[np.intp]) -> Packets:
    """Usually every packet is wanted, and none need be copied."""
    return packets if len(rows) == len(packets) else packets[rows]


def labelled(segments: Sequence[Segment], guard_s: float) -> list[Segment]:
    """Keep what lies under one label, and no nearer than `guard_s` to a change of it."""
    found = []
    for segment in segments:
        labels, first_s, last_s = segment.walk.labels, segment.time_s[0], segment.time_s[-1]
        walk_s = [segment.walk.packets.times(rows)[0] for rows in (slice(1), slice(-1, None))]
        for span in np.flatnonzero((labels.end_s > first_s) & (labels.start_s <= last_s)):
            start_s, end_s = labels.start_s[span], labels.end_s[span]
            # The two ends of the recording are not changes.
            start_s += guard_s * (start_s > walk_s[0])
            end_s -= guard_s * (end_s < walk_s[1])
            found.append(replace(segment.between(start_s, end_s), label=Label(labels.los[span])))
    return [segment for segment in found if segment.windows]


def count_windows(segments: Sequence[Segment], label: Label) -> int:
    return sum(segment.windows for segment in segments if segment.label == label)


def has_both_labels(segments: Sequence[Segment]) -> bool:
    return all(count_windows(segments, label) for label in CLASSES)


def los_by_window(segments: Sequence[Segment]) -> NDArray[np.bool_]:
    return np.repeat([s.label == Label.LOS for s in segments], [s.windows for s in segments])


def in_blocks(segments: Sequence[Segment]) -> list[Segment]:
    """Cut into pieces that are small enough to read and score at once."""
    return [piece for segment in segments for piece in segment.pieces(BLOCK_WINDOWS)]


def walks_of(segments: Sequence[Segment]) -> list[Walk]:
    return list(dict.fromkeys(segment.walk for segment in segments))


def grouped(segments: Sequence[Segment], key: Callable[[Segment], Hashable]) -> list[list[Segment]]:
    groups: dict[Hashable, list[Segment]] = {}
    for segment in segments:
        groups.setdefault(key(segment), []).append(segment)
    return list(groups.values())


def subsample(segments: Sequence[Segment], link_packets: int, windows: int) -> list[Segment]:
    """Where there is more than `link_packets`, keep pieces of `windows`, evenly spread."""
    if _link_packets(segments) <= link_packets:
        return list(segments)
    kept = []
    for label in CLASSES:
        pieces = [piece for s in segments if s.label == label for piece in s.pieces(windows)]
        taken = ceil(len(pieces) * min(1, link_packets / 2 / max(_link_packets(pieces), 1)))
        kept += [pieces[index] for index in np.linspace(0, len(pieces) - 1, taken).astype(int)]
    return kept


def _link_packets(segments: Sequence[Segment]) -> int:
    """A link with the tones of several 40 MHz channels takes the memory of so many."""
    shapes = ((len(s.rows), *s.walk.packets.largest_shape) for s in segments)
    return sum(n * max(1, tones // _HT40_TONES) * rx * streams for n, tones, rx, streams in shapes)


class _Run(NamedTuple):
    segment: Segment
    link: int
    iq: NDArray[np.int16]
    rssi_dbm: NDArray[np.float32]


class LinkArrays:
    """Runs of packets of one layout, end to end. A run is one link over one segment."""

    def __init__(self, layout: ToneLayout, runs: list[_Run], thinning: dict[Label, float]) -> None:
        self.layout = layout
        self.iq = np.concatenate([run.iq for run in runs])  # [row, tone, (re, im)]
        self.rssi_dbm = np.concatenate([run.rssi_dbm for run in runs])  # [row]
        self.links = len({(run.segment.walk, run.segment.label, run.link) for run in runs})
        # The rest are [run].
        lengths = np.array([len(run.iq) for run in runs])
        self.first_row = lengths.cumsum() - lengths
        self.windows = lengths - runs[0].segment.window + 1
        self.los = np.array([run.segment.label == Label.LOS for run in runs])
        # The windows that a run stands for, where the segments are a sample.
        self.sample_weight = self.windows * np.array([thinning[run.segment.label] for run in runs])


def read_links(
    segments: Sequence[Segment], sample_of: Sequence[Segment] = (), cut: links.Cut = whole
) -> dict[ToneLayout, LinkArrays]:
    """Read the live links of each layout. `segments` may be a subsample of `sample_of`."""
    runs: dict[ToneLayout, list[_Run]] = {}
    for segment in segments:
        packets = segment.read()
        for found in links.by_layout(packets, links.alive(packets), cut):
            edges = np.r_[0, found.where.sum(axis=1).cumsum()]
            for link, (start, end) in enumerate(pairwise(edges)):
                if end - start >= segment.window:
                    run = _Run(segment, link, found.iq[start:end], found.rssi_dbm[start:end])
                    runs.setdefault(found.layout, []).append(run)
    thinning = {
        label: count_windows(sample_of or segments, label) / count_windows(segments, label)
        for label in {segment.label for segment in segments}
    }
    return {layout: LinkArrays(layout, some, thinning) for layout, some in runs.items()}
