"""What a survey says of its source: the power near the route, its place, and where to go next."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.spatial import ConvexHull, KDTree
from scipy.special import ndtr, ndtri

from sightwalk.core.charts import Area
from sightwalk.core.errors import FormatError, NotEnoughDataError
from sightwalk.core.maps.source_model import CELL_M, MARGIN_M, SourceModel
from sightwalk.core.maps.survey import (
    PLACE_M,
    Floats,
    Grid,
    Places,
    Survey,
    area_around,
    cell_numbers,
    corners,
    means,
)
from sightwalk.core.measurements import Point
from sightwalk.core.wording import count

COVERAGE = 0.9  # of the region, and of a reading's interval
MIN_HEARD = 3  # places
MAX_SITE_M = 10_000

# No room follows the model exactly, and more readings do not average that away.
_BLUR_M = 1.25
_TRUSTED_PLACES, _DISTRUST = 25, 0.15
# The chances of a silence, were the source on: too small to believe, and large enough to expect.
_SURPRISING, _EXPECTED = 0.05, 0.8
_FEW_SILENT_PLACES = 8  # among more, one must be that much more surprising
_CANDIDATES = 400  # for the next stop, about
_OFF_THE_WALL_M = 1.0  # a plan's edge is a wall or outside, and nobody can stand there


class Expected(NamedTuple):
    """What would be read at some places."""

    power_dbm: Floats
    low_dbm: Floats
    high_dbm: Floats
    heard: NDArray[np.bool_]  # if not, the power says only that it is too weak


@dataclass(frozen=True, eq=False)
class Estimate:
    """Where a source is."""

    grid: Grid
    probability: Floats  # [row, column]
    place: Point

    @cached_property
    def region(self) -> NDArray[np.bool_]:
        """The likeliest cells that hold `COVERAGE` between them."""
        falling = np.sort(self.probability, axis=None)[::-1]
        return np.asarray(self.probability >= falling[np.searchsorted(falling.cumsum(), COVERAGE)])

    @property
    def region_m2(self) -> float:
        return float(self.region.sum() * self.grid.cell_m**2)


class SourceFit:
    """Two fits: one to all the places, and one to those where the source was heard.

    Silence tells where the source is not, and where it cannot be heard, but nothing of its level
    elsewhere. The second fit also tells which silences mean only that it was switched off.
    """

    def __init__(self, survey: Survey, plan: Area | None = None) -> None:
        heard = survey[survey.heard].powers()
        if len(heard.value) < MIN_HEARD:
            raise NotEnoughDataError(
                f"It was heard at {count(len(heard.value), 'place')}, and {MIN_HEARD} are needed. "
                "Take readings at more places, a few metres apart, where it is strongest."
            )
        self._plan = plan
        self._site = area_around(np.r_[survey.xy_m, corners(plan)] if plan else survey.xy_m)
        if (across_m := np.ptp(corners(self._site), axis=0).max()) > MAX_SITE_M:
            raise FormatError(
                f"The places are {across_m:,.0f} m apart, over the limit of {MAX_SITE_M:,} m. "
                "Check their unit, and look for a mistyped one."
            )
        stray_m = MARGIN_M / 2 if plan else MARGIN_M  # a plan's edge is the building's
        fit = partial(SourceModel, site=self._site, stray_m=stray_m)
        self._where_heard = fit(heard)
        self.switched_off = survey[off := self._unexplained_silence(survey)]
        self.places: Places = survey[~off].powers()
        self._everywhere = self._where_heard if self.places.heard.all() else fit(self.places)

    def expected(self, xy_m: Floats) -> Expected:
        power_dbm, variance = self._everywhere.predict(xy_m)
        heard = np.ones(len(xy_m), np.bool_)
        if self._everywhere is not self._where_heard:
            heard = power_dbm > self._everywhere.weakest_dbm
            power_dbm[heard], _ = self._where_heard.predict(xy_m[heard])
        half_db = ndtri((1 + COVERAGE) / 2) * np.sqrt(variance)
        return Expected(power_dbm, power_dbm - half_db, power_dbm + half_db, heard)

    @cached_property
    def estimate(self) -> Estimate:
        model = self._everywhere
        trust = max(1, len(self.places.value) / _TRUSTED_PLACES) ** -_DISTRUST
        sharp = np.exp(model.log_probability * trust)
        blurred = gaussian_filter(sharp, _BLUR_M / model.grid.cell_m, mode="constant")
        likely = blurred.ravel() > blurred.max() * 1e-4
        xy_m = model.grid.centres()[likely]
        place = _geometric_median(xy_m, blurred.ravel()[likely] * self._near_strongest(xy_m))
        return Estimate(model.grid, blurred / blurred.sum(), place)

    def _near_strongest(self, xy_m: Floats) -> Floats:
        """Weigh places for the best estimate: a dense survey's strongest reading beats any law."""
        read_m, power_dbm = self.places
        strongest_m = read_m[power_dbm.argmax()]
        reach_m = 2 * np.sort(np.hypot(*(read_m - strongest_m).T))[1:5].mean()
        weight = max(1 - _TRUSTED_PLACES / len(read_m), 0)
        return np.asarray((1 + (np.hypot(*(xy_m - strongest_m).T) / reach_m) ** 2) ** -weight)

    @cached_property
    def next_stop(self) -> Point:
        """The place about which the likely sources disagree most, of those within reach."""
        within = area_around(corners(self._site), MARGIN_M / 2)
        if self._plan:
            inset_m = min(_OFF_THE_WALL_M, np.ptp(corners(self._plan), axis=0).min() / 4)
            within = area_around(corners(self._plan), -inset_m)
        # A large site has only coarse candidates, but for those round the estimate.
        areas = within, area_around([self.estimate.place], 2 * MARGIN_M)
        xy_m = np.concatenate([Grid.over(area, PLACE_M, _CANDIDATES).centres() for area in areas])
        xy_m = xy_m.clip(*corners(within))
        means_dbm, variances = self._everywhere.predict_each(xy_m)
        if not self.places.heard.all():
            means_dbm = np.maximum(means_dbm, self._everywhere.weakest_dbm)
        total = means_dbm.var(axis=0) + variances.mean(axis=0)
        information = np.log(total) - np.log(variances).mean(axis=0)
        # A plan does not say which doors are locked, but beyond the route more of them will be.
        reach = np.exp(-_outside_m(self.places.xy_m, xy_m) / (MARGIN_M / 2))
        new = KDTree(self.places.xy_m).query(xy_m)[0] > PLACE_M
        x_m, y_m = xy_m[np.argmax(information * reach * new)].tolist()
        return x_m, y_m

    def _unexplained_silence(self, survey: Survey) -> NDArray[np.bool_]:
        """Find the unbroken silences that hold a place where the source should have been heard."""
        if not len(silent := survey[~survey.heard]):
            return ~survey.heard
        place = cell_numbers(silent.xy_m / PLACE_M)
        power_dbm, variance = self._where_heard.predict(means(place, silent.xy_m))
        limit_dbm = np.nan_to_num(silent.limit_dbm, nan=self._where_heard.weakest_dbm)
        chance = np.ones(len(survey))
        chance[~survey.heard] = ndtr((limit_dbm - power_dbm[place]) / np.sqrt(variance[place]))
        doubtful = chance < _EXPECTED
        stretch = np.cumsum(~doubtful | (np.diff(survey.walk, prepend=-1) != 0))
        surprising = chance < _SURPRISING * min(1, _FEW_SILENT_PLACES / len(power_dbm))
        return np.asarray(doubtful & np.isin(stretch, stretch[surprising]))


def _geometric_median(xy_m: Floats, weight: Floats) -> Point:
    """Find the place with the least mean distance from these, by Weiszfeld's method."""
    best_m = np.average(xy_m, axis=0, weights=weight)
    for _ in range(20):
        away_m = np.hypot(np.hypot(*(xy_m - best_m).T), CELL_M)
        best_m = np.average(xy_m, axis=0, weights=weight / away_m)
    return float(best_m[0]), float(best_m[1])


def _outside_m(walked_m: Floats, xy_m: Floats) -> Floats:
    """Give about how far each place lies outside the outline of those that were walked."""
    padded_m = (walked_m[:, None] + [[0, 0], [0.1, 0], [0, 0.1]]).reshape(-1, 2)  # never a line
    sides = ConvexHull(padded_m).equations
    return np.asarray((xy_m @ sides[:, :2].T + sides[:, 2]).max(axis=1).clip(0))
