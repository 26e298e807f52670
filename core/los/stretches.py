"""Unbroken runs of a walk's packets, found from the headers and read only when needed."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.windows import (
    THINNED_ABOVE,
    USUAL_RATE_HZ,
    Fits,
    Intake,
    Layout,
    WindowRule,
    layout_at,
)
from sightwalk.core.measurements import Label, Packets, Stream, Walk

BLOCK_WINDOWS = 1024  # scored at once
_HEADER_BLOCK = 16_384
_READ_BLOCK = 8192
_SLOWEST_RATE_HZ = 1.0


@dataclass(frozen=True, eq=False)
class Stretch:
    """Packets with no gap among them, so that any `window` in a row make a window."""

    walk: Walk
    window: int
    rows: NDArray[np.intp]  # [packet], in the walk
    time_s: NDArray[np.float64]  # [packet]
    label: Label = Label.UNLABELLED

    @classmethod
    def join(cls, parts: Sequence["Stretch"]) -> "Stretch":
        rows = np.concatenate([part.rows for part in parts])
        return replace(parts[0], rows=rows, time_s=np.concatenate([part.time_s for part in parts]))

    @property
    def windows(self) -> int:
        return max(0, len(self.rows) - self.window + 1)

    def __getitem__(self, packets: slice) -> "Stretch":
        return replace(self, rows=self.rows[packets], time_s=self.time_s[packets])

    def between(self, start_s: float, end_s: float) -> "Stretch":
        return self[slice(*np.searchsorted(self.time_s, [start_s, end_s]))]

    def pieces(self, windows: int, step: int | None = None) -> Iterator["Stretch"]:
        """Cut into pieces of so many windows, one every `step`; by default, each window once."""
        for start in range(0, self.windows, step or windows):
            yield self[start : start + windows + self.window - 1]

    def read(self) -> Packets:
        # The rows of a thinned stream lie far apart, so what is between them is read in blocks.
        cuts = np.flatnonzero(np.diff((self.rows - self.rows[0]) // _READ_BLOCK)) + 1
        parts = np.split(self.rows, cuts)
        series = self.walk.packets
        return Packets.join([series[int(p[0]) : int(p[-1]) + 1][p - p[0]] for p in parts])


def find_stretches(walk: Walk, rule: WindowRule, fits: Fits) -> list[Stretch]:
    """Find all that a model would score, labelled or not."""
    found: list[list[Stretch]] = []
    for fragment, continues in find_fragments(walk, rule, fits):
        if not continues:
            found.append([])
        found[-1].append(fragment)
    return [stretch for stretch in map(Stretch.join, found) if stretch.windows]


def find_fragments(walk: Walk, rule: WindowRule, fits: Fits) -> Iterator[tuple[Stretch, bool]]:
    """Find the stretches a block at a time, saying whether each part continues the last."""
    intake = Intake(rule.rate_hz, fits)
    gaps_s = sorted((g.start_s + g.end_s) / 2 for g in walk.gaps if g.stream == Stream.CSI)
    last_s = -np.inf
    for start in range(0, len(walk.packets), _HEADER_BLOCK):
        headers = walk.packets.without_csi(slice(start, start + _HEADER_BLOCK))
        picked = intake.pick(headers)
        if not len(picked):
            continue
        block = Stretch(walk, rule.packets, start + picked, headers.time_s[picked])
        time_s, last_s = np.r_[last_s, block.time_s], block.time_s[-1]
        gaps_passed = np.searchsorted(gaps_s, time_s, side="right")
        broken = (np.diff(time_s) > rule.gap_s) | (np.diff(gaps_passed) > 0)
        for first, end in pairwise(np.union1d([0, len(picked)], np.flatnonzero(broken))):
            yield block[first:end], not broken[first]


def labelled(stretches: Sequence[Stretch], guard_s: float) -> list[Stretch]:
    """Keep what lies under one label, and no nearer than `guard_s` to a change of it."""
    found = []
    for stretch in stretches:
        labels, first_s, last_s = stretch.walk.labels, stretch.time_s[0], stretch.time_s[-1]
        walk_s = [stretch.walk.packets.times(rows)[0] for rows in (slice(1), slice(-1, None))]
        for span in np.flatnonzero((labels.end_s > first_s) & (labels.start_s <= last_s)):
            start_s, end_s = labels.start_s[span], labels.end_s[span]
            # The two ends of the recording are not changes.
            start_s += guard_s * (start_s > walk_s[0])
            end_s -= guard_s * (end_s < walk_s[1])
            found.append(replace(stretch.between(start_s, end_s), label=Label(labels.los[span])))
    return [stretch for stretch in found if stretch.windows]


def count_windows(stretches: Sequence[Stretch], label: Label) -> int:
    return sum(stretch.windows for stretch in stretches if stretch.label == label)


def walks_of(stretches: Sequence[Stretch]) -> list[Walk]:
    return list(dict.fromkeys(stretch.walk for stretch in stretches))


def thin_out(stretches: Sequence[Stretch], link_packets: int, windows: int) -> list[Stretch]:
    """Where there is more than `link_packets`, keep pieces of `windows`, evenly spread."""
    held = sum(len(s.rows) * np.prod(s.walk.packets.largest_shape[1:]) for s in stretches)
    if held <= link_packets:
        return list(stretches)
    kept = []
    for label in (Label.LOS, Label.NLOS):
        pieces = [piece for s in stretches if s.label == label for piece in s.pieces(windows)]
        cost = sum(len(p.rows) * np.prod(p.walk.packets.largest_shape[1:]) for p in pieces)
        count = int(np.ceil(len(pieces) * min(1, link_packets / 2 / max(cost, 1))))
        kept += [pieces[index] for index in np.linspace(0, len(pieces) - 1, count).astype(int)]
    return kept


@dataclass(frozen=True)
class Survey:
    """What a walk's stream is like, from headers taken all along it."""

    layouts: dict[Layout, int]  # packets with CSI, by their subcarriers
    rate_hz: float

    @classmethod
    def of(cls, walk: Walk) -> "Survey":
        layouts: dict[Layout, int] = {}
        steps_s = [np.empty(0)]
        for start in range(0, len(walk.packets), max(_READ_BLOCK, len(walk.packets) // 8)):
            headers = walk.packets.without_csi(slice(start, start + _READ_BLOCK))
            headers = headers[headers.usable & headers.has_csi]
            steps_s.append(np.diff(headers.time_s))
            for tones, count in enumerate(np.bincount(headers.shape[:, 0])):
                if count:
                    layout = layout_at(headers, tones)
                    layouts[layout] = layouts.get(layout, 0) + int(count)
        step_s = np.concatenate(steps_s)
        usual_s = step_s[step_s <= max(0.5, 3 * np.median(step_s))] if len(step_s) else step_s
        return cls(layouts, len(usual_s) / usual_s.sum() if usual_s.sum() else 0.0)


def training_rate_hz(surveys: Sequence[Survey]) -> float:
    """Take the walks' own rate, unless it is so fast that a window would see no movement."""
    rate_hz = float(np.median([survey.rate_hz for survey in surveys]))
    if rate_hz < _SLOWEST_RATE_HZ:
        raise NotEnoughDataError(
            f"These walks have only {rate_hz:.1f} packets with CSI a second. "
            f"Record with the transmitter sending about {USUAL_RATE_HZ:.0f}."
        )
    return USUAL_RATE_HZ if rate_hz > THINNED_ABOVE * USUAL_RATE_HZ else round(rate_hz, 1)


def fingerprint(walk: Walk) -> str:
    """Identify a recording by its measurements, which no renaming, edit or conversion changes."""
    middle = len(walk.packets) // 2
    sample = walk.packets[middle : middle + 64]
    content = [str(len(walk.packets)).encode(), sample.iq.tobytes()]
    content.append(np.nan_to_num(sample.rssi_dbm).tobytes())
    return hashlib.sha256(b"".join(content)).hexdigest()[:16]
