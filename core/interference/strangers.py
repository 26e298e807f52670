"""The broad shapes that an unknown device may have."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from sightwalk.core.interference.hits import bins_per_cell
from sightwalk.core.interference.mixture import Role, Source
from sightwalk.core.interference.template import Template

PRICE = 4.0
LEVEL_PRICE = 0.5


@lru_cache(maxsize=4)
def strangers(bins: int) -> list[Source]:
    """Give narrow, wide and wandering shapes all along the sweep, and one that hops over it all."""
    cell = np.arange(bins) / bins_per_cell(bins)
    cells = cell[-1] + 1

    def bursts(centres: ArrayLike, half_width: float, db_per_cell: float) -> NDArray[np.float64]:
        offset = np.abs(cell - np.atleast_1d(centres)[:, None])
        return np.asarray(-db_per_cell * np.maximum(offset - half_width, 0))

    wander = 6 * ndtri((np.arange(12) + 0.5) / 12)
    shapes = [
        *(bursts(centre, 0.8, 11) for centre in np.arange(0.5, cells, 2)),
        *(bursts(centre, 4, 4) for centre in np.arange(0, cells + 2, 4)),
        *(bursts(centre + wander, 3, 4) for centre in np.arange(0, cells + 3, 6)),
        bursts(np.arange(0, cells, 0.7), 0.8, 11),
    ]
    return [
        Source("unknown", Role.UNKNOWN, [Template.of_bursts(shape, 0.2)], PRICE, LEVEL_PRICE)
        for shape in shapes
    ]
