"""Takes the sweeps from walks, and cuts them into the windows that are classified."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.interference.results import WINDOW_S
from sightwalk.core.measurements import Sweeps, SweepSeries, Walk, rows_between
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
    first, count = 0, len(series)
    while first < count:
        if stage:
            advance(stage, first / count)
        stop = window_end(series, first, seconds)
        if 2 * (count - stop) < stop - first:
            stop = count
        yield read_window(series, first, stop)
        first = stop


def window_end(series: SweepSeries, first: int, seconds: float = WINDOW_S) -> int:
    """Give the row after the window that starts at row `first`."""
    start_s = float(series.times(slice(first, first + 1))[0])
    return max(int(rows_between(series, start_s, start_s + seconds).stop), first + MIN_SWEEPS)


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
