"""Sorts readings into groups of one source, band and receiver, and fits each group."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Label
from sightwalk.core.pathloss.estimation import check_enough, fit_law
from sightwalk.core.pathloss.gathering import walk_readings
from sightwalk.core.pathloss.law import DEFAULT_COVERAGE, Fit
from sightwalk.core.pathloss.readings import NOT_STATED, TABLE, Conditions, Origin, Readings
from sightwalk.core.pathloss.results import Group, PathLoss, Requirement
from sightwalk.core.walks.catalogue.inputs import Inputs, Skipped
from sightwalk.core.walks.opening import WalkSources

# Two lines differ where they part by this many of their joint 95% half-widths, and this much more.
DISAGREEING_BANDS = 1.5
DISAGREEING_DB = 2.0


class LikeReadings(NamedTuple):
    origin: Origin  # what the readings have in common
    readings: Readings
    disagreed: bool = False  # nothing stated sets them apart, but their line does


def fit_path_loss(
    sources: Readings | WalkSources,
    library: Library | str | Path | None = None,
    device: str = "",
    *,
    target_dbm: float | None = None,
    coverage: float = DEFAULT_COVERAGE,
) -> PathLoss:
    """Fit the link's RSSI and any tables or, given a library, a device's NNLS power.

    Reach is the distance at which a share `coverage` of places still has `target_dbm`, which by
    default is the level at which the signal is lost.
    """
    wanted = Requirement(target_dbm, coverage)
    readings = sources if isinstance(sources, Readings) else walk_readings(sources, library, device)
    if not len(readings):
        check_enough(readings)
    alike = _like_readings(readings)
    groups, advice, unfitted = [], [], []
    for name, each in zip(_names_of(alike), alike, strict=True):
        try:
            group, remarks = _fit_group(name, each)
            groups.append(group)
        except NotEnoughDataError as lack:
            unfitted.append((each.readings, str(lack)))
            remarks = [f"No fit. {lack}"]
        advice += [f"{name}: {remark}" if name else remark for remark in remarks]
    if not groups:
        raise NotEnoughDataError(advice[0].replace("No fit. ", "", 1))
    if any(each.disagreed for each in alike):
        advice.append(
            "Some files do not say what they measured, and their readings disagree, so they are "
            "fitted apart."
        )
    return PathLoss(groups, wanted, advice, _inputs(readings.inputs, groups, unfitted))


def _fit_group(name: str, alike: LikeReadings) -> tuple[Group, list[str]]:
    readings = alike.readings
    together, apart, advice = fit_law(readings), {}, []
    for label in (Label.LOS, Label.NLOS):
        if (own := readings.label == label).any():
            try:
                apart[label] = together if own.all() else fit_law(readings[own])
            except NotEnoughDataError as lack:
                advice.append(f"No {label.word} fit. {lack}")
    group = Group(name, alike.origin.conditions, readings, together, apart, _lost_dbm(readings))
    if all(fit.exponent_ci[1] < 0 for fit in group.leading.values()):
        advice.append(
            "Power rises with distance. Check the order of the marks, and what they are measured "
            "from."
        )
    return group, advice


def _lost_dbm(readings: Readings) -> float:
    """Give the median limit, of the walks that reached theirs if any did."""
    if readings.censored.any():
        readings = readings.of_walks(np.unique(readings.walk[readings.censored]))
    limits_dbm = readings.weakest_dbm[np.isfinite(readings.weakest_dbm)]
    return float(np.median(limits_dbm)) if len(limits_dbm) else np.nan


def _inputs(inputs: Inputs, groups: list[Group], unfitted: list[tuple[Readings, str]]) -> Inputs:
    """Count as skipped the files of which no reading is in any fit."""
    fitted = {file for group in groups for file in group.files}
    reasons = {
        origin.file: f"It is unlike the other readings, and too little for a fit. {lack}"
        for readings, lack in unfitted
        for origin in readings.origins_read().values()
        if origin.file and origin.file not in fitted
    }
    return replace(
        inputs,
        used=tuple(file for file in inputs.used if file not in reasons),
        skipped=(*inputs.skipped, *(Skipped(*each) for each in reasons.items())),
    )


def _like_readings(readings: Readings) -> list[LikeReadings]:
    """Split by what is stated, and where nothing tells readings apart, by whether they agree.

    The group with most readings comes first.
    """
    groups = []
    for conditions, walks in _by_conditions(readings).items():
        batches = defaultdict(list)
        for walk in walks:
            origin = readings.origins[walk]
            own = conditions if origin.conditions.stated == conditions.stated else origin.conditions
            batches[Origin(own, None, origin.place, origin.instrument)].append(walk)
        parts = [
            LikeReadings(origin, readings.of_walks(some), True) for origin, some in batches.items()
        ]
        if len(parts) == 1:
            groups.append(parts[0]._replace(disagreed=False))
        elif _disagree([part.readings for part in parts]):
            groups += parts
        else:
            groups.append(LikeReadings(Origin(conditions), readings.of_walks(walks)))
    return sorted(groups, key=lambda group: -len(group.readings))


def _names_of(groups: list[LikeReadings]) -> list[str]:
    """Name each group by what tells it from the others. A table goes by its file's name."""
    origins = [group.origin for group in groups]
    placed = (g.origin for g in groups if g.disagreed or g.origin.conditions.source == TABLE)
    places = [origin.place for origin in placed if origin.place]
    root = Path(commonpath([place.parent for place in places])) if places else Path()
    walks = [origin.conditions.words() for origin in origins if origin.conditions.source != TABLE]
    columns = [set(words) for words in zip(*walks, strict=True)]
    # That something was not stated is worth saying only where nothing else tells groups apart.
    differing = [sum(not word.endswith(NOT_STATED) for word in words) > 1 for words in columns]
    if len({tuple(compress(words, differing)) for words in walks}) < len(set(map(tuple, walks))):
        differing = [len(words) > 1 for words in columns]
    disagreed = [group.origin for group in groups if group.disagreed]
    by_place = len({origin.place for origin in disagreed}) > 1
    by_instrument = len({origin.instrument for origin in disagreed}) > 1

    def name(group: LikeReadings) -> str:
        origin = group.origin
        place = (
            origin.place.relative_to(root).as_posix()
            if origin.place and origin.place in places
            else ""
        )
        if origin.conditions.source == TABLE:
            return ", ".join(filter(None, [place or "Tables", origin.conditions.band]))
        words = list(compress(origin.conditions.words(), differing))
        if group.disagreed:
            words += compress([place, origin.instrument], [by_place, by_instrument])
        return ", ".join(filter(None, words)) or origin.conditions.site or "Walks"

    return list(map(name, groups)) if len(groups) > 1 else [""]


