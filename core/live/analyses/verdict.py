"""What the live indicator shows."""

from dataclasses import dataclass
from enum import Enum
from math import nan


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
    time_s: float = nan  # of the window's last packet
    note: str = ""
