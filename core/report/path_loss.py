"""The fits of path loss for the link and for each device, and the report's section on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sightwalk.core.charts import Table
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Unit
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.gathering import not_heard
from sightwalk.core.pathloss.law import MAX_EXTRAPOLATION, MIN_EXPONENT
from sightwalk.core.pathloss.results import PathLoss, Requirement, fit_chart
from sightwalk.core.report.air import Air
from sightwalk.core.report.parts import Anchor, Caution, Heading, Part
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import Selection, open_walks
from sightwalk.core.wording import LINK

COVERAGES = (0.5, 0.9, 0.95)
GOOD_DBM = -67.0  # the level that Wi-Fi for voice and video is usually planned to


class Fitted(NamedTuple):
    title: str
    is_device: bool
    result: PathLoss | None
    lack: str = ""  # why there is no result

    @property
    def key(self) -> str:
        return f"fit {self.is_device} {self.title}"


def fits_of(library: Library, selection: Selection, air: Air) -> Iterator[Fitted]:
    marked = [(walk.info.marks_from, len(walk.packets)) for walk in selection if len(walk.marks)]
    of_link = any(packets and not (stated and stated.device) for stated, packets in marked)
    if of_link or selection.tables:
        yield _fitted(LINK if of_link else "Tables", selection)
    stated_devices = {stated.device for stated, _ in marked if stated and stated.device}
    named = {library[name].name if name in library else name for name in stated_devices}
    for name in sorted(named | _heard_unasked(air)):
        yield _fitted(name, _where_heard(name, selection, air), library, assumed=name not in named)


def path_loss(fits: Sequence[Fitted]) -> Iterator[Part]:
    if not fits:
        return
    yield Heading("Path loss")
    yield (
        "Reach is the distance at which a share of places still has a level, with its 95% "
        f"interval. The level is that at which the signal is lost or, for the link, {GOOD_DBM:.0f} "
        f"dBm too. Past {MAX_EXTRAPOLATION:.0f} times the farthest reading there is no figure. "
        "Readings are fitted together only if they are of one transmitter, band, receiver and site."
    )
    for fitted in fits:
        yield from (Anchor(fitted.key), Heading(fitted.title, level=3))
        yield from _fits(fitted, fitted.result) if fitted.result else [fitted.lack]


def _heard_unasked(air: Air) -> set[str]:
    """Name the learned devices in walks that do not say what their marks are measured from."""
    return {
        device.name
        for walk, history in air.surveys
        if len(walk.marks) and walk.info.marks_from is None
        for device in history.present
        if not device.generic
    }


def _where_heard(name: str, selection: Selection, air: Air) -> Selection:
    """Spare the time of measuring a device through walks that are known not to hold it."""
    selection = open_walks(selection, tables=True)
    for walk, history in air.surveys:
        if not walk.info.marks_from and all(device.name != name for device in history.present):
            selection.skip(walk, not_heard(name))
    return selection


def _fitted(
    title: str, selection: Selection, library: Library | None = None, *, assumed: bool = False
) -> Fitted:
    """Fit the link or, given a library, the device of the title, which marks may not be from."""
    is_device = library is not None
    try:
        result = fit_path_loss(selection, library, title if is_device else "")
    except SightwalkError as lack:
        return Fitted(title, is_device, None, f"No fit. {explain(lack)}")
    if assumed and all(group.together.exponent_ci[0] < MIN_EXPONENT for group in result.groups):
        why = "Its power does not fall clearly with the marked distance, so no fit is given."
        return Fitted(title, is_device, None, why)
    return Fitted(title, is_device, result)


def _fits(fitted: Fitted, result: PathLoss) -> Iterator[Part]:
    yield fit_chart(result, "Power against distance")
    yield result.table(reach=False)
    reach = result.reach_table(COVERAGES)
    rows = [row for row in reach.rows if row[1] != "–"]
    if not fitted.is_device:
        calibrated = [group for group in result.groups if group.conditions.unit is Unit.DBM]
        good = replace(result, groups=calibrated, wanted=Requirement(GOOD_DBM))
        rows[:0] = good.reach_table(COVERAGES).rows
    if rows:
        yield Table(reach.columns, rows)
    yield from map(Caution, result.advice)
    if len(result.groups) > 1:
        for group in result.groups:
            if group.apart:
                yield fit_chart(replace(result, groups=[group]), group.name)
    yield _files_table(result.inputs)


def _files_table(inputs: Inputs) -> Table:
    """List the files, with those that have the same thing said of them in one row."""
    names = {"Fitted": list(map(str, inputs.used))}
    for file, reason in inputs.skipped:
        names.setdefault(f"Skipped: {reason}", []).append(str(file))
    for file, warning in inputs.warnings:
        names.setdefault(warning, []).append(str(file))
    return Table(["Files", "Use"], [[", ".join(some), said] for said, some in names.items()])