def _by_conditions(readings: Readings) -> dict[Conditions, list[int]]:
    """Put what is not stated with the one group that it could belong to, if there is only one."""
    groups: dict[Conditions, list[int]] = {}
    origins = readings.origins_read()
    for walk in sorted(origins, key=lambda walk: -origins[walk].conditions.stated):
        own = origins[walk].conditions
        possible = [group for group in groups if group.admits(own)]
        same = [group for group in possible if own.stated == own.completed_by(group).stated]
        if len(found := same or possible) == 1:
            walks = groups.pop(found[0])
            groups[found[0].completed_by(own)] = [*walks, walk]
        else:
            groups[own] = [walk]
    return groups


def _disagree(parts: list[Readings]) -> bool:
    """Hold each part's line against that of the largest, under the first label that two have.

    LOS comes first, since NLOS also differs with the walls that each route happened to pass.
    """
    for label in Label.LOS, Label.UNLABELLED, Label.NLOS:
        fits: list[Fit] = []
        for part in parts:
            with suppress(NotEnoughDataError):
                own = part[part.label == label]
                # The few spans that straddle a press are no sample of a labelled walk.
                if label is not Label.UNLABELLED or 2 * len(own) > len(part):
                    fits.append(fit_law(own))
        fits.sort(key=lambda fit: -fit.points)
        if len(fits) > 1:
            return any(_differ(fits[0], fit) for fit in fits[1:])
    return False


def _differ(one: Fit, other: Fit) -> bool:
    ends_m = [*one.span_m, *other.span_m]
    distance_m = np.geomspace(min(ends_m), max(ends_m), 20)
    apart_db = np.abs(one.power_dbm(distance_m) - other.power_dbm(distance_m))
    doubt_db = np.hypot(one.half_band_db(distance_m), other.half_band_db(distance_m))
    return bool((apart_db > DISAGREEING_BANDS * doubt_db + DISAGREEING_DB).any())
