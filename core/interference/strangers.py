"""The broad shapes that an unknown device may have."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from sightwalk.core.interference.sources import Role, Source
from sightwalk.core.interference.template import Template

# Compact shapes are many, and can patch any ripple in Wi-Fi, so they are dearer than spread ones.
COMPACT_PRICE, WANDERING_PRICE, HOPPING_PRICE = 5.0, 1.0, 0.0
LEVEL_PRICE = 0.5


@lru_cache(maxsize=4)
def strangers(cells: int) -> list[Source]:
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
        Source(
            "", Role.UNKNOWN, [Template.of_bursts(shape, duty)], price, LEVEL_PRICE, idlest=idlest
        )
        for shapes, duty, price, idlest in [
            (compact, 0.3, COMPACT_PRICE, 0),
            (wandering, 0.5, WANDERING_PRICE, 0.15),  # any idler, and it is likelier to be Wi-Fi
            (hopping, 0.7, HOPPING_PRICE, 0.15),
        ]
        for shape in shapes
    ]
