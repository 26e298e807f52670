"""Tells a signal that faded under the floor from one that was not sent.

Only the first is a measurement. A late start, a pause or a transmitter that was switched off says
nothing about the power, and to censor it would pull the line down.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Label, Labels, Marks
from sightwalk.core.pathloss.law import design
from sightwalk.core.pathloss.readings import Spans

# These limits are judgements, set on simulated walks.
MIN_EDGE_DB = 6.0  # a signal this far over the floor may always have faded by the next span
DEVIATIONS = 3.5  # by which fading does not move a reading
# Logarithms of the chance of a whole silence, under the fitted law.
POSSIBLE = -12.0
LIKELY = -3.0
MOST_TRIALS = 4  # that one silence counts as, since one large obstacle may explain all of it


class Fade(NamedTuple):
    rows: slice
    log_chance: float


def fades(spans: Spans, marks: Marks, labels: Labels) -> list[Fade]:
    """Find the silences that the signal sank into and rose out of, where the law has it weak."""
    silent = spans.silent
    if silent.all() or not silent.any():
        return []
    level_dbm = np.where(silent, np.nan, spans.power_dbm)
    step_db = spread_of(np.diff(level_dbm))
    edge_db = max(MIN_EDGE_DB, DEVIATIONS * step_db)
    ends = np.flatnonzero(np.diff(silent, prepend=False, append=False)).reshape(-1, 2)
    runs = [slice(*pair) for pair in ends.tolist()]
    blocked = spans.label(labels) == Label.NLOS
    for run in runs:  # people press late, so a silence has the label of most of it
        blocked[run] = blocked[run].mean() >= 0.5

    def has_weak_edges(run: slice) -> bool:
        return all(
            level_dbm[heard] - spans.weakest_dbm[unheard] <= edge_db
            or (blocked[unheard] and not blocked[heard])  # a wall takes the signal at one step
            for heard, unheard in [(run.start - 1, run.start), (run.stop, run.stop - 1)]
            if 0 <= heard < len(silent)
        )

    runs = list(filter(has_weak_edges, runs))
    return _expected(runs, spans, spans.distance_m(marks), blocked, step_db) if runs else []


def heard_or_faded(spans: Spans, faded: Iterable[slice]) -> NDArray[np.bool_]:
    kept = ~spans.silent
    for run in faded:
        kept[run] = True
    return kept


def spread_of(deviations: NDArray[np.float64]) -> float:
    """Give a standard deviation about zero that outliers do not move."""
    known = deviations[np.isfinite(deviations)]
    return 1.48 * float(np.median(np.abs(known))) if len(known) else 0.0


def _expected(
    runs: list[slice],
    spans: Spans,
    distance_m: NDArray[np.float64],
    blocked: NDArray[np.bool_],
    step_db: float,
) -> list[Fade]:
    """Keep the silences that the walk's own law makes possible, where it has enough for a law."""
    # The window imports this module as it starts, and scipy is slow to load.
    from scipy.special import log_ndtr

    from sightwalk.core.pathloss.estimation import fit_censored

    silent, floor_dbm = spans.silent, spans.weakest_dbm
    known = np.isfinite(distance_m) & np.isfinite(floor_dbm)
    heard = known & ~silent
    rows = np.c_[design(distance_m), blocked]
    if heard.sum() <= 2 * rows.shape[1]:
        return [Fade(run, 0) for run in runs]

    def clearance(among: NDArray[np.bool_]) -> tuple[NDArray[np.float64], float]:
        """Give the height of a line over the floor, in deviations, and the deviation."""
        value_dbm = np.fmax(spans.power_dbm, floor_dbm)
        line = fit_censored(rows[among], value_dbm[among], silent[among])
        spread_db = max(line.spread, 1)
        over_db = np.where(known, rows @ line.coefficients - floor_dbm, -np.inf)
        return over_db / spread_db, spread_db

    # First by what was heard alone, since a long outage would bend the censored line to suit it.
    over, spread_db = clearance(heard)
    strong = (over > DEVIATIONS) & (distance_m <= distance_m[heard].max())
    runs = [run for run in runs if not strong[run].any()]
    over, _ = clearance(known & heard_or_faded(spans, runs))
    # Neighbouring spans share their shadowing, so each further one is only part of a new trial.
    fresh = min(step_db**2 / (2 * spread_db**2), 1)

    def log_chance(run: slice) -> float:
        marked = over[run][known[run]]
        trials = min(1 + fresh * (len(marked) - 1), MOST_TRIALS)
        return trials * float(log_ndtr(-marked).mean()) if len(marked) else 0

    return [Fade(run, chance) for run in runs if (chance := log_chance(run)) > POSSIBLE]
