"""One steady source at an unknown place: where it may be, and what would be read elsewhere.

Power falls with distance by a law that is itself unknown, and departs from that by shadowing, which
nearby places share, and fading, which they do not. docs/maps.md has the equations.
"""

from functools import cached_property
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from sightwalk.core.charts import Area
from sightwalk.core.maps.survey import (
    Floats,
    Grid,
    Places,
    area_around,
    cell_numbers,
    corners,
    means,
)

MARGIN_M = 6.0  # the source may be this far outside the site
CELL_M = 0.5

# What is believed before any reading: usual indoor values, each give or take a deviation.
HEIGHT_M = 1.5  # between the source and the receiver
EXPONENT, EXPONENT_SD = 2.8, 0.8
WALLS_SD_DB_PER_M, WALLS_REACH_M = 0.3, 15.0
LOUDER_SIDE_SD_DB = 3.0
SCATTER_DB, SCATTER_WORTH = 4.5, 4  # about the law; and how many readings that belief is worth
SHADOW_LENGTHS_M = (2.0, 5.0, 12.0)
FADING_SHARES = (0.25, 0.5, 0.8)  # of the scatter's variance
SILENCE_DB = 3.0  # a silent place is taken to be this far under the weakest that was heard

# These bound the work.
_MAX_FITTED = 150  # places; those far from the strongest are averaged first
_BLOCKS_TRIED = 1600  # at each size
_DRAWS = 200
_TILE_M, _NEIGHBOURS = 8.0, 200  # in a large survey, each tile is mapped from its nearest places
_TARGETS_AT_ONCE = 1024

_SCATTERS = list(product(SHADOW_LENGTHS_M, FADING_SHARES))
_TERMS = 5  # the level, the exponent, the walls, and the louder side in x and y
_PRIOR_PRECISION = np.array([0, 1, 1, 1, 1, SCATTER_WORTH * SCATTER_DB**2])


class Draws(NamedTuple):
    """Sources that fit the readings, drawn by their probability."""

    xy_m: Floats  # [draw, (x, y)]
    weights: Floats  # [draw, term]
    variance: Floats  # [draw], of the scatter, in dB²
    scatter: NDArray[np.intp]  # [draw], in _SCATTERS

    def law_dbm(self, xy_m: Floats) -> Floats:
        """Give [draw, place]."""
        terms, usual_db = _law_terms(self.xy_m, xy_m)
        unusual_db = np.einsum("tdp,dt->dp", terms, self.weights.astype(np.float32))
        return np.asarray(usual_db + unusual_db, np.float64)


