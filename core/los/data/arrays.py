"""Segments read into memory, link by link, for a training loop to draw from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.data import links
from sightwalk.core.los.data.segments import Segment, count_windows
from sightwalk.core.los.data.windows import ToneLayout
from sightwalk.core.measurements import Label


@dataclass(frozen=True)
class LinkArrays:
    """Runs of packets of one layout, end to end. A run is one link over one segment."""

    layout: ToneLayout
    iq: NDArray[np.int16]  # [row, tone, (re, im)]
    rssi_dbm: NDArray[np.float32]  # [row]
    first_row: NDArray[np.intp]  # [run]
    windows: NDArray[np.intp]  # [run], at least one
    los: NDArray[np.bool_]  # [run]
    sample_weight: NDArray[np.float64]  # [run], the windows that it stands for in a sample
    links: int  # counting each once in a walk, under each label


class _LinkRun(NamedTuple):
    iq: NDArray[np.int16]
    rssi_dbm: NDArray[np.float32]
    segment: Segment
    link: int


def read_links(
    segments: Sequence[Segment], sample_of: Sequence[Segment] = ()
) -> dict[ToneLayout, LinkArrays]:
    """Read the live links of each layout. `segments` may be a subsample of `sample_of`."""
    runs: dict[ToneLayout, list[_LinkRun]] = {}
    for segment in segments:
        packets = segment.read()
        for found in links.by_layout(packets, links.alive(packets)):
            for link, (start, end) in enumerate(
                pairwise(np.r_[0, found.where.sum(axis=1).cumsum()])
            ):
                if end - start >= segment.window:
                    run = _LinkRun(found.iq[start:end], found.rssi_dbm[start:end], segment, link)
                    runs.setdefault(found.layout, []).append(run)
    thinning = {
        label: count_windows(sample_of or segments, label) / count_windows(segments, label)
        for label in {segment.label for segment in segments}
    }
    return {layout: _joined(layout, found, thinning) for layout, found in runs.items()}


def _joined(
    layout: ToneLayout, runs: Sequence[_LinkRun], thinning: dict[Label, float]
) -> LinkArrays:
    lengths = np.array([len(run.iq) for run in runs])
    windows = lengths - runs[0].segment.window + 1
    return LinkArrays(
        layout,
        np.concatenate([run.iq for run in runs]),
        np.concatenate([run.rssi_dbm for run in runs]),
        lengths.cumsum() - lengths,
        windows,
        np.array([run.segment.label == Label.LOS for run in runs]),
        windows * np.array([thinning[run.segment.label] for run in runs]),
        len({(run.segment.walk, run.segment.label, run.link) for run in runs}),
    )
