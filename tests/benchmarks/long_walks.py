"""Walks of any length that take no memory, and a way to measure work in a fresh process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from sightwalk.core.measurements import Marks, Presses, Walk
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.scene import office, simulate_sweeps

CAMPAIGN_S = 4300
LAP_S = 100


class Laps:
    """One lap's packets or sweeps, over and over."""

    def __init__(self, lap, laps):
        self._lap, self._laps = lap, laps

    def __getattr__(self, name):
        return getattr(self._lap, name)

    def __len__(self):
        return len(self._lap) * self._laps

    def __getitem__(self, rows):
        return self._read(self._lap, rows)

    def without_csi(self, rows=slice(None)):
        return self._read(self._lap.without_csi(), rows)

    def times(self, rows=slice(None)):
        lap, row = np.divmod(np.arange(*rows.indices(len(self))), len(self._lap))
        return self._lap.time_s[row] + LAP_S * lap

    def _read(self, lap, rows):
        block = lap[np.arange(*rows.indices(len(self))) % len(lap)]
        return replace(block, time_s=self.times(rows))


def long_walk(seconds):
    """Six simulated links at 100 packets/s, with sweeps, labels and a dwell every 20 s."""
    lap, laps = simulate_walk(LAP_S, seed=1), seconds // LAP_S
    sweeps = simulate_sweeps(office(1), LAP_S, seed=1)
    starts_s = LAP_S * np.arange(laps)
    presses = Presses(
        np.add.outer(starts_s, lap.presses.time_s).ravel(), np.tile(lap.presses.los, laps)
    )
    dwells = (
        row
        for at in range(0, seconds, 20)
        for row in [(at, 1 + at % 23), (at + 10, 1 + at % 23), (at + 10, np.nan)]
    )
    return Walk(
        seconds,
        Laps(lap.packets[lap.packets.time_s < LAP_S], laps),
        Laps(sweeps[sweeps.time_s < LAP_S], laps),
        presses.labels(seconds),
        presses,
        Marks.from_rows(dwells),
        info=lap.info,
    )


def in_fresh_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def peak_mb():
    """Give this process's own peak of memory. `getrusage` would count its parent's too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
