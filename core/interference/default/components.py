"""All that may be on the air, and what it costs to call on each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from math import inf

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from sightwalk.core.interference.default.template import Template
from sightwalk.core.interference.signatures.signature import MHZ
from sightwalk.core.interference.signatures.standards import STANDARDS, WIFI

Weights = NDArray[np.float32]  # [..., template, level of its top]


class Role(Enum):
    DEVICE = auto()
    CHANNEL = auto()  # Wi-Fi that the library has a name for
    BACKGROUND = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, eq=False)
class Component:
    """Something that may be on the air. Prices are in nats for each e-fold of its hits."""

    name: str
    role: Role
    templates: Sequence[Template]  # the forms that it may take
    price: float = 0.0  # of being there at all
    level_price: float = 0.0  # of each form and level that it uses
    rigidity: float = 0.0  # how sure its activity is: the shape of a gamma prior
    doubt: float = 0.0  # the nats by which it must beat a learned signature
    idlest: float = 0.0  # the least activity at which it is believed
    busiest: float = 1e6  # the most activity that it can have
    span_dbm: tuple[float, float] = (-inf, inf)  # of the levels that its top may take


class ComponentBank:
    """Sources, with their templates in one stack."""

    def __init__(self, sources: Sequence[Component]) -> None:
        self.sources = sources
        self.templates = [template for source in sources for template in source.templates]
        # [cell, level, template], with one more level, of zeros, for all that lie outside them.
        stack = np.stack([template.rates for template in self.templates], axis=2)
        self.rates = np.pad(stack, ((0, 0), (0, 1), (0, 0)))
        self.owner = np.repeat(np.arange(len(sources)), [len(s.templates) for s in sources])
        self.price = np.array([source.price for source in sources], np.float32)
        self.idlest = np.array([source.idlest for source in sources])
        self.busiest = np.array([source.busiest for source in sources], np.float32)
        self.span_dbm = np.array([source.span_dbm for source in sources])[self.owner]
        self.level_price = np.array([s.level_price for s in sources], np.float32)[self.owner]
        self.rigidity = np.array([s.rigidity for s in sources], np.float32)[self.owner]

    def having(self, *roles: Role) -> list[int]:
        return [index for index, source in enumerate(self.sources) if source.role in roles]

    def mask(self, sources: Iterable[int]) -> Weights:
        """Give a factor that keeps only the weights of these sources."""
        chosen = np.zeros(len(self.sources), np.float32)
        chosen[list(sources)] = 1
        return chosen[self.owner, None]


WIFI_LEVEL_PENALTY = 0.7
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


def wifi_component(
    key: str, frequency_hz: NDArray[np.float64], *, usual: bool, named: bool = False
) -> Component:
    templates = standard_templates(key, frequency_hz, rippled=usual or named)
    price = 0 if usual else UNUSUAL_PRICE
    busiest = MAX_RATE / WIFI[key].duty
    return Component(
        key,
        Role.CHANNEL if named else Role.BACKGROUND,
        templates,
        price,
        WIFI_LEVEL_PENALTY,
        busiest=busiest,
    )


def wifi_components(frequency_hz: NDArray[np.float64], seen: set[str]) -> list[Component]:
    """Give each channel that reaches into the sweep. Those `seen` in the background are cheap."""
    return [
        wifi_component(key, frequency_hz, usual=standard.usual or key in seen)
        for key, standard in WIFI.items()
        if np.abs(frequency_hz / MHZ - standard.centre_mhz).min() < 15
    ]


# Compact shapes are many, and can patch any ripple in Wi-Fi, so they are dearer than spread ones.
COMPACT_PRICE, WANDERING_PRICE, HOPPING_PRICE = 5.0, 1.0, 0.0
UNKNOWN_LEVEL_PENALTY = 0.5


@lru_cache(maxsize=4)
def strangers(cells: int) -> list[Component]:
    """Give lines and narrow, wide and wandering shapes all along, and one that hops."""

    def bursts(centres: ArrayLike, half_width: float, db_per_cell: float) -> NDArray[np.float64]:
        offset = np.abs(np.arange(cells) - np.atleast_1d(centres)[:, None])
        return np.asarray(-db_per_cell * np.maximum(offset - half_width, 0))

    wander = 6 * ndtri((np.arange(12) + 0.5) / 12)
    compact = [
        *(bursts(centre, 0.2, 18) for centre in np.arange(cells)),
        *(bursts(centre, 1.2, 10) for centre in np.arange(0.5, cells, 2)),
        *(bursts(centre, 4, 4) for centre in np.arange(0, cells + 2, 4)),
    ]
    wandering = [bursts(centre + wander, 3, 4) for centre in np.arange(0, cells + 3, 4)]
    hopping = [bursts(np.arange(1, cells - 3, 0.7), 0.8, 13)]
    return [
        Component(
            "",
            Role.UNKNOWN,
            [Template.of_bursts(shape, duty)],
            price,
            UNKNOWN_LEVEL_PENALTY,
            idlest=idlest,
        )
        for shapes, duty, price, idlest in [
            (compact, 0.3, COMPACT_PRICE, 0),
            (wandering, 0.5, WANDERING_PRICE, 0.15),  # any idler, and it is likelier to be Wi-Fi
            (hopping, 0.7, HOPPING_PRICE, 0.15),
        ]
        for shape in shapes
    ]
