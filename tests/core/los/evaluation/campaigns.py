"""Campaigns of a known balanced accuracy, whose errors cluster by stretch, walk and site."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from sightwalk.core.los.evaluation.intervals import StretchCounts

# The spread of a margin between stretches, walks and sites, where that between windows is 1.
CLUSTERING = {
    "little": (0.3, 0.1, 0),
    "by stretch": (1.5, 0.2, 0),
    "by walk": (0.7, 0.7, 0),
    "by site": (0.7, 0.4, 0.5),
}


class Plan(NamedTuple):
    walks: int
    stretches: int  # in each walk, of alternate labels
    clustering: str
    truth: float = 0.85
    unequal: bool = False
    sites: int = 0  # with none, walks are all there is

    def draw(self, rng):
        walk = np.arange(self.walks).repeat(self.stretches)
        los = (np.tile(np.arange(self.stretches), self.walks) + walk) % 2 == 0
        site = walk // 2 % max(1, self.sites)
        length = rng.normal(size=self.walks)[walk] * 0.7 + rng.normal(size=len(walk)) * 0.4
        windows = np.ceil(120 / self.stretches * np.exp(length * self.unequal)).astype(int)

        def effect(group):
            """Half of it is shared by the two labels."""
            shared, own = rng.normal(size=group.max() + 1), rng.normal(size=(group.max() + 1, 2))
            return (shared[group] + own[group, los.astype(int)]) / np.sqrt(2)

        spreads = np.array(CLUSTERING[self.clustering])
        centre = ndtri(self.truth) * np.sqrt(1 + spreads @ spreads)
        margin = centre + spreads @ [rng.normal(size=len(walk)), effect(walk), effect(site)]
        right = rng.binomial(windows, ndtr(margin))
        return StretchCounts(right, windows, los, walk, site if self.sites else None)


def held_and_width(interval, plan, trials, seed=0):
    rng = np.random.default_rng(seed)
    low, high = np.transpose([interval(plan.draw(rng)) for _ in range(trials)])
    return np.mean((low <= plan.truth) & (plan.truth <= high)), np.mean(high - low)
