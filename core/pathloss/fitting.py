"""From walks, tables or readings to a fit for each group of like readings."""

from dataclasses import replace

import numpy as np

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Label
from sightwalk.core.pathloss.estimation import check_enough, fit_law
from sightwalk.core.pathloss.gathering import walk_readings
from sightwalk.core.pathloss.grouping import Alike, like_readings, names_of
from sightwalk.core.pathloss.law import DEFAULT_COVERAGE
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.pathloss.results import Group, PathLoss, Requirement
from sightwalk.core.walks.inputs import Inputs, Skipped
from sightwalk.core.walks.selection import Sources


def fit_path_loss(
    sources: Readings | Sources,
    library: Library | None = None,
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
    alike = like_readings(readings)
    groups, advice, unfitted = [], [], []
    for name, each in zip(names_of(alike), alike, strict=True):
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


def _fit_group(name: str, alike: Alike) -> tuple[Group, list[str]]:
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
