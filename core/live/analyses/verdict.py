"""What the live indicator shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from math import nan

import numpy as np

from sightwalk.core.los.looks import Looks
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.record.standing import TrackRecord


class Indicator(Enum):
    LOS = "LOS"
    NLOS = "NLOS"
    UNSURE = "Unsure"
    NO_SIGNAL = "No signal"
    NO_MODEL = "No model"


@dataclass(frozen=True)
class Verdict:
    """The numbers are NaN where no window was scored."""

    state: Indicator
    confidence: float = nan  # that the state is right; when Unsure, that the likelier side is
    p_los: float = nan  # the network's own output, as `predict` writes it
    time_s: float = nan  # of the window's last packet, from the start of the walk
    note: str = ""
    # Both are given where a window was scored. The record says how far to show the confidence.
    record: TrackRecord | None = field(default=None, compare=False)
    look: Looks | None = field(default=None, compare=False)


Indicated = Sequence[tuple[float, Verdict]]  # in seconds from the walk's start


def as_predictions(indicated: Indicated) -> Predictions:
    los = np.array([each.state is Indicator.LOS for _, each in indicated], np.bool_)
    nlos = np.array([each.state is Indicator.NLOS for _, each in indicated], np.bool_)
    return Predictions(
        time_s=np.array([time_s for time_s, _ in indicated], np.float64),
        p_los=los.astype(np.float32),
        los=los,
        confidence=(los | nlos).astype(np.float32),
        doubt=np.zeros(len(indicated), np.uint8),
        margin=los.astype(np.float32) - nlos,
    )


def as_looks(indicated: Indicated) -> Looks:
    """The first may be left from before the walk, on another clock."""
    return Looks.join([v.look for at_s, v in indicated if v.look and v.time_s <= at_s + 1])
