"""Maps and locations from 25 stops of the real surveys, beside simple methods; and their speed."""

import csv
import time
import tracemalloc
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.interpolate import Rbf
from scipy.spatial.distance import cdist

import sightwalk as sw
from sightwalk.core.charts import Table
from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.formats.survey_table import read_survey_table
from sightwalk.core.maps.survey import area_around
from sightwalk.core.simulate.floors import Floor, continuous, simulate_floor_walk
from tests.shared_data import DATA

SURVEYS = DATA / "surveys"
STOPS, FIRST_STOPS, GUIDED_STOPS = 25, 6, 8
SEEDS = range(100, 105)
ROUTES = ("whole site", "none within 4 m", "half the site")


def transmitters():
    with (SURVEYS / "transmitters.csv").open() as file:
        for row in csv.DictReader(file):
            table = read_survey_table(SURVEYS / row["file"])
            source_m = np.array([float(row["x_m"]), float(row["y_m"])])
            yield row["file"].split("/")[0], table.xy_m, table.power_dbm, source_m


def spread_out(xy_m, taken, total):
    """Add the place farthest from those taken, until there are enough."""
    taken = list(taken)
    while len(taken) < min(total, len(xy_m)):
        taken.append(int(cdist(xy_m, xy_m[taken]).min(axis=1).argmax()))
    return np.array(taken)


def route(kind, xy_m, source_m, rng, stops=STOPS):
    angle = rng.uniform(0, 2 * np.pi)
    along_m = xy_m @ [np.cos(angle), np.sin(angle)]
    allowed = {
        "whole site": np.isfinite(along_m),
        "none within 4 m": np.hypot(*(xy_m - source_m).T) > 4,
        "half the site": along_m <= np.median(along_m),
    }[kind]
    rows = np.flatnonzero(allowed)
    return rows[spread_out(xy_m[rows], [rng.integers(len(rows))], stops)]


def located(xy_m, power_dbm, site_m=None):
    """With the whole site's places, their bounding box stands in for a plan."""
    try:
        found = sw.power_map(sw.Survey.of(*xy_m.T, power_dbm))
        return sw.locate(found if site_m is None else replace(found, plan=area_around(site_m)))
    except NotEnoughDataError:
        return None


def judged(found, source_m):
    off_m = np.hypot(*([found.x_m, found.y_m] - source_m))
    return off_m, np.hypot(*(found.strongest - source_m)), found.holds(*source_m), found.region_m2


def map_errors(found, xy_m, power_dbm, taken):
    """Judge at the places not taken where the source was heard, beside a linear Rbf."""
    unseen = np.setdiff1d(np.flatnonzero(np.isfinite(power_dbm)), taken)
    if not len(unseen):
        return [np.nan] * 3
    truth_dbm, expected = power_dbm[unseen], found.map.at(*xy_m[unseen].T)
    weakest_dbm = np.nanmin(power_dbm[taken])
    corners_m = np.array(list(product(*zip(xy_m.min(0) - 1, xy_m.max(0) + 1, strict=True))))
    known_dbm = np.r_[np.nan_to_num(power_dbm[taken], nan=weakest_dbm + 3), [weakest_dbm] * 4]
    rbf = Rbf(*np.r_[xy_m[taken], corners_m].T, known_dbm, function="linear")
    rms = [np.sqrt(np.mean((p - truth_dbm) ** 2)) for p in (expected[0], rbf(*xy_m[unseen].T))]
    return [*rms, np.mean((expected.low_dbm <= truth_dbm) & (truth_dbm <= expected.high_dbm))]


def accuracy():
    rows, by_site = defaultdict(list), defaultdict(list)
    for number, (site, xy_m, power_dbm, source_m) in enumerate(transmitters()):
        for kind, seed in product(ROUTES, SEEDS):
            taken = route(kind, xy_m, source_m, np.random.default_rng([number, seed]))
            if kind == ROUTES[2] and (found := located(xy_m[taken], power_dbm[taken], xy_m)):
                errors = map_errors(found, xy_m, power_dbm, taken)
                rows["half, with a plan"].append([*judged(found, source_m), *errors])
            if found := located(xy_m[taken], power_dbm[taken]):
                rows[kind].append(
                    [*judged(found, source_m), *map_errors(found, xy_m, power_dbm, taken)]
                )
                by_site[site].append(rows[kind][-1])
        rows["every place"].append([*judged(located(xy_m, power_dbm), source_m), *[0] * 3])
    columns = [
        "Route",
        "Fits",
        "Error (m)",
        "Strongest",
        "Region holds",
        "m2",
        "Map (dB)",
        "Rbf",
        "Holds",
    ]
    table = []
    for kind, each in (rows | by_site).items():
        median, mean = np.nanmedian(each, axis=0), np.nanmean(each, axis=0)
        table.append(
            [
                kind,
                len(each),
                *median[:2].round(2),
                f"{mean[2]:.1%}",
                median[3],
                *mean[4:6].round(2),
                f"{mean[6]:.1%}",
            ]
        )
    print(Table(columns, table))


