"""Wi-Fi traffic, which is in nearly every building and must not be blamed on a device."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.signature import MHZ
from sightwalk.core.interference.sources import Role, Source
from sightwalk.core.interference.standards import STANDARDS, WIFI
from sightwalk.core.interference.template import Template

LEVEL_PRICE = 0.7
UNUSUAL_PRICE = 3.0
MAX_RATE = 1.8  # on the air 83% of the time: even a saturated channel has its gaps
ECHO = 0.55  # its amplitude, against the direct path
RIPPLES = [(16, 0), (16, 0.25), (16, 0.5), (16, 0.75), (36, 0.25), (36, 0.75)]  # MHz, and turns


def standard_templates(
    key: str, frequency_hz: NDArray[np.float64], *, rippled: bool = False
) -> list[Template]:
    """Give each form of a standard and, if asked, the ways in which an echo may ripple it."""
    standard = STANDARDS[key]
    forms = [standard.levels_db(outline, frequency_hz) for outline in standard.outlines]
    if rippled:
        offset_mhz = frequency_hz / MHZ - standard.centre_mhz
        typical_db = (forms[0] + forms[1]) / 2
        for period_mhz, turn in RIPPLES:
            gain = np.abs(1 + ECHO * np.exp(2j * np.pi * (offset_mhz / period_mhz + turn)))
            forms.append(typical_db + 20 * np.log10(gain / (1 + ECHO)))
    return [Template.of_bursts(form, standard.duty) for form in forms]


def channel(
    key: str, frequency_hz: NDArray[np.float64], *, usual: bool, named: bool = False
) -> Source:
    templates = standard_templates(key, frequency_hz, rippled=usual or named)
    price = 0 if usual else UNUSUAL_PRICE
    busiest = MAX_RATE / WIFI[key].duty
    return Source(
        key,
        Role.CHANNEL if named else Role.BACKGROUND,
        templates,
        price,
        LEVEL_PRICE,
        busiest=busiest,
    )


def traffic(frequency_hz: NDArray[np.float64], seen: set[str]) -> list[Source]:
    """Give each channel that reaches into the sweep. Those `seen` in the background are cheap."""
    return [
        channel(key, frequency_hz, usual=standard.usual or key in seen)
        for key, standard in WIFI.items()
        if np.abs(frequency_hz / MHZ - standard.centre_mhz).min() < 15
    ]
