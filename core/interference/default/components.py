"""All that may be on the air, each with its penalty: devices, Wi-Fi and unknown shapes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from math import inf

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from sightwalk.core.interference.default.template import Template
from sightwalk.core.interference.signature import MHZ, STANDARDS, WIFI

Weights = NDArray[np.float32]  # [..., template, level of its top]
WIFI_LEVEL_PENALTY = 0.7
UNUSUAL_PENALTY = 3.0
MAX_RATE = 1.8  # on the air 83% of the time: even a saturated channel has its gaps
ECHO = 0.55  # its amplitude, against the direct path
RIPPLES = [(16, 0), (16, 0.25), (16, 0.5), (16, 0.75), (36, 0.25), (36, 0.75)]  # MHz, and turns
# Compact shapes are many, and can patch any ripple in Wi-Fi, so their penalty is the highest.
COMPACT_PENALTY, WANDERING_PENALTY, HOPPING_PENALTY = 5.0, 1.0, 0.0
UNKNOWN_LEVEL_PENALTY = 0.5


class Role(Enum):
    DEVICE = auto()
    CHANNEL = auto()  # Wi-Fi that the library has a name for
    BACKGROUND = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, eq=False)
class Component:
    """Something that may be on the air. Penalties are in nats for each e-fold of its hits."""

    name: str
    role: Role
    templates: Sequence[Template]  # the forms that it may take
    penalty: float = 0.0  # of being there at all
    level_penalty: float = 0.0  # of each form and level that it uses
    rigidity: float = 0.0  # how sure its activity is: the shape of a gamma prior
    margin_nats: float = 0.0  # by which it must beat a learned signature
    min_activity: float = 0.0  # at which it is believed
    max_activity: float = 1e6
    span_dbm: tuple[float, float] = (-inf, inf)  # of the levels that its top may take


class ComponentBank:
    """Components, with their templates in one stack."""

    def __init__(self, components: Sequence[Component]) -> None:
        self.components = components
        self.templates = [template for component in components for template in component.templates]
        # [cell, level, template], with one more level, of zeros, for all that lie outside them.
        stack = np.stack([template.rates for template in self.templates], axis=2)
        self.rates = np.pad(stack, ((0, 0), (0, 1), (0, 0)))
        self.owner = np.repeat(np.arange(len(components)), [len(c.templates) for c in components])
        self.penalty = np.array([c.penalty for c in components], np.float32)
        self.min_activity = np.array([c.min_activity for c in components])
        self.max_activity = np.array([c.max_activity for c in components], np.float32)
        self.span_dbm = np.array([c.span_dbm for c in components])[self.owner]
        self.level_penalty = np.array([c.level_penalty for c in components], np.float32)[self.owner]
        self.rigidity = np.array([c.rigidity for c in components], np.float32)[self.owner]

    def having(self, *roles: Role) -> list[int]:
        return [index for index, component in enumerate(self.components) if component.role in roles]

    def mask(self, components: Iterable[int]) -> Weights:
        """Give a factor that keeps only the weights of these components."""
        chosen = np.zeros(len(self.components), np.float32)
        chosen[list(components)] = 1
        return chosen[self.owner, None]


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
    penalty = 0 if usual else UNUSUAL_PENALTY
    role, most = Role.CHANNEL if named else Role.BACKGROUND, MAX_RATE / WIFI[key].duty
    return Component(key, role, templates, penalty, WIFI_LEVEL_PENALTY, max_activity=most)


def wifi_components(frequency_hz: NDArray[np.float64], seen: set[str]) -> list[Component]:
    """Give each channel that reaches into the sweep. Those `seen` here count as usual."""
    return [
        wifi_component(key, frequency_hz, usual=standard.usual or key in seen)
        for key, standard in WIFI.items()
        if np.abs(frequency_hz / MHZ - standard.centre_mhz).min() < 15
    ]


@lru_cache(maxsize=4)
def unknown_shapes(cells: int) -> list[Component]:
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
            penalty,
            UNKNOWN_LEVEL_PENALTY,
            min_activity=min_activity,
        )
        for shapes, duty, penalty, min_activity in [
            (compact, 0.3, COMPACT_PENALTY, 0),
            (wandering, 0.5, WANDERING_PENALTY, 0.15),  # any idler, and it is likelier to be Wi-Fi
            (hopping, 0.7, HOPPING_PENALTY, 0.15),
        ]
        for shape in shapes
    ]