def guidance():
    """Take the surveyed place nearest to the advised one, or the farthest from those taken."""
    rows = defaultdict(list)
    for number, (_, xy_m, power_dbm, source_m) in enumerate(transmitters()):
        for seed in SEEDS[:2]:
            first = route(
                ROUTES[0], xy_m, source_m, np.random.default_rng([number, seed]), FIRST_STOPS
            )
            while not located(xy_m[first], power_dbm[first]) and len(first) < STOPS:
                first = spread_out(xy_m, first, len(first) + 1)
            guided = list(first)
            for _ in range(GUIDED_STOPS):
                if not (found := located(xy_m[guided], power_dbm[guided])):
                    break
                away_m = np.hypot(*(xy_m - found.next).T)
                away_m[guided] = np.inf
                guided.append(int(away_m.argmin()))
            else:
                for name, taken in (
                    ("guided", guided),
                    ("even", spread_out(xy_m, first, len(guided))),
                ):
                    rows[name].append(judged(located(xy_m[taken], power_dbm[taken]), source_m))
    for name, each in rows.items():
        median, holds = np.median(each, axis=0), np.mean(each, axis=0)[2]
        print(f"{name}: {median[0]:.1f} m off; region {median[3]:.0f} m2, and holds {holds:.0%}")


def switched_off():
    """Blank the eight of 25 stops that are nearest to the source, and take them last."""
    rows = []
    for number, (_, xy_m, power_dbm, source_m) in enumerate(transmitters()):
        taken = route(ROUTES[0], xy_m, source_m, np.random.default_rng([number, SEEDS[0]]))
        taken = taken[np.argsort(-np.hypot(*(xy_m[taken] - source_m).T))]
        if found := located(xy_m[taken], np.r_[power_dbm[taken[:-8]], [np.nan] * 8]):
            rows.append([*judged(found, source_m), bool(found.map.advice)])
    median, mean = np.median(rows, axis=0), np.mean(rows, axis=0)
    print(f"off near it: {median[0]:.1f} m off; holds {mean[2]:.0%}; noticed {mean[4]:.0%}")


def continuous_walks():
    """In these two real walks the beacon moved, so each fixed receiver stands in for a source."""
    with (SURVEYS / "transmitters.csv").open() as file:
        placed = {
            Path(row["file"]).stem: row for row in csv.DictReader(file) if "tetam" in row["file"]
        }
    rows = []
    for path, (name, row) in product(sorted(SURVEYS.glob("extras/*walk*")), placed.items()):
        source_m = np.array([float(row["x_m"]), float(row["y_m"])])
        rows.append(judged(sw.locate(path, device=name), source_m))
    median, held = np.median(rows, axis=0), np.sum(rows, axis=0)[2]
    print(
        f"walks: {median[0]:.1f} m off, strongest {median[1]:.1f}; {held:.0f} of {len(rows)} hold"
    )


def timed(name, work):
    work()
    began = time.perf_counter()
    work()
    took_s = time.perf_counter() - began
    tracemalloc.start()
    work()
    print(f"{name}: {took_s:.3f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    tracemalloc.stop()


def speed():
    _, xy_m, power_dbm, source_m = max(transmitters(), key=lambda each: len(each[1]))
    taken = route(ROUTES[0], xy_m, source_m, np.random.default_rng(0))
    timed("25 stops", lambda: located(xy_m[taken], power_dbm[taken]))
    timed(
        "25 stops, with the picture's colours",
        lambda: located(xy_m[taken], power_dbm[taken]).figure,
    )
    timed(f"{len(xy_m)} places", lambda: located(xy_m, power_dbm))
    turns = np.random.default_rng(0).uniform(0, [90, 50], (200, 2))
    turns = turns[: np.searchsorted(continuous(turns).time_s, 3600) + 1]
    walk = simulate_floor_walk(Floor(transmitter=(30, 20)), continuous(turns), rate_hz=20)
    timed(f"{walk.duration_s:,.0f} s of walking", lambda: sw.locate(walk))
    timed("the same, with the picture's colours", lambda: sw.locate(walk).figure)


def main():
    accuracy()
    guidance()
    switched_off()
    continuous_walks()
    speed()


if __name__ == "__main__":
    main()
