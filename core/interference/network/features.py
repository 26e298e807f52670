"""What the network sees of some sweeps: the spread of levels in each cell, over the floor.

A cell is one bin, or a few neighbours of a fine sweep, whose samples are taken together.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

Floats = NDArray[np.float32]

MAX_CELLS = 160  # that the network looks at together
UNIT_DB = 20.0
HIT_DB = 6.0  # a sample this far over the floor is a hit
RANGE_DB = (-15.0, 100.0)
QUANTILES = np.array([0.05, 0.25, 0.5, 0.7, 0.8, 0.88, 0.93, 0.96, 0.98, 1.0], np.float32)
BANDS, BAND_DB = 12, 5.0  # of the histograms of hits; the last band takes all that is louder
NEAR_CELLS = 8
MANY_SAMPLES = 160  # in a cell; the network was not trained to count more
CELL_MHZ = (0.1, 6.0)  # narrower and wider cells are given as these
FEATURES = len(QUANTILES) + 2 * BANDS + 14
SITE_FEATURES = FEATURES + 2


def over_floor(power_dbm: Floats) -> Floats:
    """Give [..., sweep, bin] in dB over the level that a tenth of the samples stay under."""
    samples = power_dbm.reshape(*power_dbm.shape[:-2], -1)
    floor_dbm = _quantiles(samples[..., ::3], np.array([0.1], np.float32))
    return np.asarray(np.clip(power_dbm - floor_dbm[..., None], *RANGE_DB))


def cell_features(level_db: Floats, bins_per_cell: int) -> Floats:
    """Turn levels [..., sweep, bin], NaN where missing, into [..., cell, feature]."""

    def by_cell(values: Floats) -> Floats:
        *leading, _, bins = values.shape
        return np.swapaxes(values, -1, -2).reshape(*leading, bins // bins_per_cell, -1)

    samples = by_cell(level_db)
    seen = np.isfinite(samples).sum(axis=-1, keepdims=True, dtype=np.float32)
    looks = np.maximum(seen, 1)

    def mean(values: Floats) -> Floats:
        return np.asarray(values.sum(axis=-1, keepdims=True) / looks)

    # A burst may outlast the analyzer's stay on one bin, and a transmitter may outlast a sweep.
    hit_db = np.fmax(level_db - HIT_DB, 0)
    padded = np.pad(hit_db, [(0, 0)] * (hit_db.ndim - 2) + [(0, 3), (1, 1)])
    joined_db = np.minimum(hit_db, np.maximum(padded[..., :-3, :-2], padded[..., :-3, 2:]))
    alone_db = hit_db * (joined_db < hit_db / 2)
    twice_db = np.minimum(padded[..., :-1, 1:-1], padded[..., 1:, 1:-1])
    steady = by_cell(np.minimum(twice_db[..., :-2, :], twice_db[..., 2:, :]))  # for four sweeps
    hits, joined, alone, twice = map(by_cell, (hit_db, joined_db, alone_db, twice_db))
    busiest = [by_cell(_busiest_stretch(each)) for each in (hit_db, alone_db)]

    quantiles_db = _quantiles(samples, QUANTILES)
    power_db = 10 * np.log10(np.maximum(mean(np.exp(hits * np.float32(np.log(10) / 10))), 1))
    tops_db = np.concatenate([power_db, quantiles_db[..., [4, 8]]], axis=-1)
    levels_db = [
        quantiles_db,
        power_db,
        *(each.max(axis=-1, keepdims=True) for each in (alone, steady)),
    ]
    parts = [
        np.concatenate(levels_db, axis=-1) / UNIT_DB,
        np.exp((tops_db - _nearby_max(tops_db)) / 10),
        *(np.sqrt(mean(each) / 10) for each in (hits, joined, twice, steady, *busiest)),
        *(3 * np.sqrt(_histogram(each) / looks) for each in (hits - alone, alone)),
        np.log1p(np.minimum(seen, MANY_SAMPLES)) / 4,
        seen > 0,
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def site_features(background: Floats, spur_db: Floats, cell_mhz: float) -> Floats:
    """Join the backgrounds' mean features [cell, feature] with the spurs [cell] and cell width."""
    width = np.full_like(spur_db, np.log(np.clip(cell_mhz, *CELL_MHZ)))
    return np.column_stack([background, spur_db / 10, width]).astype(np.float32)


def _quantiles(samples: Floats, shares: Floats) -> Floats:
    """Take quantiles along the last axis, without the missing samples; 0 if all are missing."""
    last = np.maximum(np.isfinite(samples).sum(axis=-1, keepdims=True) - 1, 0)
    ranks = np.rint(shares * last).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(np.sort(samples), ranks, axis=-1))


def _busiest_stretch(hit_db: Floats) -> Floats:
    """Give [..., 1, bin]: the sum that the sweeps would have if all were as their busiest third."""
    sixths = np.array([part.sum(axis=-2) for part in np.array_split(hit_db, 6, axis=-2)])
    return np.asarray(3 * (sixths[1:] + sixths[:-1]).max(axis=0)[..., None, :])


def _histogram(hit_db: Floats) -> Floats:
    rows = hit_db.reshape(-1, hit_db.shape[-1])
    hits = np.flatnonzero(rows > 0)
    band = np.minimum(rows.ravel()[hits] / BAND_DB, BANDS - 1).astype(np.intp)
    counts = np.bincount(hits // rows.shape[1] * BANDS + band, minlength=len(rows) * BANDS)
    return counts.reshape(*hit_db.shape[:-1], BANDS).astype(np.float32)


def _nearby_max(values: Floats) -> Floats:
    """Give the greatest of [..., cell, feature] within some cells to each side."""
    return np.asarray(maximum_filter1d(values, 2 * NEAR_CELLS + 1, axis=-2, mode="constant"))
