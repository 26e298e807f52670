"""From the paths that a user gives to the walks among them that hold sweeps."""

from collections.abc import Iterator

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.measurements import SweepSeries, Walk
from sightwalk.core.walks.selection import Selection, Sources, select


def sweeps_of(walk: Walk) -> SweepSeries:
    if not len(walk.sweeps):
        raise NotEnoughDataError("It holds no spectrum sweeps. Record with the analyzer connected.")
    return walk.sweeps


def with_sweeps(selection: Selection) -> Iterator[Walk]:
    return (walk for walk, _ in selection.each(sweeps_of))


def open_sweeps(sources: Sources) -> list[Walk]:
    """Open recordings that must all be usable, such as the parts of a labelled set."""
    walks = list(with_sweeps(selection := select(sources)))
    if skipped := selection.inputs.skipped:
        raise NotEnoughDataError(skipped[0].described)
    return walks
