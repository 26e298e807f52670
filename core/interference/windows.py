"""Takes the sweeps from walks, and cuts them into the windows that are classified."""

from collections.abc import Iterator
from math import ceil

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.interference.results import WINDOW_S
from sightwalk.core.measurements import Sweeps, SweepSeries, Walk
from sightwalk.core.progress import advance
from sightwalk.core.walks.opening import Selection, WalkSources, open_walks

# The first two are judgements.
MIN_SWEEPS = 5  # in a window, so a slow analyzer gets a longer one
MAX_SAMPLES = 200_000  # levels in a window, so a fast analyzer's is thinned
SAMPLE_SWEEPS = 5  # in one training sample of the published methods
SURVEYING = "Looking for sources"


def newest(sweeps: Sweeps) -> Sweeps:
    if not len(sweeps):
        return sweeps
    first = int(np.searchsorted(sweeps.time_s, sweeps.time_s[-1] - WINDOW_S, side="right"))
    return read_window(sweeps, max(min(first, len(sweeps) - MIN_SWEEPS), 0), len(sweeps))


def windows(series: SweepSeries, seconds: float = WINDOW_S, *, stage: str = "") -> Iterator[Sweeps]:
    """Read a recording window by window. An end of under half a window joins the one before.

    With a `stage`, a watcher is told how far it has come.
    """
    first, count, time_s = 0, len(series), series.times()
    while first < count:
        if stage:
            advance(stage, first / count)
        stop = window_end(time_s, first, seconds)
        if 2 * (count - stop) < stop - first:
            stop = count
        yield read_window(series, first, stop)
        first = stop


def window_end(time_s: NDArray[np.float64], first: int, seconds: float = WINDOW_S) -> int:
    """Give the row after the window that starts at row `first`."""
    return max(int(time_s.searchsorted(time_s[first] + seconds)), first + MIN_SWEEPS)


def read_window(series: SweepSeries, first: int, stop: int) -> Sweeps:
    most = max(MAX_SAMPLES // len(series.frequency_hz), MIN_SWEEPS)
    return series[first : stop : ceil((stop - first) / most)]


def no_sweeps() -> NotEnoughDataError:
    return NotEnoughDataError("There are no sweeps to judge. Record with the analyzer connected.")


def sweeps_of(walk: Walk) -> SweepSeries:
    if not len(walk.sweeps):
        raise NotEnoughDataError("It holds no spectrum sweeps. Record with the analyzer connected.")
    return walk.sweeps


def with_sweeps(selection: Selection) -> Iterator[Walk]:
    return (walk for walk, _ in selection.each(sweeps_of))


def open_sweeps(sources: WalkSources) -> list[Walk]:
    """Open recordings that must all be usable, such as the parts of a labelled set."""
    walks = list(with_sweeps(selection := open_walks(sources)))
    if skipped := selection.inputs.skipped:
        raise NotEnoughDataError(skipped[0].described)
    return walks
