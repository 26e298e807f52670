"""Keeping test data apart from training data: by walk, by site, or by long stretches of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.data.segments import (
    CLASSES,
    Segment,
    count_windows,
    grouped,
    has_both_labels,
)
from sightwalk.core.measurements import Label
from sightwalk.core.wording import count

MARGIN_S = 1.0  # between parts of one walk on different sides of a split; a judgement


@dataclass(frozen=True)
class Fold:
    train: list[Segment]
    test: list[Segment]


@dataclass(frozen=True)
class Split:
    """Every fold trains on both labels. The description goes into results and onto the card."""

    description: str
    folds: list[Fold]

    @property
    def keeps_walks_whole(self) -> bool:
        return not any({s.walk for s in f.train} & {s.walk for s in f.test} for f in self.folds)

    def also_training_on(self, segments: Sequence[Segment]) -> "Split":
        return Split(self.description, [Fold([*segments, *f.train], f.test) for f in self.folds])


def split_by_site(segments: Sequence[Segment]) -> Split:
    parts = grouped(segments, lambda segment: segment.walk.site)
    if not _trains_on_both(parts):
        raise NotEnoughDataError(
            "Leaving a site out needs LOS at two sites or more, and NLOS too. "
            "Record at another site, or split by walk."
        )
    return Split(f"each of {len(parts)} sites left out", _folds(parts))


def split_by_walk(
    segments: Sequence[Segment], folds: int, seed: int, untested: Sequence[Segment] = ()
) -> Split:
    """Deal walks into so many folds. With too few of them, fall back on stretches of time.

    Every fold also trains on `untested`.
    """
    walks = grouped(segments, lambda segment: segment.walk)
    walks = [walks[index] for index in np.random.default_rng(seed).permutation(len(walks))]
    # Dealt in order of their LOS share, so that each fold gets its part of each label.
    walks.sort(key=lambda walk: count_windows(walk, Label.LOS) / sum(s.windows for s in walk))
    parts = [list(chain(*walks[first::folds])) for first in range(min(folds, len(walks)))]
    if has_both_labels(segments) and _trains_on_both([*parts, untested]):
        description = f"{count(len(parts), 'fold')} of {count(len(walks), 'walk')}"
        return Split(description, _folds(parts)).also_training_on(untested)
    return _split_by_time(segments, folds).also_training_on(untested)


def _split_by_time(segments: Sequence[Segment], folds: int) -> Split:
    for parts_wanted in range(folds, 1, -1):
        by_label = [_cut([s for s in segments if s.label == c], parts_wanted) for c in CLASSES]
        if all(chain(*by_label)):
            parts = [los + nlos for los, nlos in zip(*by_label, strict=True)]
            return Split(
                f"{len(parts)} stretches of time, {MARGIN_S:g} s apart: too few walks to split "
                "by walk, so it says little about other places",
                _folds(parts),
            )
    scarce = min(CLASSES, key=lambda label: count_windows(segments, label))
    raise NotEnoughDataError(
        f"There is too little {scarce.name} to keep any back for testing. "
        f"Record another minute of {scarce.name}, in a new walk."
    )


def _cut(segments: Sequence[Segment], pieces: int) -> list[list[Segment]]:
    """Cut into equal runs of packets, with a margin round each cut."""
    starts = np.cumsum([0, *(len(segment.rows) for segment in segments)])
    edges = np.linspace(0, starts[-1], pieces + 1).astype(int)
    parts = []
    for low, high in pairwise(edges):
        part = [
            segment[max(0, low - start) : max(0, high - start)]
            for segment, start in zip(segments, starts, strict=False)
        ]
        part = [segment for segment in part if len(segment.rows)]
        if low and part:
            part[0] = part[0].between(part[0].time_s[0] + MARGIN_S, np.inf)
        parts.append([segment for segment in part if segment.windows])
    return parts


def _trains_on_both(parts: Sequence[Sequence[Segment]]) -> bool:
    return all(sum(count_windows(part, label) > 0 for part in parts) > 1 for label in CLASSES)


def _folds(parts: Sequence[list[Segment]]) -> list[Fold]:
    return [Fold([s for part in parts if part is not test for s in part], test) for test in parts]


def hold_out(segments: Sequence[Segment], share: float, seed: int) -> Split:
    """Keep back about `share`, with both labels in it."""
    split = split_by_walk(segments, round(1 / share), seed)
    kept = [fold for fold in split.folds if has_both_labels(fold.test)]
    if not kept and len(split.folds) > 2:
        return hold_out(segments, 1 / (len(split.folds) - 1), seed)
    return Split(f"one of {split.description}", kept[:1])
