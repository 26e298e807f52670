"""How often the 95% interval of a balanced accuracy holds the truth, and how wide it is.

Beside it is a bootstrap over walks, with one wholly right and one wholly wrong walk added. With
under five walks, that resamples stretches.
"""

from itertools import product

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.los.evaluation.intervals import interval
from tests.core.los.evaluation.campaigns import Plan, held_and_width

TRIALS, RESAMPLES = 300, 400
SHAPES = [(1, 8), (3, 8), (5, 8), (10, 8), (30, 4), (6, 1), (20, 1), (140, 1)]  # walks, stretches
SITES = [(12, 4, 2), (60, 1, 3), (30, 4, 6)]
CASES = [(0.7, False), (0.85, True), (0.92, False)]  # the truth, and whether lengths are unequal


def bootstrap(counts):
    group = counts.walk if counts.walk.max() >= 4 else np.arange(len(counts.walk))
    labels, columns = (counts.los, ~counts.los), (counts.right, counts.windows)
    sums = np.array([np.bincount(group, each * label) for label in labels for each in columns])
    _, los, _, nlos = sums.mean(axis=1)
    sums = np.c_[sums, [los, los, nlos, nlos], [0, los, 0, nlos]]
    drawn = np.random.default_rng(0).integers(sums.shape[1], size=(RESAMPLES, sums.shape[1]))
    totals = sums[:, drawn].sum(axis=2)
    los_right, los, nlos_right, nlos = totals[:, (totals[1] > 0) & (totals[3] > 0)]
    return np.quantile((los_right / los + nlos_right / nlos) / 2, [0.025, 0.975])


def cells(method, plans):
    found = [held_and_width(method, plan, TRIALS, seed) for seed, plan in enumerate(plans, 100)]
    held, width = 100 * np.transpose(found)
    return [f"{held.mean():.0f} ({held.min():.0f})", f"{width.mean():.0f}"]


def main():
    kinds = ["little", "by stretch", "by walk"]
    named = {
        f"{walks} x {stretches}": [
            Plan(walks, stretches, kind, *case) for kind, case in product(kinds, CASES)
        ]
        for walks, stretches in SHAPES
    }
    for walks, stretches, sites in SITES:
        plans = [Plan(walks, stretches, "by site", *case, sites) for case in CASES]
        named[f"{walks} x {stretches}, at {sites} sites"] = plans
    rows = [[name, *cells(interval, p), *cells(bootstrap, p)] for name, p in named.items()]
    columns = ["Held, % (worst case)", "Width, points"]
    print(Table(["Walks x stretches", *columns, "Bootstrap: held", "Width"], rows))


if __name__ == "__main__":
    main()
