"""All that may be on the air, and what it costs to call on each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.template import Template

Weights = NDArray[np.float32]  # [..., template, level of its top]


class Role(Enum):
    DEVICE = auto()
    CHANNEL = auto()  # Wi-Fi that the library has a name for
    BACKGROUND = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, eq=False)
class Source:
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


class Bank:
    """Sources, with their templates in one stack."""

    def __init__(self, sources: Sequence[Source]) -> None:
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
