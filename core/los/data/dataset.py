"""Labelled windows as a torch `Dataset`, for training a network of your own."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError
from sightwalk.core.los.data import links
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.segments import BLOCK_WINDOWS, Segment, walks_of
from sightwalk.core.los.data.splits import hold_out
from sightwalk.core.los.data.windows import window_sums
from sightwalk.core.los.options import DEFAULT_OPTIONS, GUARD_S, TEST_SHARE, TrainingOptions
from sightwalk.core.measurements import Label, Layout, Packets, Walk
from sightwalk.core.measurements.cleaning import ToneLayout, whole
from sightwalk.core.walks.opening import WalkSources, open_walk
from sightwalk.core.wording import count


class WindowDataset(Dataset[tuple[Tensor, Tensor, Tensor]]):
    """The labelled windows that `train` would take, one in every `hop`, read when asked for.

    An item is one link (a receive antenna and a stream) over one window, so that walks with
    different antennas batch together: `csi` complex64 [packet, tone], as the radio gave it,
    `rssi_dbm` float32 [packet], NaN where there is none, and `los`, 1.0 or 0.0.

    All items have the same measured tones: the commonest, or the commonest with so many `tones`.
    `inputs` names each walk that was skipped, and why.
    """

    def __init__(
        self,
        sources: WalkSources,
        *,
        window: int = DEFAULT_OPTIONS.window,
        hop: int = 1,
        guard_s: float = GUARD_S,
        tones: int | None = None,
    ) -> None:
        TrainingOptions(window=window, guard_s=guard_s)  # refuses what training would
        if hop < 1:
            raise SightwalkError(f"The hop cannot be {hop}. Give 1 or more.")

        def one_layout(found: Sequence[ToneLayout], _: Layout) -> list[ToneLayout]:
            if chosen := [layout for layout in found if tones in (None, len(layout))]:
                return chosen[:1]
            sizes = " or ".join(map(str, sorted({len(layout) for layout in found})))
            raise MismatchError(f"No packet of these walks has {tones} tones. Give tones={sizes}.")

        data = LabelledWalks.read(sources, window, guard_s, whole, one_layout)
        self.inputs, self.rate_hz = data.inputs, data.rule.rate_hz
        self.subcarriers = np.array(data.layouts[0])
        self.window, self._hop = window, hop
        self._set_runs([run for segment in data.segments for run in _runs(segment, hop)])

    def _set_runs(self, runs: list[tuple[Segment, int, int]]) -> None:
        self._runs = runs
        self._starts = np.cumsum([0, *(ceil(run.windows / self._hop) for run, _, _ in runs)])

    @property
    def walks(self) -> list[Walk]:
        return walks_of([run for run, _, _ in self._runs])

    def split(self, test_share: float = TEST_SHARE, seed: int = 0) -> tuple[Self, Self]:
        """Give a training set and a test set that share no walk, and each have both labels."""
        if not 0.01 <= test_share <= 0.5:
            raise SightwalkError(f"test_share cannot be {test_share}. Give 0.01 to 0.5.")
        (fold,) = hold_out([run for run, _, _ in self._runs], test_share, seed).folds
        train, test = set(walks_of(fold.train)), set(walks_of(fold.test))
        if train & test:
            raise NotEnoughDataError(
                "A split by walk needs LOS in two walks or more, and NLOS too. Record more walks."
            )
        return self._only(train), self._only(test)

    def _only(self, walks: set[Walk]) -> Self:
        part = object.__new__(type(self))  # `copy` would go through `__getstate__`
        vars(part).update(vars(self))
        part._set_runs([run for run in self._runs if run[0].walk in walks])
        return part

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor, Tensor]:
        index = range(len(self))[index]
        number = int(np.searchsorted(self._starts, index, side="right")) - 1
        run, chain, stream = self._runs[number]
        first = (index - self._starts[number]) * self._hop
        packets = run[first : first + run.window].read()
        iq = np.empty((len(packets), len(self.subcarriers), 2), np.float32)
        link = links.with_blanks_filled(packets).iq[:, :, chain, stream]
        for layout, rows in packets.layouts.groups():
            iq[rows] = whole(layout)[0].of(np.ascontiguousarray(link[rows]))
        return (
            torch.view_as_complex(torch.from_numpy(iq)),
            torch.tensor(packets.rssi_dbm[:, chain]),
            torch.tensor(float(run.label == Label.LOS)),
        )

    def __getstate__(self) -> dict[str, object]:
        """A worker that is spawned, as on Windows and macOS, is sent a pickle."""
        sent = {walk: _picklable(walk) for walk in self.walks}
        runs = [(replace(run, walk=sent[run.walk]), *link) for run, *link in self._runs]
        return vars(self) | {"_runs": runs}

    def __repr__(self) -> str:
        size = f"{self.window} packets x {len(self.subcarriers)} tones"
        walks = count(len(self.walks), "walk")
        return f"<WindowDataset: {count(len(self), 'window')} of {size}, from {walks}>"


def _runs(segment: Segment, hop: int) -> Iterator[tuple[Segment, int, int]]:
    """Find the runs of windows that each link has, with its receive chain and stream.

    A link has a window if it is in every packet, on a chain that hears at least half of them.
    """
    window = segment.window
    for piece in segment.pieces(max(1, BLOCK_WINDOWS // hop) * hop):
        packets = piece.read(csi=False)
        throughout = window_sums(links.present(packets).T, window) == window
        heard = window_sums(links.alive(packets).T, window) >= window / 2
        for link, taken in enumerate((throughout & heard)[::hop].T):
            edges = np.flatnonzero(np.diff(np.r_[False, taken, False])).reshape(-1, 2)
            for first, end in (edges * hop).tolist():
                yield piece[first : end - hop + window], *divmod(link, packets.largest_shape[2])


def _picklable(walk: Walk) -> Any:
    """A walk that holds a file open, as a journal does, is opened again by the worker."""
    if walk.path and not isinstance(walk.packets, Packets):
        try:
            pickle.dumps(walk)
        except TypeError:
            return _Reopened(walk.path)
    return walk


@dataclass
class _Reopened:
    path: Path

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(open_walk, recover=False), (self.path,)
