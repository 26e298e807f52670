"""What a new walk's distances can be measured from, given the instruments in use."""

from collections.abc import Sequence

from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import MarksFrom


def is_measured(marks_from: MarksFrom, setup: Setup) -> bool:
    """Say whether an instrument gives its power: a radio the link's, an analyzer a device's."""
    return bool(setup.analyzer if marks_from.device else setup.csi)


def for_next_walk(
    chosen: MarksFrom | None, setup: Setup, learned: Sequence[str]
) -> MarksFrom | None:
    """Give the last choice if it is measured, or else the link, or else the only learned device.

    Among several devices nothing is guessed: a wrong one would spoil that device's fit.
    """
    if not setup.has_source:
        return chosen or MarksFrom()
    only_device = MarksFrom(learned[0]) if len(learned) == 1 else None
    choices = chosen, MarksFrom(), only_device
    return next((each for each in choices if each and is_measured(each, setup)), None)
