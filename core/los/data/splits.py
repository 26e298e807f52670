"""Keeping test data apart from training data: by walk, by site, or by long stretches of time."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Literal

import numpy as np

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.data.segments import Segment, count_windows
from sightwalk.core.measurements import Label
from sightwalk.core.wording import count as counted

By = Literal["walk", "site"]
CLASSES = (Label.LOS, Label.NLOS)
MARGIN_S = 1.0  # between stretches of one walk that lie on different sides of a split


@dataclass(frozen=True)
class Fold:
    train: list[Segment]
    test: list[Segment]


@dataclass(frozen=True)
class Split:
    """Every fold trains on both labels."""

    description: str
    folds: list[Fold]

    def also_training_on(self, stretches: Sequence[Segment]) -> "Split":
        return Split(self.description, [Fold([*stretches, *f.train], f.test) for f in self.folds])


def has_both_labels(stretches: Sequence[Segment]) -> bool:
    return all(count_windows(stretches, label) for label in CLASSES)


def split_by_site(stretches: Sequence[Segment]) -> Split:
    parts = _grouped(stretches, lambda stretch: stretch.walk.site)
    if not _trains_on_both(parts):
        raise NotEnoughDataError(
            "Leaving a site out needs LOS at two sites or more, and NLOS too. "
            "Record at another site, or split by walk."
        )
    return Split(f"each of {len(parts)} sites left out", _folds(parts))


def split_by_walk(
    stretches: Sequence[Segment], count: int, seed: int, untested: Sequence[Segment] = ()
) -> Split:
    """Deal walks into `count` folds. With too few of them, fall back on stretches of time.

    Every fold also trains on `untested`.
    """
    walks = grouped_by_walk(stretches)
    walks = [walks[index] for index in np.random.default_rng(seed).permutation(len(walks))]
    # Dealt in order of their LOS share, so that each fold gets its part of each label.
    walks.sort(key=lambda walk: count_windows(walk, Label.LOS) / sum(s.windows for s in walk))
    parts = [list(chain(*walks[first::count])) for first in range(min(count, len(walks)))]
    if has_both_labels(stretches) and _trains_on_both([*parts, untested]):
        description = f"{counted(len(parts), 'fold')} of {counted(len(walks), 'walk')}"
        return Split(description, _folds(parts)).also_training_on(untested)
    return _split_by_time(stretches, count).also_training_on(untested)


def _split_by_time(stretches: Sequence[Segment], count: int) -> Split:
    for parts_wanted in range(count, 1, -1):
        by_label = [_cut([s for s in stretches if s.label == c], parts_wanted) for c in CLASSES]
        if all(chain(*by_label)):
            parts = [los + nlos for los, nlos in zip(*by_label, strict=True)]
            return Split(
                f"{len(parts)} stretches of time, {MARGIN_S:g} s apart: too few walks to split "
                "by walk, so it says little about other places",
                _folds(parts),
            )
    scarce = min(CLASSES, key=lambda label: count_windows(stretches, label))
    raise NotEnoughDataError(
        f"There is too little {scarce.name} to keep any back for testing. "
        f"Record another minute of {scarce.name}, in a new walk."
    )


def _cut(stretches: Sequence[Segment], count: int) -> list[list[Segment]]:
    """Cut into equal runs of packets, with a margin round each cut."""
    starts = np.cumsum([0, *(len(stretch.rows) for stretch in stretches)])
    edges = np.linspace(0, starts[-1], count + 1).astype(int)
    parts = []
    for low, high in pairwise(edges):
        part = [
            stretch[max(0, low - start) : max(0, high - start)]
            for stretch, start in zip(stretches, starts, strict=False)
        ]
        part = [stretch for stretch in part if len(stretch.rows)]
        if low and part:
            part[0] = part[0].between(part[0].time_s[0] + MARGIN_S, np.inf)
        parts.append([stretch for stretch in part if stretch.windows])
    return parts


def grouped_by_walk(stretches: Sequence[Segment]) -> list[list[Segment]]:
    return _grouped(stretches, lambda stretch: stretch.walk)


def _grouped(
    stretches: Sequence[Segment], key: Callable[[Segment], Hashable]
) -> list[list[Segment]]:
    groups: dict[Hashable, list[Segment]] = {}
    for stretch in stretches:
        groups.setdefault(key(stretch), []).append(stretch)
    return list(groups.values())


def _trains_on_both(parts: Sequence[Sequence[Segment]]) -> bool:
    return all(sum(count_windows(part, label) > 0 for part in parts) > 1 for label in CLASSES)


def _folds(parts: Sequence[list[Segment]]) -> list[Fold]:
    return [Fold([s for part in parts if part is not test for s in part], test) for test in parts]


def hold_out(stretches: Sequence[Segment], share: float, seed: int) -> Split:
    """Keep back about `share`, with both labels in it."""
    split = split_by_walk(stretches, round(1 / share), seed)
    kept = [fold for fold in split.folds if has_both_labels(fold.test)]
    if not kept and len(split.folds) > 2:
        return hold_out(stretches, 1 / (len(split.folds) - 1), seed)
    return Split(f"one of {split.description}", kept[:1])
