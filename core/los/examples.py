"""Labelled links held in memory for training."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los import links
from sightwalk.core.los.stretches import Stretch
from sightwalk.core.los.windows import Layout
from sightwalk.core.measurements import Label


@dataclass(frozen=True)
class Examples:
    """Runs of packets of one layout, end to end. A run is one link over one stretch."""

    layout: Layout
    iq: NDArray[np.int16]  # [row, tone, (re, im)]
    rssi_dbm: NDArray[np.float32]  # [row]
    first_row: NDArray[np.intp]  # [run]
    windows: NDArray[np.intp]  # [run], at least one
    los: NDArray[np.bool_]  # [run]


def read_examples(stretches: Sequence[Stretch]) -> dict[Layout, Examples]:
    runs: dict[Layout, list[tuple[NDArray[np.int16], NDArray[np.float32], Stretch]]] = {}
    for stretch in stretches:
        packets = stretch.read()
        for found in links.by_layout(packets, links.alive(packets)):
            for start, end in pairwise(np.r_[0, found.where.sum(axis=1).cumsum()]):
                if end - start >= stretch.window:
                    run = found.iq[start:end], found.rssi_dbm[start:end], stretch
                    runs.setdefault(found.layout, []).append(run)
    return {layout: _joined(layout, *zip(*found, strict=True)) for layout, found in runs.items()}


def _joined(
    layout: Layout,
    iq: Sequence[NDArray[np.int16]],
    rssi_dbm: Sequence[NDArray[np.float32]],
    stretches: Sequence[Stretch],
) -> Examples:
    lengths = np.array([len(run) for run in iq])
    return Examples(
        layout,
        np.concatenate(iq),
        np.concatenate(rssi_dbm),
        lengths.cumsum() - lengths,
        lengths - stretches[0].window + 1,
        np.array([stretch.label == Label.LOS for stretch in stretches]),
    )