class SourceModel:
    def __init__(self, places: Places, site: Area, stray_m: float = MARGIN_M) -> None:
        """The source is e times less likely for each `stray_m` outside the site."""
        self.places = places
        self.weakest_dbm = float(places.value[places.heard].min())
        self._power_dbm = np.maximum(places.value, self.weakest_dbm - SILENCE_DB)
        self._fitted = _thinned(Places(places.xy_m, self._power_dbm))
        self._site, self._stray_m = site, stray_m
        self.grid = Grid.over(area_around(corners(site), MARGIN_M), CELL_M)
        separation_m = cdist(self._fitted.xy_m, self._fitted.xy_m)
        self._shadows = [np.linalg.eigh(np.exp(-separation_m / m)) for m in SHADOW_LENGTHS_M]
        self.log_probability = self._search()  # [row, column] of the grid, less a constant

    @property
    def fitted_places(self) -> int:
        return len(self._fitted.value)

    def predict(self, xy_m: Floats) -> tuple[Floats, Floats]:
        """Give the mean and the variance of a reading at each place."""
        mean_dbm, variance = np.empty((2, len(xy_m)))
        for targets, near in self._tiles(xy_m):
            means_dbm, variances = self._krige(xy_m[targets], near)
            mean_dbm[targets] = means_dbm.mean(axis=0)
            variance[targets] = means_dbm.var(axis=0) + variances.mean(axis=0)
        return mean_dbm, variance

    def predict_each(self, xy_m: Floats) -> tuple[Floats, Floats]:
        """Give the same for each draw by itself, as [draw, place]."""
        means_dbm, variances = np.empty((2, _DRAWS, len(xy_m)))
        for targets, near in self._tiles(xy_m):
            means_dbm[:, targets], variances[:, targets] = self._krige(xy_m[targets], near)
        return means_dbm, variances

    def _search(self) -> Floats:
        """Try the middles of large blocks of cells, then split the likeliest, down to 2 by 2."""
        log_p, size = np.empty(self.grid.shape), 2
        while log_p.size > _BLOCKS_TRIED * size**2:
            size *= 2
        blocks = np.ones(-(-np.array(log_p.shape) // size), np.bool_)  # which to try
        found = np.empty(blocks.shape)
        while True:
            rows, columns = np.nonzero(blocks)
            xy_m = self.grid.at((rows + 0.5) * size, (columns + 0.5) * size)
            each = _log_evidence(*self._sums(xy_m), self.fitted_places)
            found[blocks] = np.logaddexp.reduce(each) - self._outside_m(xy_m) / self._stray_m
            size //= 2
            shape = -(-np.array(log_p.shape) // size)
            found = found.repeat(2, axis=0).repeat(2, axis=1)[: shape[0], : shape[1]]
            if size == 1:
                return np.asarray(found - found.max())
            blocks = found >= np.sort(found, axis=None)[-_BLOCKS_TRIED:][0]

    def _outside_m(self, xy_m: Floats) -> Floats:
        return np.asarray(np.hypot(*(xy_m - xy_m.clip(*corners(self._site))).T))

    def _sums(self, sources_m: Floats) -> tuple[Floats, Floats]:
        """Give the normal equations [term, term, scatter, source], and log |R| by scatter.

        The readings are the last term. All the covariances R of one shadow length have the same
        eigenvectors, so each length takes one product of matrices.
        """
        xy_m, power_dbm = self._fitted
        terms, usual_db = _law_terms(sources_m, xy_m)
        terms = np.concatenate([terms, [power_dbm.astype(np.float32) - usual_db]])
        terms[1:] -= terms[1:].mean(axis=2, keepdims=True)  # the level takes it up
        shares = np.array(FADING_SHARES)[:, None]
        sums = np.empty((len(terms), len(terms), len(self._shadows), len(shares), len(sources_m)))
        log_det = []
        for length, (eigenvalues, eigenvectors) in enumerate(self._shadows):
            variances = (1 - shares) * eigenvalues + shares
            log_det += np.log(variances).sum(axis=1).tolist()
            turned, weights = terms @ eigenvectors.astype(np.float32), np.float32(1 / variances)
            for a, b in combinations_with_replacement(range(len(terms)), 2):
                sums[a, b, length] = sums[b, a, length] = weights @ (turned[a] * turned[b]).T
        sums += np.diag(_PRIOR_PRECISION)[..., None, None, None]
        return sums.reshape(*sums.shape[:2], len(log_det), -1), np.array(log_det)

    @cached_property
    def _draws(self) -> Draws:
        random = np.random.default_rng(0)  # so that the same readings give the same map
        cumulative = np.cumsum(np.exp(self.log_probability))
        cells = np.searchsorted(cumulative, cumulative[-1] * (np.arange(_DRAWS) + 0.5) / _DRAWS)
        rows, columns = np.unravel_index(cells, self.grid.shape)
        xy_m = self.grid.at(rows + 0.5, columns + 0.5)
        sums, log_det = self._sums(xy_m)
        log_p = _log_evidence(sums.copy(), log_det, self.fitted_places)
        scatter = (log_p + random.gumbel(size=log_p.shape)).argmax(axis=0)
        own = np.moveaxis(sums[:, :, scatter, np.arange(_DRAWS)], -1, 0)
        root = np.linalg.cholesky(own)
        telling = round(self.fitted_places * self.places.heard.mean())  # silence has no scatter
        variance = root[:, -1, -1] ** 2 / random.chisquare(_freedom(telling), _DRAWS)
        noise = random.standard_normal((_DRAWS, _TERMS)) * np.sqrt(variance)[:, None]
        weights = np.linalg.solve(root[:, :-1, :-1].mT, (root[:, -1, :-1] + noise)[..., None])
        draws = Draws(xy_m, weights[..., 0], variance, scatter)
        # Give back to the level the means that `_sums` took out.
        level = draws.weights[:, 0].copy()
        off_db = self._fitted.value - draws.law_dbm(self._fitted.xy_m)
        draws.weights[:, 0] += off_db.mean(axis=1) + level
        return draws

    def _tiles(self, xy_m: Floats) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """Group the places to be predicted, each group with the readings to go by."""
        everywhere, places = np.arange(len(xy_m)), len(self._power_dbm)
        if places <= _NEIGHBOURS:
            groups = np.array_split(everywhere, 1 + len(xy_m) // _TARGETS_AT_ONCE)
            return [(group, np.arange(places)) for group in groups]
        tile = cell_numbers(xy_m / _TILE_M)
        _, near = KDTree(self.places.xy_m).query(means(tile, xy_m), _NEIGHBOURS)
        groups = np.split(np.argsort(tile), np.cumsum(np.bincount(tile))[:-1])
        return list(zip(groups, near, strict=False))

    def _krige(self, xy_m: Floats, near: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """Add to each draw's law what the nearby readings say of the shadowing."""
        draws, read_m = self._draws, self.places.xy_m[near]
        off_db = self._power_dbm[near] - draws.law_dbm(read_m)
        means_dbm, variances = draws.law_dbm(xy_m), np.empty((_DRAWS, len(xy_m)))
        among_m, between_m = cdist(read_m, read_m), cdist(read_m, xy_m)
        for scatter in np.unique(draws.scatter):
            (length_m, fading), own = _SCATTERS[scatter], draws.scatter == scatter
            among = (1 - fading) * np.exp(-among_m / length_m) + fading * np.eye(len(near))
            between = (1 - fading) * np.exp(-between_m / length_m)
            weights = np.linalg.inv(among) @ between
            means_dbm[own] += off_db[own] @ weights
            variances[own] = np.outer(draws.variance[own], 1 - (between * weights).sum(axis=0))
        return means_dbm, variances


def _law_terms(sources_m: Floats, xy_m: Floats) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Give the law's unknown terms [term, source, place], and its usual part [source, place].

    Each term but the level is scaled so that its weight has the scatter's own prior deviation.
    """
    # Single precision halves the work, and is enough once any far origin is taken out.
    to_m, from_m = ((each - sources_m[0]).T.astype(np.float32) for each in (xy_m, sources_m))
    x_m, y_m = to_m[:, None] - from_m[..., None]
    distance_m = np.sqrt(x_m**2 + y_m**2 + HEIGHT_M**2)
    falling_db = -10 * np.log10(distance_m)
    terms = [
        np.ones_like(distance_m),
        EXPONENT_SD / SCATTER_DB * falling_db,
        WALLS_SD_DB_PER_M / SCATTER_DB * np.minimum(distance_m, WALLS_REACH_M),
        LOUDER_SIDE_SD_DB / SCATTER_DB * x_m / distance_m,
        LOUDER_SIDE_SD_DB / SCATTER_DB * y_m / distance_m,
    ]
    return np.array(terms), EXPONENT * falling_db


def _log_evidence(sums: Floats, log_det: Floats, places: int) -> Floats:
    """Integrate out the law and the size of the scatter, by elimination in `sums` itself."""
    total = log_det[:, None]
    for term in range(_TERMS):
        pivot, rest = sums[term, term], slice(term + 1, None)
        total = total + np.log(pivot)
        sums[rest, rest] -= sums[rest, term, None] * (sums[None, term, rest] / pivot)
    return np.asarray(-0.5 * (total + _freedom(places) * np.log(sums[-1, -1])))


def _freedom(places: int) -> int:
    return places - 1 + SCATTER_WORTH


def _thinned(places: Places) -> Places:
    """Average places in squares that grow with their distance from the strongest."""
    xy_m, power_dbm = places
    offset_m = xy_m - xy_m[power_dbm.argmax()]
    group, growth = np.arange(len(xy_m)), 0.05
    while group.max() >= _MAX_FITTED:
        doublings = np.ceil(np.log2(np.maximum(np.hypot(*offset_m.T) * growth, 1)))
        group = cell_numbers(np.c_[offset_m / 2 ** doublings[:, None], doublings])
        growth *= 1.15
    return Places(means(group, xy_m), means(group, power_dbm))
